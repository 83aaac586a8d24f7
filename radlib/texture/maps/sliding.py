"""GLCM maps, made by updating the matrix as the window slides along a row.

When the window moves one pixel to the right, most of its pairs stay. Only those at its left edge
are removed, and those at its right edge are added. With a window of 3 pixels on the row ``1 1 1 2
1``::

    Window   Pairs           Change                      Contrast
    1 1 1    (1, 1) (1, 1)                               0
    1 1 2    (1, 1) (1, 2)   remove (1, 1), add (1, 2)   0.5
    1 2 1    (1, 2) (2, 1)   remove (1, 1), add (2, 1)   1

>>> import radlib
>>> maps = radlib.feature_maps([[1, 1, 1, 2, 1]], window=3, bins=2, families="cm")
>>> maps["cm_contrast"][0, 1:4].tolist()
[0.0, 0.5, 1.0]

So a move costs as much as the window's side, not its area. The features do not read the matrix
either, because everything that `radlib.texture.glcm_formulas` needs is updated with each pair:

- The marginals are counts, which simply go up and down.
- Their sums of n log n, for the entropies, are kept as integers. Removing a pair then exactly
  undoes adding it, so rounding errors do not build up along the row.
- A short table holds how many cells have more than 0, 1, 2... pairs. It gives the largest cell, the
  sum of squares and the joint entropy.
"""

import math
from typing import NamedTuple

import numpy as np

from radlib.texture.glcm import empty_matrix
from radlib.texture.glcm_formulas import (
    DIFFERENCE,
    FIRST,
    SUM,
    CellSums,
    Entropies,
    add_glcm_features,
)
from radlib.texture.grid import Sums
from radlib.texture.kernel import entropy, kernel, n_log_n, subkernel, unsigned


class SlidingMatrix(NamedTuple):
    """A symmetric co-occurrence matrix, with summaries that are updated pair by pair.

    Attributes
    ----------
    counts : ndarray of int32
        The matrix's lower triangle.
    cells_above : ndarray of int32
        Column c holds the number of cells with more than c pairs. Row 0 is for the cells off the
        diagonal, and row 1 for those on it.
    marginals, weights : ndarray
        As in `radlib.texture.glcm.Matrix`.
    entropy_sums : ndarray of int64
        Each marginal's sum of n log n, in multiples of `unit`.
    entropy_terms : ndarray of int64
        n log n for each count n, in multiples of `unit`.
    unit : float
        A power of 2, just large enough that no sum overflows.
    """

    counts: np.ndarray
    cells_above: np.ndarray
    marginals: np.ndarray
    weights: np.ndarray
    entropy_sums: np.ndarray
    entropy_terms: np.ndarray
    unit: float


class _Rectangle(NamedTuple):
    """The pixels ``[top:bottom, left:right]`` of a slice."""

    top: int
    bottom: int
    left: int
    right: int


def empty_sliding_matrix(n_levels: int, n_pairs: int) -> SlidingMatrix:
    """Make a sliding matrix with no counts.

    Parameters
    ----------
    n_levels : int
        The number of grey levels.
    n_pairs : int
        The largest number of pairs in a window.

    Returns
    -------
    SlidingMatrix
        The matrix.
    """
    matrix = empty_matrix(n_levels, n_pairs)
    n = np.arange(2.0 * n_pairs + 2)
    terms = n * np.log2(n.clip(1))
    unit = 2.0 ** (math.ceil(math.log2(terms[-1] + 1)) - 61)
    return SlidingMatrix(
        counts=matrix.counts,
        cells_above=np.zeros((2, n_pairs + 1), np.int32),
        marginals=matrix.marginals,
        weights=matrix.weights,
        entropy_sums=np.zeros(4, np.int64),
        entropy_terms=(terms / unit).astype(np.int64),
        unit=unit,
    )


@subkernel
def _update_pairs(
    levels: np.ndarray, pixels: _Rectangle, dy: int, dx: int, sign: int, matrix: SlidingMatrix
) -> None:
    """Add (sign 1) or remove (sign -1) the pairs whose first pixel is in the rectangle."""
    counts, cells_above, terms = matrix.counts, matrix.cells_above, matrix.entropy_terms
    by_level = matrix.marginals[FIRST]
    by_difference = matrix.marginals[DIFFERENCE]
    by_sum = matrix.marginals[SUM]
    level_change = difference_change = sum_change = 0
    to_lower_count = min(sign, 0)
    for x in range(pixels.left, pixels.right):
        for y in range(pixels.top, pixels.bottom):
            a = np.int64(levels[unsigned(y), unsigned(x)])
            b = np.int64(levels[unsigned(y + dy), unsigned(x + dx)])
            i, j = max(a, b), min(a, b)
            if j > 0:
                count = counts[unsigned(i), unsigned(j)]
                counts[unsigned(i), unsigned(j)] = count + sign
                # The cell starts or stops being above the lower of its old and new counts.
                cells_above[unsigned(i == j), unsigned(count + to_lower_count)] += sign
                level_change += _update_marginal(by_level, i, sign, terms)
                level_change += _update_marginal(by_level, j, sign, terms)
                difference_change += _update_marginal(by_difference, i - j, 2 * sign, terms)
                sum_change += _update_marginal(by_sum, i + j, 2 * sign, terms)
    matrix.entropy_sums[FIRST] += level_change
    matrix.entropy_sums[DIFFERENCE] += difference_change
    matrix.entropy_sums[SUM] += sum_change


