"""Segments the fluid on one T2W slice, from a point that lies in it.

Brightness is on a log scale throughout, so the scanner's gain does not matter. A difference of 0.5
is a factor of about 1.6.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from radlib.recipes.bladder.morphology import depth, dilate
from radlib.recipes.bladder.rays import cast_rays

SMALLEST_MM2 = 80
STRICT, LENIENT = 0.15, 0.36  # changes of brightness that stop a ray


@dataclass(frozen=True)
class Slice:
    """The (y, x) images that the lumen finder derives from one slice.

    Attributes
    ----------
    pixel : numpy.ndarray
        The pixel's size in mm, along y and x.
    log : numpy.ndarray
        The logarithm of the smoothed intensity.
    gradient : numpy.ndarray
        The magnitude of its gradient, per mm.
    detail : numpy.ndarray
        The strength of its fine detail, of which fat has more than fluid.
    darkest : numpy.ndarray
        Its minimum within 3 mm.
    masses : numpy.ndarray
        A mask of the tumours.
    hidden : numpy.ndarray
        A mask of the tumours and their blurred borders, where brightness says nothing of the wall.
    edges : numpy.ndarray
        A mask of what lies near a steep gradient, or is hidden.
    """

    pixel: np.ndarray
    log: np.ndarray
    gradient: np.ndarray
    detail: np.ndarray
    darkest: np.ndarray
    masses: np.ndarray
    hidden: np.ndarray
    edges: np.ndarray


@dataclass(frozen=True)
class Contour:
    """The fluid on one slice, and the evidence that it is urine.

    Attributes
    ----------
    inside : numpy.ndarray
        A mask of all that the contour encloses, tumours included.
    fluid : numpy.ndarray
        A mask of the fluid alone.
    level : float
        The fluid's log brightness.
    detail : float
        The median fine detail of the fluid, away from its border.
    edge_share : float
        The share of the contour that follows an edge.
    wall_share : float
        The share of the contour that has a dark wall, or a tumour, beside it.
    patchy_share : float
        The share of the fluid, away from its border, whose brightness is uneven.
    """

    inside: np.ndarray
    fluid: np.ndarray
    level: float
    detail: float
    edge_share: float
    wall_share: float
    patchy_share: float


def prepare_slice(plane: np.ndarray, masses: np.ndarray, pixel: np.ndarray) -> Slice:
    """Derive the images that the lumen finder works on.

    Parameters
    ----------
    plane : numpy.ndarray
        A (y, x) slice, scaled so that the scan's brightest tissue is about 1.
    masses : numpy.ndarray
        A boolean mask of the tumours on that slice.
    pixel : numpy.ndarray
        The pixel's size in mm, along y and x.

    Returns
    -------
    Slice
        The derived images.
    """
    log = np.log(np.maximum(ndimage.gaussian_filter(plane, 0.7 / pixel), 0) + 0.03)
    along_y, along_x = np.gradient(ndimage.gaussian_filter(log, 0.7 / pixel), *pixel)
    gradient = np.hypot(along_y, along_x)
    detail = np.abs(log - ndimage.gaussian_filter(log, 1 / pixel))
    darkest = ndimage.minimum_filter(log, 2 * np.rint(3 / pixel).astype(int) + 1)
    hidden = dilate(masses, 2.5, pixel)
    edges = dilate(gradient > 0.08, 2.5, pixel) | hidden
    return Slice(pixel, log, gradient, detail, darkest, masses, hidden, edges)


def find_contour(image: Slice, seed: np.ndarray, allowed: np.ndarray) -> Contour | None:
    """Segment the fluid about a point.

    Rays are cast from the seed, and again from the middle of what they find. Then fluid that the
    rays could not see is added, and fat that they strayed into is removed.

    Parameters
    ----------
    image : Slice
        The slice.
    seed : numpy.ndarray
        The (y, x) index of a pixel in the fluid.
    allowed : numpy.ndarray
        A boolean mask of where the fluid is expected.

    Returns
    -------
    Contour or None
        None if there is no fluid there, or too little.
    """
    inside = _cast(image, seed, image.log[tuple(seed)], allowed)
    visible = inside & ~image.hidden
    if not visible.any():
        return None
    level = float(np.median(image.log[visible]))
    distance = np.where(inside, depth(inside | image.masses, image.pixel), 0)
    middle = np.argwhere(distance > 0.8 * distance.max()).mean(axis=0)
    inside = _cast(image, middle, level, allowed)
    if not inside.any():
        return None
    inside = _extend_to_wall(image, inside, middle, level, allowed)
    inside = _add_pockets(image, inside, level, allowed)
    # A ray stops as the brightness begins to fall, a little short of the wall.
    inside |= dilate(inside, 1, image.pixel) & (np.abs(image.log - level + 0.15) < 0.2)

    bright = image.log > level - np.where(image.hidden, 0.4, 0.8)
    fluid = _without_fat(image, _opened(inside & ~image.masses & bright, 1))
    distance = depth(fluid & ~image.hidden, image.pixel)
    if fluid.sum() * image.pixel.prod() < SMALLEST_MM2 or not distance.any():
        return None
    core = distance >= min(4, distance.max() / 2)
    return Contour(
        inside=inside,
        fluid=fluid,
        level=level,
        detail=float(np.median(image.detail[core])),
        edge_share=_share_of_border(inside, image.edges),
        wall_share=_share_of_border(inside, _near_wall(image, level)),
        patchy_share=float(np.mean(image.gradient[core] > 0.04)),
    )


def _cast(
    image: Slice, centre: np.ndarray, level: float, allowed: np.ndarray, limit: float = STRICT
) -> np.ndarray:
    """Cast rays on a slice, and give the inside of the curve at which they end."""
    return cast_rays(image.log, image.pixel, centre, level, image.hidden, allowed, limit)


def _near_wall(image: Slice, level: float) -> np.ndarray:
    """Mark where fluid of that brightness would have a dark wall, or a tumour, beside it."""
    return (image.darkest < level - 0.55) | image.hidden


def _extend_to_wall(
    image: Slice, inside: np.ndarray, centre: np.ndarray, level: float, allowed: np.ndarray
) -> np.ndarray:
    """Try more lenient rays where the wall was missed, since flow can stop strict ones early."""
    near_wall = _near_wall(image, level)
    wall_share = _share_of_border(inside, near_wall)
    if wall_share >= 0.85:
        return inside
    wider = _cast(image, centre, level, dilate(allowed, 6, image.pixel), LENIENT) | inside
    wider_share = _share_of_border(wider, near_wall)
    better_enclosed = wider_share > max(0.85, wall_share + 0.1)
    if better_enclosed and _adds_fluid(image, inside, wider, wider_share):
        return wider
    return inside


def _adds_fluid(image: Slice, inside: np.ndarray, wider: np.ndarray, wall_share: float) -> bool:
    """Say whether what `wider` adds is broad, and lacks the fine detail of a wall or vessels."""
    # Less is asked of a region that has a wall nearly all the way round.
    least_breadth, most_detail = (0.08, 2.8) if wall_share > 0.95 else (0.3, 2)
    core = depth(wider & ~image.hidden, image.pixel) > 4
    old, new = image.detail[core & inside], image.detail[core & ~inside]
    added = np.sum(wider & ~inside & ~image.hidden)
    broad = old.size > 0 and new.size > least_breadth * added
    return broad and np.percentile(new, 80) < most_detail * np.percentile(old, 80)


def _add_pockets(image: Slice, inside: np.ndarray, level: float, allowed: np.ndarray) -> np.ndarray:
    """Add fluid that lies round a corner from the rays, if a dark wall closes it in."""
    if image.edges[_border(inside)].all():
        return inside
    near_wall = _near_wall(image, level)
    nearby = dilate(allowed, 8, image.pixel)
    for tolerance in (0.2, 0.35):
        bright = _opened((image.log > level - tolerance) & ~image.masses, 2)
        pockets, _ = ndimage.label(_components_with(bright, inside & ~image.hidden) & ~inside)
        areas = np.bincount(pockets.flat)[1:] * image.pixel.prod()
        for label in np.flatnonzero(areas > 40) + 1:
            pocket = pockets == label
            wider = inside | pocket
            opening = _dilated(inside) & pocket
            new_border = _border(wider) & pocket
            # Fat has dark borders too. But it is rougher, and spreads far from a gap in the wall.
            compact = new_border.sum() < 9 * opening.sum() and nearby[pocket].mean() > 0.75
            closed = near_wall[new_border].sum() >= 0.85 * new_border.sum()
            if not (compact and closed):
                continue
            wall_share = _share_of_border(wider, near_wall)
            if wall_share > 0.75 and _adds_fluid(image, inside, wider, wall_share):
                inside = wider
    return inside


def _without_fat(image: Slice, fluid: np.ndarray) -> np.ndarray:
    """Drop pieces unlike the broadest one, since rays that cross a tumour can come out in fat."""
    distance = depth(fluid, image.pixel)
    cores, count = ndimage.label(distance > 2.5)
    if count > 1:
        labels = np.arange(1, count + 1)
        detail = ndimage.mean(image.detail, cores, labels)
        level = ndimage.mean(image.log, cores, labels)
        broadest = cores.flat[distance.argmax()] - 1
        alike = (detail < 1.5 * detail[broadest]) & (np.abs(level - level[broadest]) < 0.25)
        alike[broadest] = True
        cores = np.isin(cores, labels[alike])
    return _components_with(fluid & dilate(cores > 0, 6, image.pixel), cores > 0)


def _components_with(region: np.ndarray, markers: np.ndarray) -> np.ndarray:
    """Keep the connected components of a region that hold a marker."""
    components, count = ndimage.label(region)
    marked = np.bincount(components[markers & region], minlength=count + 1) > 0
    return marked[components]


def _share_of_border(region: np.ndarray, mask: np.ndarray) -> float:
    """Give the share of a region's border that lies in the mask."""
    return float(mask[_border(region)].mean())


def _border(region: np.ndarray) -> np.ndarray:
    """Keep the region's outermost pixels."""
    return region & ~_eroded(region)


def _opened(region: np.ndarray, pixels: int) -> np.ndarray:
    """Erode a region and dilate it again, which removes its thin parts."""
    for _ in range(pixels):
        region = _eroded(region)
    for _ in range(pixels):
        region = _dilated(region)
    return region


def _eroded(region: np.ndarray) -> np.ndarray:
    """Erode by one pixel. scipy's erosion is too slow to call hundreds of times for one scan."""
    kept = np.zeros_like(region)
    neighbours = region[:-2, 1:-1] & region[2:, 1:-1] & region[1:-1, :-2] & region[1:-1, 2:]
    kept[1:-1, 1:-1] = region[1:-1, 1:-1] & neighbours
    return kept


def _dilated(region: np.ndarray) -> np.ndarray:
    """Dilate by one pixel."""
    return dilate(region, 1, np.ones(2))
