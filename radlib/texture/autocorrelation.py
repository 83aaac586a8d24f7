"""Spatial autocorrelation: Moran's I and Geary's C, which IBSI lists under morphology.

Both compare the intensities of every pair of voxels, weighted by w = 1 / their distance. With n
voxels, and x an intensity minus the mean::

    I = n * sum(w * x_a * x_b) / (sum(w) * sum(x²))
    C = (n - 1) * sum(w * (x_a - x_b)²) / (2 * sum(w) * sum(x²))

Three voxels in a line, with the intensities 1, 2 and 3, have x = -1, 0 and 1. Their six ordered
pairs have weights that add up to 5. So I = 3 * -1 / (5 * 2), and C = 2 * 8 / (2 * 5 * 2):

>>> line = np.ones((1, 1, 3), bool)
>>> moran, geary = moran_and_geary(line, np.array([1.0, 2.0, 3.0]), (1.0, 1.0, 1.0))
>>> round(moran, 6), round(geary, 6)
(-0.3, 0.8)

Visiting every pair would take n² operations. But a weight depends only on the gap between the two
voxels, so the sums are convolutions, and can be taken over frequencies instead.

1. Along each axis, the weights are written as a sum of cosines of the gap a - b.
2. Since cos(a - b) = cos a cos b + sin a sin b, a sum over pairs becomes a sum of products of
   cosine and sine transforms. Three fields are transformed: the mask, x and x².
3. About the box's centre, a cosine transform sees only a field's even part, and a sine transform
   only its odd part. That leaves eight transforms, each of one eighth of the box.
"""

import math
from functools import lru_cache
from itertools import product

import numpy as np
from scipy import fft

from radlib.texture.checks import Spacing
from radlib.texture.kernel import kernel, unsigned

# The kinds of transform: of a field's even part, of its odd part, and of the weights.
_COSINE, _SINE, _WEIGHTS = range(3)
_CHUNK = 2**16  # frequencies at a time, to stay in the processor's cache
_LONGEST_MATRIX = 192  # along a shorter axis, multiplying by a transform's matrix beats the FFT