@subkernel
def _update_marginal(marginal: np.ndarray, k: int, change: int, terms: np.ndarray) -> int:
    """Change one count of a marginal, and return the change in its n log n."""
    before = np.int64(marginal[unsigned(k)])
    marginal[unsigned(k)] = before + change
    return terms[unsigned(before + change)] - terms[unsigned(before)]


@subkernel
def _cell_sums(cells_above: np.ndarray) -> CellSums:
    """Summarise the cells of the full symmetric matrix."""
    total = largest = squares = sum_n_log_n = 0.0
    for diagonal in range(2):
        # A pair adds 1 to two cells off the diagonal, or 2 to one cell on it.
        value_per_pair = 1.0 + diagonal
        n_pairs = 0
        value = 0.0
        while cells_above[diagonal, unsigned(n_pairs)]:
            value += value_per_pair
            at_least = cells_above[diagonal, unsigned(n_pairs)]
            more = cells_above[diagonal, unsigned(n_pairs + 1)]
            n_cells = (at_least - more) * (2 - diagonal)
            total += n_cells * value
            squares += n_cells * value * value
            sum_n_log_n += n_cells * n_log_n(value)
            n_pairs += 1
        largest = max(largest, value)
    return CellSums(total, largest, squares, sum_n_log_n)


@subkernel
def _pair_range(
    centre: int, radius: int, offset: int, size: int, confined: bool
) -> tuple[int, int]:
    """Along one axis, find the window's pixels that can be the first of a pair."""
    start = max(centre - radius, 0)
    stop = min(centre + radius + 1, size)
    second_start, second_stop = (start, stop) if confined else (0, size)
    start = max(start, second_start - offset)
    stop = min(stop, second_stop - offset)
    return start, max(start, stop)


@kernel
def add_sliding_features(
    levels: np.ndarray,
    centres: np.ndarray,
    radius: int,
    offsets: np.ndarray,
    confined: bool,
    matrix: SlidingMatrix,
    sums: Sums,
) -> None:
    """Compute the features of one GLCM in each of many windows.

    Parameters
    ----------
    levels : ndarray of uint16
        The slice's grey levels. Level 0 marks a missing pixel.
    centres : ndarray of shape (n_windows, 2)
        The (y, x) of each window. This is fastest if they run along the rows.
    radius : int
        The number of pixels from a window's centre to its edge.
    offsets : ndarray of shape (n_offsets, 2)
        The offsets (dy, dx) that are merged into the matrix.
    confined : bool
        Whether a pair's second pixel must be in the window too.
    matrix : SlidingMatrix
        An empty matrix. It is empty again afterwards.
    sums : Sums
        Each window's features are added to its row.
    """
    entropy_sums, unit = matrix.entropy_sums, matrix.unit
    rows, columns = levels.shape
    remove, insert = np.int64(-1), np.int64(1)
    y = x = -1  # no window
    for k in range(len(centres) + 1):  # the last turn only empties the matrix
        old_y, old_x = y, x
        y, x = (centres[k, 0], centres[k, 1]) if k < len(centres) else (-1, -1)
        same_row = y == old_y and x >= old_x
        for m in range(len(offsets)):
            dy, dx = offsets[m, 0], offsets[m, 1]
            left, right = _pair_range(x, radius, dx, columns, confined)
            entering_from = left
            if old_y >= 0:
                top, bottom = _pair_range(old_y, radius, dy, rows, confined)
                old_left, old_right = _pair_range(old_x, radius, dx, columns, confined)
                leaving_until = old_right
                if same_row:  # the columns that the two windows share are left alone
                    leaving_until = min(old_right, left)
                    entering_from = max(old_right, left)
                leaving = _Rectangle(top, bottom, old_left, leaving_until)
                _update_pairs(levels, leaving, dy, dx, remove, matrix)
            if y >= 0:
                top, bottom = _pair_range(y, radius, dy, rows, confined)
                entering = _Rectangle(top, bottom, entering_from, right)
                _update_pairs(levels, entering, dy, dx, insert, matrix)
        cell_sums = _cell_sums(matrix.cells_above)
        if cell_sums.total > 0:
            level_entropy = entropy(entropy_sums[FIRST] * unit, cell_sums.total)
            difference_entropy = entropy(entropy_sums[DIFFERENCE] * unit, cell_sums.total)
            sum_entropy = entropy(entropy_sums[SUM] * unit, cell_sums.total)
            entropies = Entropies(level_entropy, level_entropy, difference_entropy, sum_entropy)
            symmetric = np.bool_(True)
            add_glcm_features(
                matrix.marginals, matrix.weights, cell_sums, entropies, symmetric, sums.features[k]
            )
            sums.matrices[k] += 1
