"""The feature table: a row for each slice of a lesion."""

import numpy as np
import pandas as pd

from radlib.cohorts.case import Case
from radlib.recipes.radiogenomics import mrdi
from radlib.recipes.radiogenomics.feature_names import FEATURES, MAPS, STATISTICS
from radlib.recipes.radiogenomics.maps import compute_maps
from radlib.recipes.radiogenomics.scans import gather_scans, lesion_mask
from radlib.recipes.radiogenomics.settings import Settings
from radlib.recipes.recipe import Row

ABOUT = ("slice", "slice_mm2", "lesion_ml", "fitted_share")


def summarise(maps: np.ndarray) -> np.ndarray:
    """Compute the seven ``STATISTICS`` of several maps, leaving out any NaN.

    Kurtosis is the excess kurtosis. A flat map has a skewness and a kurtosis of 0.

    Parameters
    ----------
    maps : numpy.ndarray
        A row for each map, and a column for each pixel of a region.

    Returns
    -------
    numpy.ndarray
        A row for each map: the median, the 10th and 90th percentiles, the standard deviation, the
        mean, the skewness and the kurtosis. They are NaN for a map that has no values.

    Examples
    --------
    >>> summarise(np.array([[0, 10, np.nan]])).tolist()
    [[5.0, 1.0, 9.0, 5.0, 5.0, 0.0, -2.0]]
    """
    known = ~np.isnan(maps)
    complete = known.all(axis=1)
    statistics = np.full((len(maps), len(STATISTICS)), np.nan)
    statistics[complete] = _statistics(maps[complete])
    for row in np.flatnonzero(known.any(axis=1) & ~complete):
        statistics[row] = _statistics(maps[None, row, known[row]])
    return statistics


def _statistics(values: np.ndarray) -> np.ndarray:
    """Do `summarise` for rows that hold no NaN."""
    median, p10, p90 = np.percentile(values, [50, 10, 90], axis=1)
    mean = values.mean(axis=1)
    varies = np.ptp(values, axis=1) > 0
    std = np.where(varies, values.std(axis=1), 0)
    z = (values - mean[:, None]) / np.where(varies, std, np.inf)[:, None]
    skewness = (z * z * z).mean(axis=1)
    kurtosis = np.where(varies, np.square(z * z).mean(axis=1) - 3, 0)
    return np.transpose([median, p10, p90, std, mean, skewness, kurtosis])


def measure(case: Case, settings: Settings) -> list[Row]:
    """Compute the features of one lesion.

    Parameters
    ----------
    case : Case
        The case.
    settings : Settings
        The recipe's settings.

    Returns
    -------
    list of dict
        A row for each slice of the lesion, or one blank row if the case has no mask. A row has the
        slice's index and area, the lesion's volume, the share of the slice's pixels that the
        perfusion model fitted, and then the ``FEATURES``.
    """
    if not case.has("mask"):
        return [dict.fromkeys([*ABOUT, *FEATURES], np.nan)]
    scans = gather_scans(case, lesion_mask(case, settings), settings)
    maps = compute_maps(scans, settings)
    dx, dy, dz = scans.grid.GetSpacing()
    rows: list[Row] = []
    for z in np.flatnonzero(scans.inside.any(axis=(1, 2))).tolist():
        inside = scans.inside[z]
        row = {
            "slice": scans.first_slice + z,
            "slice_mm2": inside.sum() * dx * dy,
            "lesion_ml": scans.inside.sum() * dx * dy * dz / 1000,
            "fitted_share": np.mean(maps["mrdi_status"][z][inside] == mrdi.Status.FITTED),
        }
        statistics = summarise(np.array([maps[name][z][inside] for name in MAPS]))
        rows.append(row | dict(zip(FEATURES, statistics.ravel().tolist(), strict=True)))
    return rows


def per_patient(table: pd.DataFrame, grades: pd.Series | None = None) -> pd.DataFrame:
    """Choose one row for each patient: the largest slice of the index lesion.

    The index lesion is the one with the highest grade and, among those, the largest volume. A
    patient with no mask keeps a blank row.

    Parameters
    ----------
    table : pandas.DataFrame
        The rows that the recipe extracted, with their ``patient_id``.
    grades : pandas.Series, optional
        A grade for each row. Without it, the index lesion is the largest.

    Returns
    -------
    pandas.DataFrame
        The chosen rows, indexed by ``patient_id``.

    Examples
    --------
    >>> table = pd.DataFrame(
    ...     {"patient_id": "P1", "slice": [7, 8], "slice_mm2": [40, 95], "lesion_ml": 0.4}
    ... )
    >>> per_patient(table)["slice"].to_dict()
    {'P1': 8}
    """
    keys = table[["lesion_ml", "slice_mm2"]].assign(masked=table["slice"].notna(), grade=grades)
    order = keys.sort_values(["masked", "grade", "lesion_ml", "slice_mm2"], ascending=False).index
    chosen = table.loc[order].drop_duplicates("patient_id")
    return chosen.sort_index().set_index("patient_id")
