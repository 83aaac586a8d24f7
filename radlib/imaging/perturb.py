"""A mask as a second reader might have drawn it."""

import zlib

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from radlib.imaging.grids import as_scanned, image_like, place_mask
from radlib.imaging.resegment import box_around

CORRELATION_MM = 4.0  # the border moves the same way over about this distance
SLICES_APART_MM = 1e4  # so far that no distance is measured from one slice to another


def perturbed(mask: sitk.Image, mm: float) -> sitk.Image:
    """Move a mask's border at random within each slice, as a second reader might have drawn it.

    Half of the variance is common to the whole border, as when a reader draws generously. The rest
    varies smoothly along it. The random numbers are seeded by the region's own shape, so the result
    is the same in every run, and in any order of storage.

    Parameters
    ----------
    mask : SimpleITK.Image
        The region, as values that are not 0. Where its voxels are cubes, slices are axial.
    mm : float
        The standard deviation of the border's displacement, in millimetres.

    Returns
    -------
    SimpleITK.Image
        A 0/1 mask on the same grid, with at least half as many voxels as the region.

    Examples
    --------
    >>> import numpy as np
    >>> import SimpleITK as sitk
    >>> square = np.pad(np.ones((1, 20, 20), np.uint8), [(1, 1), (10, 10), (10, 10)])
    >>> redrawn = sitk.GetArrayFromImage(perturbed(sitk.GetImageFromArray(square), mm=1.0))
    >>> np.array_equal(redrawn, square)
    False
    >>> redrawn.any(axis=(1, 2)).tolist()  # it keeps to its slice
    [False, True, False]
    """
    if mask.GetDimension() == 2:
        return perturbed(sitk.JoinSeries([mask]), mm)[:, :, 0]
    scanned = as_scanned(mask)
    whole = sitk.GetArrayViewFromImage(scanned) != 0
    pixel = np.array(scanned.GetSpacing()[1::-1])
    box = box_around(whole, np.array([0, *np.ceil(4 * mm / pixel)]))
    region = whole[box]
    depth = _signed_distance(region, pixel)

    random = np.random.default_rng(zlib.crc32(region[box_around(region)].tobytes()))
    local = ndimage.gaussian_filter(random.normal(size=region.shape), [0, *CORRELATION_MM / pixel])
    local = (local - local.mean()) / (local.std() or 1)
    common = random.normal()
    redrawn = depth + mm * (local + common) / np.sqrt(2) > 0
    if redrawn.sum() < region.sum() / 2:  # no reader would miss most of a small lesion
        redrawn |= depth >= np.median(depth[region])

    whole[box] = redrawn
    result = image_like(whole, scanned)
    return result if scanned is mask else place_mask(result, mask)


def _signed_distance(region: np.ndarray, pixel: np.ndarray) -> np.ndarray:
    """Each voxel's distance in mm from the border in its slice: positive inside the region."""
    steps = [SLICES_APART_MM, *pixel]
    half = pixel.min() / 2  # from a voxel's centre to the border
    inside = ndimage.distance_transform_edt(region, steps) - half
    outside = ndimage.distance_transform_edt(~region, steps) - half
    return np.where(region, inside, -outside)
