"""Features from images: settings that suit them, and a refusal of scans unlike those of a model."""

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import delayed
from rich.console import Console
from rich.progress import track

from radlib.check.scans import Scan, describe, scan_columns
from radlib.cohorts.case import Case
from radlib.cohorts.sheet import tidy_header
from radlib.cohorts.table import Cohort, missing_columns
from radlib.extract.run import run_extraction
from radlib.extract.workers import workers
from radlib.recipes.ibsi import Settings
from radlib.recipes.settings import make_settings

QUANTITATIVE = re.compile(r"(.*_)?(adc|ktrans|kep|ve|fa|md|ct|hu|pet|suv|\w*map)(_.*)?")
SERIES = ("dwi", "dce")
PERTURB_MM = 1.0
# A new scan is refused if it lies this many times beyond the training scans' range.
LEEWAY = {"pixel_mm": 2, "slice_mm": 2, "level": 4, "view_mm": 3}
WORDS = {
    "pixel_mm": "pixel, in mm,",
    "slice_mm": "slice spacing, in mm,",
    "level": "intensity level",
    "view_mm": "field of view, in mm,",
}

Scans = dict[str, list[Scan | None]]  # by column and case. None could not be read


@dataclass(frozen=True)
class Seen:
    """The range of one column's training scans. Normalised ones may have any `level`, and others
    any `view_mm`."""

    pixel_mm: tuple[float, float]
    slice_mm: tuple[float, float]
    level: tuple[float, float] | None
    slices: tuple[float, float]
    ct: bool
    view_mm: tuple[float, float] | None = None


def choose_images(cohort: Cohort, given: Mapping[str, Any]) -> list[str]:
    settings = make_settings(Settings, given, "A study")
    if settings.each_label:
        raise ValueError("A study needs a row of the cohort table for each lesion, not each_label.")
    columns = [*map(tidy_header, settings.images)]
    if not (
        columns := columns or [c for c in scan_columns(cohort, settings.mask) if c not in SERIES]
    ):
        raise ValueError(
            f"{cohort.path} names no images. Give a table of features with --features, or name "
            "the columns of images with --set images=COLUMN."
        )
    return columns


def survey(cohort: Cohort, columns: Sequence[str], jobs: int | None) -> Scans:
    if problems := missing_columns(cohort.table, columns):
        raise ValueError(f"{cohort.path} lacks the model's images. {problems[0]}")
    with workers(jobs, None) as parallel:
        rows = parallel(delayed(_describe)(case, columns) for case in cohort.cases)
        by_column = zip(*_track(rows, len(cohort.cases), "Reading"), strict=True)
        return dict(zip(columns, map(list, by_column), strict=True))


def suited_settings(scans: Scans, given: Mapping[str, Any]) -> dict[str, Any]:
    """Arbitrary units are normalised. Maps, known by their column's name, and CT are not."""
    keeps_units = [QUANTITATIVE.fullmatch(name) or _is_ct(each) for name, each in scans.items()]
    defaults = {
        "normalise": ["none" if keeps else "zscore" for keeps in keeps_units],
        "families": "all",
        "move_mask": len(scans) > 1,
        "perturb_mm": PERTURB_MM,
    }
    return defaults | dict(given) | {"images": list(scans)}


def measure(
    cohort: Cohort, settings: Mapping[str, Any], jobs: int | None
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The features, and the settings with every choice that the recipe made for the cohort."""
    done = run_extraction(cohort, "ibsi", settings, jobs=jobs, scheduler=None, track=_track)
    return done.table[done.features], done.settings


def ranges(scans: Scans, settings: Mapping[str, Any]) -> dict[str, Seen]:
    def span(each: Iterable[Scan | None], kind: str) -> tuple[float, float]:
        values = [_rounded(getattr(scan, kind)) for scan in each if scan]
        return min(values), max(values)

    methods = np.broadcast_to(settings["normalise"], len(scans))
    return {
        column: Seen(
            span(each, "pixel_mm"),
            span(each, "slice_mm"),
            span(each, "level") if method == "none" else None,
            span(each, "slices"),
            _is_ct(each),
            None if method == "none" else span(each, "view_mm"),
        )
        for (column, each), method in zip(scans.items(), methods, strict=True)
    }


def unlike(cohort: Cohort, scans: Scans, seen: Mapping[str, Seen]) -> list[str]:
    """What sets each scan apart from all those that a model was trained on."""
    reasons = []
    for column, each in scans.items():
        for case, scan in zip(cohort.cases, each, strict=True):
            if scan and scan.slices == 1 < seen[column].slices[0]:
                reasons.append(f"{case.case_id}: {column} is one slice, and the model's had more.")
            if scan and scan.slices > 1 == seen[column].slices[1]:
                reasons.append(
                    f"{case.case_id}: {column} is a volume, and the model's were slices."
                )
            if scan and scan.looks_like_ct and not seen[column].ct:
                reasons.append(f"{case.case_id}: {column} looks like CT, and the model's did not.")
            for kind, leeway in LEEWAY.items() if scan else ():
                value, span = getattr(scan, kind), getattr(seen[column], kind)
                if span and not span[0] / leeway < _rounded(value) < span[1] * leeway:
                    reasons.append(
                        f"{case.case_id}: the {WORDS[kind]} of {column} is {value:.3g}. In "
                        f"training it was {span[0]:g} to {span[1]:g}."
                    )
        if seen[column].ct and not any(scan and scan.looks_like_ct for scan in each):
            reasons.append(f"No {column} looks like CT, as the model's did.")
    return reasons


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")


def _is_ct(scans: Sequence[Scan | None]) -> bool:
    return sum(bool(scan and scan.looks_like_ct) for scan in scans) > len(scans) / 2


def _describe(case: Case, columns: Sequence[str]) -> list[Scan | None]:
    scans: list[Scan | None] = [None] * len(columns)
    for at, column in enumerate(columns):
        with suppress(ValueError, OSError):  # extraction names every such case, with the reason
            scans[at] = describe(case.image(column))
    return scans


def _track(items: Iterable[Any], total: int, doing: str = "Measuring") -> Iterable[Any]:
    """A bar on the terminal itself, since a notebook would keep it for its outputs."""
    terminal = Console(file=sys.__stderr__, force_jupyter=False)
    return track(items, doing, total, console=terminal, disable=not terminal.file.isatty())
