"""Pairs each patient of a cohort with one sequenced tumour."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from radlib.cohorts.labels import ordinal
from radlib.cohorts.sheet import read_sheet
from radlib.cohorts.table import Cohort
from radlib.omics.expression import log_expression
from radlib.omics.expression_files import as_numbers, read_kallisto, read_matrix

# Each study's matrices in order of preference, their units, and its column of Gleason scores.
_STUDIES = {
    "tcga_prad": (["rsem", "htseq_counts"], "counts", "reviewed_gleason"),
    "ren2017": (["expression_zscores"], "log", "gleason"),
}


class NotSequencedError(ValueError):
    """The table of expression holds none of a cohort's samples.

    `own_tumours` raises it. Catch it to go on without a cohort that has not been sequenced.

    Examples
    --------
    >>> issubclass(NotSequencedError, ValueError)
    True
    """


@dataclass(frozen=True, eq=False)
class Tumours:
    """One graded and sequenced tumour for each patient. The tables are indexed by the patient.

    Attributes
    ----------
    table : DataFrame
        Each tumour's row of the cohort table.
    grade : Series
        Each tumour's grade, as a number.
    expression : DataFrame
        Log expression, as `log_expression` gives it, with a column for each gene.
    units : str
        The units of the values that were read.
    left_out : dict of str to int
        How many rows of the cohort table were left out, by the reason.
    """

    table: pd.DataFrame
    grade: pd.Series
    expression: pd.DataFrame
    units: str
    left_out: dict[str, int]


def own_tumours(
    cohort: Cohort, path: Path, label: str, units: str = "counts", transcripts: Path | None = None
) -> Tumours:
    r"""Join your own cohort to its gene expression.

    A sample is named by the cohort's ``sample_id`` if it has that column. Otherwise it is named by
    ``case_id`` or ``patient_id``, whichever the expression uses. Letter case does not matter. A
    patient with several sequenced lesions is represented by the one of highest grade.

    Parameters
    ----------
    cohort : Cohort
        The cohort table, from `radlib.read_cohort`.
    path : Path
        A table with a row for each gene and a column for each sample, or a folder that holds
        kallisto's ``SAMPLE/abundance.tsv`` for each sample.
    label : str
        The cohort's column of grades, such as "isup".
    units : {"counts", "tpm", "log"}, default "counts"
        The units of the table. kallisto's output is always read as TPM.
    transcripts : Path, optional
        A table of ``target_id`` and ``gene``, for kallisto's ids that are not GENCODE's.

    Returns
    -------
    Tumours
        Its `expression`, `grade` and `table` have a row for each patient. Its `left_out` counts
        the cohort's other rows, by the reason.

    Raises
    ------
    NotSequencedError
        If the expression holds none of the cohort's samples.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from radlib.cohorts import read_cohort
    >>> with TemporaryDirectory() as folder:
    ...     table, tpm = Path(folder, "cohort.csv"), Path(folder, "tpm.csv")
    ...     _ = table.write_text("case_id,isup\nP1,1\nP2,4\nP3,2\n")
    ...     _ = tpm.write_text("gene,P1,P2\nAR,63,255\nTP53,15,7\n")
    ...     tumours = own_tumours(read_cohort(table), tpm, "isup", units="tpm")
    >>> tumours.expression["AR"].to_dict()
    {'P1': 6.0, 'P2': 8.0}
    >>> tumours.left_out["with no expression"]
    1
    """
    if path.is_dir():
        values = read_kallisto(path, transcripts)
        units = "tpm"
    else:
        values = read_matrix(path)
    table = cohort.table.assign(sample_id=_sample_names(cohort, values.columns))
    return _join(table, values, label, units, path)


def public_tumours(folder: Path, study: str = "tcga_prad", label: str = "isup") -> Tumours:
    r"""Read a public cohort of sequenced prostate tumours.

    Parameters
    ----------
    folder : Path
        The dataset ``expression``, which ``radlib fetch`` downloads.
    study : {"tcga_prad", "ren2017"}, default "tcga_prad"
        Which cohort to read.
    label : str, default "isup"
        The column of grades. TCGA's ``isup`` comes from the reviewed Gleason score.

    Returns
    -------
    Tumours
        As `own_tumours` returns.

    Examples
    --------
    Here two made-up tumours stand for the download.

    >>> from tempfile import TemporaryDirectory
    >>> clinical = pd.DataFrame({"sample_id": ["T1", "T2"], "gleason": ["3+3", "4+4"]})
    >>> logs = pd.DataFrame({"T1": [0.5, -1.0], "T2": [-0.5, 1.0]}, ["AR", "TP53"])
    >>> with TemporaryDirectory() as folder:
    ...     clinical.to_csv(f"{folder}/ren2017_clinical.csv", index=False)
    ...     logs.to_csv(f"{folder}/ren2017_expression_zscores.tsv.xz", sep="\t")
    ...     tumours = public_tumours(Path(folder), "ren2017")
    >>> tumours.grade.to_dict()
    {'T1': 1.0, 'T2': 4.0}
    """
    matrices, units, gleason = _STUDIES[study]
    paths = [folder / f"{study}_{name}.tsv.xz" for name in matrices]
    path = next((path for path in paths if path.exists()), paths[0])
    table = read_sheet(folder / f"{study}_clinical.csv", key="sample_id")
    table = table.assign(patient_id=table["sample_id"], isup=ordinal(table, gleason))
    values = pd.read_csv(path, sep="\t", index_col=0)  # radlib wrote it, so it needs no tolerance
    return _join(table, values, label, units, path)


def _sample_names(cohort: Cohort, samples: pd.Index) -> pd.Series:
    """Return each row's sample, spelt as the table of expression spells it."""
    table = cohort.table
    spelling = {name.lower(): name for name in samples}
    if "sample_id" in table:  # from the cells, where 1.10 is not yet 1.1
        names = pd.Series([case.cells["sample_id"] for case in cohort.cases], table.index)
    else:
        candidates = table["patient_id"], table["case_id"]
        names = max(candidates, key=lambda ids: ids.str.lower().isin(spelling).sum())
    respelt = names.str.lower().map(spelling).fillna(names)
    return names.where(names.isin(samples), respelt)


def _join(table: pd.DataFrame, values: pd.DataFrame, label: str, units: str, path: Path) -> Tumours:
    """Choose each patient's sequenced lesion of highest grade, and take its expression."""
    grade = ordinal(table, label)
    sequenced = table["sample_id"].isin(values.columns)
    if not sequenced.any():
        raise NotSequencedError(
            f"{path} has none of the cohort's samples, such as {table['sample_id'].max()!r}. It "
            "needs a row for each gene and a column for each sample; its columns begin "
            f"{', '.join(values.columns[:5])}."
        )
    highest_first = grade[sequenced].dropna().sort_values(ascending=False, kind="stable")
    usable = table.loc[highest_first.index]
    if usable.empty:
        raise ValueError(f"No sequenced tumour has a value of {label}.")
    chosen = usable.drop_duplicates("patient_id").sort_index()
    if (shared := chosen["sample_id"].duplicated()).any():
        raise ValueError(f"Sample {chosen['sample_id'][shared].iloc[0]} belongs to two patients.")
    patients = pd.Index(chosen["patient_id"])
    samples = as_numbers(values[list(chosen["sample_id"])], path)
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
