"""The facts of one scan that tell whether it is like the others."""

import hashlib
import re
from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from radlib.cohorts.sheet import tidy_header
from radlib.cohorts.table import Cohort, file_columns
from radlib.cohorts.vocabulary import MASK_COLUMNS

MASK_LIKE = re.compile(r"mask|seg|roi|voi|label|contour|outline")
AIR_HU = -900


@dataclass(frozen=True)
class Scan:
    """`level` is a typical large intensity, which shows the units.

    `fingerprint` survives a new name, format, data type or order of the axes."""

    pixel_mm: float
    slice_mm: float
    view_mm: float
    slices: int
    lowest: float
    highest: float
    level: float
    fingerprint: str

    @property
    def looks_like_ct(self) -> bool:
        return self.lowest < AIR_HU and self.level < -2 * self.lowest


def describe(image: sitk.Image) -> Scan:
    ordered = np.sort(sitk.GetArrayViewFromImage(image).astype(np.float32), axis=None)
    finite = ordered[np.isfinite(ordered)]
    tissue = finite[finite != 0]
    if not tissue.size:
        raise ValueError("The scan is blank.")
    pixel, thickness = max(image.GetSpacing()[:2]), image.GetSpacing()[2]
    view = max(np.multiply(image.GetSize(), image.GetSpacing())[:2])
    level = np.abs(tissue[[len(tissue) // 20, -1 - len(tissue) // 20]]).max()
    # A map of a few whole numbers could share its histogram with another patient's by chance.
    telling = tissue if np.count_nonzero(np.diff(tissue)) > 8 else sitk.GetArrayFromImage(image)
    fingerprint = hashlib.sha256(telling.tobytes()).hexdigest()
    lowest, highest = finite[[0, -1]].tolist()
    return Scan(
        pixel, thickness, view, image.GetDepth(), lowest, highest, float(level), fingerprint
    )


def scan_columns(cohort: Cohort, mask: str) -> list[str]:
    """The columns of files that are not `mask`, nor named as masks are."""
    named = (name for name in file_columns(cohort.cases) if cohort.table[name].notna().any())
    masks = (*MASK_COLUMNS, tidy_header(mask))
    return [name for name in named if name not in masks and not MASK_LIKE.search(name)]
