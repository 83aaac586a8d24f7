"""The 25 co-occurrence features, computed without the matrix itself.

Every feature follows from four sums over the cells, and four *marginals*: the counts of pairs by
their first level i, their second level j, the difference ``|i - j|`` and the sum ``i + j``. For the
example in `radlib.texture.glcm`::

    Matrix      Value           0  1  2  3  4  5  6
    2 1 1       By i, or by j      4  1  3
    1 0 0       By |i - j|      4  2  2
    1 0 2       By i + j              2  2  2  0  2

The contrast, for example, is (4 * 0 + 2 * 1 + 2 * 4) / 8 = 1.25. Even the correlation needs no
cells, because ``var(i + j) = var(i) + var(j) + 2 cov(i, j)``. So with N levels the formulas take
about N operations in place of N², and a moving window can update the marginals as it slides.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from radlib.texture.kernel import add, entropy, subkernel

# The rows of the marginals: pairs counted by i, by j, by |i - j| and by i + j.
FIRST, SECOND, DIFFERENCE, SUM = range(4)


class CellSums(NamedTuple):
    """Summaries of the counts n in a matrix's cells.

    Attributes
    ----------
    total, largest, squares, n_log_n : float
        The sum of n, the largest n, the sum of n², and the sum of n log n.
    """

    total: float
    largest: float
    squares: float
    n_log_n: float


class Entropies(NamedTuple):
    """The entropies of the four marginals.

    Attributes
    ----------
    first, second, difference, sum : float
        The entropy in bits of i, of j, of ``|i - j|`` and of ``i + j``.
    """

    first: float
    second: float
    difference: float
    sum: float


def empty_marginals(n_levels: int) -> np.ndarray:
    """Make the four marginals, with no counts.

    Parameters
    ----------
    n_levels : int
        The number of grey levels.

    Returns
    -------
    ndarray of uint32
        A row for each of `FIRST`, `SECOND`, `DIFFERENCE` and `SUM`.
    """
    return np.zeros((4, 2 * n_levels + 1), np.uint32)


@lru_cache(maxsize=32)
def difference_weights(n_levels: int) -> np.ndarray:
    """Tabulate the weights that five features give to each difference in grey level.

    Parameters
    ----------
    n_levels : int
        The number of grey levels.

    Returns
    -------
    ndarray of shape (5, n_levels)
        A row for each feature, and a column for each difference from 0.
    """
    difference = np.arange(float(n_levels))
    normalised = difference / n_levels
    denominators = [
        1 + difference,  # inverse difference
        1 + normalised,  # the same, normalised
        1 + difference**2,  # inverse difference moment
        1 + normalised**2,  # the same, normalised
        np.where(difference > 0, difference**2, np.inf),  # inverse variance
    ]
    return 1 / np.array(denominators)


@subkernel
def _mean(counts: np.ndarray, total: float) -> float:
    """Compute the mean of a marginal, in which ``counts[k]`` pairs have the value k."""
    weighted_sum = 0.0
    for k in range(counts.size):
        weighted_sum += float(counts[k]) * np.int32(k)
    return weighted_sum / total


@subkernel
def add_glcm_features(
    marginals: np.ndarray,
    weights: np.ndarray,
    cell_sums: CellSums,
    entropies: Entropies,
    symmetric: bool,
    out: np.ndarray,
) -> None:
    """Compute the features of one co-occurrence matrix that has at least one pair.

    Parameters
    ----------
    marginals : ndarray of uint32
        The matrix's four marginals.
    weights : ndarray
        The result of `difference_weights`.
    cell_sums : CellSums
        The summaries of its cells.
    entropies : Entropies
        The entropies of the marginals.
    symmetric : bool
        Whether the matrix is symmetric. If so, the marginals by i and by j are not read.
    out : ndarray
        The features are added to it, in the catalogue's order.
    """
    total, largest, squares, sum_n_log_n = cell_sums
    n_levels = weights.shape[1]
    entropy_i, entropy_j, diff_entropy, sum_entropy = entropies

    # The distribution of |i - j|.
    diff_avg = contrast = inv_diff = inv_diff_norm = inv_moment = inv_moment_norm = inv_var = 0.0
    for k in range(n_levels):
        count = float(marginals[DIFFERENCE, k])
        difference = float(np.int32(k))
        diff_avg += count * difference
        contrast += count * difference * difference
        inv_diff += count * weights[0, k]
        inv_diff_norm += count * weights[1, k]
        inv_moment += count * weights[2, k]
        inv_moment_norm += count * weights[3, k]
        inv_var += count * weights[4, k]
    diff_avg /= total
    contrast /= total

    # The distribution of i + j. The cluster features are its central moments.
    sum_avg = _mean(marginals[SUM], total)
    tendency = shade = prominence = 0.0
    for k in range(2 * n_levels + 1):
        deviation = np.int32(k) - sum_avg
        squared = marginals[SUM, k] * deviation * deviation
        tendency += squared
        shade += squared * deviation
        prominence += squared * deviation * deviation
    per_pair = 1 / total
    tendency *= per_pair

    # The distributions of i and of j.
    mean_i = mean_j = sum_avg / 2
    var_i = var_j = (tendency + contrast) / 4
    if not symmetric:
        mean_i = _mean(marginals[FIRST], total)
        mean_j = _mean(marginals[SECOND], total)
        var_i = var_j = 0.0
        for k in range(n_levels + 1):
            var_i += marginals[FIRST, k] * (k - mean_i) * (k - mean_i) * per_pair
            var_j += marginals[SECOND, k] * (k - mean_j) * (k - mean_j) * per_pair
    covariance = (tendency - var_i - var_j) / 2
    if var_i > 0 and var_j > 0:
        correlation = covariance / math.sqrt(var_i * var_j)
    else:
        correlation = 1.0 if var_i == var_j else 0.0

    # Haralick's HXY1 and HXY2 both equal the sum of the entropies of i and j.
    joint_entropy = entropy(sum_n_log_n, total)
    mutual_information = entropy_i + entropy_j - joint_entropy
    if mutual_information < 1e-12:  # rounding, which the square root below would magnify
        mutual_information = 0.0

    features = (
        largest / total,  # joint maximum
        mean_i,  # joint average
        var_i,  # joint variance
        joint_entropy,
        diff_avg,
        max(contrast - diff_avg * diff_avg, 0.0),  # difference variance
        diff_entropy,
        sum_avg,
        tendency,  # sum variance
        sum_entropy,
        squares / (total * total),  # angular second moment
        contrast,
        diff_avg,  # dissimilarity
        inv_diff / total,
        inv_diff_norm / total,
        inv_moment / total,
        inv_moment_norm / total,
        inv_var * per_pair,
        correlation,
        covariance + mean_i * mean_j,  # autocorrelation
        tendency,
        shade * per_pair,
        prominence * per_pair,
        # Information correlations 1 and 2
        -mutual_information / max(entropy_i, entropy_j) if mutual_information > 0 else 0.0,
        math.sqrt(1 - math.exp(-2 * mutual_information)),
    )
    add(out, features)
