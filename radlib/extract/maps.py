"""Feature maps for a whole cohort, as NIfTI files on each image's own grid."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import quote

import numpy as np
import SimpleITK as sitk
from pydantic import Field

from radlib import checksums
from radlib.api import feature_maps
from radlib.cohorts.case import Case
from radlib.cohorts.runner import run_cases
from radlib.cohorts.table import Cohort
from radlib.cohorts.workers import open_workers
from radlib.imaging.grids import image_like, place_mask
from radlib.imaging.resegment import box_around
from radlib.imaging.sparse_nifti import write_sparse
from radlib.outputs import output_folder
from radlib.recipes.settings import checked, make_settings
from radlib.recipes.sources import Source, normalised, prepare_source, region_on
from radlib.texture.checks import finite_values

MAX_VALUES = 2**30  # for one image: 4 GiB


@checked
class Settings(Source):
    """After the source's settings, the keywords of `radlib.feature_maps`."""

    window: Annotated[int, Field(ge=1, le=255)] = 5
    bins: int = 32
    stride: Annotated[int, Field(ge=1, le=255)] = 1
    quantise: Literal["image", "window", "none"] = "image"
    families: tuple[str, ...] | None = None
    aggregation: str = "2d_avg"
    lowest: float | None = None
    highest: float | None = None
    distance: Annotated[int, Field(ge=1, le=255)] = 1
    partners: str = "window"

    def keywords(self) -> dict[str, Any]:
        source = asdict(Source())
        return {name: value for name, value in asdict(self).items() if name not in source}


def write_maps(
    cohort: Cohort,
    given: Mapping[str, Any],
    out: Path,
    *,
    jobs: int | None = None,
    force: bool = False,
) -> tuple[int, list[str]]:
    """Fills a folder in `out` for each case. Returns how many maps each has, and any notes.

    If a case fails, the others finish and then an error names it.
    """
    settings = make_settings(Settings, given, "radlib maps")
    names = list(feature_maps([[1]], **settings.keywords()))  # refuses bad settings at once
    spelt = Counter(_file_name(case.case_id).lower() for case in cohort.cases)
    if twice := [name for name, count in spelt.items() if count > 1]:
        raise ValueError(f"Ids that differ only in letter case cannot name folders: {twice[0]}.")
    with open_workers(jobs):
        settings, notes = prepare_source(cohort, settings)
        job = partial(_work, settings=settings, names=names, out=out, force=force)
        list(run_cases(job, cohort.cases))
    return len(names) * len(settings.images), notes


def region_maps(
    values: np.ndarray, inside: np.ndarray, settings: Settings, names: list[str]
) -> np.ndarray:
    """What `feature_maps` gives for a whole scan, as a row of the voxels `inside` for each name."""
    if (size := len(names) * np.count_nonzero(inside)) > MAX_VALUES:
        raise ValueError(f"The maps need {size:,} values, of {MAX_VALUES:,}. Set fewer families.")
    keywords, stride = settings.keywords(), settings.stride
    box = box_around(inside, np.array([0, 1, 1]) * (settings.window + settings.distance + stride))
    finite_values(values[box], inside[box])
    if settings.quantise == "image":  # the bins span the scan, not the piece that is cut from it
        known = (
            values
            if np.isfinite([values.min(), values.max()]).all()
            else values[np.isfinite(values)]
        )
        if (low := float(known.min())) < (high := float(known.max())):
            keywords["lowest"] = low if settings.lowest is None else settings.lowest
            keywords["highest"] = high if settings.highest is None else settings.highest
    # Windows stand on multiples of the stride, and so must the piece's corner.
    piece = tuple(slice(side.start - side.start % stride, side.stop) for side in box[1:])
    found = []
    for plane, region in zip(values[box[0], *piece], inside[box[0], *piece], strict=True):
        if region.any():
            maps = feature_maps(plane, region, **keywords)
            found.append(np.array([maps[name][region] for name in names], np.float32))
    return np.hstack(found)


def _work(case: Case, settings: Settings, names: list[str], out: Path, force: bool) -> None:
    """Writes a case's folder, whole or not at all. Returns the reason if it could not."""
    with output_folder(out / _file_name(case.case_id), force) as draft:
        for column in settings.images:
            files = [draft / f"{_file_name(column)}_{name}.nii.gz" for name in names]
            stored, places, rows = _measured(case, column, settings, names)
            write_sparse(stored, places, dict(zip(files, rows, strict=True)))
        facts = asdict(settings) | {"versions": checksums.versions(*checksums.IMAGE_PACKAGES)}
        (draft / "settings.json").write_text(json.dumps(facts, indent=1) + "\n")


def _measured(
    case: Case, column: str, settings: Settings, names: list[str]
) -> tuple[sitk.Image, np.ndarray, np.ndarray]:
    """The image as it is stored, the region's flat indices there, and the maps in that order."""
    image, stored = (
        normalised(case.image(column), column, settings),
        case.image(column, stored=True),
    )
    mask = region_on(image, case, settings)
    inside = sitk.GetArrayViewFromImage(mask).view(bool)
    rows = region_maps(sitk.GetArrayViewFromImage(image), inside, settings, names)
    if image.GetDirection() == stored.GetDirection():
        return stored, np.flatnonzero(inside), rows
    numbers = np.zeros(inside.shape, np.int32)
    numbers[inside] = np.arange(1, rows.shape[1] + 1)
    turned = sitk.GetArrayFromImage(place_mask(image_like(numbers, image), stored)).ravel()
    places = np.flatnonzero(turned)
    return stored, places, rows[:, turned[places] - 1]


def _file_name(text: str) -> str:
    """Any text as a name of its own that stays inside its folder, on every system."""
    kept = "".join(c if c.isalnum() else quote(c, safe=" +=,()") for c in text)
    return kept.replace(".", "%2E") if kept.strip(".") != kept else kept
