"""PyRadiomics' features under its own column names, from radlib's kernels."""

from dataclasses import field, replace
from typing import Any

import numpy as np
import SimpleITK as sitk

from radlib.cohorts.case import ADC_LIKE, Case
from radlib.cohorts.table import Cohort
from radlib.imaging.diffusion import in_adc_unit
from radlib.imaging.grids import as_scanned, slice_axis
from radlib.imaging.resegment import box_around, without_holes
from radlib.recipes.pyradiomics.classes import Lesion
from radlib.recipes.pyradiomics.images import derived, normalised, resampled
from radlib.recipes.pyradiomics.parameters import Parameters, load, understood
from radlib.recipes.pyradiomics.shape import shape_features
from radlib.recipes.recipe import Recipe
from radlib.recipes.settings import checked
from radlib.recipes.sources import choose_images
from radlib.texture.checks import finite_values

SHAPES = ("shape", "shape2D")


@checked
class Settings:
    params: str | None = None  # a parameter file, in YAML or JSON
    image: str | None = None  # the column; by default, the first of image, t2w and adc
    mask: str = "mask"
    contents: dict[str, Any] = field(default_factory=dict)  # the file's, kept for the provenance


def measure_region(image: sitk.Image, mask: sitk.Image, given: Parameters) -> dict[str, float]:
    """The features of a 0/1 mask on the image's grid."""
    finite_values(sitk.GetArrayViewFromImage(image), sitk.GetArrayViewFromImage(mask) != 0)
    image = normalised(without_holes(image), given.setting)
    values, whole, spacing = resampled(image, mask, given.setting)
    box = box_around(whole)
    inside = np.ascontiguousarray(whole[box])
    row: dict[str, float] = {}
    flat = given.setting.force2D and inside.shape[given.setting.force2Ddimension] == 1
    for group in SHAPES if flat or given.named else SHAPES[:1]:
        if group in given.classes:
            found = shape_features(group, inside, spacing, given.setting)
            row |= {f"original_{group}_{name}": found[name] for name in given.classes[group]}
    groups = {group: names for group, names in given.classes.items() if group not in SHAPES}
    columns = [f"{group}_{name}" for group, names in groups.items() for name in names]
    for kind, options in given.images.items() if columns else ():
        lesion = Lesion(inside, spacing, options)
        for name, response in derived(kind, values, box, spacing, options):
            found = (
                dict.fromkeys(columns, np.nan)
                if response is None
                else lesion.features(response, groups)
            )
            row |= {f"{name}_{column}": found[column] for column in columns}
    return row


def measure(case: Case, settings: Settings) -> dict[str, float]:
    given = understood(settings.contents)
    image = case.image(column := str(settings.image), stored=True)
    if ADC_LIKE.search(column):
        image = in_adc_unit(image)
    # Dimension 0 asks for the slices, which a file that was saved again may hold on another axis.
    in_slices = any(each.force2D and not each.force2Ddimension for each in given.images.values())
    if in_slices and slice_axis(image.GetSize(), image.GetSpacing()) != 2:
        image = as_scanned(image)
    return measure_region(image, case.mask(settings.mask, image, given.setting.label), given)


def prepare(cohort: Cohort, settings: Settings) -> tuple[Settings, list[str]]:
    contents = load(settings.params) if settings.params else settings.contents
    understood(contents)
    named = (settings.image,) if settings.image else ()
    (image,), notes = choose_images(cohort, named, settings.mask)
    return replace(settings, image=image, contents=contents), notes


RECIPE = Recipe("pyradiomics", Settings, (), measure, prepare)
