"""The layout in which the texture kernels see a region.

The region's bounding box is padded with zeros and flattened. A voxel is then a single index, and an
offset (dz, dy, dx) is a single number to add to it, called a *step*. Grey levels start at 1, so
level 0 means "outside the region". No step can leave the padded array, so a kernel visits a voxel's
neighbours with no test for the edge of the image or of the mask.

Here is a slice of 2 x 2 voxels, of which three are in the region:

>>> inside = np.array([[[True, True], [True, False]]])
>>> grid = Grid.around(inside, DIRECTIONS_2D)
>>> grid.embed(np.array([1, 2, 3])).reshape(grid.shape)
array([[[0, 0, 0, 0],
        [0, 1, 2, 0],
        [0, 3, 0, 0],
        [0, 0, 0, 0]]], dtype=uint16)
>>> grid.voxels.tolist()
[5, 6, 9]
>>> grid.steps(DIRECTIONS_2D).tolist()  # right, down and left, down, down and right
[1, 3, 4, 5]

A region is divided into *subregions*, each of which has its own matrices. In the 2D aggregations
they are the slices, and in a feature map they are the windows. Otherwise there is only one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from radlib.texture.catalogue import NAMES, mean_features
from radlib.texture.checks import Offset
from radlib.texture.kernel import kernel, unsigned

AGGREGATIONS = ("2d_avg", "2d_comb", "2.5d_avg", "2.5d_comb", "3d_avg", "3d_comb")
# Of each two opposite neighbours, the one that comes later in the array: 13 in 3D, and 4 in 2D.
DIRECTIONS_3D: list[Offset] = [d for d in product((-1, 0, 1), repeat=3) if d > (0, 0, 0)]
DIRECTIONS_2D = [d for d in DIRECTIONS_3D if d[0] == 0]
AXES: list[Offset] = [(1, 0, 0), (0, 1, 0), (0, 0, 1)]
NEAR_CUBE = 1.25  # the largest ratio of a nearly isotropic voxel's longest side to its shortest


def near_cubes(spacing: Sequence[float]) -> bool:
    """Check whether voxels are nearly isotropic, as the 3D aggregations assume.

    Parameters
    ----------
    spacing : sequence of float
        The voxel's size along each axis.

    Returns
    -------
    bool
        True if the longest side is at most 1.25 times the shortest.
    """
    return max(spacing) <= NEAR_CUBE * min(spacing)


class Region(NamedTuple):
    """A discretised region on a `Grid`: the input of every texture kernel.

    Attributes
    ----------
    levels : ndarray of uint16
        The flat, padded image. It holds 1 to `n_levels` in the region, and 0 outside.
    n_levels : int
        The number of grey levels.
    voxels : ndarray of int32
        The index in `levels` of each voxel of the region, in ascending order.
    bounds : ndarray of int64
        Subregion k consists of ``voxels[bounds[k] : bounds[k + 1]]``.
    steps : ndarray of int64
        The step in each direction, in ascending order. Their negatives lead to the other
        neighbours.
    merge : bool
        Whether all directions share one matrix.
    """

    levels: np.ndarray
    n_levels: int
    voxels: np.ndarray
    bounds: np.ndarray
    steps: np.ndarray
    merge: bool


class Sums(NamedTuple):
    """One family's features, summed over matrices: the output of every texture kernel.

    Attributes
    ----------
    features : ndarray of shape (n_subregions, n_features)
        Each feature's sum over the subregion's matrices, in the catalogue's order.
    matrices : ndarray of shape (n_subregions,)
        The number of matrices in each sum.
    """

    features: np.ndarray
    matrices: np.ndarray

    @classmethod
    def zeros(cls, family: str, n_subregions: int) -> "Sums":
        """Make empty sums, for a kernel to add to.

        Parameters
        ----------
        family : str
            The family's prefix.
        n_subregions : int
            The number of rows.

        Returns
        -------
        Sums
            Sums over no matrices.
        """
        return cls(np.zeros((n_subregions, len(NAMES[family]))), np.zeros(n_subregions))

    def mean(self, family: str) -> dict[str, float]:
        """Average the features over the matrices of all the subregions.

        Parameters
        ----------
        family : str
            The family's prefix.

        Returns
        -------
        dict of str to float
            The features by name. All are NaN if there was no matrix.
        """
        if len(self.matrices) == 1:
            return mean_features(family, self.features[0], self.matrices.item())
        return mean_features(family, self.features.sum(axis=0), self.matrices.sum())


@dataclass(frozen=True)
class Grid:
    """Where a region's voxels lie in a flat, padded array.

    Attributes
    ----------
    box_shape : tuple of int
        The shape of the region's bounding box.
    shape : tuple of int
        That shape with its padding.
    voxels : ndarray of int32
        The flat index of each voxel of the region, in ascending order.
    """

    box_shape: tuple[int, ...]
    shape: tuple[int, ...]
    voxels: np.ndarray

    @classmethod
    def around(cls, inside: np.ndarray, offsets: Sequence[Offset]) -> "Grid":
        """Make the grid for a region.

        Parameters
        ----------
        inside : ndarray of bool
            The region in its (z, y, x) bounding box.
        offsets : sequence of (dz, dy, dx)
            The offsets that will be taken from its voxels, forwards or backwards.

        Returns
        -------
        Grid
            A grid with enough padding for those offsets.
        """
        shape, origin = _padded_layout(tuple(offsets), inside.shape)
        voxels = np.empty(np.count_nonzero(inside) + 1, np.int32)  # the kernel writes one too many
        _list_voxels(np.ascontiguousarray(inside, bool), origin, shape[1], shape[2], voxels)
        return cls(inside.shape, shape, voxels[:-1])

    def embed(self, levels: np.ndarray) -> np.ndarray:
        """Put a value for each voxel of the region into the flat, padded array.

        Parameters
        ----------
        levels : ndarray
            A whole number for each voxel, in the order of ``image[inside]``.

        Returns
        -------
        ndarray of uint16
            The flat array, which is 0 outside the region.
        """
        if levels.shape != self.voxels.shape:
            raise ValueError(f"{levels.size:,} levels do not fit {self.voxels.size:,} voxels.")
        padded = np.zeros(math.prod(self.shape), np.uint16)
        _scatter(np.ascontiguousarray(levels, np.uint16), self.voxels, padded)
        return padded

    def steps(self, offsets: Sequence[Offset]) -> np.ndarray:
        """Convert offsets to steps in the flat array.

        Parameters
        ----------
        offsets : sequence of (dz, dy, dx)
            Some of the offsets for which the grid was made.

        Returns
        -------
        ndarray of int64
            The step for each offset. One that is too long to join two voxels of the box is left
            out.
        """
        return _steps(tuple(offsets), self.box_shape, self.shape)

    def slice_bounds(self) -> np.ndarray:
        """Divide the region into its slices.

        Returns
        -------
        ndarray of int64
            Where in `voxels` each slice starts, followed by where the last one ends.
        """
        depth, rows, columns = self.shape
        return np.searchsorted(self.voxels, np.arange(depth + 1) * rows * columns)


@kernel
def _list_voxels(inside: np.ndarray, origin: int, rows: int, columns: int, out: np.ndarray) -> None:
    """Write the flat index of each voxel of the region."""
    n_listed = 0
    for z in range(inside.shape[0]):
        for y in range(inside.shape[1]):
            row_start = origin + (z * rows + y) * columns
            for x in range(inside.shape[2]):
                # Writing every index, and keeping only some, is quicker than a branch.
                out[unsigned(n_listed)] = row_start + x
                n_listed += inside[z, y, x]


@kernel
def _scatter(levels: np.ndarray, voxels: np.ndarray, padded: np.ndarray) -> None:
    """Do ``padded[voxels] = levels``, without numpy's checks of the indices."""
    for k in range(voxels.size):
        padded[unsigned(voxels[k])] = levels[k]


