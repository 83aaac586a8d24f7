"""Intensity statistics, or first-order features, which have the prefix ``stat``.

They describe the intensities as they are, with no discretisation. The variance divides by the
number of voxels, and percentiles are interpolated linearly. The intensities 1, 2, 3 and 6 have the
mean 3, and so the variance (4 + 1 + 0 + 9) / 4:

>>> import radlib
>>> radlib.features([[1, 2, 3, 6]], families=["stat_mean", "stat_var", "stat_median"])
{'stat_mean': 3.0, 'stat_var': 3.5, 'stat_median': 2.5}

The intensities are sorted once. Each percentile is then a look-up, and the voxels between two
percentiles are a slice of the array. The second, third and fourth moments share one pass.
"""

import math

import numpy as np

from radlib.texture.grid import Sums
from radlib.texture.kernel import add, kernel, subkernel


def measure(ordered: np.ndarray) -> Sums:
    """Compute the intensity statistics.

    Parameters
    ----------
    ordered : ndarray of float64
        A row of sorted intensities for each region or window. NaN, which sorts last, is left out.

    Returns
    -------
    Sums
        The features of each row.
    """
    sums = Sums.zeros("stat", len(ordered))
    _add_rows(ordered, sums)
    return sums


@subkernel
def _percentile(ordered: np.ndarray, percent: int) -> float:
    """Interpolate a percentile of sorted values."""
    below, hundredths = divmod((ordered.size - 1) * percent, 100)
    if hundredths == 0:
        return ordered[below]
    return ordered[below] + (ordered[below + 1] - ordered[below]) * (hundredths / 100)


@subkernel
def _relative_spread(spread: float, centre: float) -> float:
    """Divide a spread by a central value. No spread gives 0, even about a centre of 0."""
    if spread == 0:
        return 0.0
    return spread / centre if centre != 0 else math.nan


@subkernel
def _mean_and_deviation(ordered: np.ndarray) -> tuple[float, float]:
    """Compute the mean of sorted values, and their mean absolute deviation from it."""
    if ordered.size == 0:
        return math.nan, math.nan
    if ordered[0] == ordered[-1]:  # a rounded sum would give a flat region a spread
        return ordered[0], 0.0
    mean = deviation = 0.0
    for k in range(ordered.size):
        mean += ordered[k]
    mean /= ordered.size
    for k in range(ordered.size):
        deviation += abs(ordered[k] - mean)
    return mean, deviation / ordered.size


@kernel
def _add_rows(rows: np.ndarray, sums: Sums) -> None:
    """Add the features of each row of sorted intensities."""
    for row in range(len(rows)):
        n = rows.shape[1]
        while n and math.isnan(rows[row, n - 1]):
            n -= 1
        if not n:
            continue
        ordered = rows[row, :n]
        p10 = _percentile(ordered, np.int64(10))
        p25 = _percentile(ordered, np.int64(25))
        p75 = _percentile(ordered, np.int64(75))
        p90 = _percentile(ordered, np.int64(90))
        median = _percentile(ordered, np.int64(50))
        mean, mean_deviation = _mean_and_deviation(ordered)
        squares = cubes = fourth_powers = median_deviations = 0.0
        n_below_p10 = n_above_p90 = 0
        for k in range(n):
            centred = ordered[k] - mean
            squares += centred * centred
            cubes += centred * centred * centred
            fourth_powers += centred * centred * centred * centred
            median_deviations += abs(ordered[k] - median)
            n_below_p10 += ordered[k] < p10
            n_above_p90 += ordered[k] > p90
        variance = squares / n
        mean_square = variance + mean * mean
        skewness = cubes / n / (variance * math.sqrt(variance)) if variance > 0 else 0.0
        kurtosis = fourth_powers / n / (variance * variance) - 3 if variance > 0 else 0.0
        _, robust_deviation = _mean_and_deviation(ordered[n_below_p10 : n - n_above_p90])
        features = (
            mean,
            variance,
            skewness,
            kurtosis,
            median,
            ordered[0],  # minimum
            p10,
            p90,
            ordered[-1],  # maximum
            p75 - p25,  # interquartile range
            ordered[-1] - ordered[0],  # range
            mean_deviation,
            robust_deviation,
            median_deviations / n,
            _relative_spread(math.sqrt(variance), mean),  # coefficient of variation
            _relative_spread(p75 - p25, p75 + p25),  # quartile coefficient of dispersion
            mean_square * n,  # energy
            math.sqrt(mean_square),
        )
        add(sums.features[row], features)
        sums.matrices[row] = 1
