"""What PyRadiomics does with a mask: fitting it to the image, re-segmenting and checking it."""

from itertools import product

import numpy as np
import SimpleITK as sitk

from radlib.imaging.grids import covers, describe_grid, place_mask, points_of
from radlib.imaging.resegment import box_around
from radlib.recipes.pyradiomics.parameters import Options

_ITK_TOLERANCE = 1e-6  # what geometryTolerance is when a file does not set it


def volume_view(image: sitk.Image) -> np.ndarray:
    """View an image's voxels as a (z, y, x) array, in which a 2D image is one slice.

    Parameters
    ----------
    image : SimpleITK.Image
        An image in two or three dimensions. It must outlive the view.

    Returns
    -------
    ndarray
        A read-only array with three axes.
    """
    values = sitk.GetArrayViewFromImage(image)
    return values if values.ndim == 3 else values[np.newaxis]


def region_bounds(mask: sitk.Image) -> tuple[np.ndarray, np.ndarray]:
    """Find the bounding box of a region, in ITK's order of axes.

    Parameters
    ----------
    mask : SimpleITK.Image
        The region as 0 and 1.

    Returns
    -------
    start, stop : ndarray
        Along x, y and any z: the first index in the region, and the one past its last.
    """
    sides = box_around(volume_view(mask))[::-1][: mask.GetDimension()]
    return np.array([side.start for side in sides]), np.array([side.stop for side in sides])


def same_grid(mask: sitk.Image, image: sitk.Image, tolerance: float = 0) -> bool:
    """Test whether two images have one grid, by ITK's rule.

    Parameters
    ----------
    mask, image : SimpleITK.Image
        The two images.
    tolerance : float, default 0
        How far each direction cosine may differ. Origins and spacings may differ by this share
        of the image's spacing along x.

    Returns
    -------
    bool
        Whether the sizes are equal, and the rest is within the tolerance.
    """
    millimetres = tolerance * image.GetSpacing()[0]
    return bool(
        mask.GetSize() == image.GetSize()
        and np.abs(np.subtract(mask.GetOrigin(), image.GetOrigin())).max() <= millimetres
        and np.abs(np.subtract(mask.GetSpacing(), image.GetSpacing())).max() <= millimetres
        and np.abs(np.subtract(mask.GetDirection(), image.GetDirection())).max() <= tolerance
    )


def fit_to_image(mask: sitk.Image, image: sitk.Image, options: Options) -> sitk.Image:
    """Put a mask on the image's grid, as ``geometryTolerance`` and ``correctMask`` allow.

    Parameters
    ----------
    mask : SimpleITK.Image
        The region as 0 and 1.
    image : SimpleITK.Image
        The image to be measured.
    options : Options
        The settings.

    Returns
    -------
    SimpleITK.Image
        A mask whose voxels correspond to the image's, index for index.
    """
    if same_grid(mask, image, options.geometryTolerance or _ITK_TOLERANCE):
        return mask
    if options.correctMask:
        check_within_image(mask, image)
        return nearest_on_image(mask, image)
    return place_mask(mask, image)


def nearest_on_image(mask: sitk.Image, image: sitk.Image) -> sitk.Image:
    """Resample a mask onto the image's grid, by nearest neighbour.

    Parameters
    ----------
    mask : SimpleITK.Image
        The region as 0 and 1.
    image : SimpleITK.Image
        The image whose grid is wanted.

    Returns
    -------
    SimpleITK.Image
        The resampled mask, which is not empty.
    """
    if same_grid(mask, image):
        return mask
    resampled = sitk.Resample(mask, image, interpolator=sitk.sitkNearestNeighbor)
    if not sitk.GetArrayViewFromImage(resampled).any():
        raise ValueError("The region is too small to fill a voxel of the image.")
    return resampled


def check_within_image(mask: sitk.Image, image: sitk.Image) -> None:
    """Refuse a region that lies partly outside the image.

    Parameters
    ----------
    mask : SimpleITK.Image
        The region as 0 and 1, on any grid.
    image : SimpleITK.Image
        The image to be measured.
    """
    if same_grid(mask, image):
        return
    if image.GetDimension() == 2:
        mask, image = sitk.JoinSeries([mask]), sitk.JoinSeries([image])
    start, stop = region_bounds(mask)
    corners = product(*zip(start.tolist(), (stop - 1).tolist(), strict=True))
    if covers(image, np.array([mask.TransformIndexToPhysicalPoint(c) for c in corners])).all():
        return
    if outside := np.count_nonzero(~covers(image, points_of(mask))):
        raise ValueError(
            f"{outside:,} voxels of the mask lie outside the image."
            f"\n  image: {describe_grid(image)}\n  mask:  {describe_grid(mask)}"
        )


def check_region_size(inside: np.ndarray, options: Options) -> None:
    """Refuse a region that ``minimumROIDimensions`` or ``minimumROISize`` rules out.

    Parameters
    ----------
    inside : ndarray of bool
        The region, cut to its bounding box.
    options : Options
        The settings.
    """
    dimensions = sum(length > 1 for length in inside.shape)
    if options.minimumROIDimensions and dimensions < options.minimumROIDimensions:
        raise ValueError(
            f"The region extends in {dimensions} of its dimensions, and minimumROIDimensions asks "
            f"for {options.minimumROIDimensions}."
        )
    if options.minimumROISize and (size := np.count_nonzero(inside)) <= options.minimumROISize:
        raise ValueError(
            f"The region has {size:,} voxels, and minimumROISize asks for more than "
            f"{options.minimumROISize:,}."
        )


def resegment(values: np.ndarray, inside: np.ndarray, options: Options) -> np.ndarray:
    """Take the voxels whose values lie outside ``resegmentRange`` out of a region.

    Parameters
    ----------
    values : ndarray
        The image, after any normalising and resampling.
    inside : ndarray of bool
        The region, in an array of the same shape.
    options : Options
        The settings. One threshold is a lower limit. By ``resegmentMode``, thresholds are values,
        shares of the region's maximum, or standard deviations from its mean.

    Returns
    -------
    ndarray of bool
        The voxels that are kept.
    """
    region = values[inside]
    thresholds = sorted(options.resegmentRange or ())
    if options.resegmentMode == "relative":
        thresholds = [float(region.max()) * share for share in thresholds]
    elif options.resegmentMode == "sigma":
        mean, deviation = float(region.mean()), float(region.std())
        thresholds = [mean + deviation * sigmas for sigmas in thresholds]
    kept = inside & (values >= thresholds[0])
    if len(thresholds) == 2:
        kept &= values <= thresholds[1]
    if (size := np.count_nonzero(kept)) < 2:
        raise ValueError(
            f"resegmentRange {options.resegmentRange} leaves {size} of the region's voxels, whose "
            f"values run from {region.min():g} to {region.max():g}."
        )
    return kept
