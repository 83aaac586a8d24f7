"""Find zones: connected sets of voxels that have the same grey level.

Voxels are connected if they touch by a face, an edge or a corner. A zone is identified by its
*root*, which is its first voxel. The line ``1 1 2 1`` has three zones, and its voxels have the flat
indices 1 to 4:

>>> from radlib.texture.grid import DIRECTIONS_2D, Grid
>>> grid = Grid.around(np.ones((1, 1, 4), bool), DIRECTIONS_2D)
>>> levels = grid.embed(np.array([1, 1, 2, 1]))
>>> region = Region(levels, 2, grid.voxels, np.array([0, 4]), grid.steps(DIRECTIONS_2D), False)
>>> roots(region)[grid.voxels].tolist()
[1, 1, 3, 4]

All levels are labelled in one pass, by union-find: each voxel points to a parent in its zone, and
joins the zones of its earlier neighbours that have its level. There are up to 13 such neighbours,
and a bit mask records which of them match. Neighbours that touch one another are in one zone
already. So once a voxel has joined one neighbour, it skips all those that this neighbour touches.
Most voxels then need only one join.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from radlib.texture.grid import Region
from radlib.texture.kernel import kernel, subkernel, unsigned

# For each bit mask of the 13 earlier neighbours: its lowest set bit, counting from 1, or else 0.
_LOWEST_BIT = np.array([(bits & -bits).bit_length() for bits in range(2**13)], np.int8)
_STEP, _TOUCHES = range(2)  # the columns of the neighbour table


def roots(region: Region) -> np.ndarray:
    """Find the zone of each voxel.

    Parameters
    ----------
    region : Region
        The discretised region. Its steps define which voxels are neighbours.

    Returns
    -------
    ndarray of int32
        An array like ``region.levels`` that holds, for each voxel of the region, the index of the
        first voxel of its zone. Its other elements have no meaning.
    """
    parents = np.empty(region.levels.size, np.int32)
    matches = np.zeros(region.levels.size, np.uint16)
    neighbours = _neighbour_table(tuple(region.steps.tolist()))
    _join_zones(region, neighbours, matches, parents)
    return parents


@lru_cache(maxsize=64)
def _neighbour_table(steps: tuple[int, ...]) -> np.ndarray:
    """List each earlier neighbour's step, with a bit mask of the neighbours that it touches.

    Row 0 stands for no neighbour. Then those that touch the most others come first.
    """

    def touched_by(step: int, others: Sequence[int]) -> int:
        bits = 0
        for k, other in enumerate(others):
            if other == step or abs(step - other) in steps:
                bits |= 1 << k
        return bits

    ordered = sorted(steps, key=lambda step: -touched_by(step, steps).bit_count())
    rows = [(step, touched_by(step, ordered)) for step in ordered]
    return np.array([(0, 0), *rows], np.int64)


@subkernel
def _find_root(parents: np.ndarray, voxel: int) -> int:
    """Follow the parents to the root, and halve the path on the way."""
    while parents[unsigned(voxel)] != voxel:
        grandparent = parents[unsigned(parents[unsigned(voxel)])]
        parents[unsigned(voxel)] = grandparent
        voxel = grandparent
    return voxel


@kernel
def _join_zones(
    region: Region, neighbours: np.ndarray, matches: np.ndarray, parents: np.ndarray
) -> None:
    """Write each voxel's root into `parents`."""
    levels, voxels = region.levels, region.voxels
    for row in range(1, len(neighbours)):
        step = unsigned(neighbours[row, _STEP])
        bit = np.uint16(1 << (row - 1))
        for k in range(unsigned(voxels[0]), unsigned(voxels[-1] + 1)):
            matches[k] |= bit if levels[k - step] == levels[k] else np.uint16(0)

    for voxel in voxels:
        # Join the first matching neighbour. If none matches, the step is 0 and a new zone starts.
        parents[unsigned(voxel)] = voxel
        unjoined = np.int64(matches[unsigned(voxel)])
        neighbour = unsigned(_LOWEST_BIT[unsigned(unjoined)])
        root = parents[unsigned(voxel - neighbours[neighbour, _STEP])]
        parents[unsigned(voxel)] = root
        unjoined &= ~neighbours[neighbour, _TOUCHES]
        while unjoined:
            neighbour = unsigned(_LOWEST_BIT[unsigned(unjoined)])
            own_root = _find_root(parents, root)
            other_parent = parents[unsigned(voxel - neighbours[neighbour, _STEP])]
            other_root = _find_root(parents, other_parent)
            root = min(own_root, other_root)
            parents[unsigned(voxel)] = root
            parents[unsigned(max(own_root, other_root))] = root
            unjoined &= ~neighbours[neighbour, _TOUCHES]

    for voxel in voxels:  # a parent comes before its child, so it points to the root by now
        parents[unsigned(voxel)] = parents[unsigned(parents[unsigned(voxel)])]
