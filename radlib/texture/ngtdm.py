"""The neighbourhood grey tone difference matrix (NGTDM), whose features have the prefix ``ngt``.

Each voxel is compared with the mean grey level of its neighbours in the region. For each level i,
the matrix holds the number of voxels n, and the sum s of their absolute differences from that
mean::

    Image                1  1    3  1      Level  n  s
    Mean of neighbours   1  2    1  3      1      3  3
    Absolute difference  0  1    2  2      3      1  2

The coarseness is 1 over the mean of s, weighted by n. Here that is 4 / (3 * 3 + 1 * 2):

>>> import radlib
>>> round(radlib.features([[1, 1, 3, 1]], bins=3, families="ngt")["ngt_coarseness"], 3)
0.364

The kernel does not visit each voxel's 26 neighbours. The sum over a block of 3 x 3 x 3 voxels is a
sum of three along z, then along y, then along x, which takes six additions. Each voxel of the
region also carries a 1 in a high bit, above its level. So the same additions count how many voxels
of the block are in the region.
"""

from typing import Any, NamedTuple

import numpy as np

from radlib.texture.grid import Region, Sums
from radlib.texture.kernel import add, fill, kernel, subkernel, unsigned

FLAT_COARSENESS = 1e6  # IBSI's value where the formula divides by zero
_COUNT_SHIFT = 20  # the bits below this one hold any sum of 27 levels
_ONE_VOXEL = 1 << _COUNT_SHIFT
# One over the number of neighbours, indexed by the number of voxels in the block with its centre.
_NEIGHBOUR_WEIGHT = 1 / np.arange(-1, 27).clip(1)


class _Matrix(NamedTuple):
    """The NGTDM's three columns: the grey level, n and s."""

    levels: np.ndarray
    counts: np.ndarray
    differences: np.ndarray


def measure(region: Region, axes: np.ndarray, count_isolated: bool = False) -> Sums:
    """Compute the NGTDM features.

    Parameters
    ----------
    region : Region
        The discretised region.
    axes : ndarray of int64
        The step along each axis on which the neighbourhood extends.
    count_isolated : bool, default False
        Whether a voxel with no neighbour in the region is counted, with a difference of 0.
        PyRadiomics counts it, and IBSI does not.

    Returns
    -------
    Sums
        The features of each subregion's matrix.
    """
    sums = Sums.zeros("ngt", region.bounds.size - 1)
    block_sums, next_sums = np.empty((2, region.levels.size), np.int32)
    matrix = _Matrix(*np.empty((3, region.n_levels + 1)))
    _add_subregions(region, axes, count_isolated, block_sums, next_sums, matrix, sums)
    return sums


def measure_at_steps(region: Region, count_isolated: bool = False) -> Sums:
    """Compute the NGTDM features for a neighbourhood of any shape. This is slower than `measure`.

    Parameters
    ----------
    region : Region
        The discretised region. Its steps, and their opposites, lead to a voxel's neighbours.
    count_isolated : bool, default False
        Whether a voxel with no neighbour in the region is counted, with a difference of 0.

    Returns
    -------
    Sums
        The features of each subregion's matrix.
    """
    sums = Sums.zeros("ngt", region.bounds.size - 1)
    matrix = _Matrix(*np.empty((3, region.n_levels + 1)))
    _add_subregions_at_steps(region, count_isolated, matrix, sums)
    return sums


