"""One row of a cohort table, and the images that it names."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from radlib.cohorts.cells import to_number
from radlib.cohorts.sheet import IDENTIFIERS, tidy_header
from radlib.imaging import read
from radlib.imaging.box import check_position
from radlib.imaging.diffusion import in_adc_unit
from radlib.imaging.files import exists, split_choice
from radlib.imaging.grids import as_scanned

MASK_COLUMNS = ("mask", "gland", "zones", "tumours", "lumen", "wall", "fat", "muscle")
SCAN_COLUMNS = ("image", "t2w", "adc", "dwi", "dce", "ktrans")
IMAGE_COLUMNS = (*SCAN_COLUMNS, *MASK_COLUMNS)
ADC_LIKE = re.compile(r"(?i)(?<![a-z])adc(?![a-z])")


class CaseError(ValueError):
    """One case cannot be used. The error says which case, which of its columns, and why.

    Parameters
    ----------
    case_id : str
        The case's id.
    column : str or None
        The column whose cell or file is at fault, if the fault lies in one.
    reason : str
        What is wrong, as a sentence that does not name the case.

    Examples
    --------
    >>> print(CaseError("P1", "mask", "The mask is empty."))
    Case P1, mask: The mask is empty.
    """

    def __init__(self, case_id: str, column: str | None, reason: str) -> None:
        super().__init__(case_id, column, reason)
        self.case_id = case_id
        self.column = column
        self.reason = reason

    def __str__(self) -> str:
        column = f", {self.column}" if self.column else ""
        return f"Case {self.case_id}{column}: {self.reason}"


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
            raise CaseError(self.case_id, column, "The cell is blank.")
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
            raise CaseError(self.case_id, None, f"x, y and z must be numbers, not {cells}.")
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
            raise CaseError(self.case_id, column, str(error)) from error
