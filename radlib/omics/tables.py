"""Reads gene expression, and pairs each patient with one sequenced tumour."""

import gzip
import lzma
import math
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from radlib.cohorts.cells import to_columns
from radlib.cohorts.labels import ordinal
from radlib.cohorts.sheet import read_cells, read_sheet, tidy_header
from radlib.cohorts.table import Cohort, missing_columns
from radlib.omics.expression import LARGEST_LOG, log_expression
from radlib.omics.gene_set_files import read_columns

SYMBOL_HEADERS = ("symbol", "gene_symbol", "hugo_symbol", "hgnc_symbol", "gene_name", "gene")
NOT_GENES = r"(?i)__|N_(?:unmapped|multimapping|noFeature|ambiguous)$"  # HTSeq's and STAR's tallies
UNPACK = {".gz": gzip.decompress, ".xz": lzma.decompress}
GENCODE_SYMBOL = 5  # its place in an id such as ENST...|ENSG...|...|...|TP53-201|TP53|...


class NotSequencedError(ValueError):
    """The expression holds none of a cohort's samples."""


@dataclass(frozen=True, eq=False)
class Tumours:
    """One graded tumour for each patient, by whose id the tables are indexed."""

    table: pd.DataFrame
    grade: pd.Series
    expression: pd.DataFrame  # log2, a column a gene
    units: str  # of the values that were read
    left_out: dict[str, int]  # rows of the cohort table, by reason


def own_tumours(
    cohort: Cohort, path: Path, label: str, units: str = "counts", transcripts: Path | None = None
) -> Tumours:
    """Joins a cohort to a matrix of genes by samples, or to a folder of kallisto's output.

    A sample is named by the cohort's `sample_id` if it has that column, else by its `case_id` or
    `patient_id`, whichever the expression uses, in any letter case. `transcripts` is a table of
    `target_id` and `gene`, for kallisto's ids that are not GENCODE's.
    """
    if path.is_dir():
        values, units = read_kallisto(path, transcripts), "tpm"
    else:
        values = read_matrix(path)
    table, spelling = cohort.table, {name.lower(): name for name in values}
    if "sample_id" in table:  # from the cells, where 1.10 is not yet 1.1
        names = pd.Series([case.cells["sample_id"] for case in cohort.cases], table.index)
    else:
        ids = table["patient_id"], table["case_id"]
        names = max(ids, key=lambda column: column.str.lower().isin(spelling).sum())
    names = names.where(names.isin(values.columns), names.str.lower().map(spelling).fillna(names))
    return _join(table.assign(sample_id=names), values, label, units, path)


def public_tumours(folder: Path, study: str = "tcga_prad", label: str = "isup") -> Tumours:
    """TCGA-PRAD or "ren2017" from the `expression` dataset. TCGA's `isup` is the reviewed grade."""
    files, units, gleason = {
        "tcga_prad": (["rsem", "htseq_counts"], "counts", "reviewed_gleason"),
        "ren2017": (["expression_zscores"], "log", "gleason"),
    }[study]
    paths = [folder / f"{study}_{name}.tsv.xz" for name in files]
    path = next(filter(Path.exists, paths), paths[0])
    table = read_sheet(folder / f"{study}_clinical.csv", key="sample_id")
    table = table.assign(patient_id=table["sample_id"], isup=ordinal(table, gleason))
    values = pd.read_csv(path, sep="\t", index_col=0)  # radlib wrote it, so it needs no tolerance
    return _join(table, values, label, units, path)


def read_matrix(path: Path) -> pd.DataFrame:
    """Genes by samples. Symbols are in a column such as `gene_name`, or else in the first."""
    if unpack := UNPACK.get(path.suffix.lower()):
        with tempfile.TemporaryDirectory() as folder:
            plain = Path(folder) / path.stem
            try:
                plain.write_bytes(unpack(path.read_bytes()))
            except (EOFError, gzip.BadGzipFile, lzma.LZMAError) as error:
                raise ValueError(f"{path} cannot be unpacked: {error}.") from error
            return read_matrix(plain)
    table = read_sheet(path, key=None)
    # A column of numbers is a sample, even one that is called gene.
    text = table.select_dtypes(exclude="number")
    named = [name for header in SYMBOL_HEADERS for name in text if tidy_header(name) == header]
    return _genes_only(table.set_index(table.iloc[:, 0])).set_index([*named, *table][0])


