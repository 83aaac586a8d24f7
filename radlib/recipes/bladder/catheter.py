"""Finds the two visible parts of a urinary catheter: its tube and its balloon.

On T2W the tube is a small dark spot with smooth, bright fluid all round it. The balloon, which
holds the catheter in the bladder, is filled with water. It is a bright disc, and at most a thin
dark membrane parts it from the urine.
"""

import numpy as np
from scipy import ndimage

from radlib.recipes.bladder.morphology import depth, dilate

TUBE_MM2 = (15, 70)  # the area of the tube's cross-section
TUBE_CONTRAST = 0.9  # how much darker than the fluid it is at its darkest, on a log scale
EVEN_FLUID = 0.04  # the standard deviation of the fluid about it, on a log scale
BALLOON_MM = (7, 20)  # the radius of a small balloon and of a large one, which holds about 30 ml
LEAST_ROUNDNESS = 0.75  # the share of a balloon's cross-section that its largest disc covers


def find_tube(
    logs: np.ndarray, lumen: np.ndarray, masses: np.ndarray, pixel: np.ndarray
) -> np.ndarray:
    """Find a catheter's tube in or near the lumen.

    Parameters
    ----------
    logs : numpy.ndarray
        The logarithm of the smoothed scan, as (z, y, x).
    lumen : numpy.ndarray
        A boolean mask of the lumen as it was first found.
    masses : numpy.ndarray
        A boolean mask of the tumours.
    pixel : numpy.ndarray
        The pixel's size in mm, along y and x.

    Returns
    -------
    numpy.ndarray
        A mask of the tube and its blurred border. It is empty unless two slices show the tube.
    """
    usual_level = np.median(logs[lumen])
    searched = dilate(lumen.max(axis=0), BALLOON_MM[1], pixel) & ~masses
    likely = np.zeros(lumen.shape, bool)
    certain = np.zeros(lumen.shape, bool)
    for z in np.flatnonzero(ndimage.binary_dilation(lumen.any(axis=(1, 2)))):
        log = logs[z]
        level = np.median(log[lumen[z]]) if lumen[z].any() else usual_level
        spots, _ = ndimage.label(log < level - 0.3)
        areas = np.bincount(spots.flat) * pixel.prod()
        for label in np.unique(spots[searched[z] & (log < level - TUBE_CONTRAST)]):
            if not TUBE_MM2[0] <= areas[label] <= TUBE_MM2[1]:
                continue
            spot = dilate(spots == label, 2, pixel)
            ring = dilate(spot, 3, pixel) & ~spot
            bright_share = np.mean(log[ring] > level - 0.2)
            if bright_share > 0.8:
                likely[z] |= spot
                # A vessel is a dark spot too, but it lies in fat, which is less even.
                in_fluid = lumen[z][ring].mean() > 0.45 or log[ring].std() < EVEN_FLUID
                if bright_share >= 0.99 and in_fluid:
                    certain[z] |= spot
    if certain.any(axis=(1, 2)).sum() < 2:
        return np.zeros_like(lumen)
    return ndimage.binary_propagation(certain, mask=likely)


def has_balloon(logs: np.ndarray, lumen: np.ndarray, pixel: np.ndarray) -> bool:
    """Look for a round pool of fluid that only a thin membrane parts from more fluid.

    This finds a balloon whose tube is too thin to see. The lumen that was found may be the urine
    about the balloon, or the balloon itself.

    Parameters
    ----------
    logs : numpy.ndarray
        The logarithm of the smoothed scan, as (z, y, x).
    lumen : numpy.ndarray
        A boolean mask of the lumen that was found.
    pixel : numpy.ndarray
        The pixel's size in mm, along y and x.

    Returns
    -------
    bool
        Whether any slice of the lumen shows a balloon.
    """
    areas = lumen.sum(axis=(1, 2)) * pixel.prod()
    no_wider_than_balloon = areas.max() <= np.pi * BALLOON_MM[1] ** 2
    for z in np.flatnonzero(areas):
        level = np.median(logs[z][lumen[z]])
        for pool in _round_pools(logs[z] > level - 0.25, pixel):
            beyond_membrane = dilate(pool, 5, pixel) & ~dilate(pool, 3, pixel)
            if lumen[z][beyond_membrane].mean() > 0.3:
                return True
            # A bladder can be as small as a balloon, but its wall is then thick and dark.
            is_the_lumen = no_wider_than_balloon and z == areas.argmax() and lumen[z][pool].any()
            as_bright = logs[z][beyond_membrane] > level - 0.12
            if is_the_lumen and as_bright.mean() > 0.4:
                return True
    return False


def _round_pools(bright: np.ndarray, pixel: np.ndarray) -> list[np.ndarray]:
    """List the connected bright regions of a slice that have a balloon's size and shape."""
    components, _ = ndimage.label(bright)
    areas = np.bincount(components.flat)[1:] * pixel.prod()
    radii = np.sqrt(areas / np.pi)
    pools = []
    boxes = ndimage.find_objects(components)
    for index in np.flatnonzero((radii >= BALLOON_MM[0]) & (radii <= BALLOON_MM[1])):
        box = boxes[index]
        filled = ndimage.binary_fill_holes(components[box] == index + 1)
        disc_area = np.pi * depth(filled, pixel).max() ** 2
        if disc_area >= LEAST_ROUNDNESS * filled.sum() * pixel.prod():
            pool = np.zeros_like(bright)
            pool[box] = filled
            pools.append(pool)
    return pools