def moran_and_geary(
    inside: np.ndarray, values: np.ndarray, spacing: Spacing
) -> tuple[float, float]:
    """Compute Moran's I and Geary's C, exactly, over all pairs of voxels.

    Parameters
    ----------
    inside : ndarray of bool
        The region in its (z, y, x) bounding box.
    values : ndarray of float64
        The intensities of its voxels.
    spacing : tuple of float
        The voxel size in mm along z, y and x.

    Returns
    -------
    moran, geary : float
        The two measures. They are 1 and 0 for a flat region, and NaN for a single voxel.
    """
    if values.size == 1:
        return math.nan, math.nan
    value_range = values.max() - values.min()
    if value_range == 0:
        return 1.0, 0.0
    centred = (values - values.sum() / values.size) / value_range
    even_shape = [n + n % 2 for n in inside.shape]
    depth, rows, columns = even_shape
    parts = np.zeros((8, 3, depth // 2, rows // 2, columns // 2))
    _fold_into_octants(inside, centred, parts)
    _split_even_and_odd(parts.reshape(8, -1))

    spectrum = _weight_spectrum(even_shape, spacing)
    sums = np.zeros(3)
    planes_per_chunk = max(_CHUNK // (3 * depth * rows), 1)
    kinds = product((_COSINE, _SINE), repeat=3)
    for part, (kind_z, kind_y, kind_x) in zip(parts, kinds, strict=True):
        planes = _transform_columns(part.reshape(-1, columns // 2).T, kind_x, columns)
        for start in range(0, columns, planes_per_chunk):
            chunk = slice(start, start + planes_per_chunk)
            transformed = _transform_rows(planes[chunk].reshape(-1, rows // 2), kind_y, rows)
            transformed = transformed.reshape(-1, depth // 2, rows)
            transformed = _transform_columns(transformed, kind_z, depth)
            _add_products(transformed.reshape(-1, 3, depth * rows), spectrum[chunk], sums)

    weight_sum, product_sum, square_sum = sums.tolist()
    denominator = weight_sum * float(centred @ centred)
    moran = values.size * product_sum / denominator
    geary = (values.size - 1) * (square_sum - product_sum) / denominator
    return moran, geary


def _weight_spectrum(shape: list[int], spacing: Spacing) -> np.ndarray:
    """Write the weights as cosines, a row for each x frequency. Constant factors cancel later."""
    depth, rows, columns = shape
    dz2, dy2, dx2 = ((np.arange(n) * size) ** 2 for n, size in zip(shape, spacing, strict=True))
    weights = dx2[:, None] + (dz2[:, None] + dy2).ravel()  # squared distances, at first
    weights[0, 0] = math.inf  # a voxel is not paired with itself
    np.sqrt(weights, out=weights)
    np.reciprocal(weights, out=weights)
    weights = _transform_columns(weights, _WEIGHTS, columns)
    weights = _transform_rows(weights.reshape(-1, rows), _WEIGHTS, rows)
    weights = _transform_columns(weights.reshape(-1, depth, rows), _WEIGHTS, depth)
    return weights.reshape(columns, -1)


def _transform_rows(array: np.ndarray, kind: int, length: int) -> np.ndarray:
    """Transform each row, padded with zeros to `length`."""
    if length > _LONGEST_MATRIX:
        return _transform_by_fft(array, kind, length, -1)
    return array @ _transform_matrix(kind, length, array.shape[-1])


def _transform_columns(array: np.ndarray, kind: int, length: int) -> np.ndarray:
    """Transform each column, padded with zeros to `length`."""
    if length > _LONGEST_MATRIX:
        return _transform_by_fft(array, kind, length, -2)
    return _transform_matrix(kind, length, array.shape[-2]).T @ array


def _transform_by_fft(array: np.ndarray, kind: int, length: int, axis: int) -> np.ndarray:
    """Take a discrete sine or cosine transform along one axis."""
    transform = fft.dst if kind == _SINE else fft.dct
    return transform(array, type=3 if kind == _WEIGHTS else 4, n=length, axis=axis)


@lru_cache(maxsize=32)
def _transform_matrix(kind: int, length: int, input_length: int) -> np.ndarray:
    """Make the matrix whose product with a row is that row's transform."""
    return _transform_by_fft(np.eye(input_length), kind, length, 1)


@kernel
def _fold_into_octants(inside: np.ndarray, centred: np.ndarray, octants: np.ndarray) -> None:
    """Write the mask, x and x² of each octant of the box, indexed from the centre outwards."""
    depth, rows, columns = octants.shape[2:]
    n_done = 0
    for z in range(inside.shape[0]):
        for y in range(inside.shape[1]):
            k = unsigned(max(z - depth, depth - 1 - z))
            j = unsigned(max(y - rows, rows - 1 - y))
            for x in range(inside.shape[2]):
                if inside[z, y, x]:
                    octant = unsigned((z < depth) << 2 | (y < rows) << 1 | (x < columns))
                    i = unsigned(max(x - columns, columns - 1 - x))
                    value = centred[unsigned(n_done)]
                    octants[octant, 0, k, j, i] = 1
                    octants[octant, 1, k, j, i] = value
                    octants[octant, 2, k, j, i] = value * value
                    n_done += 1


@kernel
def _split_even_and_odd(parts: np.ndarray) -> None:
    """Replace each two mirrored octants by their sum and difference, along x, then y, then z."""
    for axis in range(3):
        axis_bit = 1 << axis
        for octant in range(8):
            if not octant & axis_bit:
                even, odd = parts[octant], parts[octant + axis_bit]
                for k in range(even.size):
                    even[k], odd[k] = even[k] + odd[k], even[k] - odd[k]


@kernel
def _add_products(transformed: np.ndarray, spectrum: np.ndarray, sums: np.ndarray) -> None:
    """Add some frequencies' terms of the sums over pairs of w, of w x_a x_b, and of w x_a²."""
    weight_sum = product_sum = square_sum = 0.0
    for plane in range(len(transformed)):
        for k in range(spectrum.shape[1]):
            mask = transformed[plane, 0, k]
            x = transformed[plane, 1, k]
            x_squared = transformed[plane, 2, k]
            weight_sum += spectrum[plane, k] * mask * mask
            product_sum += spectrum[plane, k] * x * x
            square_sum += spectrum[plane, k] * mask * x_squared
    sums[0] += weight_sum
    sums[1] += product_sum
    sums[2] += square_sum
