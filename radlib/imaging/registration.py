"""Rigid registration of two scans of one patient, by Mattes mutual information."""

import numpy as np
import SimpleITK as sitk

from radlib.imaging.formats import check_forms
from radlib.imaging.grids import covers, describe_grid, image_like, points_of, resample_like

REACH_MM = 40  # about the centre: the organ and its neighbours, but not the distorted body wall
MARGIN_MM = 15  # of the moving image, beyond that
SAMPLES = 20_000
BINS = 32
LEAST_COVER, RIM_MM = 0.95, 1.0  # the share of a carried mask that lies this near the image


def register_rigid(
    fixed: sitk.Image, moving: sitk.Image, centre: tuple[float, ...]
) -> sitk.Euler3DTransform:
    """The shift and turn that take each point of `fixed` to the same tissue in `moving`.

    It starts from the scanner's coordinates and matches the tissue around `centre`. The result
    is the same on every run, and is what `resample_like(moving, fixed, transform=...)` expects.
    """
    near, wider = _around(fixed, centre, REACH_MM), _around(moving, centre, REACH_MM + MARGIN_MM)
    method = sitk.ImageRegistrationMethod()
    method.SetNumberOfWorkUnits(1)  # threads would add up in an order that varies
    method.SetMetricAsMattesMutualInformation(BINS)
    method.SetMetricSamplingStrategy(method.REGULAR)
    method.SetMetricSamplingPercentage(min(1, SAMPLES / near.GetNumberOfPixels()), seed=1)
    method.SetMetricUseFixedImageGradientFilter(False)
    method.SetMetricUseMovingImageGradientFilter(False)
    method.SetInterpolator(sitk.sitkLinear)
    method.SetOptimizerAsRegularStepGradientDescent(
        learningRate=1.5,
        minStep=0.05,
        numberOfIterations=100,
        relaxationFactor=0.8,
        gradientMagnitudeTolerance=1e-8,
    )
    # In radians times the reach, a turn moves the tissue about as far as a shift does.
    method.SetOptimizerScales([(0.7 * REACH_MM) ** 2] * 3 + [1] * 3)
    # Zeros are padding, and its sharp edge is no part of the patient.
    scanned = wider != 0
    method.SetMetricMovingMask(scanned)
    transform = sitk.Euler3DTransform(centre)
    method.SetInitialTransform(transform, inPlace=True)
    try:
        method.Execute(near, _blurred_like(wider, scanned, fixed))
    except RuntimeError as error:
        raise ValueError("The images cannot be registered: they share too little.") from error
    return transform


def carry_mask(
    mask: sitk.Image, onto: sitk.Image, transform: sitk.Transform | None = None
) -> sitk.Image:
    """The voxels of `onto` whose centres the mask covers or, failing any, the one it lies in."""
    points = covered_points(mask, onto, transform)
    region = sitk.GetArrayFromImage(resample_like(mask, onto, nearest=True, transform=transform))
    if not region.any():
        index = onto.TransformPhysicalPointToIndex(points.mean(axis=0).tolist())
        region[tuple(np.clip(index, 0, np.subtract(onto.GetSize(), 1))[::-1])] = 1
    return image_like(region, onto)


def covered_points(
    mask: sitk.Image,
    onto: sitk.Image,
    transform: sitk.Transform | None = None,
    least: float = LEAST_COVER,
) -> np.ndarray:
    """Where the mask's voxels lie. An image that misses part of them is refused, since the rest
    is not the lesion."""
    check_forms(onto, mask)
    points = points_of(mask)
    if transform is not None:
        points = np.array(list(map(transform.GetInverse().TransformPoint, points.tolist())))
    # A rim this thin holds no centre of a voxel that the image could have had.
    rim = np.minimum(RIM_MM / np.array(onto.GetSpacing()), 0.45)
    if covers(onto, points, rim).mean() < least:
        share = covers(onto, points).mean()
        raise ValueError(
            f"The image covers only {share:.0%} of the mask that is carried to it. The rest, of "
            f"a mask around {points.mean(axis=0).round(1).tolist()}, lies outside the image, "
            f"which has {describe_grid(onto)}."
        )
    return points


def largest_gap(
    first: sitk.Transform, second: sitk.Transform, centre: tuple[float, ...], radius: float = 20
) -> float:
    """How far apart, in mm, two transforms put points that lie `radius` mm from `centre`."""
    points = np.add(centre, radius * np.vstack([np.eye(3), -np.eye(3)])).tolist()
    gaps = [np.subtract(first.TransformPoint(at), second.TransformPoint(at)) for at in points]
    return float(np.linalg.norm(gaps, axis=1).max())


def _around(image: sitk.Image, centre: tuple[float, ...], reach: float) -> sitk.Image:
    at = np.array(image.TransformPhysicalPointToContinuousIndex(centre))
    half = reach / np.array(image.GetSpacing())
    low = np.clip(np.ceil(at - half), 0, image.GetSize()).astype(int)
    high = np.clip(np.floor(at + half) + 1, 0, image.GetSize()).astype(int)
    if (high - low).min() < 4:
        raise ValueError(
            f"Registration needs 4 voxels along each axis within {reach} mm of "
            f"{np.round(centre, 1).tolist()}. The image has {describe_grid(image)}."
        )
    part = image[tuple(map(slice, low.tolist(), high.tolist()))]
    values = np.nan_to_num(sitk.GetArrayFromImage(part).astype(np.float32), posinf=0, neginf=0)
    # A few very bright voxels would squeeze all the tissue into a few of the histogram's bins.
    return image_like(np.minimum(values, np.percentile(values, 99.5)), part)


def _blurred_like(image: sitk.Image, scanned: sitk.Image, coarse: sitk.Image) -> sitk.Image:
    """Detail that the coarser image lacks is only noise to the match."""
    sigma = 0.5 * min(coarse.GetSpacing())
    total, weight = (sitk.SmoothingRecursiveGaussian(part, sigma) for part in (image, scanned))
    return sitk.Divide(total, sitk.Maximum(weight, 1e-3))
