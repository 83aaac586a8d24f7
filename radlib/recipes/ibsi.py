"""IBSI's features for any cohort: normalise, interpolate, re-segment, filter, measure."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
import SimpleITK as sitk
from pydantic import Field

from radlib.api import features
from radlib.cohorts.case import Case
from radlib.cohorts.table import Cohort
from radlib.imaging import filters
from radlib.imaging.filters.base import Positive
from radlib.imaging.perturb import perturbed
from radlib.imaging.read import read_spacing
from radlib.imaging.resegment import box_around, check_spacing, new_spacing, resegment, surroundings
from radlib.recipes.recipe import Recipe, Row
from radlib.recipes.settings import checked
from radlib.recipes.sources import (
    Source,
    normalised,
    prepare_source,
    readable,
    region_on,
    regions_on,
)
from radlib.texture.catalogue import DEFAULT_FAMILIES, families_of, select
from radlib.texture.checks import MAX_LEVELS, one_of
from radlib.texture.grid import AGGREGATIONS, near_cubes
from radlib.texture.local_intensity import PEAK_RADIUS

DEFAULT_BINS = 32
EITHER_OR = (("bins", "bin_width"), ("ivh_bins", "ivh_bin_width"), ("each_label", "label"))
NORMALISING = {
    "none": [],
    "tissue": ["z-scoring by the tissue of each scan"],
    "zscore": ["z-scoring of each scan"],
    "nyul": ["Nyul standardisation"],
}

Bins = Annotated[int, Field(ge=1, le=MAX_LEVELS)]


@checked
class Settings(Source):
    each_label: bool = False  # a row for each label of the mask
    perturb_mm: Annotated[float, Field(ge=0, le=20)] = 0  # also measure a redrawn mask
    spacing: tuple[float, ...] = ()  # mm along (x, y) or (x, y, z); by default, as scanned
    interpolation: Literal["nearest", "linear", "cubic"] = "linear"
    round_intensities: bool = False  # after interpolation, as IBSI asks for CT
    lowest: float | None = None  # re-segmentation; bins of a fixed width start here too
    highest: float | None = None
    sigmas: Positive | None = None
    filters: tuple[str, ...] = ()
    bins: Bins | None = None  # DEFAULT_BINS, unless there is a bin_width
    bin_width: Positive | None = None
    quantise: Literal["linear", "equal", "none"] = "linear"
    ivh_bins: Bins | None = None  # by default, the intensity-volume histogram has no bins
    ivh_bin_width: Positive | None = None
    families: tuple[str, ...] = DEFAULT_FAMILIES
    aggregation: str | None = None  # in-plane, unless voxels are near cubes
    distance: Annotated[int, Field(ge=1)] = 1

    def __post_init__(self) -> None:
        select(self.families)
        if self.aggregation is not None:
            one_of(self.aggregation, "aggregation", AGGREGATIONS)
        if self.spacing:
            check_spacing(self.spacing)
        for one, other in EITHER_OR:
            if getattr(self, one) and getattr(self, other) is not None:
                raise ValueError(f"Set either {one} or {other}, and not both.")
        if self.round_intensities and self.normalise != "none":
            raise ValueError("round_intensities is for CT numbers, and does not go with normalise.")
        if len({filters.parse(text)[1] for text in self.filters}) < len(self.filters):
            raise ValueError(f"The filters {', '.join(self.filters)} hold one of them twice.")

    @property
    def in_plane(self) -> bool:
        return self.aggregation not in ("3d_avg", "3d_comb")


def aggregation_for(scanned: Sequence[float], spacing: Sequence[float]) -> str:
    """IBSI allows pairs across slices only where voxels are cubes."""
    return "3d_avg" if near_cubes(new_spacing(scanned, spacing).tolist()) else "2d_avg"


def measure_region(image: sitk.Image, mask: sitk.Image, settings: Settings) -> dict[str, float]:
    """`voxels` counts those that are measured. As in IBSI, the volume ignores re-segmentation."""
    sides = new_spacing(image.GetSpacing(), settings.spacing)[::-1]
    aggregation = settings.aggregation or aggregation_for(image.GetSpacing(), settings.spacing)
    in_plane = not aggregation.startswith("3d")
    names = select(settings.families)
    # Shape is the same in every image, and IBSI defines the peaks on intensities alone.
    filtered = [name for name in names if not name.startswith(("morph_", "loc_"))]
    texts = settings.filters if filtered else ()
    peaks = np.ceil(PEAK_RADIUS / sides) if "loc" in families_of(names) else 0
    margin = np.maximum(filters.margin(texts, sides, in_plane), peaks) + 1
    image, mask = surroundings(image, mask, margin, settings.spacing, settings.interpolation)
    values, shape = sitk.GetArrayViewFromImage(image), sitk.GetArrayViewFromImage(mask) != 0
    if settings.round_intensities and settings.spacing:
        values = np.rint(values)
    inside = resegment(
        values, shape, lowest=settings.lowest, highest=settings.highest, sigmas=settings.sigmas
    )
    n_inside, n_shape = np.count_nonzero(inside), np.count_nonzero(shape)

    def measure(image: np.ndarray, box: tuple[slice, ...], **keywords: Any) -> dict[str, float]:
        return features(
            image,
            inside[box],
            outline=shape[box] if n_inside < n_shape else None,
            spacing=sides.tolist(),
            aggregation=aggregation,
            distance=settings.distance,
            ivh_bins=settings.ivh_bins,
            **keywords,
        )

    bins = settings.bins or DEFAULT_BINS
    by_width = settings.bin_width is not None
    found = {"voxels": float(n_inside), "volume_mm3": float(n_shape * math.prod(sides))}
    found |= measure(
        values,
        (),
        families=names,
        bins=None if by_width else bins,
        bin_width=settings.bin_width,
        lowest=settings.lowest if by_width else None,
        quantise=settings.quantise,
        ivh_bin_width=settings.ivh_bin_width,
        ivh_range=(settings.lowest, settings.highest),
    )
    # A response has no unit in which a width could be given, so its bins go by number.
    quantise = "equal" if settings.quantise == "equal" else "linear"
    box = box_around(shape, 1)
    for text in texts:
        for name, response in filters.region_responses(values, inside, box, text, sides, in_plane):
            measured = measure(response, box, families=filtered, bins=bins, quantise=quantise)
            found |= {f"{name}_{feature}": value for feature, value in measured.items()}
    return found


def measure(case: Case, settings: Settings) -> list[Row]:
    rows: dict[float | None, dict[str, float]] = {}
    for column in settings.images:
        image = normalised(case.image(column), column, settings)
        regions: Iterable[tuple[float | None, sitk.Image]]
        if settings.each_label:
            regions = regions_on(image, case, settings)
        else:
            regions = [(None, region_on(image, case, settings))]
        for label, mask in regions:
            row = rows.setdefault(label, {} if label is None else {"mask_label": label})
            masks = {column: mask}
            if settings.perturb_mm:
                masks[f"perturbed_{column}"] = perturbed(mask, settings.perturb_mm)
            for prefix, region in masks.items():
                found = measure_region(image, region, settings)
                row |= {f"{prefix}_{name}": value for name, value in found.items()}
    return list(rows.values())


def prepare(cohort: Cohort, settings: Settings) -> tuple[Settings, list[str]]:
    """Makes every choice that depends on the cohort. Settings that it has made stay as they are."""
    settings, notes = prepare_source(cohort, settings)
    if settings.aggregation is None:

        def choice(case: Case, column: str) -> str:
            return aggregation_for(read_spacing(case.path(column)), settings.spacing)

        choices: Iterable[str]
        if len(settings.spacing) == 3:
            choices = [aggregation_for((), settings.spacing)]
        else:
            choices = (c for column in settings.images for c in readable(cohort, column, choice))
        settings = replace(settings, aggregation="2d_avg" if "2d_avg" in choices else "3d_avg")
        if settings.aggregation == "2d_avg":
            notes.append(
                "Voxels are not all near cubes, so texture is measured within slices (2d_avg). "
                "For 3D texture, set a spacing such as 1,1,1."
            )
    for text in settings.filters:
        filters.parse(text)[1].check(filters.axes_of(settings.in_plane))
    if settings.filters and settings.bin_width is not None:
        notes.append(f"Filtered images have no unit for bin_width, and get {DEFAULT_BINS} bins.")
    return settings, notes


def describe(settings: Settings) -> str:
    """Prepared settings in words, for a paper's methods."""
    steps = []
    for column in settings.images:
        done = ["N4 bias correction"] * settings.of_image(settings.n4, column)
        done += NORMALISING[settings.of_image(settings.normalise, column)]
        steps.append(f"{column} had {' and '.join(done) or 'its intensities kept as scanned'}")
    if settings.spacing:
        sides = " × ".join(f"{mm:g}" for mm in settings.spacing)
        steps.append(
            f"images were resampled to {sides} mm by {settings.interpolation} interpolation"
        )
    limits = [("below {:g}", settings.lowest), ("above {:g}", settings.highest)]
    limits.append(("more than {:g} SD from the region's mean", settings.sigmas))
    if dropped := [words.format(limit) for words, limit in limits if limit is not None]:
        steps.append(f"voxels {' or '.join(dropped)} were left out")
    bins = f"{settings.bins or DEFAULT_BINS} bins" + " of equal probability" * (
        settings.quantise == "equal"
    )
    levels = f"bins {settings.bin_width:g} wide" if settings.bin_width else bins
    steps.append(f"grey levels were {'as given' if settings.quantise == 'none' else levels}")
    steps.append(
        f"texture was measured {'within slices' if settings.in_plane else 'in 3D'} "
        f"({settings.aggregation}), with pairs at distance {settings.distance}"
    )
    if settings.filters:
        steps.append(f"the IBSI-2 filters {', '.join(settings.filters)} were measured with {bins}")
    return f"Features follow IBSI: {'; '.join(steps)}."


RECIPE = Recipe("ibsi", Settings, (), measure, prepare)
