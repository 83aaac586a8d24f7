"""The neighbouring grey level dependence matrix (NGLDM), whose features have the prefix ``ngl``.

PyRadiomics calls it the GLDM. A neighbour is *dependent* on a voxel if it is in the region, and
their grey levels differ by no more than a tolerance, which is usually 0. A voxel's *dependence
count* is 1 plus the number of its dependent neighbours. Row i and column j of the matrix count the
voxels of level i that have the dependence count j::

    Image      Counts      Count    1  2  3
    1 1        3 3         Level 1  0  0  3
    1 2        3 1         Level 2  1  0  0

The high dependence emphasis is the mean squared count, (9 + 9 + 9 + 1) / 4:

>>> import radlib
>>> radlib.features([[1, 1], [1, 2]], bins=2, families="ngl_hde")
{'ngl_hde': 7.0}

The kernel takes one direction at a time, and compares the whole array with shifted copies of
itself. The processor does that for many voxels in one instruction. The test ``lowest <= level <=
highest`` is a single unsigned comparison, because a level below `lowest` wraps round to a large
number.
"""

import numpy as np

from radlib.texture.emphases import SizeTable, accumulate, add_features_and_clear, rectangular_table
from radlib.texture.grid import Region, Sums
from radlib.texture.kernel import kernel, subkernel, unsigned


def measure(region: Region, tolerance: int) -> Sums:
    """Compute the NGLDM features.

    Parameters
    ----------
    region : Region
        The discretised region.
    tolerance : int
        The largest difference in grey level at which a neighbour is dependent.

    Returns
    -------
    Sums
        The features of each subregion's matrix.
    """
    sums = Sums.zeros("ngl", region.bounds.size - 1)
    n_neighbours = 2 * region.steps.size
    table = rectangular_table(region.n_levels, n_neighbours + 1)
    if n_neighbours < 255:
        _add_with_8_bits(region, tolerance, np.ones(region.levels.size, np.uint8), table, sums)
    else:
        _add_with_32_bits(region, tolerance, np.ones(region.levels.size, np.uint32), table, sums)
    return sums


# Each type of count has its own kernel, because a cached kernel must have only one signature.
@kernel
def _add_with_8_bits(
    region: Region, tolerance: int, dependence: np.ndarray, table: SizeTable, sums: Sums
) -> None:
    """Run `_add_subregions` with the smallest counts, which are the fastest."""
    _add_subregions(region, tolerance, dependence, table, sums)


@kernel
def _add_with_32_bits(
    region: Region, tolerance: int, dependence: np.ndarray, table: SizeTable, sums: Sums
) -> None:
    """Run `_add_subregions` with counts that suit a neighbourhood of any size."""
    _add_subregions(region, tolerance, dependence, table, sums)


@subkernel
def _add_subregions(
    region: Region, tolerance: int, dependence: np.ndarray, table: SizeTable, sums: Sums
) -> None:
    """Find each voxel's dependence count, and add the features of each subregion's matrix."""
    levels = region.levels
    for step in region.steps:
        # Visiting every index, in the region or not, lets this loop be vectorised.
        for k in range(unsigned(region.voxels[0]), unsigned(region.voxels[-1] + 1)):
            lowest = np.uint16(max(np.int16(levels[k] - tolerance), np.int16(1)))  # 0 is outside
            span = np.uint16(levels[k] + tolerance - lowest)
            earlier_depends = np.uint16(levels[k - unsigned(step)] - lowest) <= span
            later_depends = np.uint16(levels[k + unsigned(step)] - lowest) <= span
            dependence[k] += np.uint8(earlier_depends) + np.uint8(later_depends)
    for subregion in range(len(sums.matrices)):
        voxels = region.voxels[region.bounds[subregion] : region.bounds[subregion + 1]]
        if not voxels.size:
            continue
        for voxel in voxels:
            row_start = table.row_starts[unsigned(levels[unsigned(voxel)])]
            table.at_least[unsigned(row_start + dependence[unsigned(voxel)])] += 1
        accumulate(table)
        add_features_and_clear(table, voxels.size, sums.features[subregion])
        sums.matrices[subregion] = 1