def read_reference(path: Path, units: str = "tpm") -> pd.DataFrame:
    """A table of each gene's `mean` and `sd` in linear TPM, for tumours measured in `units`."""
    if units != "tpm":
        raise ValueError(
            f"A reference is in TPM, but the tumours' units are {units!r}. Give their TPM, and "
            'set units to "tpm".'
        )
    cells = read_cells(path, None).rename(columns=tidy_header)
    for problem in missing_columns(cells, ["mean", "sd"]):
        raise ValueError(f"{path}: {problem}")
    symbols = next(name for name in (*SYMBOL_HEADERS, *cells) if name in cells)
    if symbols in ("mean", "sd"):
        raise ValueError(f"{path} has no column gene.")
    table = to_columns(cells, [symbols], path).dropna(subset=symbols).set_index(symbols)
    table = _numbers(table[["mean", "sd"]], path)
    table = table.set_axis(table.index.str.upper()).reset_index(names="gene").drop_duplicates()
    usable = ((table[["mean", "sd"]] >= 0) & (table[["mean", "sd"]] < math.inf)).all(axis=1)
    for gene, mean, sd in table[~usable].to_numpy():
        raise ValueError(f"{path}: {gene} needs a mean and sd of 0 or more, not {mean} and {sd}.")
    for gene in table["gene"][table["gene"].duplicated()]:
        raise ValueError(f"{path} gives {gene} more than one mean and sd.")
    if (largest := table["mean"].max()) <= LARGEST_LOG:
        raise ValueError(f"{path}: the largest mean is {largest:g}. Give linear TPM, not its log.")
    return table.set_index("gene")


def _genes_only(table: pd.DataFrame) -> pd.DataFrame:
    return table[~table.index.str.match(NOT_GENES, na=False)]


def read_kallisto(folder: Path, transcripts: Path | None = None) -> pd.DataFrame:
    """TPM of genes by samples, from a folder that holds SAMPLE/abundance.tsv for each sample."""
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
        symbols = fields.str[GENCODE_SYMBOL]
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


def _unversioned(ids: pd.Series | pd.Index) -> pd.Series | pd.Index:
    return ids.str.replace(r"\.\d+$", "", regex=True)


def _join(table: pd.DataFrame, values: pd.DataFrame, label: str, units: str, path: Path) -> Tumours:
    """A patient with several sequenced lesions is represented by the highest graded."""
    grade = ordinal(table, label)
    sequenced = table["sample_id"].isin(values.columns)
    if not sequenced.any():
        raise NotSequencedError(
            f"{path} has none of the cohort's samples, such as {table['sample_id'].max()!r}. It "
            "needs a row for each gene and a column for each sample; its columns begin "
            f"{', '.join(values.columns[:5])}."
        )
    usable = table.loc[grade[sequenced].dropna().sort_values(ascending=False, kind="stable").index]
    if usable.empty:
        raise ValueError(f"No sequenced tumour has a value of {label}.")
    chosen = usable.drop_duplicates("patient_id").sort_index()
    if (shared := chosen["sample_id"].duplicated()).any():
        raise ValueError(f"Sample {chosen['sample_id'][shared].iloc[0]} belongs to two patients.")
    patients = pd.Index(chosen["patient_id"])
    samples = _numbers(values[list(chosen["sample_id"])], path)
    return Tumours(
        table=chosen.set_axis(patients).drop(columns="patient_id"),
        grade=grade[chosen.index].set_axis(patients),
        expression=log_expression(samples.T, units).set_axis(patients),
        units=units,
        left_out={
            "with no expression": int((~sequenced).sum()),
            "with no grade": int(sequenced.sum()) - len(usable),
            "further lesions of a patient": len(usable) - len(chosen),
        },
    )


def _numbers(samples: pd.DataFrame, path: Path) -> pd.DataFrame:
    for name, cells in samples.select_dtypes(exclude="number").items():
        words = cells[pd.to_numeric(cells, errors="coerce").isna()].dropna()
        if len(words):
            raise ValueError(
                f"{path}: {words.index[0]} in {name} is {words.iloc[0]!r}, not a number."
            )
    return samples.astype(float)
