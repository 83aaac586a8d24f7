"""Chaddad et al. 2018: co-occurrence texture within and between T2W and ADC, in a box."""

from contextlib import suppress
from typing import Annotated, Literal

import numpy as np
import SimpleITK as sitk
from pydantic import Field, PositiveInt

from radlib.api import features
from radlib.cohorts.case import Case
from radlib.cohorts.table import Cohort
from radlib.imaging.box import Box, mask_centre, sample_box
from radlib.imaging.grids import place_mask
from radlib.imaging.registration import LEAST_COVER, covered_points
from radlib.recipes.recipe import Recipe
from radlib.recipes.settings import checked
from radlib.texture.cooccurrence import mean_pair_features

# The paper's 19 functions, in its order and under its names.
FUNCTIONS = {
    "cm_energy": "angular second moment",
    "cm_contrast": "contrast",
    "cm_corr": "correlation",
    "cm_joint_var": "sum of squares variance",
    "cm_inv_diff_mom": "homogeneity",
    "cm_sum_avg": "sum average",
    "cm_sum_var": "sum variance",
    "cm_sum_entr": "sum entropy",
    "cm_joint_entr": "entropy",
    "cm_diff_var": "difference variance",
    "cm_diff_entr": "difference entropy",
    "cm_info_corr1": "information correlation 1",
    "cm_info_corr2": "information correlation 2",
    "cm_auto_corr": "autocorrelation",
    "cm_dissimilarity": "dissimilarity",
    "cm_clust_shade": "cluster shade",
    "cm_clust_prom": "cluster prominence",
    "cm_joint_max": "maximum probability",
    "cm_inv_diff": "inverse difference",
}
HISTOGRAM = {
    "stat_mean": "mean",
    "stat_var": "variance",
    "stat_skew": "skewness",
    "stat_kurt": "kurtosis",
    "ih_uniformity": "histogram energy",
    "ih_entropy": "histogram entropy",
}
DIRECTIONS = ((0, 1), (-1, 1), (-1, 0), (-1, -1))  # 0, 45, 90 and 135 degrees, as (y, x)
CENTRE_MM = 9
LARGEST_BOX = 10**7

Levels = Annotated[int, Field(ge=2)]


@checked
class Settings:
    """`scaling` takes each "box", or each whole "volume", to [0, 1]. `voxels` are "1mm" cubes, or
    the T2W scan's "native" ones; `box` (x, y, z) and `distances` count them.
    """

    scaling: Literal["box", "volume"] = "box"
    voxels: Literal["1mm", "native"] = "1mm"
    box: tuple[PositiveInt, PositiveInt, PositiveInt] = (21, 21, 10)
    levels: Annotated[tuple[Levels, ...], Field(min_length=1)] = (8, 16, 32, 64, 128)
    distances: Annotated[tuple[PositiveInt, ...], Field(min_length=1)] = (1, 2, 3, 4)
    histogram_bins: PositiveInt = 32

    def __post_init__(self) -> None:
        if np.prod(self.box, dtype=float) > LARGEST_BOX:
            raise ValueError(f"box holds {LARGEST_BOX:,} voxels at most, not {self.box}.")


def readable(feature: str) -> str:
    """A feature under the paper's name for it.

    >>> readable("jim_cm_inv_diff_mom")
    'JIM homogeneity'
    """
    image, function = feature.split("_", 1)
    return f"{image.upper()} {(FUNCTIONS | HISTOGRAM)[function]}"


def lesion_centre(case: Case) -> tuple[float, ...]:
    """The case's position or, if it has none, the centre of its mask."""
    if any(map(case.has, "xyz")):
        return case.position
    mask = case.mask("mask")
    with suppress(ValueError):  # on the T2W lattice, the rounding in its own header drops out
        mask = place_mask(mask, case.image("t2w"))
    return mask_centre(mask)


