"""IBSI's steps before the features: interpolation to a new spacing, and re-segmentation."""

import math
from collections.abc import Sequence

import numpy as np
import SimpleITK as sitk

from radlib.imaging.grids import MAX_VOXELS, image_like
from radlib.texture.checks import finite_values

INTERPOLATORS = {
    "nearest": sitk.sitkNearestNeighbor,
    "linear": sitk.sitkLinear,
    "cubic": sitk.sitkBSpline,
}
SPLINE_REACH = 24  # voxels. Beyond them, a voxel's weight in a cubic spline is round-off

Box = tuple[slice, ...]


def box_around(inside: np.ndarray, margin: np.ndarray | float = 0) -> Box:
    """The bounding box of a (z, y, x) region, with as much of `margin` voxels as the array has."""
    planes = np.flatnonzero(inside.any(axis=(1, 2)))
    if not planes.size:
        raise ValueError("The mask is empty.")
    shadow = np.asarray(inside[planes[0] : planes[-1] + 1].any(axis=0))
    occupied = planes, np.flatnonzero(shadow.any(axis=1)), np.flatnonzero(shadow.any(axis=0))
    tight = tuple(slice(places[0], places[-1] + 1) for places in occupied)
    return widened(tight, margin, inside.shape)[0]


def widened(box: Box, margin: np.ndarray | float, shape: Sequence[int]) -> tuple[Box, Box]:
    """The box with as much of `margin` voxels as an array has, and the old box within the new."""
    start, stop = np.array([(side.start, side.stop) for side in box]).T
    low, high = np.maximum(start - margin, 0), np.minimum(stop + margin, shape)
    ends = np.array([low, high, start - low, stop - low], int).tolist()
    return tuple(map(slice, *ends[:2])), tuple(map(slice, *ends[2:]))


def new_spacing(old: Sequence[float], spacing: Sequence[float]) -> np.ndarray:
    """The voxel's sides (x, y, z) in mm: those that `spacing` gives, and then the `old` ones."""
    return np.array([*spacing, *old[len(spacing) :]], float)


def check_spacing(spacing: Sequence[float]) -> None:
    if len(spacing) not in (2, 3) or not all(0 < mm < math.inf for mm in spacing):
        raise ValueError(f"A spacing is two or three positive numbers, not {spacing}.")


def to_spacing(
    image: sitk.Image,
    spacing: Sequence[float],
    interpolation: str = "linear",
    *,
    box: Box | None = None,
    margin: np.ndarray | float = 0,
) -> sitk.Image:
    """`image` with `spacing` mm along (x, y, z), or along (x, y) with its slices kept.

    As IBSI asks, the two grids share their centre, and the new size is rounded up. With a `box`
    of old voxels, only the part of that grid that it touches is made, and `margin` new voxels
    around. Both are in (z, y, x) order.
    """
    if interpolation not in INTERPOLATORS:
        raise ValueError(f"Interpolate by {', '.join(INTERPOLATORS)}; not {interpolation!r}.")
    check_spacing(spacing)
    new, old_size = new_spacing(image.GetSpacing(), spacing), np.array(image.GetSize())
    step = new / image.GetSpacing()
    # Headers keep spacings in single precision, whose error must not add a voxel.
    size = np.ceil(old_size / step * (1 - 1e-6))
    first = (old_size - 1) / 2 - (size - 1) / 2 * step
    if box is not None:
        before, after = np.array([(side.start - 1, side.stop) for side in box[::-1]]).T
        extra = np.broadcast_to(margin, 3)[::-1]
        low = np.clip(np.floor((before - first) / step) - extra, 0, size - 1)
        size = np.minimum(np.ceil((after - first) / step) + extra + 1, size) - low
        first += low * step
    if size.prod() > MAX_VOXELS:
        raise ValueError(f"A spacing of {spacing} mm needs more than {MAX_VOXELS:,} voxels.")
    reach = SPLINE_REACH if interpolation == "cubic" else 1
    start = np.maximum(np.floor(first) - reach, 0).astype(int).tolist()
    stop = np.minimum(np.ceil(first + size * step) + reach, old_size).astype(int).tolist()
    part = without_holes(sitk.Cast(image[tuple(map(slice, start, stop))], sitk.sitkFloat64))
    # In voxels, so that round-off in the scan's place and direction cannot reach the values.
    resampled = sitk.Resample(
        sitk.GetImageFromArray(sitk.GetArrayViewFromImage(part)),
        size.astype(int).tolist(),
        interpolator=INTERPOLATORS[interpolation],
        outputOrigin=(first - start).tolist(),
        outputSpacing=step.tolist(),
        outputDirection=np.eye(3).ravel().tolist(),
        useNearestNeighborExtrapolator=True,
    )
    resampled.SetOrigin(image.TransformContinuousIndexToPhysicalPoint(first.tolist()))
    resampled.SetSpacing(new.tolist())
    resampled.SetDirection(image.GetDirection())
    return resampled


