"""PyRadiomics' steps before any filter: normalising, resampling and cropping.

Sizes, indices and spacings are in ITK's (x, y, z) order here.
"""

from typing import Any

import numpy as np
import SimpleITK as sitk

from radlib.imaging.grids import check_size
from radlib.imaging.resample import resample_cubic
from radlib.imaging.resegment import without_holes
from radlib.recipes.pyradiomics import masks
from radlib.recipes.pyradiomics.parameters import Options
from radlib.texture.checks import finite_values

_Grid = dict[str, Any]  # the keywords by which `SimpleITK.Resample` takes a grid
_SPLINE_DECAY = 2 - 3**0.5  # a voxel's weight in a cubic spline shrinks by this at each step


def preprocess(
    image: sitk.Image, mask: sitk.Image, options: Options
) -> tuple[sitk.Image, sitk.Image]:
    """Make the image that the filters see, and the region on its grid.

    Parameters
    ----------
    image : SimpleITK.Image
        The whole scan.
    mask : SimpleITK.Image
        The region as 0 and 1, on the grid of its own file.
    options : Options
        The settings.

    Returns
    -------
    image, mask : SimpleITK.Image
        The two on one grid. After resampling or ``preCrop``, that grid holds only the region
        and ``padDistance`` voxels around it.
    """
    if options.resamples:
        masks.check_within_image(mask, image)
    else:
        mask = masks.fit_to_image(mask, image, options)
    image = _with_finite_values(image, mask)
    if options.normalize:
        image = _normalised(image, options)
    if options.resamples:
        return _resampled(image, mask, options)
    if options.preCrop:
        return _cropped(image, mask, options.padDistance)
    return image, mask


def _with_finite_values(image: sitk.Image, mask: sitk.Image) -> sitk.Image:
    """Refuse NaN and infinity in the region, and replace them elsewhere."""
    values = masks.volume_view(image)
    if values.dtype.kind != "f" or np.isfinite(values).all():
        return image
    region = masks.nearest_on_image(mask, image)
    finite_values(values, masks.volume_view(region) != 0)
    return without_holes(image)


def _normalised(image: sitk.Image, options: Options) -> sitk.Image:
    """Z-score the whole scan, air included, and then clip and scale it."""
    if np.ptp(sitk.GetArrayViewFromImage(image)) == 0:
        raise ValueError("The image is flat, so it cannot be normalised.")
    image = sitk.Normalize(image)
    if limit := options.removeOutliers:
        image = sitk.Clamp(image, lowerBound=-limit, upperBound=limit)
    if options.normalizeScale != 1:
        image *= options.normalizeScale
    return image


def _cropped(image: sitk.Image, mask: sitk.Image, margin: int) -> tuple[sitk.Image, sitk.Image]:
    """Cut an image and a mask on its grid to the region and `margin` voxels."""
    start, stop = masks.region_bounds(mask)
    start = np.maximum(start - margin, 0)
    stop = np.minimum(stop + margin, mask.GetSize())
    box = tuple(map(slice, start.tolist(), stop.tolist()))
    return image[box], mask[box]


def _resampled(
    image: sitk.Image, mask: sitk.Image, options: Options
) -> tuple[sitk.Image, sitk.Image]:
    """Interpolate both onto a grid that shares the corner and the axes of the mask's."""
    start, stop = masks.region_bounds(mask)
    old = np.array(mask.GetSpacing())
    asked = np.array([*(options.resampledPixelSpacing or ()), 0][: len(old)], float)
    # A spacing of 0 keeps the old one, and a region of one slice is never made several.
    new = np.where((asked == 0) | (stop - start == 1), old, asked)
    if np.allclose(image.GetSpacing(), new):
        return _cropped(image, masks.nearest_on_image(mask, image), options.padDistance)

    ratio = old / new
    first = np.maximum(np.floor((start - 0.5) * ratio - options.padDistance), 0)
    last = np.ceil((stop - 0.5) * ratio + options.padDistance)
    last = np.minimum(last, np.ceil(mask.GetSize() * ratio) - 1)
    size = (last - first + 1).astype(int).tolist()
    check_size(size)
    first_centre = 0.5 * (new - old) / old + first / ratio  # as an index of the mask
    grid = {
        "size": size,
        "outputOrigin": mask.TransformContinuousIndexToPhysicalPoint(first_centre.tolist()),
        "outputSpacing": new.tolist(),
        "outputDirection": mask.GetDirection(),
    }
    new_mask = sitk.Resample(mask, interpolator=sitk.sitkNearestNeighbor, **grid)
    if not sitk.GetArrayViewFromImage(new_mask).any():
        raise ValueError(
            f"The region is too small to fill a voxel of {options.resampledPixelSpacing} mm."
        )
    values = _separable_spline(image, grid) if options.interpolator == sitk.sitkBSpline else None
    if values is None:
        return sitk.Resample(image, interpolator=options.interpolator, **grid), new_mask
    new_image = sitk.GetImageFromArray(values)
    new_image.CopyInformation(new_mask)
    return new_image, new_mask


