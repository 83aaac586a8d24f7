"""Five co-occurrence features in a small window about each of very many pixels.

A grey-level co-occurrence matrix (GLCM) counts how often each two levels lie at a given offset
from each other. It is symmetric here, so each pair is counted in both orders. With the offset one
pixel to the right, this row has the pairs (1, 1), (1, 2) and (2, 2)::

    row:  1 1 2 2        matrix:  2 1
                                  1 2

`radlib.feature_maps` gives the same numbers, by building a matrix for each window. With few grey
levels it is many times quicker to turn the loops inside out:

- Each pixel is labelled with the cell of the matrix in which its pair falls.
- One cell is taken at a time. Its count in every window of a slice is a box sum of the pixels with
  that label, which is a few shifted additions of whole rows. Energy and the maximum probability
  are updated from those counts, so no matrix is ever stored.
- The other three features need only sums over a window's pairs, which are box sums too. Three
  small whole-number sums are packed in one 64-bit integer, and are added in one operation.
"""

import numpy as np

from radlib.texture import checks
from radlib.texture.kernel import fill, kernel, subkernel, unsigned

NAMES = ("cm_energy", "cm_joint_max", "cm_contrast", "cm_inv_diff_mom", "cm_corr")
MAX_LEVELS, MAX_WINDOW = 16, 11  # so that a cell's number, and its count, each fit a byte
_ONE = 2**40  # sums of whole multiples of 1 / _ONE are exact, in any order
_BITS = 20  # three small sums travel in one integer


def window_features(
    levels: np.ndarray, centres: np.ndarray, *, window: int, offset: tuple[int, int]
) -> np.ndarray:
    """Compute five GLCM features in a square window about each of many pixels.

    The window holds the first pixel of each pair, and its partner may lie outside the window. The
    pixels at the edge of the image are repeated beyond it.

    Parameters
    ----------
    levels : numpy.ndarray
        A (z, y, x) array of whole grey levels, from 1 to at most 16.
    centres : numpy.ndarray
        A row (z, y, x) for the centre of each window.
    window : int
        The window's width in pixels. It is odd, and at most 11.
    offset : tuple of int
        The step (dy, dx) from a pixel to its partner.

    Returns
    -------
    numpy.ndarray
        A column for each centre. The five rows are energy, maximum probability, contrast, inverse
        difference moment and correlation.

    Examples
    --------
    Across stripes, every pair is (1, 2) or (2, 1):

    >>> stripes = np.array([[[1, 2] * 4] * 5])
    >>> window_features(stripes, np.array([[0, 2, 3]]), window=3, offset=(0, 1)).ravel().tolist()
    [0.5, 0.5, 1.0, 0.5, -1.0]
    """
    if checks.whole_number(window, "window", MAX_WINDOW) % 2 == 0:
        raise ValueError(f"window must be odd, not {window}.")
    if levels.ndim != 3 or levels.dtype.kind not in "iu" or levels.min() < 1:
        raise ValueError("levels must be a (z, y, x) array of whole numbers from 1.")
    bins = checks.whole_number(int(levels.max()), "The highest level", MAX_LEVELS)
    centres = np.ascontiguousarray(centres, np.int64).reshape(-1, 3)
    by_axis = centres.T.copy()  # numpy finds a maximum much faster along contiguous rows
    if centres.size and (by_axis.min() < 0 or (by_axis.max(axis=1) >= levels.shape).any()):
        raise ValueError(f"Some centres lie outside the image, whose shape is {levels.shape}.")
    return features_at(levels, corners_of(centres, levels.shape, window), bins, window, offset)


def corners_of(centres: np.ndarray, shape: tuple[int, ...], window: int) -> np.ndarray:
    """Locate the first pixel of each window, in the form that `features_at` takes.

    Parameters
    ----------
    centres : numpy.ndarray
        A row (z, y, x) for the centre of each window.
    shape : tuple of int
        The shape of the image.
    window : int
        The window's width in pixels.

    Returns
    -------
    numpy.ndarray
        Flat indices into the image, after it is padded by half a window.
    """
    rows, columns = shape[1] + window - 1, shape[2] + window - 1
    return (centres[:, 0] * rows + centres[:, 1]) * columns + centres[:, 2]


