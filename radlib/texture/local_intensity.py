"""Local intensity, whose two features have the prefix ``loc``.

Both are the mean intensity in a sphere of 1 cm³, which has a radius of 6.2 mm. The sphere may
extend beyond the region, but not beyond the image. For the *local* peak, it is centred on the
region's brightest voxel. For the *global* peak, it is centred on whichever voxel of the region
gives the highest mean. With voxels of 5 mm in a line, a sphere holds a voxel and its two
neighbours::

    Image        0    9  0  6  6  0
    Sphere mean  4.5  3  5  4  4  3

>>> import radlib
>>> radlib.features([[0, 9, 0, 6, 6, 0]], spacing=(5, 5), families="loc")
{'loc_peak_loc': 3.0, 'loc_peak_glob': 5.0}

A sphere has about 1,000 voxels of 1 mm, but the kernel does not add them one by one. It treats the
sphere as a stack of discs along x. Going from the pole to the centre, each disc is the previous one
plus a few more (dz, dy) offsets. So one running sum gives every disc, and the cost follows the area
of the largest disc, not the sphere's volume. Neighbouring voxels share those sums.
"""

import math
from functools import lru_cache

import numpy as np

from radlib.texture.checks import Spacing
from radlib.texture.kernel import fill, kernel, unsigned

PEAK_RADIUS = 10 * (3 / (4 * math.pi)) ** (1 / 3)  # mm
_CHUNK = 1024  # voxels at a time, to stay in the processor's fastest cache


def measure(
    volume: np.ndarray,
    box: tuple[slice, ...],
    inside: np.ndarray,
    values: np.ndarray,
    spacing: Spacing,
) -> dict[str, float]:
    """Compute the local and the global intensity peak.

    Parameters
    ----------
    volume : ndarray
        The whole (z, y, x) image. A voxel that is not finite is left out of any sphere.
    box : tuple of slice
        The region's bounding box.
    inside : ndarray of bool
        Which voxels of the box are in the region.
    values : ndarray of float64
        The intensities of those voxels.
    spacing : tuple of float
        The voxel size in mm along z, y and x.

    Returns
    -------
    dict of str to float
        The features by name.
    """
    # Along each axis, pad the box by the sphere's radius. The image may not fill all of that.
    radius_list, padded_shape, source, target = [], [], [], []
    for axis, image_size in enumerate(volume.shape):
        radius = min(int(PEAK_RADIUS / spacing[axis]), image_size - 1)
        start = box[axis].indices(image_size)[0] - radius
        padded_size = inside.shape[axis] + 2 * radius
        first, stop = max(start, 0), min(start + padded_size, image_size)
        radius_list.append(radius)
        padded_shape.append(padded_size)
        source.append(slice(first, stop))
        target.append(slice(first - start, stop - start))
    radii = tuple(radius_list)
    surroundings = volume[tuple(source)]
    sphere_rows = _sphere_rows(spacing, radii)

    def sphere_sums(field: np.ndarray) -> np.ndarray:
        depth, rows, columns = inside.shape
        width = padded_shape[2]
        padded = np.zeros(padded_shape)
        padded[tuple(target)] = field
        sums = np.zeros((depth, rows, width))
        disc_sums = np.empty(_CHUNK + 2 * radii[2])
        flat_slices = padded.reshape(len(padded), -1)
        _sum_spheres(flat_slices, sums.reshape(depth, -1), width, radii, sphere_rows, disc_sums)
        return sums[:, :, :columns][inside]

    finite = np.isfinite(surroundings)
    if not finite.all():
        means = sphere_sums(np.where(finite, surroundings, 0)) / sphere_sums(finite)
    elif list(surroundings.shape) == padded_shape:
        means = sphere_sums(surroundings) / _sphere(spacing, radii).sum()
    else:
        means = sphere_sums(surroundings) / _voxels_in_image(inside, target, spacing, radii)
    local_peak = means[values == values.max()].max()
    return {"loc_peak_loc": float(local_peak), "loc_peak_glob": float(means.max())}


def _voxels_in_image(
    inside: np.ndarray, image: list[slice], spacing: Spacing, radii: tuple[int, ...]
) -> np.ndarray:
    """Count the voxels of each sphere that lie in the `image`, a part of the padded box.

    The image's edge cuts each axis independently, so three matrix products give every count.
    """
    in_image = []  # for each axis: [voxel of the box, position within its sphere]
    for limits, size, radius in zip(image, inside.shape, radii, strict=True):
        positions = np.arange(size)[:, None] + np.arange(2 * radius + 1)
        in_image.append(((positions >= limits.start) & (positions < limits.stop)).astype(float))
    along_z, along_y, along_x = in_image
    by_slice = along_y @ _sphere(spacing, radii) @ along_x.T
    counts = along_z @ by_slice.reshape(len(by_slice), -1)
    return counts[inside.reshape(len(inside), -1)]


@lru_cache(maxsize=2)
def _sphere(spacing: Spacing, radii: tuple[int, ...]) -> np.ndarray:
    """Make an array that is 1 in the sphere, and 0 in the rest of its box."""
    axes = [np.arange(-r, r + 1) * size for r, size in zip(radii, spacing, strict=True)]
    z, y, x = np.ix_(*axes)
    return (z**2 + y**2 + x**2 <= PEAK_RADIUS**2).astype(float)


@lru_cache(maxsize=8)
def _sphere_rows(spacing: Spacing, radii: tuple[int, ...]) -> np.ndarray:
    """List dz, dy and the largest dx for one quarter of the sphere's rows, the longest first."""
    octant = _sphere(spacing, radii)[radii[0] :, radii[1] :, radii[2] :]
    lengths = octant.sum(axis=2)
    dz, dy = np.nonzero(lengths)
    rows = np.column_stack([dz, dy, lengths[dz, dy] - 1]).astype(np.int64)
    return rows[np.argsort(-rows[:, 2], kind="stable")]


@kernel
def _sum_spheres(
    padded: np.ndarray,
    sums: np.ndarray,
    width: int,
    radii: tuple[int, int, int],
    rows: np.ndarray,
    disc_sums: np.ndarray,
) -> None:
    """Sum the sphere about each voxel. Both images have flattened slices, with rows of `width`."""
    radius_z, radius_y, radius_x = radii
    n_centres = sums.shape[1] - 2 * radius_x
    for z in range(len(sums)):
        for start in range(0, n_centres, _CHUNK):
            n = min(_CHUNK, n_centres - start)
            out = sums[z, start : start + n]
            fill(disc_sums, 0.0)
            row = 0
            for dx in range(radius_x, -1, -1):
                # Widen the disc by the rows that end at dx, each with its three mirror images.
                while row < len(rows) and rows[row, 2] == dx:
                    dz, dy = rows[row, 0], rows[row, 1]
                    front = padded[z + radius_z - dz]
                    back = padded[z + radius_z + dz]
                    up = unsigned(start + (radius_y - dy) * width)
                    down = unsigned(start + (radius_y + dy) * width)
                    # An offset of 0 is its own mirror image, so it is added twice at half weight.
                    weight = (1.0 if dz else 0.5) * (1.0 if dy else 0.5)
                    for k in range(unsigned(n + 2 * radius_x)):
                        four_rows = front[k + up] + front[k + down] + back[k + up] + back[k + down]
                        disc_sums[k] += weight * four_rows
                    row += 1
                left, right = unsigned(radius_x - dx), unsigned(radius_x + dx)
                weight = 1.0 if dx else 0.5
                for k in range(unsigned(n)):
                    out[k] += weight * (disc_sums[k + left] + disc_sums[k + right])
