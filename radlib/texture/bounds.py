"""The bounding box of a mask, found in one pass.

A lesion is usually small, and its scan is large. So each slice is first reduced with a bitwise OR,
which is as fast as reading it. Only slices that hold something are projected onto one plane, and
that projection gives the limits in y and x. The same pass shows whether the mask has one label: the
OR and the AND of its non-zero bytes are equal only if all those bytes are equal.
"""

import numpy as np

from radlib.texture.kernel import kernel, unsigned


def bounding_box(mask: np.ndarray) -> tuple[tuple[slice, ...], bool]:
    """Find the smallest box that holds all the non-zero voxels.

    Parameters
    ----------
    mask : ndarray of uint8
        A contiguous (z, y, x) array.

    Returns
    -------
    box : tuple of slice
        The box along z, y and x. For an empty mask, each slice stops at 0.
    one_label : bool
        Whether all the non-zero voxels have the same value.

    Examples
    --------
    >>> mask = np.array([[[0, 0, 0], [0, 7, 7]]], np.uint8)
    >>> bounding_box(mask)
    ((slice(0, 1, None), slice(1, 2, None), slice(1, 3, None)), True)
    """
    depth, rows, columns = mask.shape
    limits = np.zeros(6, np.int64)
    projection = np.zeros(rows * columns, np.uint8)
    one_label = _find_limits(mask.reshape(depth, -1), columns, projection, limits)
    front, back, top, bottom, left, right = limits.tolist()
    return (slice(front, back), slice(top, bottom), slice(left, right)), one_label


@kernel
def _find_limits(
    planes: np.ndarray, columns: int, projection: np.ndarray, limits: np.ndarray
) -> bool:
    """Write the box's start and stop along each axis, and return whether there is one label."""
    front = top = left = planes.size
    back = bottom = right = 0
    any_bits, all_bits = np.uint8(0), np.uint8(255)
    for z in range(len(planes)):
        plane = planes[z]
        plane_bits = np.uint8(0)
        for k in range(plane.size):
            plane_bits = np.uint8(plane_bits | plane[k])
        if plane_bits:
            front, back = min(front, z), z + 1
            any_bits = np.uint8(any_bits | plane_bits)
            for k in range(plane.size):
                projection[k] |= plane[k]
                all_bits = np.uint8(all_bits & (plane[k] if plane[k] else np.uint8(255)))
    for y in range(projection.size // columns):
        for x in range(columns):
            if projection[unsigned(y * columns + x)]:
                top, bottom = min(top, y), y + 1
                left, right = min(left, x), max(right, x + 1)
    limits[0], limits[1] = front, back
    limits[2], limits[3] = top, bottom
    limits[4], limits[5] = left, right
    return any_bits == all_bits
