"""Segments bright fluid on one slice, as the closed curve on which most rays agree.

On T2W, fluid and fat can be equally bright and the wall between them thin, so a growing region
leaks through any gap in the wall. Here 90 rays leave a point in the fluid. Each ray scores every
radius at which it could end: the score rises while the ray is in fluid, and falls after its first
change of brightness. The curve is the choice of one radius on each ray that has the highest total
score, less a cost for each jump between neighbours. So its neighbours overrule a ray that finds a
gap::

    best radius of each ray alone:   24  25  61  25  26
    radii on the curve:              24  25  25  25  26

There are too many curves to try them all. But the best curve up to one ray, for each radius on
it, follows from the same for the ray before. The kernel fills that table ray by ray, which is
dynamic programming, and the curve is then read from it backwards.
"""

import numpy as np
from scipy import ndimage

from radlib.texture.kernel import kernel

ANGLES = np.linspace(0, 2 * np.pi, 90, endpoint=False)
RADII = np.arange(90.0)  # mm
# The cost of a jump between neighbouring rays. Far out they are further apart, so it is gentler.
BENDING = 21 * (RADII[:, None] - RADII) ** 2 / np.maximum(RADII[:, None] + RADII, 20)


def cast_rays(
    log: np.ndarray,
    pixel: np.ndarray,
    centre: np.ndarray,
    level: float,
    hidden: np.ndarray,
    allowed: np.ndarray,
    limit: float,
) -> np.ndarray:
    """Segment the fluid that can be seen from a point.

    Parameters
    ----------
    log : numpy.ndarray
        The logarithm of a smoothed (y, x) slice.
    pixel : numpy.ndarray
        The pixel's size in mm, along y and x.
    centre : numpy.ndarray
        The (y, x) position from which the rays start, in pixels.
    level : float
        The fluid's log brightness.
    hidden : numpy.ndarray
        A boolean mask of what the rays pass through without seeing, such as tumours.
    allowed : numpy.ndarray
        A boolean mask of where the fluid is expected. A ray loses score outside it.
    limit : float
        The change of log brightness, within 5 mm, that ends the fluid.

    Returns
    -------
    numpy.ndarray
        A boolean mask of the inside of the curve.
    """
    offsets = np.array([np.sin(ANGLES), np.cos(ANGLES)])[:, :, None] * RADII
    rays = centre[:, None, None] + offsets / pixel[:, None, None]
    scores = _scores(
        ndimage.map_coordinates(log, rays, order=1, mode="nearest"),
        ndimage.map_coordinates(hidden, rays, order=0),
        ndimage.map_coordinates(allowed, rays, order=0),
        level,
        limit,
    )
    ends = RADII[_closed_path(scores)] + 0.5

    rows, columns = np.ogrid[: log.shape[0], : log.shape[1]]
    y, x = (rows - centre[0]) * pixel[0], (columns - centre[1]) * pixel[1]
    distance = np.sqrt(y * y + x * x)
    inside = distance <= ends.min()
    # Only the pixels between the shortest ray and the longest need their angle.
    row, column = np.nonzero(~inside & (distance <= ends.max()))
    angle = np.arctan2(y[row, 0], x[0, column])
    inside[row, column] = distance[row, column] <= np.interp(angle, ANGLES, ends, period=2 * np.pi)
    return inside


def _scores(
    values: np.ndarray, hidden: np.ndarray, allowed: np.ndarray, level: float, limit: float
) -> np.ndarray:
    """Score each radius of each ray as its end. The score rises through fluid and falls beyond."""
    visible = np.where(hidden, np.nan, values)
    earlier = np.pad(visible, ((0, 0), (5, 0)), "edge")[:, :-5]  # 5 mm nearer the centre
    # A fall counts most. A rise may be fat, and a slow fading only the coil's shading.
    fall = earlier - visible
    rise = 0.7 * (visible - earlier)
    fading = 0.22 * (level - visible)
    change = np.fmax(np.fmax(fall, rise), fading)
    # Beyond a tumour may lie more fluid, or fat. Only the same brightness passes for fluid.
    beyond_tumour = np.logical_or.accumulate(hidden, axis=1)
    change = np.where(beyond_tumour, np.fmax(change, 0.7 * np.abs(level - visible)), change)
    largest_so_far = np.maximum.accumulate(np.nan_to_num(change), axis=1)
    gain = np.clip(2 * (1 - largest_so_far / limit), -2, 1)
    gain = np.where(hidden, np.minimum(gain, 0.1), gain)
    return np.where(allowed, gain, -2).cumsum(axis=1)


def _closed_path(scores: np.ndarray) -> np.ndarray:
    """Choose the radius on each ray that gives the best total score, less the cost of bending."""
    rays, radii = scores.shape
    overlap = rays // 6  # going round more than once makes the ends meet
    best = np.zeros((rays + 2 * overlap + 1, radii))
    _accumulate(scores[np.arange(-overlap, rays + overlap) % rays], BENDING, best)
    path = [best[-1].argmax()]
    for before in best[-2:overlap:-1]:
        path.append((before - BENDING[path[-1]]).argmax())
    return np.array(path[::-1][:rays])


@kernel
def _accumulate(scores: np.ndarray, bending: np.ndarray, best: np.ndarray) -> None:
    """Fill ``best[k + 1, r]`` with the best score of a path that is at radius r on ray k."""
    for ray in range(len(scores)):
        after = best[ray + 1]
        for end in range(len(after)):
            after[end] = -np.inf
        for start in range(len(after)):
            so_far, costs = best[ray, start], bending[start]
            for end in range(len(after)):
                after[end] = max(after[end], so_far - costs[end])
        for end in range(len(after)):
            after[end] += scores[ray, end]
