"""Pseudo-T2: a T2W image on a common scale, set by the patient's own fat and muscle."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from scipy import ndimage
from skimage.filters import threshold_otsu

from radlib.imaging.grids import image_like, place_mask

FAT_MS, MUSCLE_MS = 121, 40  # T2 at 3 T
FAT_PERCENTILE, MUSCLE_PERCENTILE = 90, 10

# Where to look, in mm from the prostate's centre: (to either side, behind).
FAT_ZONE = ((18, 50), (25, 65))  # beside and behind the rectum
MUSCLE_ZONE = ((32, 62), (-15, 20))  # the internal obturators
HEIGHT_MM = 20  # above and below the centre
EROSION_MM = 1.5
LEAST_ML = 1.0
LEAST_CONTRAST = 2.0  # fat's median over muscle's; about 4 without fat suppression

# What a scan must show about its middle to pass for a prostate's, when nobody says that it is.
CORE_MM = 15
CORE_QUARTILES = (0.1, 1.0)  # from muscle, 0, to fat, 1. Urine is as bright as fat
LEAST_MOTTLING = 0.3  # the interquartile range over the median. Urine is smooth
DETAIL_MM, LEAST_DETAIL = 3, 0.05  # a coil can shade urine widely, but gives it no fine pattern
LEAST_SHARE = {"fat": 0.2, "muscle": 0.32}  # of the tissue's zone, on each side


@dataclass(frozen=True)
class Reference:
    """The two tissues' masks, and the intensity that stands for each."""

    fat: sitk.Image
    muscle: sitk.Image
    fat_signal: float
    muscle_signal: float


def find_reference(
    t2w: sitk.Image,
    centre: tuple[float, ...] | None = None,
    *,
    fat: sitk.Image | None = None,
    muscle: sitk.Image | None = None,
) -> Reference:
    """Fat and muscle in an axial pelvic T2W image without fat suppression, or a ValueError.

    Fat is the bright tissue behind the prostate, and muscle the dark tissue on either side of it.
    `centre` is the prostate's. Without it, the middle of the scan must look like a prostate, which
    is a coarser test than `gland.find_gland`. A mask that is given is used as it is.
    """
    values = sitk.GetArrayFromImage(t2w).astype(np.float64)
    regions = _search(t2w, values, centre) if fat is None or muscle is None else {}
    for name, mask in (("fat", fat), ("muscle", muscle)):
        if mask is not None:
            regions[name] = sitk.GetArrayFromImage(place_mask(mask, t2w)) != 0
        millilitres = regions[name].sum() * np.prod(t2w.GetSpacing()) / 1000
        if millilitres == 0 or (mask is None and millilitres < LEAST_ML):
            raise _refusal(f"only {millilitres:.2f} ml of {name} is in view")
    bright, dark = values[regions["fat"]], values[regions["muscle"]]
    if not np.median(bright) > LEAST_CONTRAST * max(np.median(dark), 0):
        raise _refusal(
            f"fat ({np.median(bright):.4g}) is not {LEAST_CONTRAST:g} times as bright as muscle "
            f"({np.median(dark):.4g})"
        )
    return Reference(
        image_like(regions["fat"], t2w),
        image_like(regions["muscle"], t2w),
        float(np.percentile(bright, FAT_PERCENTILE)),
        float(np.percentile(dark, MUSCLE_PERCENTILE)),
    )


def pseudo_t2(t2w: sitk.Image, reference: Reference) -> sitk.Image:
    """The image in ms, by the line that takes muscle to 40 and fat to 121."""
    values = sitk.GetArrayFromImage(t2w).astype(np.float64)
    slope = (FAT_MS - MUSCLE_MS) / (reference.fat_signal - reference.muscle_signal)
    return image_like(MUSCLE_MS + slope * (values - reference.muscle_signal), t2w)


def _refusal(reason: str) -> ValueError:
    return ValueError(
        f"The scan cannot be normalised by fat and muscle: {reason}. That takes an axial T2W scan "
        "of the prostate without fat suppression, or masks of both tissues."
    )


def _search(
    t2w: sitk.Image, values: np.ndarray, centre: tuple[float, ...] | None
) -> dict[str, np.ndarray]:
    left, back, up = offsets_from(t2w, centre)
    # Zeros are padding, which would pass for very dark muscle.
    level = (np.abs(up) <= HEIGHT_MM) & np.isfinite(values) & (values > 0)
    fat_zone, muscle_zone = (
        level & (near <= abs(left)) & (abs(left) <= far) & (front <= back) & (back <= rear)
        for (near, far), (front, rear) in (FAT_ZONE, MUSCLE_ZONE)
    )
    if not (fat_zone.any() and muscle_zone.any()):
        raise _refusal("the image does not reach the places where they lie")
    searched = values[fat_zone | muscle_zone]
    threshold = threshold_otsu(np.minimum(searched, np.percentile(searched, 99)))
    # Erosion drops vessels, septa, and the edges where the two tissues share a voxel.
    spacing = np.array(t2w.GetSpacing()[::-1])
    reach = np.rint(EROSION_MM / spacing).astype(int)
    steps = np.indices(2 * reach + 1).T - reach
    ball = (np.linalg.norm(steps * spacing, axis=-1) <= EROSION_MM + spacing.min() / 4).T
    found = {
        "fat": ndimage.binary_erosion(fat_zone & (values > threshold), ball),
        "muscle": ndimage.binary_erosion(muscle_zone & (values < threshold), ball),
    }
    if centre is None and all(region.any() for region in found.values()):
        within = left**2 + back**2 + up**2 < CORE_MM**2
        core = values[within]
        detail = abs(values - ndimage.gaussian_filter(values, DETAIL_MM / spacing))[within]
        muscle, fat = (np.median(values[found[name]]) for name in ("muscle", "fat"))
        low, middle, high = (np.percentile(core, [25, 50, 75]) - muscle) / (fat - muscle)
        flanked = all(
            found[name][zone & side].sum() > LEAST_SHARE[name] * (zone & side).sum()
            for name, zone in (("fat", fat_zone), ("muscle", muscle_zone))
            for side in (left < 0, left > 0)
        )
        glandular = CORE_QUARTILES[0] < low and high < CORE_QUARTILES[1]
        mottled = high - low > LEAST_MOTTLING * middle
        detailed = np.median(detail) > LEAST_DETAIL * np.median(core)
        if not (flanked and glandular and mottled and detailed):
            raise _refusal("its middle does not look like a prostate. Give the gland's centre")
    return found


def offsets_from(image: sitk.Image, centre: tuple[float, ...] | None) -> list[np.ndarray]:
    """Each voxel's distance in mm to the left of, behind and above `centre`."""
    at = (np.array(image.GetSize()) - 1) / 2
    if centre is not None:
        at = np.array(image.TransformPhysicalPointToContinuousIndex(centre))
    z, y, x = np.indices(image.GetSize()[::-1], sparse=True)
    steps = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
    return [a * (x - at[0]) + b * (y - at[1]) + c * (z - at[2]) for a, b, c in steps]