@lru_cache(maxsize=64)
def _padded_layout(
    offsets: tuple[Offset, ...], box_shape: tuple[int, ...]
) -> tuple[tuple[int, ...], int]:
    """Find the padded shape, and the flat index of the box's first voxel."""
    usable = _offsets_within(offsets, box_shape)
    padding = [max((abs(offset[axis]) for offset in usable), default=0) for axis in range(3)]
    shape = tuple(size + 2 * pad for size, pad in zip(box_shape, padding, strict=True))
    if math.prod(shape) >= 2**31:
        raise ValueError(f"Offsets of up to {padding} voxels are too long for so large a region.")
    origin = (padding[0] * shape[1] + padding[1]) * shape[2] + padding[2]
    return shape, origin


@lru_cache(maxsize=64)
def _steps(
    offsets: tuple[Offset, ...], box_shape: tuple[int, ...], shape: tuple[int, ...]
) -> np.ndarray:
    """Do the work of `Grid.steps`, once for each shape."""
    _, rows, columns = shape
    usable = _offsets_within(offsets, box_shape)
    return np.array([(dz * rows + dy) * columns + dx for dz, dy, dx in usable], np.int64)


def _offsets_within(offsets: tuple[Offset, ...], box_shape: tuple[int, ...]) -> list[Offset]:
    """Keep the offsets that can join two voxels of the box."""
    depth, rows, columns = box_shape
    return [d for d in offsets if abs(d[0]) < depth and abs(d[1]) < rows and abs(d[2]) < columns]