def scaled_box(t2w: sitk.Image, adc: sitk.Image, centre: tuple[float, ...], how: Settings) -> Box:
    """The T2W and ADC values around `centre`, each scaled to [0, 1]."""
    spacing = t2w.GetSpacing() if how.voxels == "native" else (1, 1, 1)
    box = sample_box([t2w, adc], centre, how.box, spacing)
    scaled = []
    for values, image in zip(box.values, (t2w, adc), strict=True):
        span = values[box.inside] if how.scaling == "box" else sitk.GetArrayViewFromImage(image)
        finite = span[np.isfinite(span)]
        low, high = float(finite.min()), float(finite.max())
        scaled.append(np.clip((values - low) / (high - low or 1), 0, 1))
    return Box(tuple(scaled), box.inside, box.spacing)


def averages(
    box: Box, how: Settings, first: np.ndarray, second: np.ndarray | None = None, up: int = 1
) -> list[float]:
    """The 19 functions of a GLCM, or with `second` a JIM, averaged over levels and offsets.

    `up=-1` turns the angles down the slice.
    """
    offsets = [(0, up * d * y, d * x) for d in how.distances for y, x in DIRECTIONS]
    found = mean_pair_features(first, second, levels=how.levels, offsets=offsets, mask=box.inside)
    return [found[function] for function in FUNCTIONS]


def texture(box: Box, how: Settings) -> dict[str, float]:
    """The 57 texture features of a scaled box: 19 each of the two GLCMs and the JIM."""
    t2w, adc = box.values
    values = averages(box, how, t2w) + averages(box, how, adc) + averages(box, how, t2w, adc)
    names = [f"{matrix}_{function}" for matrix in ("t2w", "adc", "jim") for function in FUNCTIONS]
    return dict(zip(names, values, strict=True))


def measure(case: Case, how: Settings) -> dict[str, float]:
    """Texture, 6 histogram features of each image, and plain measures for baselines."""
    t2w, adc, centre = case.image("t2w"), case.image("adc"), lesion_centre(case)
    box = scaled_box(t2w, adc, centre, how)
    row, sides = texture(box, how), box.spacing[::-1]
    for name, values in zip(("t2w", "adc"), box.values, strict=True):
        found = features(
            values, box.inside, bins=how.histogram_bins, families=["stat", "ih"], spacing=sides
        )
        row |= {f"{name}_{feature}": found[feature] for feature in HISTOGRAM}

    square = sample_box([adc], centre, (CENTRE_MM, CENTRE_MM, 1), (1, 1, 1))
    row["centre_adc"] = float(square.values[0][square.inside].mean())
    raw = sample_box([adc], centre, how.box, box.spacing)
    row["median_adc"] = float(np.median(raw.values[0][raw.inside]))
    row["box_ml"] = _millilitres(box.inside, box.spacing)
    row["mask_ml"] = np.nan
    if case.has("mask"):
        mask = case.mask("mask")
        # The box is cut to what the images cover. At a given position it needs most of the lesion.
        for image in (t2w, adc):
            covered_points(mask, image, least=0.5 if case.has("x") else LEAST_COVER)
        row["mask_ml"] = _millilitres(sitk.GetArrayViewFromImage(mask), mask.GetSpacing())
    return row


def _millilitres(region: np.ndarray, spacing: tuple[float, ...]) -> float:
    return float(np.count_nonzero(region) * np.prod(spacing) / 1000)


def prepare(cohort: Cohort, how: Settings) -> tuple[Settings, list[str]]:
    unplaced = [case for case in cohort.cases if not all(map(case.has, "xyz"))]
    lost = [case for case in unplaced if any(map(case.has, "xyz")) or not case.has("mask")]
    if lost:
        names = ", ".join(case.case_id for case in lost)
        raise ValueError(f"These cases need x, y and z, or none of them and a mask: {names}.")
    note = f"Cases with no position have their box centred on their mask: {len(unplaced)}."
    return how, [note] if unplaced else []


RECIPE = Recipe("jim", Settings, ("t2w", "adc"), measure, prepare)