def features_at(
    levels: np.ndarray, corners: np.ndarray, bins: int, window: int, offset: tuple[int, int]
) -> np.ndarray:
    """Do the work of `window_features`, without its checks.

    Parameters
    ----------
    levels : numpy.ndarray
        A (z, y, x) array of whole grey levels, from 1 to `bins`.
    corners : numpy.ndarray
        The windows, from `corners_of`.
    bins : int
        The number of grey levels.
    window : int
        The window's width in pixels.
    offset : tuple of int
        The step (dy, dx) from a pixel to its partner.

    Returns
    -------
    numpy.ndarray
        A row for each of ``NAMES``, and a column for each window.
    """
    first = _padded(levels, window // 2, (0, 0))
    second = _padded(levels, window // 2, offset)
    cells = np.maximum(first, second) * np.uint8(bins) + np.minimum(first, second)
    cells = cells.reshape(len(cells), -1)

    # What a pair in each cell (i, j) adds to the sums of its window.
    i, j = np.divmod(np.arange(bins * bins), bins)
    packed = (i + j) + ((i * i + j * j) << _BITS) + ((i * j) << 2 * _BITS)
    inverse_difference = np.rint(_ONE / (1 + (i - j) ** 2)).astype(np.int64)
    terms = np.stack([packed, inverse_difference])

    largest = np.zeros(cells.shape, np.uint8)
    energy = np.zeros(cells.shape, np.uint16)
    sums = np.empty((2, *cells.shape), np.int64)
    byte_scratch = np.zeros((3, cells.shape[1]), np.uint8)
    long_scratch = np.zeros((2, cells.shape[1]), np.int64)
    columns = first.shape[2]
    _count(cells, bins, columns, window, terms, byte_scratch, long_scratch, largest, energy, sums)

    out = np.empty((len(NAMES), len(corners)), np.float32)
    _finish(corners, 2 * window**2, largest.ravel(), energy.ravel(), sums.reshape(2, -1), out)
    return out


def _padded(levels: np.ndarray, radius: int, offset: tuple[int, int]) -> np.ndarray:
    """Count the levels from 0, shift them by `offset`, and add `radius` pixels on each side."""
    dy, dx = offset
    spare = max(abs(dy), abs(dx))
    margin = (radius + spare, radius + spare)
    padded = np.pad(levels.astype(np.uint8) - np.uint8(1), [(0, 0), margin, margin], "edge")
    _, rows, columns = padded.shape
    return padded[:, spare + dy : rows - spare + dy, spare + dx : columns - spare + dx]


@subkernel
def _add_shifted(values: np.ndarray, step: int, count: int, out: np.ndarray) -> None:
    """Set ``out[k]`` to the sum of `count` values, from k on and `step` apart."""
    fill(out, 0)
    for shift in range(count):
        shifted = values[shift * step :]
        for k in range(len(shifted)):
            out[k] += shifted[k]


@kernel
def _count(
    cells: np.ndarray,
    bins: int,
    columns: int,
    window: int,
    terms: np.ndarray,
    byte_scratch: np.ndarray,
    long_scratch: np.ndarray,
    largest: np.ndarray,
    energy: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Gather the totals of the window that starts at each pixel.

    They are its matrix's largest count, half its sum of squared counts, and the sums of both
    `terms` over its pairs. A box sum adds down the columns first, and then along the rows.
    """
    in_cell, column_counts, counts = byte_scratch[0], byte_scratch[1], byte_scratch[2]
    values, column_sums = long_scratch[0], long_scratch[1]
    for z in range(len(cells)):
        plane, plane_largest, plane_energy = cells[z], largest[z], energy[z]
        for term in range(2):
            for k in range(len(plane)):
                values[k] = terms[term, unsigned(plane[k])]
            _add_shifted(values, columns, window, column_sums)
            _add_shifted(column_sums, 1, window, sums[term, z])
        for i in range(bins):
            for j in range(i + 1):
                cell = np.uint8(i * bins + j)
                # A pair enters both ways: twice in a cell of the diagonal, or once in each of two.
                entries_per_pair = np.uint8(2 if i == j else 1)
                for k in range(len(plane)):
                    in_cell[k] = plane[k] == cell
                _add_shifted(in_cell, columns, window, column_counts)
                _add_shifted(column_counts, 1, window, counts)
                for k in range(len(plane)):
                    entry = np.uint8(entries_per_pair * counts[k])
                    plane_largest[k] = max(plane_largest[k], entry)
                    plane_energy[k] += entry * counts[k]


@kernel
def _finish(
    corners: np.ndarray,
    total: int,
    largest: np.ndarray,
    energy: np.ndarray,
    sums: np.ndarray,
    out: np.ndarray,
) -> None:
    """Turn each chosen window's totals into its five features. Its matrix sums to `total`."""
    for k in range(len(corners)):
        corner = unsigned(corners[k])
        packed = sums[0, corner]
        low_bits = 2**_BITS - 1
        linear = packed & low_bits  # the sum of i + j
        squares = (packed >> _BITS) & low_bits  # of i * i + j * j
        products = packed >> (2 * _BITS)  # of i * j
        covariance = 2 * total * products - linear * linear  # both are times total squared
        variance = total * squares - linear * linear
        out[0, k] = 2 * energy[corner] / (total * total)
        out[1, k] = largest[corner] / total
        out[2, k] = 2 * (squares - 2 * products) / total
        out[3, k] = 2 * sums[1, corner] / (total * _ONE)
        out[4, k] = covariance / variance if variance else 1.0