def _separable_spline(image: sitk.Image, grid: _Grid) -> np.ndarray | None:
    """Return what ITK's B-spline would give on the grid, or None where only ITK can say."""
    positions = _parallel_positions(image, grid)
    if positions is None:
        return None
    stored = sitk.GetArrayViewFromImage(image)
    values = resample_cubic(stored, positions[::-1])
    outside = _outside(image, grid, positions)
    if stored.dtype.kind != "f":
        if _round_off_decides(values, outside, positions):
            return None
        limits = np.iinfo(stored.dtype)
        np.clip(values, limits.min, limits.max, out=values)
    values[outside] = 0
    return values.astype(stored.dtype, copy=False)


def _parallel_positions(image: sitk.Image, grid: _Grid) -> list[np.ndarray] | None:
    """Return the grid's fractional indices along each axis, if it is parallel to a 3D image's."""
    # ITK mirrors a line of two voxels in a way of its own.
    if image.GetDimension() != 3 or 2 in image.GetSize():
        return None
    old_steps = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
    new_steps = np.reshape(grid["outputDirection"], (3, 3)) * grid["outputSpacing"]
    steps = np.linalg.solve(old_steps, new_steps)  # in voxels of the image
    if np.abs(steps - np.diag(steps.diagonal())).max() > 1e-14:
        return None
    first = image.TransformPhysicalPointToContinuousIndex(grid["outputOrigin"])
    return [first[axis] + steps[axis, axis] * np.arange(grid["size"][axis]) for axis in range(3)]


def _outside(image: sitk.Image, grid: _Grid, positions: list[np.ndarray]) -> np.ndarray:
    """Return which voxels of the grid lie beyond the image, where ITK puts 0."""
    sides = zip(positions, image.GetSize(), strict=True)
    if all(indices.min() > -0.49 and indices.max() < size - 0.51 for indices, size in sides):
        return np.zeros(grid["size"][::-1], bool)
    # A voxel's centre may lie on the very edge, so ITK is asked.
    blank = sitk.Image(image.GetSize(), sitk.sitkUInt8)
    blank.CopyInformation(image)
    marked = sitk.Resample(
        blank, interpolator=sitk.sitkNearestNeighbor, defaultPixelValue=1, **grid
    )
    return sitk.GetArrayFromImage(marked).view(bool)


def _round_off_decides(
    values: np.ndarray, outside: np.ndarray, positions: list[np.ndarray]
) -> bool:
    """Return whether any value is so near a whole number that ITK may have put it on either side.

    ITK cuts the interpolated values of an integer image back to integers. In a flat area, or where
    old and new voxels coincide, its round-off then decides between 99 and 100.
    """
    # ITK also cuts a sum short at the start of each line. That error fades from there.
    from_start = max(min(indices.min() for indices in positions) - 2, 0)
    relative_error = 1e-12 + 1e-10 * _SPLINE_DECAY**from_start
    error = relative_error * max(values.max(), -values.min())
    whole = np.rint(values)
    doubtful = np.abs(values - whole) <= error
    # Either side of 0 is cut to 0.
    return bool(whole[doubtful & ~outside].any())
