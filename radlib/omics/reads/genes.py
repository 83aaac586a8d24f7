"""Which gene each transcript belongs to."""

import re
from pathlib import Path

import pandas as pd

from radlib.cohorts.sheet import read_cells
from radlib.cohorts.vocabulary import tidy_header
from radlib.omics.reads.fastq import DECOMPRESSION_ERRORS, open_maybe_gzipped

_GENE_IN_HEADER = (
    r" gene_symbol:(\S+)",  # Ensembl
    r"^(?:[^|\s]*\|){5}([^|]+)\|",  # GENCODE
    r".*\(([\w.-]+)\), ",  # RefSeq
    r" gene[:=](\S+)",  # a gene's id, where it has no symbol
)
_TRANSCRIPT_COLUMNS = ("transcript", "transcript_id", "target_id", "txname", "transcript_stable_id")
_GENE_COLUMNS = ("gene", "symbol", "gene_symbol", "gene_name", "gene_id", "geneid")
_LONGEST_TRANSCRIPT = 1_000_000  # bases


def genes_of(transcriptome: Path, table: Path | None) -> dict[str, str | None]:
    """Find the gene of each transcript in a FASTA file.

    Parameters
    ----------
    transcriptome : Path
        The transcripts, as FASTA.
    table : Path or None
        A table with the columns ``transcript`` and ``gene``. Without one, the genes are read
        from the FASTA headers, as Ensembl, GENCODE and RefSeq write them.

    Returns
    -------
    dict
        The gene, or None if it is not known, by kallisto's name for each transcript.
    """
    headers = {header.split()[0]: header for header in _fasta_headers(transcriptome)}
    if table is None:
        return {name: _gene_in_header(header) for name, header in headers.items()}
    listed = _read_gene_table(table)
    genes = {name: listed.get(_unversioned(name)) for name in headers}
    unknown = [name for name, gene in genes.items() if not gene]
    if len(unknown) > len(genes) / 2:
        raise ValueError(
            f"{table} has no gene for {len(unknown):,} of the {len(genes):,} transcripts in "
            f"{transcriptome.name}, such as {unknown[0]}."
        )
    return genes


def _fasta_headers(path: Path) -> list[str]:
    """Return a transcriptome's headers, and refuse a genome or a file of another format."""
    headers = []
    length = 0
    try:
        with open_maybe_gzipped(path) as lines:
            for line in lines:
                if not line.strip():
                    continue
                if line.startswith(b">") and line[1:].strip():
                    headers.append(line[1:].decode("latin-1").strip())
                    length = 0
                    continue
                if not headers:
                    break
                length += len(line)
                if length > _LONGEST_TRANSCRIPT:
                    raise ValueError(f"{path} holds chromosomes. Give the transcripts (cDNA).")
    except DECOMPRESSION_ERRORS as error:
        raise ValueError(f"{path} is cut off or damaged: {error}.") from error
    if not headers:
        raise ValueError(f"{path} is not a FASTA file.")
    return headers


def _gene_in_header(header: str) -> str | None:
    """Return the gene that a FASTA header names, if it names one."""
    for pattern in _GENE_IN_HEADER:
        if found := re.search(pattern, header):
            return found[1]
    return None


def _read_gene_table(path: Path) -> dict[str, str]:
    """Return the gene of each transcript in the user's table."""
    cells = read_cells(path, None).rename(columns=tidy_header)
    transcripts = _first_column(cells, _TRANSCRIPT_COLUMNS, path)
    genes = _first_column(cells, _GENE_COLUMNS, path)
    listed: dict[str, str] = {}
    for transcript, gene in zip(transcripts, genes, strict=True):
        if gene and listed.setdefault(_unversioned(transcript), gene) != gene:
            raise ValueError(f"{path} gives {transcript} to more than one gene.")
    return listed


def _first_column(cells: pd.DataFrame, names: tuple[str, ...], path: Path) -> pd.Series:
    """Return the column under the first of these names that the table has."""
    for name in names:
        if name in cells:
            return cells[name]
    raise ValueError(f"{path} has no column {names[0]}. It has: {', '.join(cells)}.")


def _unversioned(name: str) -> str:
    """Drop an accession's version. In an id such as AT1G01010.2, the number is the isoform's."""
    accession = name.partition("|")[0]
    return re.sub(r"^(ENS[A-Z]*\d+|[NX][MR]_\d+)\.\d+$", r"\1", accession)
