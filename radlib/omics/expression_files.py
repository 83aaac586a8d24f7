"""Reads gene expression from a matrix or from kallisto's output, and reads a reference."""

import gzip
import lzma
import math
import tempfile
from pathlib import Path

import pandas as pd

from radlib.cohorts.cells import to_columns
from radlib.cohorts.sheet import read_cells, read_sheet
from radlib.cohorts.table import missing_columns
from radlib.cohorts.vocabulary import tidy_header
from radlib.omics.expression import LARGEST_LOG
from radlib.omics.gene_set_files import read_columns

_SYMBOL_HEADERS = ("symbol", "gene_symbol", "hugo_symbol", "hgnc_symbol", "gene_name", "gene")
# The rows in which HTSeq and STAR count the reads that belong to no gene.
_NOT_GENES = r"(?i)__|N_(?:unmapped|multimapping|noFeature|ambiguous)$"
_DECOMPRESS = {".gz": gzip.decompress, ".xz": lzma.decompress}
_GENCODE_SYMBOL = 5  # its place in an id such as ENST...|ENSG...|...|...|TP53-201|TP53|...


def read_matrix(path: Path) -> pd.DataFrame:
    """Read a table with a row for each gene and a column for each sample.

    Parameters
    ----------
    path : Path
        The table, which may be compressed as ``.gz`` or ``.xz``. The genes' symbols are in a column
        such as ``gene_name``, or else in the first.

    Returns
    -------
    DataFrame
        The other columns, indexed by the symbols.
    """
    if decompress := _DECOMPRESS.get(path.suffix.lower()):
        with tempfile.TemporaryDirectory() as folder:
            plain = Path(folder) / path.stem
            try:
                plain.write_bytes(decompress(path.read_bytes()))
            except (EOFError, gzip.BadGzipFile, lzma.LZMAError) as error:
                raise ValueError(f"{path} cannot be unpacked: {error}.") from error
            return read_matrix(plain)
    table = read_sheet(path, key=None)
    # A column of numbers is a sample, even one that is called gene.
    text = table.select_dtypes(exclude="number")
    named = [name for header in _SYMBOL_HEADERS for name in text if tidy_header(name) == header]
    symbols = named[0] if named else table.columns[0]
    genes = _genes_only(table.set_index(table.iloc[:, 0]))
    return genes.set_index(symbols)


def read_kallisto(folder: Path, transcripts: Path | None = None) -> pd.DataFrame:
    """Read the TPM that kallisto wrote for each sample.

    Parameters
    ----------
    folder : Path
        A folder that holds ``SAMPLE/abundance.tsv`` for each sample.
    transcripts : Path, optional
        A table of ``target_id`` and ``gene``. It is needed unless the ids are GENCODE's, which
        hold the gene's symbol.

    Returns
    -------
    DataFrame
        A column for each sample, and a row for each transcript, indexed by its gene's symbol.
    """
    samples = {}
    for path in sorted(folder.glob("*/abundance.tsv")):
        table = read_columns(
            path, ["target_id", "tpm"], text=["length", "eff_length", "est_counts"]
        )
        samples[path.parent.name] = _genes_only(table.set_index("target_id"))["tpm"]
    if not samples:
        raise FileNotFoundError(f"{folder} has no SAMPLE/abundance.tsv, as kallisto writes them.")
    values = pd.DataFrame(samples)
    fields = values.index.str.split("|")
    if transcripts is None:
        symbols = fields.str[_GENCODE_SYMBOL]
    else:
        known = read_columns(transcripts, ["target_id", "gene"], text=["gene"])
        genes = dict(zip(_unversioned(known["target_id"]), known["gene"], strict=True))
        symbols = _unversioned(fields.str[0]).map(genes)
    if symbols.isna().mean() > 0.5:
        raise ValueError(
            f"Transcripts such as {values.index[symbols.isna()][0]} in {folder} name no gene. "
            "Give `transcripts`: a table with the columns target_id and gene."
        )
    return values.set_axis(symbols)


def read_reference(path: Path, units: str = "tpm") -> pd.DataFrame:
    r"""Read each gene's mean and standard deviation in a reference cohort.

    Parameters
    ----------
    path : Path
        A table with the columns ``gene``, ``mean`` and ``sd``, in linear TPM.
    units : str, default "tpm"
        The units of the tumours that will be compared with it. Any but "tpm" are refused.

    Returns
    -------
    DataFrame
        The columns ``mean`` and ``sd``, indexed by the genes' symbols in upper case, as
        `standardise_against` takes them.

    Examples
    --------
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder, "reference.csv")
    ...     _ = path.write_text("gene,mean,sd\nar,120,30\nTP53,45,9\n")
    ...     reference = read_reference(path)
    >>> reference.loc["AR"].to_dict()
    {'mean': 120.0, 'sd': 30.0}
    """
    if units != "tpm":
        raise ValueError(
            f"A reference is in TPM, but the tumours' units are {units!r}. Give their TPM, and "
            'set units to "tpm".'
        )
    cells = read_cells(path, None).rename(columns=tidy_header)
    if problems := missing_columns(cells, ["mean", "sd"]):
        raise ValueError(f"{path}: {problems[0]}")
    symbols = next((name for name in _SYMBOL_HEADERS if name in cells), cells.columns[0])
    if symbols in ("mean", "sd"):
        raise ValueError(f"{path} has no column gene.")
    table = to_columns(cells, [symbols], path).dropna(subset=symbols).set_index(symbols)
    table = as_numbers(table[["mean", "sd"]], path)
    table.index = table.index.str.upper()
    table = table.reset_index(names="gene").drop_duplicates()
    _check_reference(table, path)
    return table.set_index("gene")


def as_numbers(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Convert a table to floats, and name the first cell that is not a number.

    Parameters
    ----------
    table : DataFrame
        A table indexed by gene.
    path : Path
        The file that it came from, for the message.

    Returns
    -------
    DataFrame
        The same table, as floats.
    """
    for name, cells in table.select_dtypes(exclude="number").items():
        words = cells[pd.to_numeric(cells, errors="coerce").isna()].dropna()
        if len(words):
            raise ValueError(
                f"{path}: {words.index[0]} in {name} is {words.iloc[0]!r}, not a number."
            )
    return table.astype(float)


def _check_reference(table: pd.DataFrame, path: Path) -> None:
    """Refuse impossible values, a gene that is listed twice, and logarithms."""
    numbers = table[["mean", "sd"]]
    usable = ((numbers >= 0) & (numbers < math.inf)).all(axis=1)
    if not usable.all():
        gene, mean, sd = table[~usable].iloc[0]
        raise ValueError(f"{path}: {gene} needs a mean and sd of 0 or more, not {mean} and {sd}.")
    repeated = table["gene"][table["gene"].duplicated()]
    if len(repeated):
        raise ValueError(f"{path} gives {repeated.iloc[0]} more than one mean and sd.")
    if (largest := table["mean"].max()) <= LARGEST_LOG:
        raise ValueError(f"{path}: the largest mean is {largest:g}. Give linear TPM, not its log.")


def _genes_only(table: pd.DataFrame) -> pd.DataFrame:
    """Leave out the rows that count reads of no gene."""
    return table[~table.index.str.match(_NOT_GENES, na=False)]


def _unversioned(ids: pd.Series | pd.Index) -> pd.Series | pd.Index:
    """Drop the version from ids such as ENST00000269305.9."""
    return ids.str.replace(r"\.\d+$", "", regex=True)
