"""Local binary patterns: a bit for each point on a circle about the pixel."""

import numpy as np

from radlib.texture import checks
from radlib.texture.kernel import at, kernel

KINDS = ("original", "median", "uniform", "neighbour_intensity")
MAX_NEIGHBOURS = 24
OUTSIDE = -1
_ROUNDING = 4 * np.finfo(float).eps


def local_binary_patterns(
    image: np.ndarray, mask: np.ndarray | None = None, *, radius: float = 1, neighbours: int = 8
) -> dict[str, np.ndarray]:
    """Each of the four KINDS of pattern as integer codes like `image`, and -1 outside the mask.

    The neighbours lie on a circle in the slice, anticlockwise from the right, and are
    interpolated linearly. Neighbour p sets bit p if it is at least as bright as the centre
    ("original"), as the median of neighbours and centre ("median"), or as the mean of the
    neighbours ("neighbour_intensity"). "uniform" is the number of ones in the original pattern if
    they form a single arc, and `neighbours + 1` if not. The image's edge pixels continue beyond
    it, and a pixel outside the mask that is not finite counts as equal to the centre.

    >>> ramp = np.array([[0, 1, 2]] * 3)
    >>> codes = local_binary_patterns(ramp, neighbours=4)
    >>> bin(codes["original"][1, 1]), int(codes["uniform"][1, 1])
    ('0b1011', 3)
    """
    neighbours = checks.whole(neighbours, "neighbours", MAX_NEIGHBOURS)
    if not 0 < radius <= 4096:
        raise ValueError(f"radius must be above 0 and at most 4,096 pixels, not {radius!r}.")
    checks.refuse_colour(image)
    volume = checks.as_volume(image)
    inside = checks.as_mask(mask, volume)
    checks.finite_values(volume, inside)
    corners, weights = _circle(radius, neighbours)
    codes = np.full((len(KINDS), *volume.shape), OUTSIDE, np.int32)
    for z in np.flatnonzero(inside.any(axis=(1, 2))):
        plane = volume[z].astype(np.float64, order="C")
        plane[~np.isfinite(plane)] = np.nan
        _encode(plane, inside[z].copy(), corners, weights, np.empty(neighbours), codes, z)
    return dict(zip(KINDS, codes.reshape(-1, *np.shape(image)), strict=True))


def _circle(radius: float, neighbours: int) -> tuple[np.ndarray, np.ndarray]:
    """The four pixels (dy, dx) about each neighbour, and their weights."""
    angles = 2 * np.pi * np.arange(neighbours) / neighbours
    # On a binary grid the weights are exact, and so are ties in an image of whole numbers.
    points = np.round(radius * np.column_stack([-np.sin(angles), np.cos(angles)]) * 2**16) / 2**16
    corners = np.floor(points)[:, None] + [(0, 0), (0, 1), (1, 0), (1, 1)]
    return corners.astype(np.int64), (1 - np.abs(corners - points[:, None])).prod(axis=2)


@kernel
def _encode(
    plane: np.ndarray,
    inside: np.ndarray,
    corners: np.ndarray,
    weights: np.ndarray,
    rises: np.ndarray,
    codes: np.ndarray,
    z: int,
) -> None:
    (rows, columns), n = plane.shape, rises.size
    for y in range(rows):
        for x in range(columns):
            if not inside[y, x]:
                continue
            # Rises from the centre, so that a constant added to the image changes nothing.
            centre, mean, steepest = plane[y, x], 0.0, 0.0
            for p in range(n):
                rise = 0.0
                for c in range(4):
                    row = min(max(y + corners[p, c, 0], 0), rows - 1)
                    column = min(max(x + corners[p, c, 1], 0), columns - 1)
                    value = plane[at(row), at(column)]
                    if value == value:
                        rise += weights[p, c] * (value - centre)
                rises[p] = rise
                mean += rise
                steepest = max(steepest, abs(rise))
            slack = _ROUNDING * (abs(centre) + steepest)
            original = median = by_mean = ones = changes = 0
            for p in range(n):
                lifted = rises[p] + slack
                bit = lifted >= 0
                not_above = int(bit)
                for q in range(n):
                    not_above += rises[q] <= lifted
                original |= int(bit) << p
                median |= int(2 * not_above > n + 1) << p
                by_mean |= int(n * lifted >= mean) << p
                ones += bit
                changes += bit != (rises[p - 1] + slack >= 0)
            codes[0, z, y, x], codes[1, z, y, x] = original, median
            codes[2, z, y, x], codes[3, z, y, x] = ones if changes <= 2 else n + 1, by_mean
