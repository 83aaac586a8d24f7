"""The grey level size zone matrix (GLSZM), whose features have the prefix ``szm``.

A *zone* is a connected set of voxels that have the same grey level. Voxels are connected if they
touch by a face, an edge or a corner. Row i and column j of the matrix count the zones of level i
that have j voxels. The image below has three zones, because the 1s touch by a corner::

    Image      Size     1  2  3  4  5
    1 1 2      Level 1  0  0  1  0  0
    3 3 1      Level 2  1  0  0  0  0
    3 3 3      Level 3  0  0  0  0  1

The large zone emphasis is the mean squared size, (9 + 1 + 25) / 3:

>>> import radlib
>>> image = [[1, 1, 2], [3, 3, 1], [3, 3, 3]]
>>> round(radlib.features(image, bins=3, families="szm_lze")["szm_lze"], 2)
11.67

`radlib.texture.zones` finds the zones. The full matrix would have a column for every possible size,
and nearly all of them would be empty, so it is never built. Each voxel adds 1 to the size of its
zone, and is counted under that new size. A zone of j voxels is thus counted once under each size
from 1 to j, which gives the cumulative matrix that `radlib.texture.emphases` reads.
"""

import numpy as np

from radlib.texture.emphases import SizeTable, add_features_and_clear, allocate_rows, ragged_table
from radlib.texture.grid import Region, Sums
from radlib.texture.kernel import kernel, unsigned


def measure(region: Region, histograms: np.ndarray, roots: np.ndarray) -> Sums:
    """Compute the GLSZM features.

    Parameters
    ----------
    region : Region
        The discretised region.
    histograms : ndarray
        The result of `radlib.texture.histogram.count`.
    roots : ndarray
        The result of `radlib.texture.zones.roots`.

    Returns
    -------
    Sums
        The features of each subregion's matrix.
    """
    sums = Sums.zeros("szm", len(histograms))
    table = ragged_table(region, region.voxels.size)
    zone_sizes = np.empty_like(roots)
    _add_subregions(region, histograms, roots, zone_sizes, table, sums)
    return sums


@kernel
def _add_subregions(
    region: Region,
    histograms: np.ndarray,
    roots: np.ndarray,
    zone_sizes: np.ndarray,
    table: SizeTable,
    sums: Sums,
) -> None:
    """Count each subregion's zones, and add the features of its matrix."""
    for subregion in range(len(histograms)):
        voxels = region.voxels[region.bounds[subregion] : region.bounds[subregion + 1]]
        if not voxels.size:
            continue
        allocate_rows(table, histograms[subregion], voxels.size)
        for voxel in voxels:
            zone_sizes[unsigned(voxel)] = 0  # a root comes before the rest of its zone
            root = unsigned(roots[unsigned(voxel)])
            size = zone_sizes[root] + 1
            zone_sizes[root] = size
            level = unsigned(region.levels[unsigned(voxel)])
            table.at_least[unsigned(table.row_starts[level] + size)] += 1
        add_features_and_clear(table, voxels.size, sums.features[subregion])
        sums.matrices[subregion] = 1
