"""Two ready tables of measurements on the same tumours, such as imaging features and RNA scores."""

import re
from pathlib import Path

import pandas as pd

from radlib.cohorts.labels import ordinal
from radlib.cohorts.sheet import IDENTIFIERS, read_sheet, spellings, tidy_header
from radlib.cohorts.table import Cohort

# Row numbers follow the label in a sorted table.
BOOKKEEPING = re.compile(r"(.+_)?diagnostics_.*|column_\d+|unnamed.*|index|id|mask_label")


def read_pair(
    first: Path, second: Path, cohort: Cohort | None = None, label: str = ""
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, int]]:
    """Both tables on the cases that they share, and how many cases were left out, by reason.

    With a `cohort`, only its cases are kept, and with a `label` only those that have one.
    """
    left, right = _measurements(first, label), _measurements(second, label)
    both = left.index.intersection(right.index, sort=False)
    if both.empty:
        raise ValueError(
            f"{first} and {second} share no case. Each needs a column case_id, or its ids first, "
            f"but one begins {left.index[0]!r} and the other {right.index[0]!r}."
        )
    kept, left_out = both, {"in one table only": len(left) + len(right) - 2 * len(both)}
    if cohort is not None:
        listed = cohort.table[cohort.table["case_id"].isin(both)]
        graded = listed[ordinal(listed, label).notna()] if label else listed
        for patient in graded["patient_id"][graded["patient_id"].duplicated()]:
            raise ValueError(f"Patient {patient} has several cases. A correlation needs one each.")
        kept = pd.Index(graded["case_id"])
        left_out["not in the cohort"] = len(both) - len(listed)
        left_out["with no grade"] = len(listed) - len(graded)
    return left.loc[kept], right.loc[kept], left_out


def _measurements(path: Path, label: str) -> pd.DataFrame:
    """Indexed by `case_id`, or else by the first column. A cell that is not a number is blank."""
    try:
        typed = spellings(path, "case_id")
    except ValueError:
        table = read_sheet(path, key=None)
        key = table.columns[0]
    else:
        table, key = read_sheet(path).rename(columns=typed), typed["case_id"]
    table = table.dropna(subset=key).set_index(key).rename(index=str).rename_axis("case_id")
    if len(table) == 0:
        raise ValueError(f"{path}: {key} is blank in every row.")
    for case in table.index[table.index.duplicated()]:
        raise ValueError(f"{path} has more than one row for {case}.")
    measured = [n for n in table if tidy_header(n) not in (*IDENTIFIERS, tidy_header(label))]
    measured = [name for name in measured if not BOOKKEEPING.fullmatch(tidy_header(name))]
    return table[measured].apply(pd.to_numeric, errors="coerce").astype(float)
