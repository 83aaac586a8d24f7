"""ITK's Laplacian of Gaussian, as one small matrix for each axis.

The filter is linear, and acts on each axis in turn. ITK runs it as a recursion over the whole
image. As matrices it gives the same numbers several times sooner, and only where the region needs
them. Arrays and spacings are in (z, y, x) order.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from radlib.imaging.resegment import Box, widened

_GAUSSIAN_RADIUS = 30  # sigmas, by when ITK's kernel is round-off

# ITK approximates a Gaussian and its second derivative by two damped waves, after Deriche.
_WAVES = np.array([-1.3932 + 0.6681j, -1.3732 + 2.0787j])
_AMPLITUDES = np.array(
    [[1.3530 - 1.8151j, -0.3531 - 0.0902j], [-1.3563 - 5.2318j, 0.3446 + 2.2355j]]
)


def laplacian_of_gaussian(
    values: np.ndarray, box: Box, spacing: np.ndarray, sigma: float, axes: Sequence[int]
) -> np.ndarray:
    """Filter a volume by ITK's Laplacian of Gaussian, normalised across scales.

    Parameters
    ----------
    values : ndarray
        The volume. Its edge values go on for ever.
    box : tuple of slice
        The part of the volume in which the response is wanted.
    spacing : ndarray
        The sides of a voxel, in mm.
    sigma : float
        The Gaussian's standard deviation, in mm.
    axes : sequence of int
        The axes to filter along, in ITK's order: (2, 1, 0), or (2, 1) for a 2D image.

    Returns
    -------
    ndarray of float32
        The response within the box. As in ITK, each step is rounded to single precision.
    """
    outer, inner = widened(box, np.ceil(_GAUSSIAN_RADIUS * sigma / spacing), values.shape)
    values = values[outer].astype(np.float64, copy=False)
    total = np.zeros((), np.float32)
    for derivative_axis in axes:
        term = values
        smoothing_axes = [axis for axis in axes if axis != derivative_axis]
        for axis in (derivative_axis, *smoothing_axes):
            smoothing, derivative = _gaussian_matrices(term.shape[axis], sigma / spacing[axis])
            if axis == derivative_axis:
                matrix = derivative[inner[axis]] * sigma**2
            else:
                matrix = smoothing[inner[axis]]
            term = _along_axis(matrix, term, axis).astype(np.float32)
        per_square_mm = term / np.square(spacing[derivative_axis], dtype=np.float64)
        total = (total + per_square_mm).astype(np.float32)
    return total


def _along_axis(matrix: np.ndarray, values: np.ndarray, axis: int) -> np.ndarray:
    """Multiply each line of `values` along an axis by the matrix, in double precision."""
    values = values.astype(np.float64, copy=False)
    if axis == 1:
        return matrix @ values
    depth, rows, columns = values.shape
    if axis == 2:
        return (values.reshape(-1, columns) @ matrix.T).reshape(depth, rows, -1)
    return (matrix @ values.reshape(depth, -1)).reshape(-1, rows, columns)


@lru_cache(maxsize=64)
def _gaussian_matrices(length: int, sigma: float) -> np.ndarray:
    """Return the matrices that smooth a line and take its second derivative, sigma in voxels."""
    lags = np.arange(length + int(_GAUSSIAN_RADIUS * sigma) + 1)
    smoothing, derivative = (_AMPLITUDES @ np.exp(np.outer(_WAVES, lags / sigma))).real
    # Smoothing must keep a constant. The derivative must give 0 for it, and 2 for a parabola.
    sides = np.where(lags == 0, 1, 2)
    smoothing /= smoothing @ sides
    derivative -= smoothing * (derivative @ sides)
    derivative /= derivative @ lags**2
    kernels = np.array([smoothing, derivative])
    kernels[np.abs(kernels) < 1e-30] = 0  # denormal numbers are slow

    matrices = kernels[:, np.abs(lags[:length, None] - lags[:length])]
    # The two end voxels also stand for all the voxels beyond them.
    tails = kernels[:, ::-1].cumsum(axis=1)[:, ::-1][:, :length]
    matrices[:, :, 0] = tails
    matrices[:, :, -1] = tails[:, ::-1]
    return matrices
