"""TCGA breast cancers that have both DCE-MRI features and RNA-seq scores."""

from pathlib import Path

import pandas as pd

from radlib.cohorts.sheet import read_sheet
from radlib.datasets.store import Store

FEATURES, SCORES = "quantitative_radiomic_features.xls", "multigenic_assays.xlsx"
PATIENT = len("TCGA-AO-A03M")  # how much of a barcode names the patient


def make(store: Store, folder: Path) -> None:
    import xlrd

    sheet = xlrd.open_workbook(store.file(FEATURES)).sheet_by_index(0)
    header, *rows = map(sheet.row_values, range(sheet.nrows))
    features = _by_patient(pd.DataFrame(rows, columns=header))
    scores = _by_patient(read_sheet(store.file(SCORES), key=None))
    both = features.index.intersection(scores.index).sort_values()
    features.loc[both].to_csv(folder / "features.csv")
    scores.loc[both].to_csv(folder / "expression_scores.csv")
    store.note(f"{len(both)} patients have both features and scores.")


def _by_patient(table: pd.DataFrame) -> pd.DataFrame:
    patients = table.iloc[:, 0].str[:PATIENT].rename("case_id")
    return table.set_index(patients).select_dtypes("number")
