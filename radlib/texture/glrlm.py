"""The grey level run length matrix (GLRLM), whose features have the prefix ``rlm``.

A *run* is an unbroken line of voxels that have the same grey level, along one direction. It ends
where the level changes or the region ends. Row i and column j of the matrix count the runs of level
i and length j. The line below has four runs: ``1 1 1``, ``2``, ``1`` and ``2 2``::

    Image              Length   1  2  3
                       Level 1  1  0  1
    1 1 1 2 1 2 2      Level 2  1  1  0

The long runs emphasis is the mean squared length, (9 + 1 + 1 + 4) / 4:

>>> import radlib
>>> radlib.features([[1, 1, 1, 2, 1, 2, 2]], bins=2, families="rlm_lre")
{'rlm_lre': 3.75}

The kernel never follows a run to its end, because the processor cannot predict where that is.
Instead it gives each voxel its *position* in its run. The position is one more than that of the
previous voxel if their levels are equal, and 1 if not. Above, the positions are 1 2 3 1 1 1 2. A
run of length j or more has exactly one voxel at position j. So counting the voxels by level and
position gives the cumulative matrix that `radlib.texture.emphases` reads.
"""

import numpy as np

from radlib.texture.emphases import SizeTable, add_features_and_clear, allocate_rows, ragged_table
from radlib.texture.grid import Region, Sums
from radlib.texture.kernel import kernel, subkernel, unsigned

LONGEST_SIDE = 2**16 - 1  # positions are stored in 16 bits
_CHUNK = 8192  # voxels at a time, to stay in the processor's cache


def measure(region: Region, histograms: np.ndarray, separate: bool, longest: int) -> Sums:
    """Compute the GLRLM features.

    A direction is left out if no two voxels of the region are neighbours along it.

    Parameters
    ----------
    region : Region
        The discretised region.
    histograms : ndarray
        The result of `radlib.texture.histogram.count`.
    separate : bool
        Whether to decide for each subregion which directions are left out.
    longest : int
        The greatest length that a run can have.

    Returns
    -------
    Sums
        The features of each subregion, summed over its matrices.
    """
    if longest > LONGEST_SIDE and region.steps.size > 1:
        raise ValueError(f"A region is {longest:,} voxels long; the limit is {LONGEST_SIDE:,}.")
    sums = Sums.zeros("rlm", len(histograms))
    table = ragged_table(region, longest)
    direction_counts = np.zeros((max(region.steps.size, 1), table.at_least.size), np.int32)
    positions = np.empty((3, region.levels.size), np.uint16)
    _add_subregions(region, histograms, longest, separate, positions, direction_counts, table, sums)
    return sums


@kernel
def _add_subregions(
    region: Region,
    histograms: np.ndarray,
    longest: int,
    separate: bool,
    positions: np.ndarray,
    direction_counts: np.ndarray,
    table: SizeTable,
    sums: Sums,
) -> None:
    """Count each subregion's runs in all directions, and add the features of its matrices."""
    used_directions = 0
    for subregion in range(len(histograms)):
        voxels = region.voxels[region.bounds[subregion] : region.bounds[subregion + 1]]
        if not voxels.size:
            continue
        if separate or not used_directions:
            used_directions = _directions_with_pairs(region, voxels if separate else region.voxels)
        n_cells = allocate_rows(table, histograms[subregion], longest)
        _count_positions(region, voxels, table.row_starts, positions, direction_counts)
        n_merged = 0
        for k in range(len(direction_counts)):
            counts = direction_counts[k]
            is_used = (used_directions >> k) & 1
            for cell in range(n_cells):
                table.at_least[cell] += counts[cell] if is_used else 0
                counts[cell] = 0
            if not is_used:
                continue
            n_merged += 1
            is_last = (used_directions >> (k + 1)) == 0
            if is_last or not region.merge:
                add_features_and_clear(table, voxels.size * n_merged, sums.features[subregion])
                sums.matrices[subregion] += 1
                n_merged = 0


@subkernel
def _directions_with_pairs(region: Region, voxels: np.ndarray) -> int:
    """Set bit k if two voxels are neighbours along direction k."""
    bits = 0
    for k in range(region.steps.size):
        for voxel in voxels:
            if region.levels[unsigned(voxel + region.steps[k])]:
                bits |= 1 << k
                break
    return max(bits, 1)  # with no neighbours all directions are alike, so the first is used


@subkernel
def _count_positions(
    region: Region,
    voxels: np.ndarray,
    row_starts: np.ndarray,
    positions: np.ndarray,
    direction_counts: np.ndarray,
) -> None:
    """Count the voxels by level and by position in their run, for each direction.

    A region has 0, 1, 4 or 13 steps. The first is 1, and the others are taken three at a time.
    """
    levels, steps = region.levels, region.steps
    has_steps = steps.size > 0
    first_step = min(steps.size, 1)
    position = 0
    for voxel in voxels:
        level = levels[unsigned(voxel)]
        continues = has_steps & (levels[unsigned(voxel - first_step)] == level)
        position = position + 1 if continues else 1
        direction_counts[0, unsigned(row_starts[unsigned(level)] + position)] += 1

    for k in range(1, steps.size, 3):
        # Here positions count from 0, so each row is shifted by one cell.
        counts_a = direction_counts[k, 1:]
        counts_b = direction_counts[k + 1, 1:]
        counts_c = direction_counts[k + 2, 1:]
        for chunk_start in range(0, voxels.size, _CHUNK):
            chunk = voxels[chunk_start : chunk_start + _CHUNK]
            for row in range(3):
                step = unsigned(steps[k + row])
                position_of = positions[row]
                # Visiting every index, in the region or not, lets this loop be vectorised.
                for v in range(unsigned(chunk[0]), unsigned(chunk[-1] + 1)):
                    same_level = levels[v - step] == levels[v]
                    next_position = np.uint16(position_of[v - step] + 1)
                    position_of[v] = next_position if same_level else np.uint16(0)
            for voxel in chunk:
                start = unsigned(row_starts[unsigned(levels[unsigned(voxel)])])
                counts_a[start + positions[0, unsigned(voxel)]] += 1
                counts_b[start + positions[1, unsigned(voxel)]] += 1
                counts_c[start + positions[2, unsigned(voxel)]] += 1
