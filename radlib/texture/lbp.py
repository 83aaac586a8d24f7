"""Local binary patterns (LBP): a code for each pixel, with a bit for each of its neighbours.

The neighbours are points on a circle about the pixel, numbered anticlockwise from the right.
Neighbour p sets bit p if it is at least as bright as the centre. Below, the four neighbours of the
5 are 7, 9, 2 and 5. They set bits 0, 1 and 3, so the code is 1 + 2 + 8::

    0 9 0
    2 5 7
    0 5 0

>>> codes = local_binary_patterns([[0, 9, 0], [2, 5, 7], [0, 5, 0]], neighbours=4)
>>> int(codes["original"][1, 1])
11

A neighbour usually lies between pixels. Its four interpolation weights are the same for every
centre, so they are computed once. All four kinds of pattern are then made from one set of
differences from the centre. The median pattern needs no sorting: a neighbour is at least the median
if more than half of the values are no higher than it.
"""

import math

import numpy as np

from radlib.texture import checks
from radlib.texture.kernel import kernel, unsigned

KINDS = ("original", "median", "uniform", "neighbour_intensity")
MAX_NEIGHBOURS = 24
OUTSIDE = -1
_ROUND_OFF = 4 * np.finfo(float).eps


def local_binary_patterns(
    image: np.ndarray, mask: np.ndarray | None = None, *, radius: float = 1, neighbours: int = 8
) -> dict[str, np.ndarray]:
    """Compute four kinds of local binary pattern (LBP) for each pixel.

    A pixel's neighbours are points on a circle about it, within its slice. They are numbered
    anticlockwise from the right, and are interpolated linearly. Neighbour p sets bit p of the
    pixel's code if it is at least as bright as a threshold.

    Parameters
    ----------
    image : array_like
        A (y, x) slice or a (z, y, x) volume. Its edge pixels are repeated beyond its edge.
    mask : array_like, optional
        The pixels that get a code. It has the image's shape, and one non-zero value. Neighbours may
        lie outside it. There, a pixel that is NaN or infinite counts as equal to the centre.
    radius : float, default 1
        The radius of the circle, in pixels.
    neighbours : int, default 8
        The number of points on the circle, at most 24.

    Returns
    -------
    dict of str to ndarray of int32
        Four images of codes. Each has the shape of `image`, and is -1 outside the mask.

        - "original": the threshold is the centre.
        - "median": the threshold is the median of the neighbours and the centre.
        - "neighbour_intensity": the threshold is the mean of the neighbours.
        - "uniform": the number of ones in the original pattern if they form a single arc, and
          ``neighbours + 1`` if they do not. This code is the same when the pattern is rotated.

    Raises
    ------
    ValueError
        If the image is in colour, or has NaN or infinity inside the mask. Also if the mask is
        empty, has several labels or has another shape, or if an option is out of range.

    Examples
    --------
    This image gets brighter to the right. Only the left neighbour, which is bit 2, is darker than
    the centre. The other three form one arc.

    >>> from radlib.texture import local_binary_patterns
    >>> ramp = [[0, 1, 2], [0, 1, 2], [0, 1, 2]]
    >>> codes = local_binary_patterns(ramp, neighbours=4)
    >>> bin(codes["original"][1, 1]), int(codes["uniform"][1, 1])
    ('0b1011', 3)
    """
    neighbours = checks.whole_number(neighbours, "neighbours", MAX_NEIGHBOURS)
    if not 0 < radius <= 4096:
        raise ValueError(f"radius must be above 0 and at most 4,096 pixels, not {radius!r}.")
    checks.refuse_colour(image)
    volume = checks.as_volume(image)
    inside = checks.as_mask(mask, volume)
    checks.finite_values(volume, inside)
    corners, weights = _interpolation_weights(radius, neighbours)
    differences = np.empty(neighbours)
    codes = np.full((len(KINDS), *volume.shape), OUTSIDE, np.int32)
    for z in np.flatnonzero(inside.any(axis=(1, 2))):
        plane = volume[z].astype(np.float64, order="C")
        plane[~np.isfinite(plane)] = np.nan
        _encode_slice(plane, inside[z].copy(), corners, weights, differences, codes, z)
    return dict(zip(KINDS, codes.reshape(-1, *np.shape(image)), strict=True))


def _interpolation_weights(radius: float, neighbours: int) -> tuple[np.ndarray, np.ndarray]:
    """Find the offsets (dy, dx) of the four pixels about each neighbour, and their weights."""
    angles = 2 * np.pi * np.arange(neighbours) / neighbours
    points = radius * np.column_stack([-np.sin(angles), np.cos(angles)])
    # On a binary grid the weights are exact, and so are ties in an image of whole numbers.
    points = np.round(points * 2**16) / 2**16
    corners = np.floor(points)[:, None] + [(0, 0), (0, 1), (1, 0), (1, 1)]
    weights = (1 - np.abs(corners - points[:, None])).prod(axis=2)
    return corners.astype(np.int64), weights


@kernel
def _encode_slice(
    plane: np.ndarray,
    inside: np.ndarray,
    corners: np.ndarray,
    weights: np.ndarray,
    differences: np.ndarray,
    codes: np.ndarray,
    z: int,
) -> None:
    """Write the four codes of each pixel of slice `z`, in the order of `KINDS`."""
    rows, columns = plane.shape
    n = differences.size
    for y in range(rows):
        for x in range(columns):
            if not inside[y, x]:
                continue
            # Differences from the centre, so that a constant added to the image changes nothing.
            centre = plane[y, x]
            total = largest = 0.0
            for p in range(n):
                difference = 0.0
                for c in range(4):
                    row = min(max(y + corners[p, c, 0], 0), rows - 1)
                    column = min(max(x + corners[p, c, 1], 0), columns - 1)
                    value = plane[unsigned(row), unsigned(column)]
                    if not math.isnan(value):
                        difference += weights[p, c] * (value - centre)
                differences[p] = difference
                total += difference
                largest = max(largest, abs(difference))

            tolerance = _ROUND_OFF * (abs(centre) + largest)  # so that rounding breaks no tie
            original = by_median = by_mean = n_ones = n_transitions = 0
            for p in range(n):
                neighbour = differences[p] + tolerance
                bit = neighbour >= 0
                n_not_higher = int(bit)  # among the centre and the neighbours
                for q in range(n):
                    n_not_higher += differences[q] <= neighbour
                original |= int(bit) << p
                by_median |= int(2 * n_not_higher > n + 1) << p
                by_mean |= int(n * neighbour >= total) << p
                n_ones += bit
                previous_bit = differences[p - 1] + tolerance >= 0
                n_transitions += bit != previous_bit
            codes[0, z, y, x] = original
            codes[1, z, y, x] = by_median
            codes[2, z, y, x] = n_ones if n_transitions <= 2 else n + 1
            codes[3, z, y, x] = by_mean
