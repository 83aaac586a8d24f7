"""One region of one image: interpolate, re-segment, filter and measure."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import psutil
import SimpleITK as sitk

from radlib.api import features
from radlib.imaging import filters
from radlib.imaging.resegment import (
    box_around,
    new_spacing,
    resegment,
    surroundings,
    surroundings_shape,
)
from radlib.imaging.rings import ring_around
from radlib.recipes.ibsi.settings import DEFAULT_BINS, Settings
from radlib.texture.catalogue import families_of, select
from radlib.texture.checks import finite_values
from radlib.texture.grid import near_cubes
from radlib.texture.local_intensity import PEAK_RADIUS

SAME_SPACING = 1e-3  # two spacings that differ by less than this share are the same
# The least memory that a step takes, for each voxel of the region's box and its margin.
RESAMPLING_BYTES, FILTERING_BYTES = 16, 20


class TooLargeError(ValueError):
    """A region's surroundings do not fit in the memory that is free."""


def measure_region(
    image: sitk.Image,
    mask: sitk.Image,
    settings: Settings,
    column: str = "",
    ring_mm: float = 0,
) -> dict[str, float]:
    """Measure one region of an image that is already normalised.

    Only the region and the margin that it needs are resampled and filtered, and one filtered image
    is held at a time.

    Parameters
    ----------
    image, mask : SimpleITK.Image
        A 3D image with z across its slices, and a 0/1 mask on its grid.
    settings : Settings
        The settings. Those from `spacing` onwards are used.
    column : str, optional
        Which of the settings' `images` this is, if they have bins or re-segmentation of their own.
    ring_mm : float, optional
        Measure the ring of this width around the mask, in place of the mask itself.

    Returns
    -------
    dict of str to float
        The features of the image and of each filtered image. ``voxels`` counts the voxels that
        were measured. As in IBSI, ``volume_mm3`` is the volume before re-segmentation.

    Examples
    --------
    >>> import numpy as np
    >>> import SimpleITK as sitk
    >>> from radlib.recipes.ibsi import Settings
    >>> image = sitk.GetImageFromArray(np.array([[[10, 20, 900]]], np.int16))
    >>> measure_region(image, image > 0, Settings(highest=400, families=("stat_mean",)))
    {'voxels': 2.0, 'volume_mm3': 3.0, 'stat_mean': 15.0}
    """
    own = settings.intensities(column)
    spacing = spacing_for(image.GetSize(), image.GetSpacing(), settings)
    sides = new_spacing(image.GetSpacing(), spacing)[::-1]
    aggregation = settings.aggregation or aggregation_for(image.GetSize(), sides.tolist())
    in_plane = not aggregation.startswith("3d") or image.GetDepth() == 1
    names = select(settings.families)
    # Shape is the same in every image, and IBSI defines the peaks on intensities alone.
    filtered_names = [name for name in names if not name.startswith(("morph_", "loc_"))]
    filter_texts = settings.filters if filtered_names else ()

    peak_margin = np.ceil(PEAK_RADIUS / sides) if "loc" in families_of(names) else 0
    margin = np.maximum(filters.margin(filter_texts, sides, in_plane), peak_margin) + 1
    margin += np.ceil(ring_mm / sides)
    if spacing or filter_texts:
        _check_memory(mask, margin, spacing, FILTERING_BYTES if filter_texts else RESAMPLING_BYTES)
    image, mask = _piece(image, mask, margin, spacing, settings, ring_mm)
    values = sitk.GetArrayViewFromImage(image)
    if own.round_intensities and settings.spacing:
        values = np.rint(values)
    whole_region = sitk.GetArrayViewFromImage(mask) != 0
    inside = resegment(
        values, whole_region, lowest=own.lowest, highest=own.highest, sigmas=own.sigmas
    )
    n_inside, n_whole = np.count_nonzero(inside), np.count_nonzero(whole_region)
    resegmented = n_inside < n_whole

    measure = partial(
        features,
        spacing=sides.tolist(),
        aggregation=aggregation,
        distance=settings.distance,
        ivh_bins=own.ivh_bins,
    )
    bins = own.bins or DEFAULT_BINS
    by_width = own.bin_width is not None
    found = {"voxels": float(n_inside), "volume_mm3": float(n_whole * math.prod(sides))}
    found |= measure(
        values,
        inside,
        outline=whole_region if resegmented else None,
        families=names,
        bins=None if by_width else bins,
        bin_width=own.bin_width,
        lowest=own.lowest if by_width else None,
        quantise=settings.quantise,
        ivh_bin_width=own.ivh_bin_width,
        ivh_range=(own.lowest, own.highest),
    )

    box = box_around(whole_region, 1)
    measure_response = partial(
        measure,
        mask=inside[box],
        outline=whole_region[box] if resegmented else None,
        families=filtered_names,
        bins=bins,  # a response has no unit in which a width could be given
        quantise="equal" if settings.quantise == "equal" else "linear",
    )
    for text in filter_texts:
        for name, response in filters.region_responses(values, inside, box, text, sides, in_plane):
            measured = measure_response(response)
            del response  # before the next one is made
            found |= {f"{name}_{feature}": value for feature, value in measured.items()}
    return found


