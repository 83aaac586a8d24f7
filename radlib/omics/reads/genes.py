"""Which gene each transcript belongs to."""

import re
from pathlib import Path

from radlib.cohorts.sheet import read_cells, tidy_header
from radlib.omics.reads.samples import UNPACKING, open_packed

# Where Ensembl, GENCODE and RefSeq put the symbol in a header; failing that, a gene's id.
IN_HEADER = (
    r" gene_symbol:(\S+)",
    r"^(?:[^|\s]*\|){5}([^|]+)\|",
    r".*\(([\w.-]+)\), ",
    r" gene[:=](\S+)",
)
TRANSCRIPT_COLUMNS = ("transcript", "transcript_id", "target_id", "txname", "transcript_stable_id")
GENE_COLUMNS = ("gene", "symbol", "gene_symbol", "gene_name", "gene_id", "geneid")
LONGEST_TRANSCRIPT = 1_000_000


def genes_of(transcriptome: Path, table: Path | None) -> dict[str, str | None]:
    """By kallisto's name for each transcript: from the user's table, or else from the headers."""
    headers = {header.split()[0]: header for header in _headers(transcriptome)}
    if table is None:
        return {name: _in_header(header) for name, header in headers.items()}
    listed = _listed(table)
    genes = {name: listed.get(_unversioned(name)) for name in headers}
    unknown = [name for name, gene in genes.items() if not gene]
    if len(unknown) > len(genes) / 2:
        raise ValueError(
            f"{table} has no gene for {len(unknown):,} of the {len(genes):,} transcripts in "
            f"{transcriptome.name}, such as {unknown[0]}."
        )
    return genes


def _headers(path: Path) -> list[str]:
    headers, length = [], 0
    try:
        with open_packed(path) as lines:
            for line in filter(bytes.strip, lines):
                if line[:1] == b">" and line[1:].strip():
                    headers.append(line[1:].decode("latin-1").strip())
                    length = 0
                elif not headers:
                    break
                elif (length := length + len(line)) > LONGEST_TRANSCRIPT:
                    raise ValueError(f"{path} holds chromosomes. Give the transcripts (cDNA).")
    except UNPACKING as error:
        raise ValueError(f"{path} is cut off or damaged: {error}.") from error
    if not headers:
        raise ValueError(f"{path} is not a FASTA file.")
    return headers


def _in_header(header: str) -> str | None:
    return next((found[1] for form in IN_HEADER if (found := re.search(form, header))), None)


def _listed(table: Path) -> dict[str, str]:
    cells = read_cells(table, None).rename(columns=tidy_header)
    columns = []
    for names in (TRANSCRIPT_COLUMNS, GENE_COLUMNS):
        if not (present := [name for name in names if name in cells]):
            raise ValueError(f"{table} has no column {names[0]}. It has: {', '.join(cells)}.")
        columns.append(present[0])
    listed: dict[str, str] = {}
    for transcript, gene in cells[columns].to_numpy():
        if gene and listed.setdefault(_unversioned(transcript), gene) != gene:
            raise ValueError(f"{table} gives {transcript} to more than one gene.")
    return listed


def _unversioned(name: str) -> str:
    """Only of accessions: in an id such as `AT1G01010.2`, the number is the isoform's."""
    return re.sub(r"^(ENS[A-Z]*\d+|[NX][MR]_\d+)\.\d+$", r"\1", name.partition("|")[0])
