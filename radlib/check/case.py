"""Looks at one case: its numbers, its pictures, and what is wrong or doubtful in it alone."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from radlib.check.pictures import picture, views
from radlib.check.scans import Scan, describe
from radlib.cohorts.case import Case
from radlib.cohorts.vocabulary import MASK_COLUMNS
from radlib.imaging.formats import check_forms
from radlib.imaging.grids import image_like, place_mask, resample_like
from radlib.imaging.registration import carry_mask
from radlib.recipes.recipe import Recipe

COLOURS = {
    "gland": "#56b4e9",
    "zones": "#cc79a7",
    "wall": "#2fd6a3",
    "lumen": "#56b4e9",
    "fat": "#ff9f43",
    "muscle": "#ff6bcb",
}
LESION = "#ffd43b"
FEWEST_VOXELS = 30
FOUND_SLICES = 5
NARROWEST_MM = 50


@dataclass
class Look:
    """`faults` would stop a measurement, and `doubts` would not. `found` is the recipe's work."""

    case: Case
    numbers: dict[str, float] = field(default_factory=dict)
    scans: dict[str, Scan] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    pictures: list[tuple[str, str]] = field(default_factory=list)
    outlined: list[str] = field(default_factory=list)
    found: dict[str, sitk.Image] = field(default_factory=dict)
    duplicates: list[str] = field(default_factory=list)

    @contextmanager
    def noting(self, column: str) -> Iterator[None]:
        try:
            yield
        except (ValueError, OSError, RuntimeError) as error:
            said = str(error).removeprefix(f"Case {self.case.case_id}").lstrip(",: ")
            self.faults.append(said if said.startswith(column) else f"{column}: {said}")


def look_at(case: Case, columns: Sequence[str], recipe: Recipe | None, settings: Any) -> Look:
    look, images = Look(case), {}
    for column in columns:
        if not case.has(column):
            look.doubts.append(f"It has no {column}.")
            continue
        with look.noting(column):
            image = _volume(case, column)
            look.scans[column], images[column] = describe(image), image
    own = getattr(settings, "mask", "tumours" if not case.has("mask") else "mask")
    masks = {}
    for column in filter(case.has, dict.fromkeys([own, *MASK_COLUMNS])):
        with look.noting(column):
            masks[column] = _mask(case, column, getattr(settings, "label", None), column == own)
    position = None
    if any(map(case.has, "xyz")):
        with look.noting("x, y and z"):
            position = case.position
    if recipe and recipe.find and not look.faults:
        with look.noting(recipe.name):
            found = recipe.find(case, settings)
            look.found = dict(found.masks)
            look.doubts += found.doubts
    if own in masks:
        _look_at_region(look, masks[own], images)
    if position:
        _look_at_position(look, position, images)
    if not (masks or position or look.found or look.faults):
        look.doubts.append("It has no mask and no position.")
    _draw(look, images, masks, position)
    return look


def _volume(case: Case, column: str) -> sitk.Image:
    """The image, or the last volume of a series."""
    try:
        return case.image(column)
    except ValueError:
        if column not in ("dwi", "dce"):
            raise
        return case.series(column).volumes[-1]


def _mask(case: Case, column: str, label: object, own: bool) -> sitk.Image:
    if own and column != "tumours" and label != "each":
        return case.mask(column, label=label if isinstance(label, float | int) else None)
    labels = case.labels(column)
    if not (inside := sitk.GetArrayViewFromImage(labels) != 0).any():
        raise ValueError("The mask is empty.")
    return image_like(inside, labels)


def _look_at_region(look: Look, mask: sitk.Image, images: dict[str, sitk.Image]) -> None:
    whole = sitk.GetArrayViewFromImage(mask)
    region = whole[ndimage.find_objects(whole)[0]]
    voxels = int(np.count_nonzero(region))
    pieces = ndimage.label(region, np.ones((3, 3, 3)))[1]
    mm3 = voxels * math.prod(mask.GetSpacing())
    slices = len(region)
    look.numbers |= {"volume_ml": mm3 / 1000, "voxels": voxels, "slices": slices, "pieces": pieces}
    if pieces > 1:
        look.doubts.append(f"The mask is in {pieces} pieces.")
    if voxels < FEWEST_VOXELS:
        look.doubts.append(f"The mask has only {voxels} voxels, too few for texture.")
    fits = bool(look.faults)  # it may fit an image that could not be read
    for column, image in images.items():
        placed = None
        with suppress(ValueError):
            placed, fits = place_mask(mask, image), True
        with look.noting(column):
            check_forms(image, mask)
            inside = sitk.GetArrayFromImage(placed or carry_mask(mask, image)) > 0
            _look_inside(look, column, sitk.GetArrayViewFromImage(image)[inside].astype(float))
            if inside[:, [0, -1]].any() or inside[:, :, [0, -1]].any():
                look.doubts.append(f"The mask reaches the edge of {column}, and may be cut off.")
    if images and not fits:
        look.faults.append("The mask is not on the voxel grid of any of the case's images.")


def _look_inside(look: Look, column: str, values: np.ndarray) -> None:
    if broken := np.count_nonzero(~np.isfinite(values)):
        raise ValueError(f"{broken:,} voxels in the mask are NaN or infinite.")
    look.numbers |= {f"{column}_mask_min": values.min(), f"{column}_mask_max": values.max()}
    if values.min() == values.max():
        look.doubts.append(f"{column} has one value, {values[0]:g}, all over the mask.")


def _look_at_position(look: Look, position: Sequence[float], images: dict[str, sitk.Image]) -> None:
    for column, image in images.items():
        index = np.array(image.TransformPhysicalPointToIndex(position))
        if (index < 0).any() or (index >= image.GetSize()).any():
            look.faults.append(f"The position lies outside {column}. Is it in LPS millimetres?")


def _draw(
    look: Look,
    images: dict[str, sitk.Image],
    masks: dict[str, sitk.Image],
    position: Sequence[float] | None,
) -> None:
    found = {
        name: mask for name, mask in look.found.items() if sitk.GetArrayViewFromImage(mask).any()
    }
    look.outlined = [*found, *reversed(masks)]
    outlines = {COLOURS.get(name, LESION): (found | masks)[name] for name in look.outlined}
    lesion = next((mask for name, mask in masks.items() if name not in COLOURS), None)
    subject = lesion or (None if position else next(iter((masks | found).values()), None))
    points, width = views(subject) if subject else ([position], 0)
    for column, image in images.items():
        middle = image.TransformIndexToPhysicalPoint([n // 2 for n in image.GetSize()])
        across = max(2 * width, NARROWEST_MM) if points[0] else np.inf
        look.pictures.append(
            (column, picture(image, points[0] or middle, across, outlines, position))
        )
    if found and images:
        column = "t2w" if "t2w" in images else next(iter(images))
        carried = [
            resample_like(mask, images[column], nearest=True) != 0 for mask in found.values()
        ]
        together = sitk.NaryMaximum(carried)
        points, width = views(together, FOUND_SLICES)
        for point in points:
            drawn = picture(images[column], point, max(1.4 * width, NARROWEST_MM), outlines)
            look.pictures.append((f"{column}, found: {', '.join(found)}", drawn))
