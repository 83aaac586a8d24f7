"""The feature table: a row for each slice of a lesion."""

import numpy as np
import pandas as pd

from radlib.cohorts.case import Case
from radlib.recipes.radiogenomics import mrdi
from radlib.recipes.radiogenomics.feature_names import FEATURES, MAPS, STATISTICS
from radlib.recipes.radiogenomics.maps import compute_maps
from radlib.recipes.radiogenomics.scans import gather, lesion_mask
from radlib.recipes.radiogenomics.settings import Settings
from radlib.recipes.recipe import Row

ABOUT = ("slice", "slice_mm2", "lesion_ml", "fitted_share")


def summarise(maps: np.ndarray) -> np.ndarray:
    """The STATISTICS of each row's values that are not NaN.

    Kurtosis is the excess. As for a region, a flat row has skewness and kurtosis 0.
    """
    known = ~np.isnan(maps)
    found, whole = np.full((len(maps), len(STATISTICS)), np.nan), known.all(axis=1)
    found[whole] = _statistics(maps[whole])
    for row in np.flatnonzero(known.any(axis=1) & ~whole):
        found[row] = _statistics(maps[None, row, known[row]])
    return found


def _statistics(values: np.ndarray) -> np.ndarray:
    mean, varies = values.mean(axis=1), np.ptp(values, axis=1) > 0
    std = values.std(axis=1) * varies
    z = (values - mean[:, None]) / np.where(varies, std, np.inf)[:, None]
    skew, kurt = (z * z * z).mean(axis=1), (np.square(z * z).mean(axis=1) - 3) * varies
    return np.transpose([*np.percentile(values, [50, 10, 90], axis=1), std, mean, skew, kurt])


def measure(case: Case, how: Settings) -> list[Row]:
    """A row for each slice of the lesion: ABOUT, then FEATURES. One blank row if it has no mask."""
    if not case.has("mask"):
        return [dict.fromkeys([*ABOUT, *FEATURES], np.nan)]
    scans = gather(case, lesion_mask(case, how), how)
    maps = compute_maps(scans, how)
    dx, dy, dz = scans.grid.GetSpacing()
    rows: list[Row] = []
    for z in np.flatnonzero(scans.inside.any(axis=(1, 2))).tolist():
        inside = scans.inside[z]
        about = (
            scans.first_slice + z,
            inside.sum() * dx * dy,
            scans.inside.sum() * dx * dy * dz / 1000,
            np.mean(maps["mrdi_status"][z][inside] == mrdi.Status.FITTED),
        )
        values = summarise(np.array([maps[name][z][inside] for name in MAPS])).ravel().tolist()
        rows.append(dict(zip([*ABOUT, *FEATURES], [*about, *values], strict=True)))
    return rows


def per_patient(table: pd.DataFrame, grades: pd.Series | None = None) -> pd.DataFrame:
    """From extracted rows, the largest slice of each patient's index lesion, by patient_id.

    The index lesion has the highest of `grades` (one for each row), and then the largest volume.
    A patient with no mask keeps a blank row.
    """
    keys = table[["lesion_ml", "slice_mm2"]].assign(masked=table["slice"].notna(), grade=grades)
    order = keys.sort_values(["masked", "grade", "lesion_ml", "slice_mm2"], ascending=False).index
    return table.loc[order].drop_duplicates("patient_id").sort_index().set_index("patient_id")
