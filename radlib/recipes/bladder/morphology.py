"""Dilation, erosion and filling of masks, one slice at a time and in millimetres.

The lumen finder dilates hundreds of masks for one scan, so the dilation has its own kernel. A
plain dilation stamps a disc on every pixel of the mask. But the discs along a run of pixels in one
row overlap, and together they cover a single longer run in each nearby row::

    run:  . . # # # . .      dilated:  . . # # # . .
                                       . # # # # # .
                                       . . # # # . .

So the kernel stamps each run once, from a table of the disc's half-width in each of its rows.
"""

from functools import cache

import numpy as np
from scipy import ndimage

from radlib.texture.kernel import kernel, unsigned


def dilate(region: np.ndarray, millimetres: float, pixel: np.ndarray) -> np.ndarray:
    """Add to a 2D region all that lies within a distance of it.

    Parameters
    ----------
    region : numpy.ndarray
        A boolean (y, x) mask.
    millimetres : float
        The distance.
    pixel : numpy.ndarray
        The pixel's size in mm, along y and x.

    Returns
    -------
    numpy.ndarray
        The dilated mask.
    """
    dilated = np.array(region, bool, order="C")
    _stamp_runs(dilated.copy(), _disc(millimetres, *pixel), dilated)
    return dilated


@cache
def _disc(millimetres: float, row_mm: float, column_mm: float) -> np.ndarray:
    """Give the half-width in pixels of each row of a disc, from its middle row outwards."""
    radius = millimetres + 1e-6
    heights = np.arange(0, radius, row_mm)
    return (np.sqrt(radius**2 - heights**2) // column_mm).astype(np.int64)


@kernel
def _stamp_runs(region: np.ndarray, disc: np.ndarray, out: np.ndarray) -> None:
    """Stamp the disc along each run of the region's pixels."""
    rows, columns = region.shape
    for y in range(rows):
        start = -1  # of the current run, or -1 between runs
        for x in range(columns + 1):
            inside = x < columns and region[y, x]
            if inside and start < 0:
                start = x
            elif not inside and start >= 0:
                for row in range(max(y - len(disc) + 1, 0), min(y + len(disc), rows)):
                    half_width = disc[abs(row - y)]
                    for column in range(max(start - half_width, 0), min(x + half_width, columns)):
                        out[unsigned(row), unsigned(column)] = True
                start = -1


def dilate_slices(mask: np.ndarray, millimetres: float, spacing: tuple[float, ...]) -> np.ndarray:
    """Apply `dilate` to every slice of a mask.

    Parameters
    ----------
    mask : numpy.ndarray
        A boolean (z, y, x) mask.
    millimetres : float
        The distance.
    spacing : tuple of float
        The voxel's size in mm, as (x, y, z).

    Returns
    -------
    numpy.ndarray
        The dilated mask.
    """
    pixel = np.array(spacing[1::-1])
    return np.stack([dilate(plane, millimetres, pixel) for plane in mask])


def fill_slices(mask: np.ndarray) -> np.ndarray:
    """Fill the holes in every slice of a mask.

    Parameters
    ----------
    mask : numpy.ndarray
        A boolean (z, y, x) mask.

    Returns
    -------
    numpy.ndarray
        The filled mask.
    """
    filled = mask.copy()
    for z in np.flatnonzero(mask.any(axis=(1, 2))):
        # The padding joins all of the outside into the first piece of the background.
        background, _ = ndimage.label(~np.pad(mask[z], 1))
        filled[z] = background[1:-1, 1:-1] != 1
    return filled


def depth(region: np.ndarray, pixel: np.ndarray) -> np.ndarray:
    """Measure how far each pixel of a 2D region lies from its outside.

    Parameters
    ----------
    region : numpy.ndarray
        A boolean (y, x) mask.
    pixel : numpy.ndarray
        The pixel's size in mm, along y and x.

    Returns
    -------
    numpy.ndarray
        Distances in mm. The largest is the radius of the largest disc that fits in the region.
    """
    distance = np.zeros(region.shape)
    for box in ndimage.find_objects(region.astype(np.uint8)):
        distance[box] = ndimage.distance_transform_edt(np.pad(region[box], 1), pixel)[1:-1, 1:-1]
    return distance