@kernel
def _add_subregions(
    region: Region,
    axes: np.ndarray,
    count_isolated: bool,
    block_sums: np.ndarray,
    next_sums: np.ndarray,
    matrix: _Matrix,
    sums: Sums,
) -> None:
    """Sum the block about each voxel, and add the features of each subregion's matrix."""
    levels = region.levels
    _, counts, differences = matrix
    # Visiting every index, in the region or not, lets these loops be vectorised.
    for k in range(levels.size):
        block_sums[k] = levels[k] + (_ONE_VOXEL if levels[k] else 0)
    for step in axes:
        shift = unsigned(step)
        for k in range(shift, unsigned(levels.size - step)):
            next_sums[k] = block_sums[k - shift] + block_sums[k] + block_sums[k + shift]
        block_sums, next_sums = next_sums, block_sums

    for subregion in range(len(sums.matrices)):
        fill(counts, 0.0)
        fill(differences, 0.0)
        for k in range(region.bounds[subregion], region.bounds[subregion + 1]):
            voxel = unsigned(region.voxels[unsigned(k)])
            level = np.int64(levels[voxel])
            n_voxels = block_sums[voxel] >> _COUNT_SHIFT
            level_sum = block_sums[voxel] & (_ONE_VOXEL - 1)
            if n_voxels > 1 or count_isolated:
                # The centre is in both terms of the difference, so it cancels.
                weight = _NEIGHBOUR_WEIGHT[unsigned(n_voxels)]
                counts[unsigned(level)] += 1
                differences[unsigned(level)] += abs(level * n_voxels - level_sum) * weight
        _add_matrix(matrix, subregion, sums)


@kernel
def _add_subregions_at_steps(
    region: Region, count_isolated: bool, matrix: _Matrix, sums: Sums
) -> None:
    """Visit each voxel's neighbours, and add the features of each subregion's matrix."""
    levels = region.levels
    for subregion in range(len(sums.matrices)):
        fill(matrix.counts, 0.0)
        fill(matrix.differences, 0.0)
        for voxel in region.voxels[region.bounds[subregion] : region.bounds[subregion + 1]]:
            n_neighbours = level_sum = 0
            for step in region.steps:
                earlier: Any = np.int64(levels[unsigned(voxel - step)])
                later: Any = np.int64(levels[unsigned(voxel + step)])
                n_neighbours += (earlier > 0) + (later > 0)
                level_sum += earlier + later
            level = levels[unsigned(voxel)]
            if n_neighbours or count_isolated:
                matrix.counts[level] += 1
            if n_neighbours:
                matrix.differences[level] += abs(level * n_neighbours - level_sum) / n_neighbours
        _add_matrix(matrix, subregion, sums)


@subkernel
def _add_matrix(matrix: _Matrix, subregion: int, sums: Sums) -> None:
    """Add a subregion's features to the sums, if its matrix counts any voxel."""
    present_levels, counts, differences = matrix
    n_present = 0
    for row in range(counts.size):  # move the levels that occur to the front
        present_levels[n_present] = row
        counts[n_present] = counts[row]
        differences[n_present] = differences[row]
        n_present += counts[row] > 0
    if n_present:
        _add_features(present_levels[:n_present], counts, differences, sums.features[subregion])
        sums.matrices[subregion] = 1


@subkernel
def _add_features(levels: np.ndarray, n: np.ndarray, s: np.ndarray, out: np.ndarray) -> None:
    """Add the five features to `out`, from the matrix's rows for the levels that occur."""
    total = s_sum = weighted_s = 0.0
    for i in range(levels.size):
        total += n[i]
        s_sum += s[i]
        weighted_s += n[i] * s[i]
    contrast = busyness = complexity = strength = 0.0
    for i in range(levels.size):
        for j in range(i):  # each term is the same for (j, i), and zero for (i, i)
            gap = levels[i] - levels[j]
            n_both = n[i] + n[j]
            contrast += n[i] * n[j] * gap * gap
            busyness += abs(levels[i] * n[i] - levels[j] * n[j])
            complexity += gap * (n[i] * s[i] + n[j] * s[j]) / n_both
            strength += n_both * gap * gap
    n_level_pairs = levels.size * (levels.size - 1) / 2
    features = (
        total / weighted_s if weighted_s > 0 else FLAT_COARSENESS,
        contrast * s_sum / (n_level_pairs * total * total * total) if n_level_pairs > 0 else 0.0,
        weighted_s / (2 * busyness) if busyness > 0 else 0.0,
        2 * complexity / total,
        2 * strength / (total * s_sum) if s_sum > 0 else 0.0,
    )
    add(out, features)
