"""Cubic B-spline interpolation onto a parallel grid, one axis at a time.

ITK finds each new voxel from 4 x 4 x 4 spline coefficients, because its new grid may be tilted. If
the two grids are parallel, every line along an axis is interpolated with the same weights. Those
weights form a small matrix, so the whole job is three matrix products.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

SPLINE_RADIUS = 24  # voxels. Beyond them, a voxel's weight in a cubic spline is round-off
POSITIONS_PER_MATRIX = 64  # a matrix for a whole long line would be mostly zeros


def resample_cubic(values: np.ndarray, positions: Sequence[ArrayLike]) -> np.ndarray:
    """Interpolate an array on a parallel grid, with a cubic B-spline.

    The result equals that of SimpleITK's ``sitkBSpline`` interpolator to round-off, and comes many
    times sooner. Only the voxels near the new grid are read, so pass the whole scan.

    Parameters
    ----------
    values : ndarray of shape (z, y, x)
        The image, of any numeric type. It must be finite near the new grid.
    positions : sequence of three 1D arrays
        Where the new voxels lie along z, y and x, as fractional indices of `values`. Beyond its
        first and last voxels the image is mirrored. SimpleITK does the same for half a voxel, and
        gives a default value farther out.

    Returns
    -------
    ndarray of float64
        The value at every combination of the three positions.

    Examples
    --------
    A cubic spline follows a parabola exactly, away from the edges:

    >>> import numpy as np
    >>> parabola = np.arange(40).reshape(1, 1, 40) ** 2
    >>> resample_cubic(parabola, [[0], [0], [19.5, 20, 20.5]]).round(6)
    array([[[380.25, 400.  , 420.25]]])
    """
    lines = [np.asarray(line, np.float64) for line in positions]
    spans = [_span(line, length) for line, length in zip(lines, values.shape, strict=True)]
    resampled = np.ascontiguousarray(values[tuple(spans)], np.float64)
    growth = np.divide([len(line) for line in lines], resampled.shape)
    for axis in np.argsort(growth):  # shrinking first leaves less to do
        resampled = _along_axis(resampled, lines[axis] - spans[axis].start, axis)
    return resampled


def _span(positions: np.ndarray, length: int) -> slice:
    """The voxels of a line that have any weight at these positions."""
    voxels = _mirrored(np.floor(positions).astype(int), length)
    return slice(
        max(voxels.min() - SPLINE_RADIUS, 0), min(voxels.max() + SPLINE_RADIUS + 2, length)
    )


def _mirrored(indices: np.ndarray, length: int) -> np.ndarray:
    """Indices folded back into a line, whose first and last voxels are the mirrors."""
    period = max(2 * length - 2, 1)
    return np.minimum(indices % period, -indices % period)


def _along_axis(values: np.ndarray, positions: np.ndarray, axis: int) -> np.ndarray:
    shape = list(values.shape)
    shape[axis] = len(positions)
    resampled = np.empty(shape)
    # Matrix products act on the last axis but one. These are views, and copy nothing.
    source, target = values.swapaxes(axis, 1), resampled.swapaxes(axis, 1)
    for start in range(0, len(positions), POSITIONS_PER_MATRIX):
        block = slice(start, start + POSITIONS_PER_MATRIX)
        span = _span(positions[block], values.shape[axis])
        weights = _spline_weights(positions[block] - span.start, span.stop - span.start)
        np.matmul(weights, source[:, span], out=target[:, block])
    return resampled


def _spline_weights(positions: np.ndarray, length: int) -> np.ndarray:
    """The weight of each voxel of a line (columns) at each position (rows)."""
    # The spline's coefficients are those with which it passes through every voxel.
    at_voxels = _basis(np.arange(length), length)
    weights = np.linalg.solve(at_voxels.T, _basis(positions, length).T).T
    weights[np.abs(weights) < 1e-30] = 0  # denormal numbers are slow
    return weights


def _basis(positions: np.ndarray, length: int) -> np.ndarray:
    """The height of each voxel's B-spline (columns) at each position (rows)."""
    knots = np.floor(positions).astype(int)[:, None] + np.arange(-1, 3)
    distance = np.abs(positions[:, None] - knots)
    heights = ((2 - distance) ** 3 - 4 * np.maximum(1 - distance, 0) ** 3) / 6
    basis = np.zeros((len(positions), length))
    rows = np.arange(len(positions))[:, None]
    np.add.at(basis, (rows, _mirrored(knots, length)), heights)
    return basis
