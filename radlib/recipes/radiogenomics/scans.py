"""Brings a case's sequences onto one intensity scale and the T2W grid."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from radlib.cohorts.case import Case
from radlib.cohorts.cells import to_number
from radlib.imaging import dce
from radlib.imaging.diffusion import SHELL_WIDTH, fit_adc, shells
from radlib.imaging.grids import image_like, indices_of, points_of
from radlib.imaging.read import Series
from radlib.imaging.registration import carry_mask
from radlib.recipes.prostate.gland import find_gland
from radlib.recipes.radiogenomics.histology import erode
from radlib.recipes.radiogenomics.settings import Settings

B_VALUES = (100, 1000)
ERROR = "registration_error"
VOXEL_STEPS = 256  # a place is known to this fraction of a voxel


@dataclass(frozen=True)
class Scans:
    """A case on its T2W grid, cut down to a region and the windows around it.

    Arrays are (z, y, x), and NaN where a sequence does not reach.
    """

    grid: sitk.Image
    first_slice: int
    inside: np.ndarray
    images: dict[str, np.ndarray]
    times: np.ndarray
    enhancement: np.ndarray  # (z, y, x, frame)


def lesion_mask(case: Case, how: Settings) -> sitk.Image:
    """The lesion on the T2W grid, eroded to allow for the error of its outline."""
    mask = case.mask("mask", like=case.image("t2w"))
    margin = how.erosion_mm
    if case.has(ERROR):
        if (error := to_number(case.text(ERROR))) is None:
            raise ValueError(f"{ERROR} must be a number of millimetres, not {case.text(ERROR)!r}.")
        margin = error / 2
    eroded = erode(mask, margin)
    if not sitk.GetArrayViewFromImage(eroded).any():
        raise ValueError(f"Eroding the lesion by {margin:g} mm leaves nothing.")
    return eroded


def gland_mask(case: Case) -> sitk.Image:
    """The row's `gland` or, if it has none, the U-Net's outline on T2W."""
    if case.has("gland"):
        return case.mask("gland")
    return find_gland(case.image("t2w"), holding=case.mask("mask") if case.has("mask") else None)


def adc_map(case: Case, how: Settings) -> sitk.Image:
    """The scanner's ADC, or a fit to the b-values from 100 to 1,000 s/mm².

    Where there is only one of those, the lower b-values are used too.
    """
    if how.adc == "scanner" and case.has("adc"):
        return case.image("adc")
    dwi = case.series("dwi")
    b, (low, high) = shells(dwi.values), B_VALUES * (1 + SHELL_WIDTH * np.array([-1, 1]))
    in_range = set(b[(b >= low) & (b <= high)])
    used = np.flatnonzero((b <= high) & ((b >= low) | (len(in_range) == 1)))
    if len(set(b[used])) < 2:
        raise ValueError(
            f"ADC needs a b-value in {B_VALUES}, and another no higher than {B_VALUES[1]}; dwi has "
            f"{dwi.values.tolist()}. Give the scanner's map as adc."
        )
    return fit_adc(Series(tuple(dwi.volumes[at] for at in used), dwi.values[used]))


def gather(case: Case, region: sitk.Image, how: Settings) -> Scans:
    """The four images and the enhancement curves around `region`, a mask on the T2W grid."""
    gland, series = gland_mask(case), case.series("dce")
    frames = dce.choose_frames(dce.gland_curve(series, gland), series.values)
    images = {
        "t2w": z_scores(case.image("t2w"), gland),
        "adc": adc_map(case, how),
        "washin": z_scores(series.volumes[frames.wash_in], gland),
        "peak": z_scores(series.volumes[frames.peak], gland),
    }
    where = np.argwhere(sitk.GetArrayViewFromImage(region))[:, ::-1]
    margin = np.array([1, 1, 0]) * (how.window // 2 + how.stride)
    low = np.maximum(where.min(axis=0) - margin, 0)
    low[:2] -= low[:2] % how.stride  # so that windows stand where they would on the whole slice
    grid = region[tuple(map(slice, low.tolist(), (where.max(axis=0) + margin + 1).tolist()))]
    signal = _sampled(series.volumes, grid)
    return Scans(
        grid=grid,
        first_slice=int(low[2]),
        inside=sitk.GetArrayFromImage(grid) > 0,
        images={name: sample_on(image, grid) for name, image in images.items()},
        times=series.values,
        enhancement=dce.relative_enhancement(signal, frames.baseline),
    )


def z_scores(image: sitk.Image, reference: sitk.Image) -> sitk.Image:
    """`image` as z-scores of its values within `reference`, a mask on any grid."""
    values = sitk.GetArrayFromImage(image).astype(float)
    inside = sitk.GetArrayFromImage(carry_mask(reference, image)) > 0
    within = values[inside & np.isfinite(values)]
    if within.size == 0 or np.ptp(within) == 0:
        raise ValueError(
            f"The image does not vary in its reference region of {within.size} voxels."
        )
    return image_like((values - within.mean()) / within.std(), image)


def sample_on(image: sitk.Image, grid: sitk.Image) -> np.ndarray:
    """`image` interpolated linearly at the voxels of `grid`, and NaN where it does not reach."""
    return _sampled([image], grid)[..., 0]


def _sampled(images: Sequence[sitk.Image], grid: sitk.Image) -> np.ndarray:
    """`sample_on` for images that share a grid, as (z, y, x, image)."""
    size = np.array(images[0].GetSize())[:, None]
    found = np.empty((*grid.GetSize()[::-1], len(images)))
    whole = image_like(np.ones(found.shape[:3], bool), grid)
    for z, plane in enumerate(found.reshape(len(found), -1, len(images))):
        places = indices_of(points_of(whole[:, :, z : z + 1]), images[0]).T.copy()
        # Equal values must share a level. Round-off in a header, or in the sums, would part them.
        places = np.rint(places * VOXEL_STEPS) / VOXEL_STEPS
        reached = ((places >= -0.5) & (places < size - 0.5)).all(axis=0)
        places = places.clip(0, size - 1)
        low, high = np.floor(places), np.ceil(places)
        u, v, w = np.stack([1 - (places - low), places - low], axis=1)
        i, j, k = np.stack([low, high], axis=1).astype(int)
        weights = np.where(reached, w[:, None, None] * v[:, None] * u, np.nan)
        corners = (k[:, None, None] * size[1] + j[:, None]) * size[0] + i
        for column, image in zip(plane.T, images, strict=True):
            values = sitk.GetArrayViewFromImage(image).take(corners)
            column[:] = np.einsum("zyxn,zyxn->n", values, weights)
    return found.round(9)
