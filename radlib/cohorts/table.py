"""The cohort table: one row per lesion, with the paths of its images."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd
import SimpleITK as sitk

from radlib import checksums
from radlib.cohorts.cells import MISSING, to_columns, to_number
from radlib.cohorts.patients import first_of_patient, plain, same_scans, spelt_two_ways
from radlib.cohorts.sheet import IDENTIFIERS, RENAMING, read_cells, tidy_header
from radlib.imaging import read
from radlib.imaging.box import check_position
from radlib.imaging.diffusion import in_adc_unit
from radlib.imaging.files import checksum, exists, split_choice
from radlib.imaging.grids import as_scanned

MASK_COLUMNS = ("mask", "gland", "zones", "tumours", "lumen", "wall", "fat", "muscle")
SCAN_COLUMNS = ("image", "t2w", "adc", "dwi", "dce", "ktrans")
IMAGE_COLUMNS = (*SCAN_COLUMNS, *MASK_COLUMNS)
PATIENT_LIKE = re.compile(r"(pat|patient(en)?|subject|participant|mrn)[\W_]*(id|nr|no|number)?\W*")
ADC_LIKE = re.compile(r"(?i)(?<![a-z])adc(?![a-z])")
MASK_LIKE = re.compile(r"mask|seg|roi|voi|label|contour|outline|lesion|tumo|[gcp]tv|atlas|template")
FILE_NAME = re.compile(r"(?i)\.(nii|nii\.gz|nrrd|nhdr|mha|mhd)(#|$)")
PATH_LIKE = re.compile(r"(?i)[/\\#]|\.(nii|nii\.gz|nrrd|nhdr|mha|mhd|dcm)$")


@dataclass(frozen=True)
class Case:
    """One row of a cohort table. `cells` holds its text; paths start from `folder`."""

    case_id: str
    folder: Path
    cells: Mapping[str, str]

    def has(self, column: str) -> bool:
        return bool(self.cells.get(tidy_header(column)))

    def text(self, column: str) -> str:
        if not self.has(column):
            raise ValueError(f"Case {self.case_id} has no {column}.")
        return self.cells[tidy_header(column)]

    def path(self, column: str) -> Path:
        return self.folder / re.sub(
            "^~(?=/)", lambda _: str(Path.home()), self.text(column).strip('"').replace("\\", "/")
        )

    def image(self, column: str, *, stored: bool = False) -> sitk.Image:
        """With its axes as scanned, and ADC in 1e-6 mm²/s; or else just as it is `stored`."""
        with self._reading(column) as path:
            image = read.read_image(path)
            if stored:
                return image
            return as_scanned(in_adc_unit(image) if ADC_LIKE.search(column) else image)

    def mask(
        self, column: str, like: sitk.Image | None = None, label: float | None = None
    ) -> sitk.Image:
        """The region as 0 and 1, on the grid of `like`."""
        with self._reading(column) as path:
            mask = read.read_mask(path, self._grid(path, like), label)
        return as_scanned(mask) if like is None else mask

    def labels(self, column: str, like: sitk.Image | None = None) -> sitk.Image:
        with self._reading(column) as path:
            labels = read.read_labels(path, self._grid(path, like))
        return as_scanned(labels) if like is None else labels

    def series(self, column: str) -> read.Series:
        with self._reading(column) as path:
            series = read.read_series(path, column if column in ("dwi", "dce") else None)
        return read.Series(tuple(map(as_scanned, series.volumes)), series.values)

    @property
    def position(self) -> tuple[float, float, float]:
        """The lesion's place in LPS millimetres, which must agree with its mask."""
        cells = [self.text(axis) for axis in "xyz"]
        x, y, z = place = np.array(list(map(to_number, cells)), float).tolist()
        if not np.isfinite(place).all():
            raise ValueError(f"Case {self.case_id}: x, y and z must be numbers, not {cells}.")
        if self.has("mask"):
            mask = self.labels("mask")
            with self._reading("mask"):
                check_position(place, mask)
        return x, y, z

    def on_disk(self, column: str) -> bool:
        """Whether the cell names a file or folder that is there."""
        # Without a letter or digit, a cell such as "/" or "." is someone's way of writing nothing.
        named = self.has(column) and (
            column in IMAGE_COLUMNS or any(map(str.isalnum, self.text(column)))
        )
        return named and column not in IDENTIFIERS and exists(split_choice(self.path(column))[0])

    def _grid(self, mask: Path, like: sitk.Image | None) -> sitk.Image | None:
        if like is None and read.holds_outlines(mask):
            return next(map(self.image, filter(self.has, ("t2w", "image", "adc"))), None)
        return like

    @contextmanager
    def _reading(self, column: str) -> Iterator[Path]:
        path = self.path(column)
        try:
            yield path
        except (ValueError, OSError) as error:
            kind = OSError if isinstance(error, OSError) else ValueError
            raise kind(f"Case {self.case_id}, {column}: {error}") from error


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
