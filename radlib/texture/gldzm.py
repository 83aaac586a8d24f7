"""The grey level distance zone matrix (GLDZM), whose features have the prefix ``dzm``.

A *zone* is a connected set of voxels that have the same grey level, as in the GLSZM. A voxel's
*distance* is the least number of moves through faces that takes it out of the region, so it is 1 at
the border. A zone has the least distance of its voxels. Row i and column j of the matrix count the
zones of level i at distance j::

    Image      Distances      Distance  1  2
    1 1 1      1 1 1          Level 1   1  0
    1 2 1      1 2 1          Level 2   0  1
    1 1 3      1 1 1          Level 3   1  0

The large distance emphasis is the mean squared distance, (1 + 4 + 1) / 3:

>>> import radlib
>>> radlib.features([[1, 1, 1], [1, 2, 1], [1, 1, 3]], bins=3, families="dzm_lde")
{'dzm_lde': 2.0}

The distances take two passes over the box, however thick the region is. The first pass runs
forwards, and finds the shortest way out through a voxel's earlier neighbours. The second runs
backwards, and tries the later ones. The zones come from `radlib.texture.zones`.
"""

from typing import Any

import numpy as np

from radlib.texture.emphases import SizeTable, accumulate, add_features_and_clear, rectangular_table
from radlib.texture.grid import Grid, Region, Sums
from radlib.texture.kernel import kernel, unsigned

_FARTHEST = np.uint16(2**16 - 1)


def distance_map(mask: np.ndarray, in_plane: bool) -> np.ndarray:
    """Find each voxel's city-block distance to the nearest voxel outside a region.

    Parameters
    ----------
    mask : ndarray of bool
        The region, as a (z, y, x) array. Everything beyond the array is outside it.
    in_plane : bool
        Whether to move only within slices.

    Returns
    -------
    ndarray of uint16
        The distances in voxels, and 0 outside the region.
    """
    depth, rows, columns = mask.shape
    padded = np.zeros((depth + 2, rows + 2, columns + 2), np.uint16)
    padded[1:-1, 1:-1, 1:-1] = mask * _FARTHEST
    row_step = columns + 2
    slice_step = row_step if in_plane else row_step * (rows + 2)
    _propagate_distances(padded.ravel(), row_step, slice_step)
    return padded[1:-1, 1:-1, 1:-1]


@kernel
def _propagate_distances(distances: np.ndarray, row_step: int, slice_step: int) -> None:
    """Lower each distance to one more than its neighbours' least, forwards and then backwards."""
    for sign in (1, -1):
        k = slice_step if sign > 0 else distances.size - slice_step - 1
        previous = 0
        for _ in range(distances.size - 2 * slice_step):
            in_last_row = distances[unsigned(k - sign * row_step)]
            in_last_slice = distances[unsigned(k - sign * slice_step)]
            nearest: Any = np.int64(min(in_last_row, in_last_slice))
            nearest = min(nearest + 1, np.int64(distances[unsigned(k)]))
            previous = min(previous + 1, nearest)
            distances[unsigned(k)] = previous
            k += sign


def measure(region: Region, grid: Grid, roots: np.ndarray, distances: np.ndarray) -> Sums:
    """Compute the GLDZM features.

    Parameters
    ----------
    region : Region
        The discretised region.
    grid : Grid
        The grid on which it lies.
    roots : ndarray
        The result of `radlib.texture.zones.roots`.
    distances : ndarray
        The value of `distance_map` at each voxel of the region.

    Returns
    -------
    Sums
        The features of each subregion's matrix.
    """
    sums = Sums.zeros("dzm", region.bounds.size - 1)
    table = rectangular_table(region.n_levels, int(distances.max()))
    _add_subregions(region, roots, grid.embed(distances), table, sums)
    return sums


@kernel
def _add_subregions(
    region: Region, roots: np.ndarray, distances: np.ndarray, table: SizeTable, sums: Sums
) -> None:
    """Count each subregion's zones, and add the features of its matrix."""
    for subregion in range(len(sums.matrices)):
        voxels = region.voxels[region.bounds[subregion] : region.bounds[subregion + 1]]
        if not voxels.size:
            continue
        for voxel in voxels:  # a root takes its zone's least distance
            root = unsigned(roots[unsigned(voxel)])
            distances[root] = min(distances[root], distances[unsigned(voxel)])
        for voxel in voxels:  # and the zone is counted once, at its root
            level = unsigned(region.levels[unsigned(voxel)])
            cell = table.row_starts[level] + distances[unsigned(voxel)]
            is_root = roots[unsigned(voxel)] == voxel
            table.at_least[unsigned(cell)] += is_root
        accumulate(table)
        add_features_and_clear(table, voxels.size, sums.features[subregion])
        sums.matrices[subregion] = 1
