"""Shells and sectors about a hollow organ, drawn in millimetres on each slice."""

import numpy as np
from scipy import ndimage

from radlib.recipes.bladder.morphology import dilate_slices, fill_slices

SHELLS = ("lumen", "wall", "outer")
LUMEN, WALL, OUTER = 1, 2, 3  # their labels
SECTORS = 8


def make_shells(
    lumen: np.ndarray,
    spacing: tuple[float, ...],
    *,
    wall: np.ndarray | None = None,
    masses: np.ndarray | None = None,
    wall_mm: float = 4,
    outer_mm: float = 10,
) -> np.ndarray:
    """Label the lumen, the wall with its tumours, and a shell outside both.

    Parameters
    ----------
    lumen : numpy.ndarray
        A (z, y, x) mask of the lumen.
    spacing : tuple of float
        The voxel's size in mm, as (x, y, z).
    wall : numpy.ndarray, optional
        A mask of the wall, as a ring or filled in. By default the wall is a band about the lumen.
    masses : numpy.ndarray, optional
        A mask of the tumours. They count as wall, wherever they lie.
    wall_mm : float, default 4
        The thickness of the band, when no `wall` is given.
    outer_mm : float, default 10
        The thickness of the outer shell.

    Returns
    -------
    numpy.ndarray
        1 in the lumen, 2 in the wall, 3 in the outer shell, and 0 elsewhere.
    """
    masses = np.zeros(lumen.shape, bool) if masses is None else masses > 0
    lumen = (lumen > 0) & ~masses
    if wall is None:
        wall = dilate_slices(lumen, wall_mm, spacing)
    organ = fill_slices(lumen | (wall > 0) | masses)
    around = dilate_slices(organ, outer_mm, spacing)
    return np.select([lumen, organ, around], [LUMEN, WALL, OUTER]).astype(np.uint8)


def make_sectors(shells: np.ndarray, spacing: tuple[float, ...]) -> np.ndarray:
    """Cut the shells into eight equal wedges.

    The wedges meet at the centre of each slice's lumen, or of the nearest slice that has one.

    Parameters
    ----------
    shells : numpy.ndarray
        The labels from `make_shells`.
    spacing : tuple of float
        The voxel's size in mm, as (x, y, z).

    Returns
    -------
    numpy.ndarray
        Labels from 1 to 8, clockwise from the top of the image, and 0 outside the shells.
    """
    with_lumen = np.flatnonzero((shells == LUMEN).any(axis=(1, 2)))
    if not with_lumen.size:
        raise ValueError("The lumen is empty, so the sectors have no centre.")
    sectors = np.zeros(shells.shape, np.uint8)
    for z, plane in enumerate(shells):
        nearest = with_lumen[np.abs(with_lumen - z).argmin()]
        row, column = ndimage.center_of_mass(shells[nearest] == LUMEN)
        y, x = np.nonzero(plane)
        turns = np.arctan2((x - column) * spacing[0], (row - y) * spacing[1]) / (2 * np.pi)
        # Rounding keeps a pixel that lies on a border on the same side of it, in any sector.
        sectors[z, y, x] = np.floor(np.round(turns * SECTORS, 9)) % SECTORS + 1
    return sectors
