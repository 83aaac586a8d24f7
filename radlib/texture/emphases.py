"""The features that the GLRLM, GLSZM, GLDZM and NGLDM have in common.

Each of these matrices counts *groups* of voxels by grey level and by *size*:

======  =========  ===================================
Matrix  A group    Its size
======  =========  ===================================
GLRLM   A run      Its length
GLSZM   A zone     Its number of voxels
GLDZM   A zone     Its distance to the region's border
NGLDM   One voxel  Its dependence count
======  =========  ===================================

So they share their formulas, such as the emphasis on small groups or on high grey levels.

The matrix is stored cumulatively, in a `SizeTable`. A cell counts the groups that have *at least*
that size. Two groups of size 1 and one of size 3 give the row 3, 1, 1, 0, and the differences of
that row give back the matrix's row 2, 0, 1. This has two advantages. A kernel can count each voxel
as it reaches it, without waiting for its group to end. And the first zero ends a row, so the empty
part of the matrix is never read.

>>> table = rectangular_table(n_levels=1, max_size=3)
>>> row = table.at_least[table.row_starts[1] + 1 :]
>>> row[:3] = 2, 0, 1
>>> accumulate(table)
>>> row.tolist()
[3, 1, 1, 0]
"""

from typing import NamedTuple

import numpy as np

from radlib.texture.grid import Region
from radlib.texture.kernel import entropy, n_log_n, subkernel, unsigned


class SizeTable(NamedTuple):
    """A matrix of groups by grey level and size, stored cumulatively in one flat array.

    Attributes
    ----------
    row_starts : ndarray of int64
        Where each level's row starts in `at_least`.
    at_least : ndarray of int32
        ``at_least[row_starts[level] + size]`` is the number of groups of that level that have at
        least that size. Each row ends with a zero.
    groups_by_size : ndarray of int32
        Working space for the matrix's column sums.
    """

    row_starts: np.ndarray
    at_least: np.ndarray
    groups_by_size: np.ndarray


def ragged_table(region: Region, max_size: int) -> SizeTable:
    """Make an empty table for runs or zones, whose rows will differ in length.

    No run or zone has more voxels than its grey level has. So about one cell for each voxel is
    enough, however many levels there are. Call `allocate_rows` before counting.

    Parameters
    ----------
    region : Region
        The region that will be counted.
    max_size : int
        The largest size that a group can have.

    Returns
    -------
    SizeTable
        The table.
    """
    n_levels = region.n_levels
    n_cells = min(region.voxels.size, n_levels * max_size) + n_levels + 2
    return SizeTable(
        np.empty(n_levels + 1, np.int64),
        np.zeros(n_cells, np.int32),
        np.zeros(max_size + 1, np.int32),
    )


def rectangular_table(n_levels: int, max_size: int) -> SizeTable:
    """Make an empty table with rows of one length, for sizes that stay small.

    Count the groups of each exact size into it, and then call `accumulate`.

    Parameters
    ----------
    n_levels : int
        The number of grey levels.
    max_size : int
        The largest size that a group can have.

    Returns
    -------
    SizeTable
        The table.
    """
    row_length = max_size + 2
    return SizeTable(
        np.arange(n_levels + 1, dtype=np.int64) * row_length,
        np.zeros((n_levels + 1) * row_length, np.int32),
        np.zeros(max_size + 1, np.int32),
    )


@subkernel
def allocate_rows(table: SizeTable, histogram: np.ndarray, max_size: int) -> int:
    """Give each grey level of a ragged table a row that is long enough for its voxels.

    Parameters
    ----------
    table : SizeTable
        An empty table, whose `row_starts` are set.
    histogram : ndarray
        The number of voxels of each level, from level 0.
    max_size : int
        The largest size that a group can have.

    Returns
    -------
    int
        The number of cells in all the rows.
    """
    start = 0
    for level in range(1, histogram.size):
        table.row_starts[level] = start
        longest = histogram[level] if histogram[level] < max_size else max_size
        start += longest + 1
    return start


@subkernel
def accumulate(table: SizeTable) -> None:
    """Turn counts of groups of each exact size into counts of groups of at least that size.

    Parameters
    ----------
    table : SizeTable
        A rectangular table, which is changed in place.
    """
    max_size = table.groups_by_size.size - 1
    for start in table.row_starts:
        for cell in range(start + max_size, start, -1):
            table.at_least[unsigned(cell)] += table.at_least[unsigned(cell + 1)]


@subkernel
def add_features_and_clear(table: SizeTable, n_voxels: int, out: np.ndarray) -> None:
    """Compute a table's features, and empty it in the same pass for the next matrix.

    Parameters
    ----------
    table : SizeTable
        A table with at least one group.
    n_voxels : int
        The number of voxels that were counted.
    out : ndarray
        The features are added to it, in the catalogue's order.
    """
    row_starts, at_least, groups_by_size = table
    total = level_sum = 0.0
    for level in range(1, row_starts.size):
        total += at_least[row_starts[level] + 1]
        level_sum += at_least[row_starts[level] + 1] * level
    mean_level = level_sum / total

    # Sums over the cells and the rows. "Low" and "high" weight a group by 1 / level² and level²,
    # and "small" and "large" by 1 / size² and size².
    low = high = small_low = small_high = large_low = large_high = 0.0
    level_squares = level_variance = cell_squares = sum_n_log_n = 0.0
    max_size = size_sum = 0
    for level in range(1, row_starts.size):
        start = row_starts[level]
        n_groups = float(at_least[start + 1])
        small = large = 0.0
        size = 1
        while at_least[unsigned(start + size)]:
            count = at_least[unsigned(start + size)] - at_least[unsigned(start + size + 1)]
            at_least[unsigned(start + size)] = 0
            if count:
                groups_by_size[unsigned(size)] += count
                small += count / float(size * size)
                large += count * float(size * size)
                size_sum += count * size
                cell_squares += float(count) * count
                sum_n_log_n += n_log_n(float(count))
            size += 1
        max_size = max(max_size, size - 1)
        high_weight = float(level * level)
        low_weight = 1 / high_weight
        low += n_groups * low_weight
        high += n_groups * high_weight
        small_low += small * low_weight
        small_high += small * high_weight
        large_low += large * low_weight
        large_high += large * high_weight
        level_squares += n_groups * n_groups
        level_variance += n_groups * (level - mean_level) * (level - mean_level)

    # Sums over the columns.
    mean_size = size_sum / total
    small = large = size_squares = size_variance = 0.0
    for size in range(1, max_size + 1):
        n_groups = float(groups_by_size[unsigned(size)])
        if n_groups:
            groups_by_size[unsigned(size)] = 0
            small += n_groups / float(size * size)
            large += n_groups * float(size * size)
            size_squares += n_groups * n_groups
            size_variance += n_groups * (size - mean_size) * (size - mean_size)

    features = (  # named as for runs
        small / total,  # short runs emphasis
        large / total,  # long runs emphasis
        low / total,  # low grey level run emphasis
        high / total,  # high grey level run emphasis
        small_low / total,  # the four combinations of those
        small_high / total,
        large_low / total,
        large_high / total,
        level_squares / total,  # grey level non-uniformity
        level_squares / (total * total),  # the same, normalised
        size_squares / total,  # run length non-uniformity
        size_squares / (total * total),  # the same, normalised
        total / n_voxels,  # run percentage
        level_variance / total,
        size_variance / total,
        entropy(sum_n_log_n, total),
        cell_squares / (total * total),  # energy, which only the NGLDM has
    )
    for k in range(out.size):
        out[k] += features[k]
