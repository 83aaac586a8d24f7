"""The tissues that surround a prostate on axial T2W, and whether they surround a given point.

The prostate lies on the midline. The internal obturator muscles, which are dark, lie on either
side of it. Bright fat lies behind it, on either side of the rectum.
"""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from scipy import ndimage
from skimage.filters import threshold_otsu

from radlib.imaging.grids import image_like

# Where each tissue lies, in mm from the prostate's centre: (to either side, behind).
ZONES_MM = {"fat": ((18, 50), (25, 65)), "muscle": ((32, 62), (-15, 20))}
HEIGHT_MM = 20  # above and below the centre

# Set on 7 real glands and 22 bulky bladder tumours, of which none passes all three.
LEAST_SHARE = {"fat": 0.35, "muscle": 0.5}  # of the tissue's zone, on each side
LEAST_SYMMETRY = 0.5  # the correlation of the surroundings with their mirror image
SYMMETRY_STEP_MM = 3
SYMMETRY_SIZE = (41, 31, 7)  # steps from left to right, from front to back, and upwards


@dataclass(frozen=True)
class Zone:
    """Where a reference tissue is expected, as boolean (z, y, x) masks.

    Attributes
    ----------
    left, right : numpy.ndarray
        The zone on each side of the patient.
    tissue : numpy.ndarray
        The voxels in either that have the tissue's brightness.
    """

    left: np.ndarray
    right: np.ndarray
    tissue: np.ndarray

    def is_filled_by(self, mask: np.ndarray, share: float) -> bool:
        """Say whether a mask covers enough of the zone on both sides.

        Parameters
        ----------
        mask : numpy.ndarray
            A boolean mask on the same grid.
        share : float
            The share of each side that it must exceed.

        Returns
        -------
        bool
            False if either side falls short, or lies outside the image.
        """
        return all(mask[side].sum() > share * side.sum() for side in (self.left, self.right))


def reference_zones(t2w: sitk.Image, centre: tuple[float, ...] | None) -> dict[str, Zone]:
    """Mark where fat and muscle are expected, and separate the two by Otsu's threshold.

    Parameters
    ----------
    t2w : SimpleITK.Image
        An axial T2W scan of the pelvis.
    centre : tuple of float or None
        The prostate's centre in LPS millimetres, or None for the middle of the scan.

    Returns
    -------
    dict of str to Zone
        The zones of "fat" and "muscle". It is empty if the image does not cover both.
    """
    values = sitk.GetArrayFromImage(t2w).astype(np.float64)
    left, back, up = offsets_from(t2w, centre)
    sideways = np.abs(left)
    # Zeros are padding, which would pass for very dark muscle.
    usable = (np.abs(up) <= HEIGHT_MM) & np.isfinite(values) & (values > 0)
    zones = {}
    for name, ((inner, outer), (front, rear)) in ZONES_MM.items():
        zones[name] = usable & (inner <= sideways) & (sideways <= outer)
        zones[name] &= (front <= back) & (back <= rear)
        if not zones[name].any():
            return {}
    searched = values[zones["fat"] | zones["muscle"]]
    threshold = threshold_otsu(np.minimum(searched, np.percentile(searched, 99)))
    like_tissue = {"fat": values > threshold, "muscle": values < threshold}
    return {
        name: Zone(zone & (left > 0), zone & (left < 0), zone & like_tissue[name])
        for name, zone in zones.items()
    }


def missing_landmark(t2w: sitk.Image, centre: tuple[float, ...]) -> str:
    """Test whether a point has the surroundings of a prostate's centre.

    Parameters
    ----------
    t2w : SimpleITK.Image
        An axial T2W scan of the pelvis, without fat suppression.
    centre : tuple of float
        The point, in LPS millimetres.

    Returns
    -------
    str
        A clause that names the first landmark that is missing, or "" if none is.
    """
    zones = reference_zones(t2w, centre)
    if not zones:
        return "the scan does not show its surroundings"
    for name, place in (("muscle", "on both sides of it"), ("fat", "behind it")):
        if not zones[name].is_filled_by(zones[name].tissue, LEAST_SHARE[name]):
            return f"too little {name} lies {place}"
    if not _symmetry(t2w, centre) >= LEAST_SYMMETRY:
        return "it does not lie on the body's midline"
    return ""


def _symmetry(t2w: sitk.Image, centre: tuple[float, ...]) -> float:
    """Correlate a blurred box about the point with its mirror image from left to right."""
    values = np.nan_to_num(sitk.GetArrayFromImage(t2w).astype(np.float32))
    sigma = SYMMETRY_STEP_MM / np.array(t2w.GetSpacing()[1::-1])
    blurred = image_like(ndimage.gaussian_filter(values, (0, *sigma)), t2w)
    grid = sitk.Image(SYMMETRY_SIZE, sitk.sitkFloat32)
    grid.SetSpacing([SYMMETRY_STEP_MM] * 3)
    grid.SetOrigin(centre - SYMMETRY_STEP_MM * (np.array(SYMMETRY_SIZE) - 1) / 2)
    box = sitk.GetArrayFromImage(sitk.Resample(blurred, grid, defaultPixelValue=np.nan))
    mirrored = box[..., ::-1]
    both_in_view = np.isfinite(box) & np.isfinite(mirrored)
    return float(np.corrcoef(box[both_in_view], mirrored[both_in_view])[0, 1])


def offsets_from(image: sitk.Image, centre: tuple[float, ...] | None) -> list[np.ndarray]:
    """Give each voxel's position relative to a point, along the patient's axes.

    Parameters
    ----------
    image : SimpleITK.Image
        The image. Only its geometry is used.
    centre : tuple of float or None
        The point in LPS millimetres, or None for the middle of the image.

    Returns
    -------
    list of numpy.ndarray
        Three (z, y, x) arrays: the distance in mm to the left of, behind and above the point.
    """
    if centre is None:
        centre_index = (np.array(image.GetSize()) - 1) / 2
    else:
        centre_index = np.array(image.TransformPhysicalPointToContinuousIndex(centre))
    z, y, x = np.indices(image.GetSize()[::-1], sparse=True)
    x, y, z = x - centre_index[0], y - centre_index[1], z - centre_index[2]
    steps = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
    return [per_x * x + per_y * y + per_z * z for per_x, per_y, per_z in steps]
