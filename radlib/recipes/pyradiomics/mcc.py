"""Haralick's maximal correlation coefficient (MCC), which PyRadiomics has and IBSI does not.

Divide each cell of a symmetric GLCM by the square root of its row's sum times its column's sum.
The largest eigenvalue of the result is always 1, and the MCC is the second largest in absolute
value. For example, the GLCM ``[[3, 1], [1, 3]]`` becomes ``[[0.75, 0.25], [0.25, 0.75]]``, whose
eigenvalues are 1 and 0.5. So its MCC is 0.5. Haralick's own definition, by a matrix Q, gives the
same number, because Q is similar to the square of this matrix.

For such small matrices, LAPACK's search for every eigenvalue takes as long as all the other GLCM
features. The kernel therefore makes the matrix tridiagonal, and searches for only that one.
"""

import math

import numpy as np

from radlib.texture.grid import Region
from radlib.texture.kernel import fill, kernel, subkernel, unsigned

_TRIALS = 16  # trial values in a round, which narrows the search 17 times
_ROUNDS = 10
# PyRadiomics' guard against dividing by zero shows in the sixth digit for large regions.
_EPSILON = 2.0**-52


def maximal_correlation(region: Region, present: np.ndarray) -> float:
    """Compute the MCC of a region, averaged over the steps that have a pair.

    Parameters
    ----------
    region : Region
        The grey levels, and the steps from a voxel to its partners.
    present : ndarray of bool
        Whether each grey level, counting from 0, occurs in the region.

    Returns
    -------
    float
        A number from 0 to 1. A flat region has 1.
    """
    ranks = present.cumsum().astype(np.uint16)
    n_present = int(ranks[-1])
    if n_present < 2:
        return 1.0
    levels = region.levels if n_present == region.n_levels else ranks[region.levels]
    counts = np.empty((n_present + 1, n_present + 1), np.int32)
    matrix = np.empty((n_present, n_present))
    scratch = np.empty((2, n_present + 2 * _TRIALS))
    return _mean_over_steps(levels, region.voxels, region.steps, counts, matrix, scratch)


@kernel
def _mean_over_steps(
    levels: np.ndarray,
    voxels: np.ndarray,
    steps: np.ndarray,
    counts: np.ndarray,
    matrix: np.ndarray,
    scratch: np.ndarray,
) -> float:
    """Count each step's GLCM, scale it by its margins, and average the eigenvalues."""
    total = n_matrices = 0.0
    margins = scratch[0]
    for step in steps:
        for row in range(len(counts)):
            fill(counts[row], 0.0)
        for voxel in voxels:
            level = levels[unsigned(voxel)]
            partner = levels[unsigned(voxel + step)]
            counts[unsigned(level), unsigned(partner)] += 1
        pairs = 0.0
        for i in range(len(matrix)):
            margin = 0.0
            for j in range(len(matrix)):
                matrix[i, j] = counts[i + 1, j + 1] + counts[j + 1, i + 1]
                margin += matrix[i, j]
            margins[i] = max(margin, 1.0)
            pairs += margin
        guard = _EPSILON * pairs * pairs
        for i in range(len(matrix)):
            for j in range(len(matrix)):
                matrix[i, j] /= math.sqrt(margins[i] * margins[j] + guard)
        if pairs:
            _make_tridiagonal(matrix, scratch[0], scratch[1])
            total += _second_largest(matrix, scratch[0], scratch[1])
            n_matrices += 1
    return total / n_matrices


@subkernel
def _make_tridiagonal(matrix: np.ndarray, normal: np.ndarray, update: np.ndarray) -> None:
    """Apply Householder's reflections. Only the diagonal and the cells left of it then hold."""
    for k in range(len(matrix) - 1, 1, -1):
        squares = 0.0
        for j in range(k):
            normal[j] = matrix[k, j]
            squares += normal[j] * normal[j]
        if squares < 1e-60:
            continue
        subdiagonal = -math.copysign(math.sqrt(squares), normal[k - 1])
        matrix[k, k - 1] = subdiagonal
        scale = 1 / (squares - subdiagonal * normal[k - 1])
        normal[k - 1] -= subdiagonal
        projection = 0.0
        for i in range(k):
            product = 0.0
            for j in range(k):
                product += matrix[i, j] * normal[j]
            update[i] = product * scale
            projection += update[i] * normal[i]
        for i in range(k):
            update[i] -= projection * scale / 2 * normal[i]
        for i in range(k):
            normal_i, update_i = normal[i], update[i]
            for j in range(k):
                matrix[i, j] -= normal_i * update[j] + update_i * normal[j]


@subkernel
def _second_largest(matrix: np.ndarray, pivots: np.ndarray, n_below: np.ndarray) -> float:
    """Search for the second largest absolute eigenvalue of a tridiagonal matrix.

    By Sturm's rule, as many eigenvalues lie below a trial value as it gives negative pivots. Each
    round tries `_TRIALS` values and their negatives at once, because that vectorises.
    """
    low, width = 0.0, 1.0
    for _ in range(_ROUNDS):
        width /= _TRIALS + 1
        for t in range(2 * _TRIALS):
            pivots[t] = 1.0
            n_below[t] = 0.0
        for k in range(len(matrix)):
            diagonal = matrix[k, k]
            coupling = (matrix[k, k - 1] ** 2 if k else 0.0) + 1e-200
            for t in range(2 * _TRIALS):
                size = low + width * (t % _TRIALS + 1)
                trial = size if t < _TRIALS else -size
                pivots[t] = diagonal - trial - coupling / pivots[t]
                n_below[t] += pivots[t] < 0
        n_too_low = 0
        for t in range(_TRIALS):
            n_larger = len(matrix) - n_below[t] + n_below[t + _TRIALS]
            if n_larger >= 2:
                n_too_low += 1
        low += n_too_low * width
    return low
