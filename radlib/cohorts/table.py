"""The cohort table: one row per lesion, with the paths of its images."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from radlib import checksums
from radlib.cohorts.case import IMAGE_COLUMNS, SCAN_COLUMNS, Case
from radlib.cohorts.cells import MISSING, to_columns
from radlib.cohorts.patients import first_of_patient, plain, same_scans, spelt_two_ways
from radlib.cohorts.sheet import IDENTIFIERS, RENAMING, read_cells
from radlib.imaging.files import checksum

PATIENT_LIKE = re.compile(r"(pat|patient(en)?|subject|participant|mrn)[\W_]*(id|nr|no|number)?\W*")
MASK_LIKE = re.compile(r"mask|seg|roi|voi|label|contour|outline|lesion|tumo|[gcp]tv|atlas|template")
FILE_NAME = re.compile(r"(?i)\.(nii|nii\.gz|nrrd|nhdr|mha|mhd)(#|$)")
PATH_LIKE = re.compile(r"(?i)[/\\#]|\.(nii|nii\.gz|nrrd|nhdr|mha|mhd|dcm)$")


@dataclass(frozen=True, eq=False)
class Cohort:
    """A cohort table, with its cases in the order of its rows."""

    path: Path
    table: pd.DataFrame
    cases: tuple[Case, ...]

    def where(self, keep: pd.Series | np.ndarray) -> "Cohort":
        """The rows for which `keep` is true."""
        table = self.table.loc[keep]
        cases = compress(self.cases, self.table.index.isin(table.index))
        return Cohort(self.path, table.reset_index(drop=True), tuple(cases))

    def checksum(self) -> str:
        """Changes with any cell and any file that a cell names, but not with the table's place."""
        of_image = cache(checksum)
        columns = file_columns(self.cases)
        rows: list[object] = [
            [
                dict(case.cells),
                [of_image(case.path(name)) for name in columns if case.on_disk(name)],
            ]
            for case in self.cases
        ]
        listing = self.path.with_name("tumours.csv")  # what the labels in `tumours` stand for
        if "tumours" in columns and listing.exists():
            rows.append(checksums.of_path(listing))
        return checksums.of_value(rows)


def read_cohort(path: Path | str, needs: Collection[str] = ()) -> Cohort:
    """Reads a cohort table, which must have the columns `needs`, and reports all its problems."""
    path = Path(path).expanduser().absolute()
    cells = read_cells(path, "case_id")
    return as_cohort(path, cells, needs)


def as_cohort(path: Path, cells: pd.DataFrame, needs: Collection[str] = ()) -> Cohort:
    """The cohort that the text cells of the table at `path` describe."""
    cells = cells.copy()
    for name in cells.columns.difference(IDENTIFIERS):
        cells[name] = cells[name].mask(cells[name].str.lower().isin(MISSING), "")
    named = [name for name in ("patient_id", "site") if name in cells]
    twice = [(name, spelt) for name in named for spelt in spelt_two_ways(cells[name])]
    if "patient_id" not in cells:
        cells.insert(list(cells).index("case_id") + 1, "patient_id", _patients(path, cells))
    cases = _cases(path, cells)
    problems = [
        *missing_columns(cells, needs),
        *_row_problems(cases),
        *(f"One {name} is spelt both {' and '.join(spelt)}." for name, spelt in twice),
    ]
    if problems:
        raise ValueError("\n  ".join([f"{path} needs mending:", *problems]))
    table = to_columns(cells, [*IDENTIFIERS, *IMAGE_COLUMNS], path).reset_index(drop=True)
    return Cohort(path, table, tuple(cases.values()))


def _cases(path: Path, cells: pd.DataFrame) -> dict[int, Case]:
    rows = cells.to_dict("index")
    return {number: Case(row["case_id"], path.parent, row) for number, row in rows.items()}


def _patients(path: Path, cells: pd.DataFrame) -> list[str]:
    """Ids for a table that has none. Rows that share a scan go by the first one's `case_id`."""
    for name in filter(PATIENT_LIKE.fullmatch, cells):
        if cells[name][cells[name] != ""].map(plain).duplicated().any():
            # One patient could land on both sides of a split.
            raise ValueError(
                f"{path} has no patient_id, but its column {name} shows patients with "
                f"several rows. Call it patient_id: {RENAMING}"
            )
    cases = _cases(path, cells)
    columns = [name for name in cells if _holds_scans(cells[name])]
    scans = {n: list(map(c.path, filter(c.on_disk, columns))) for n, c in cases.items()}
    keys = same_scans(scan for row in scans.values() for scan in row)
    marks = {
        number: [(case.cells.get("site"), plain(case.case_id)), *map(keys.get, scans[number])]
        for number, case in cases.items()
    }
    return [cases[first].case_id for first in first_of_patient(marks).values()]


def _holds_scans(column: pd.Series) -> bool:
    """Under a header of the user's own, such as `flair`, too. Patients may share a mask."""
    if (name := str(column.name)) in IMAGE_COLUMNS:
        return name in SCAN_COLUMNS
    return not MASK_LIKE.search(name) and any(map(FILE_NAME.search, column))


def missing_columns(table: pd.DataFrame, needs: Collection[str]) -> list[str]:
    if missing := [name for name in needs if name not in table]:
        return [f"It has no column {' or '.join(missing)}. Its columns are: {', '.join(table)}."]
    return []


def file_columns(cases: Collection[Case]) -> list[str]:
    """The columns that name images: by their header, or by holding a path that is on disk."""

    def names_a_file(case: Case, column: str) -> bool:
        return bool(PATH_LIKE.search(case.cells[column])) and case.on_disk(column)

    return [
        column
        for column in next((case.cells for case in cases), ())
        if column in IMAGE_COLUMNS or any(names_a_file(case, column) for case in cases)
    ]


def _row_problems(cases: Mapping[int, Case]) -> Iterator[str]:
    rows_of = defaultdict(list)
    for number, case in cases.items():
        rows_of[case.case_id].append(str(number))
        if not case.case_id:
            yield f"Row {number} has no case_id."
        elif not case.has("patient_id"):
            # Under a merged cell, a guess would put one patient on both sides of a split.
            yield f"Row {number} ({case.case_id}) has no patient_id."
        for column in filter(case.has, IMAGE_COLUMNS):
            if not case.on_disk(column):
                yield f"Row {number} ({case.case_id}), {column}: {case.path(column)} is missing."
    for case_id, rows in rows_of.items():
        if case_id and len(rows) > 1:
            yield f"Rows {' and '.join(rows)} have the same case_id, {case_id}."
