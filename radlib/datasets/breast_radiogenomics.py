"""TCGA breast cancers that have both DCE-MRI features and RNA-seq scores."""

from pathlib import Path

import pandas as pd

from radlib.cohorts.sheet import read_sheet
from radlib.datasets.store import Store

FEATURES, SCORES = "quantitative_radiomic_features.xls", "multigenic_assays.xlsx"
PATIENT_CHARACTERS = len("TCGA-AO-A03M")  # how much of a barcode names the patient


def make(store: Store, folder: Path) -> None:
    """Keep the patients who are in both of the source's tables.

    Parameters
    ----------
    store : Store
        Gives the source files.
    folder : Path
        An empty folder, which gets features.csv and expression_scores.csv.
    """
    import xlrd

    sheet = xlrd.open_workbook(store.file(FEATURES)).sheet_by_index(0)
    header, *rows = [sheet.row_values(number) for number in range(sheet.nrows)]
    features = _by_patient(pd.DataFrame(rows, columns=header))
    scores = _by_patient(read_sheet(store.file(SCORES), key=None))
    both = features.index.intersection(scores.index).sort_values()
    features.loc[both].to_csv(folder / "features.csv")
    scores.loc[both].to_csv(folder / "expression_scores.csv")
    store.note(f"{len(both)} patients have both features and scores.")


def _by_patient(table: pd.DataFrame) -> pd.DataFrame:
    """The table's columns of numbers, indexed by the patient in its first column's barcode."""
    patients = table.iloc[:, 0].str[:PATIENT_CHARACTERS].rename("case_id")
    return table.set_index(patients).select_dtypes("number")
