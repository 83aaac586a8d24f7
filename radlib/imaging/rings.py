"""The tissue around a lesion, as a region of its own."""

import numpy as np
import SimpleITK as sitk

from radlib.imaging.grids import image_like
from radlib.imaging.resegment import box_around

ROUND_OFF = 1e-5  # headers keep spacings in single precision, so 5 x 0.6 mm may exceed 3 mm


def ring_around(mask: sitk.Image, width_mm: float) -> sitk.Image:
    """Find the voxels that lie outside a region but near it.

    Distances are measured in 3D, between the centres of voxels. So a ring that is narrower than
    the slice spacing keeps to the region's own slices.

    Parameters
    ----------
    mask : SimpleITK.Image
        A 3D mask. The region is its values that are not 0.
    width_mm : float
        The greatest distance from the region, in millimetres.

    Returns
    -------
    SimpleITK.Image
        A 0/1 mask on the same grid. It ends at the image's edge, and may be empty.

    Examples
    --------
    >>> import SimpleITK as sitk
    >>> dot = sitk.Image(5, 3, 1, sitk.sitkUInt8)
    >>> dot[2, 1, 0] = 1
    >>> sitk.GetArrayFromImage(ring_around(dot, 1.0))[0]
    array([[0, 0, 1, 0, 0],
           [0, 1, 0, 1, 0],
           [0, 0, 1, 0, 0]], dtype=uint8)
    """
    values = sitk.GetArrayViewFromImage(mask)
    box = box_around(values, np.ceil(width_mm / np.array(mask.GetSpacing()[::-1])))
    region = mask[box[::-1]] != 0
    distance = sitk.SignedMaurerDistanceMap(region, squaredDistance=False, useImageSpacing=True)
    near = sitk.GetArrayViewFromImage(distance) <= width_mm * (1 + ROUND_OFF)
    ring = np.zeros(values.shape, bool)
    ring[box] = near & (values[box] == 0)
    return image_like(ring, mask)