def spacing_for(
    size: Sequence[int], scanned: Sequence[float], settings: Settings
) -> tuple[float, ...]:
    """Find the spacing that a scan is resampled to.

    Parameters
    ----------
    size, scanned : sequence of three numbers
        The scan's number of voxels, and their sides in mm, along x, y and z.
    settings : Settings
        The settings. With ``align="region"``, an axis keeps its own spacing if that is the one
        asked for, or if the scan is one voxel thick along it.

    Returns
    -------
    tuple of float
        The new sides along two or three axes. It is empty if the scan is not resampled.
    """
    if settings.align == "image":
        return settings.spacing
    sides = []
    for length, old, new in zip(size, scanned, settings.spacing, strict=False):
        is_kept = length == 1 or math.isclose(old, new, rel_tol=SAME_SPACING)
        sides.append(old if is_kept else new)
    return () if sides == list(scanned[: len(sides)]) else tuple(sides)


def aggregation_for(size: Sequence[int], sides: Sequence[float]) -> str:
    """Choose between 3D and in-plane texture. IBSI allows pairs across slices only between cubes.

    Parameters
    ----------
    size : sequence of int
        The scan's number of voxels along x, y and z.
    sides : sequence of float
        The voxel's sides after any resampling.

    Returns
    -------
    str
        ``"3d_avg"`` for several slices of nearly cubic voxels, and otherwise ``"2d_avg"``.
    """
    return "3d_avg" if size[2] > 1 and near_cubes(sides) else "2d_avg"


def _piece(
    image: sitk.Image,
    mask: sitk.Image,
    margin: np.ndarray,
    spacing: Sequence[float],
    settings: Settings,
    ring_mm: float,
) -> tuple[sitk.Image, sitk.Image]:
    """The resampled surroundings of the region, and the mask to measure within them."""
    near, region = surroundings(
        image,
        mask,
        margin,
        spacing,
        settings.interpolation,
        centre_on_region=settings.align == "region",
    )
    if not ring_mm:
        return near, region
    values = sitk.GetArrayViewFromImage(image)
    if not np.isfinite(values).all():  # in `near`, they have been filled in
        finite_values(values, sitk.GetArrayFromImage(ring_around(mask, ring_mm)) != 0)
    # Drawn after resampling, it is as wide in every scan, and shares no voxel with the region.
    ring = ring_around(region, ring_mm)
    if not sitk.GetArrayViewFromImage(ring).any():
        raise ValueError(
            "It has no voxels. It must be at least one voxel wide, and the image must extend "
            "beyond the mask."
        )
    return near, ring


def _check_memory(
    mask: sitk.Image, margin: np.ndarray, spacing: Sequence[float], bytes_per_voxel: int
) -> None:
    box = box_around(sitk.GetArrayViewFromImage(mask))
    voxels = math.prod(surroundings_shape(mask, box, margin, spacing))
    needed = voxels * bytes_per_voxel
    if not _fits_in_memory(needed):
        raise TooLargeError(
            f"The region and its margin have {voxels:,} voxels, and need at least "
            f"{needed / 1e9:.1f} GB of memory, which is more than is free. Set a coarser spacing, "
            "or use fewer jobs at once."
        )


def _fits_in_memory(n_bytes: int) -> bool:
    try:
        np.empty(n_bytes, np.uint8)  # takes no memory, but fails past a limit on this process
    except MemoryError:
        return False
    return n_bytes <= psutil.virtual_memory().available