def without_holes(image: sitk.Image) -> sitk.Image:
    """NaN and infinity take the nearest finite value, or a spline or filter would spread them."""
    values = sitk.GetArrayViewFromImage(image)
    holes = ~np.isfinite(values)
    if not holes.any():
        return image
    from scipy.ndimage import distance_transform_edt

    nearest = distance_transform_edt(holes, image.GetSpacing()[::-1], False, return_indices=True)
    return image_like(values[tuple(nearest)], image)


def surroundings(
    image: sitk.Image,
    mask: sitk.Image,
    margin: np.ndarray | float,
    spacing: Sequence[float] = (),
    interpolation: str = "linear",
) -> tuple[sitk.Image, sitk.Image]:
    """The image and its 0/1 mask, cut to the region and `margin` voxels, at any new `spacing`.

    The new mask has the voxels that the old one at least half fills.
    """
    inside = sitk.GetArrayViewFromImage(mask)
    box = box_around(inside)
    finite_values(sitk.GetArrayViewFromImage(image)[box], inside[box] != 0)
    if not spacing:
        near = box_around(inside, margin)[::-1]
        return without_holes(image[near]), mask[near]
    filled = to_spacing(mask, spacing, box=box, margin=margin)
    # Voxels midway between two slices are common, and rounding must not decide their side.
    inside = sitk.GetArrayViewFromImage(filled) >= 0.5 - 1e-6
    if not inside.any():
        raise ValueError(f"The region is too small to fill a voxel of {spacing} mm.")
    image = to_spacing(image, spacing, interpolation, box=box, margin=margin)
    return image, image_like(inside, filled)


def resegment(
    image: np.ndarray,
    mask: np.ndarray,
    *,
    lowest: float | None = None,
    highest: float | None = None,
    sigmas: float | None = None,
) -> np.ndarray:
    """The mask without the voxels outside [lowest, highest], and then without those that lie more
    than `sigmas` standard deviations from the mean of the rest."""
    inside = np.asarray(mask) != 0
    values = np.asarray(image)[inside].astype(np.float64)
    if not values.size:
        raise ValueError("The mask is empty.")
    if bad := np.count_nonzero(~np.isfinite(values)):
        raise ValueError(f"The region has NaN or infinity in {bad} of its {values.size} voxels.")
    low, high = -math.inf if lowest is None else lowest, math.inf if highest is None else highest
    keep = (values >= low) & (values <= high)
    if sigmas is not None and keep.any() and np.ptp(values[keep]) > 0:
        keep &= np.abs(values - values[keep].mean()) <= sigmas * values[keep].std()
    if not keep.any():
        raise ValueError(
            f"No voxel is left by lowest={lowest}, highest={highest} and sigmas={sigmas}: "
            f"the region runs from {values.min():g} to {values.max():g}."
        )
    inside[inside.copy()] = keep
    return inside
