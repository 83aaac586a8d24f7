"""Measure many windows of one slice at once.

A window's features are those of a small region. On the row ``1 2 3 7``, the windows of 3 pixels are
``1 2``, ``1 2 3``, ``2 3 7`` and ``3 7``, because a window is cut at the image's edge:

>>> import radlib
>>> radlib.feature_maps([[1, 2, 3, 7]], window=3, bins=4, families="stat_mean")
{'stat_mean': array([[1.5, 2. , 4. , 5. ]])}

Calling a kernel from Python for each window would take longer than the arithmetic. So a batch of
windows is copied out and stacked, like the slices of one volume. The 2D aggregations give each
slice its own matrices, so one call of the ordinary kernels measures the whole batch. Only the GLCM
has a kernel of its own for maps, in `radlib.texture.maps.sliding`.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from radlib.texture import statistics
from radlib.texture.catalogue import FEATURES, NAMES
from radlib.texture.grid import Sums
from radlib.texture.kernel import kernel, unsigned
from radlib.texture.maps.sliding import add_sliding_features, empty_sliding_matrix
from radlib.texture.quantise import equal_probability_levels
from radlib.texture.region import MatrixSettings, measure_families

BATCH_PIXELS = 2**15  # windows are copied out and measured in batches of about this size


@dataclass(frozen=True)
class MapSettings:
    """What to measure in each window.

    Attributes
    ----------
    names : list of str
        The features, in the order of the maps.
    radius : int
        The number of pixels from a window's centre to its edge.
    n_levels : int
        The number of grey levels.
    discretise_each_window : bool
        Whether each window gets its own grey levels, of equal probability.
    matrices : MatrixSettings
        How the texture matrices are made.
    confined : bool
        Whether the second pixel of a GLCM pair must be in the window too.
    """

    names: list[str]
    radius: int
    n_levels: int
    discretise_each_window: bool
    matrices: MatrixSettings
    confined: bool


class WindowMeasurer:
    """Measures windows in slices of one shape. It has working arrays, so each thread needs one.

    Parameters
    ----------
    settings : MapSettings
        What to measure.
    shape : tuple of int
        The (y, x) shape of a slice.
    """

    def __init__(self, settings: MapSettings, shape: tuple[int, ...]) -> None:
        self.settings = settings
        self.window_shape = tuple(2 * min(settings.radius, n - 1) + 1 for n in shape)
        area = self.window_shape[0] * self.window_shape[1]
        self.batch_size = max(1, min(BATCH_PIXELS // area, 256))

        # For each family: the maps that it fills, and the columns of its `Sums` that fill them.
        self.map_indices: dict[str, list[int]] = {}
        self.feature_indices: dict[str, list[int]] = {}
        for map_index, name in enumerate(settings.names):
            family = FEATURES[name].family
            self.map_indices.setdefault(family, []).append(map_index)
            self.feature_indices.setdefault(family, []).append(NAMES[family].index(name))

        # A matrix can only slide if a pixel keeps its level from one window to the next.
        self.slides_glcm = "cm" in self.map_indices and not settings.discretise_each_window
        self.stacked_families = set(self.map_indices)
        if self.slides_glcm:
            self.stacked_families.remove("cm")
            self.offsets_by_matrix = _offsets_by_matrix(settings.matrices, shape)
            n_pairs = min(area, shape[0] * shape[1]) * self.offsets_by_matrix.shape[1]
            self.sliding_matrix = empty_sliding_matrix(settings.n_levels, n_pairs)

    def measure(
        self, values: np.ndarray, levels: np.ndarray, centres: np.ndarray, out: np.ndarray
    ) -> None:
        """Measure some windows of one slice, and write their features into the maps.

        Parameters
        ----------
        values : ndarray of float64
            The slice's intensities. NaN marks a missing pixel.
        levels : ndarray of uint16
            The slice's grey levels. Level 0 marks a missing pixel.
        centres : ndarray of shape (n_windows, 3)
            The (z, y, x) of each window.
        out : ndarray of shape (n_features, z, y, x)
            The maps, which are changed at the centres.
        """
        centres_yx = np.ascontiguousarray(centres[:, 1:])
        if self.slides_glcm:
            self._write("cm", self._measure_sliding(levels, centres_yx), centres, out)
        if self.stacked_families:
            for start in range(0, len(centres), self.batch_size):
                batch = slice(start, start + self.batch_size)
                by_family = self._measure_stacked(values, levels, centres_yx[batch])
                for family, sums in by_family.items():
                    self._write(family, sums, centres[batch], out)

    def _write(self, family: str, sums: Sums, centres: np.ndarray, out: np.ndarray) -> None:
        """Write one family's wanted features into the maps."""
        map_indices = np.array(self.map_indices[family])
        feature_indices = np.array(self.feature_indices[family])
        _write_means(sums, map_indices, feature_indices, centres, out)

    def _measure_sliding(self, levels: np.ndarray, centres: np.ndarray) -> Sums:
        """Compute the GLCM features, by sliding each matrix over the windows."""
        radius, confined = self.settings.radius, self.settings.confined
        matrix = self.sliding_matrix
        sums = Sums.zeros("cm", len(centres))
        for offsets in self.offsets_by_matrix:
            add_sliding_features(levels, centres, radius, offsets, confined, matrix, sums)
        return sums

    def _measure_stacked(
        self, values: np.ndarray, levels: np.ndarray, centres: np.ndarray
    ) -> dict[str, Sums]:
        """Compute the other families, by stacking copies of the windows."""
        settings = self.settings
        by_family = {}
        if settings.discretise_each_window or "stat" in self.stacked_families:
            window_values = self._copy_windows(values, centres, np.nan)
            ordered = np.sort(window_values)
        if "stat" in self.stacked_families:
            by_family["stat"] = statistics.measure(ordered)
        families = self.stacked_families - {"stat"}
        if not families:
            return by_family
        if settings.discretise_each_window:
            window_levels = equal_probability_levels(window_values, ordered, settings.n_levels)
        else:
            window_levels = self._copy_windows(levels, centres, 0)
        stack = window_levels.reshape(-1, *self.window_shape)
        inside = stack > 0
        if inside.any():
            by_family |= measure_families(
                stack[inside], settings.n_levels, inside, families, settings.matrices, separate=True
            )
        return by_family

    def _copy_windows(self, plane: np.ndarray, centres: np.ndarray, missing: float) -> np.ndarray:
        """Copy each window's pixels into a row, with `missing` beyond the slice's edge."""
        radius = np.array(self.window_shape) // 2
        first, last = centres.min(axis=0), centres.max(axis=0)
        # The patch is the rectangle that holds all the windows.
        origin = first - radius
        patch = np.full(last - first + self.window_shape, missing, plane.dtype)
        start = np.maximum(origin, 0)
        stop = np.minimum(last + radius + 1, plane.shape)
        top, left = start - origin
        pixels = plane[start[0] : stop[0], start[1] : stop[1]]
        patch[top : top + pixels.shape[0], left : left + pixels.shape[1]] = pixels
        rows, columns = (centres - first).T
        windows = sliding_window_view(patch, self.window_shape)[rows, columns]
        return np.ascontiguousarray(windows.reshape(len(centres), -1))


def _offsets_by_matrix(settings: MatrixSettings, shape: tuple[int, ...]) -> np.ndarray:
    """Group the offsets that fit in a slice, as an array of shape (n_matrices, n_offsets, 2)."""
    rows, columns = shape
    usable = [(dy, dx) for _, dy, dx in settings.offsets if abs(dy) < rows and abs(dx) < columns]
    offsets = np.array(usable, np.int64)
    if settings.aggregation.endswith("comb"):
        return offsets.reshape(1, len(usable), 2)
    return offsets.reshape(len(usable), 1, 2)


@kernel
def _write_means(
    sums: Sums,
    map_indices: np.ndarray,
    feature_indices: np.ndarray,
    centres: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write each feature's mean over a window's matrices. A window that has none stays NaN."""
    for k in range(map_indices.size):
        for window in range(len(centres)):
            n_matrices = sums.matrices[window]
            if n_matrices:
                mean = sums.features[window, unsigned(feature_indices[k])] / n_matrices
                z, y, x = centres[window, 0], centres[window, 1], centres[window, 2]
                out[unsigned(map_indices[k]), unsigned(z), unsigned(y), unsigned(x)] = mean
