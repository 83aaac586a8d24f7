"""Checks every case, sets each beside the others, and writes the page and the tables."""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import SimpleITK as sitk

from radlib import checksums
from radlib.check.case import Look, look_at
from radlib.check.page import page
from radlib.check.scans import scan_columns
from radlib.cohorts.runner import run_cases
from radlib.cohorts.saving import check_destination, write_sheet
from radlib.cohorts.sheet import tidy_header
from radlib.cohorts.table import Cohort, file_columns
from radlib.outputs import check_replaceable, output_file
from radlib.recipes.recipe import find_recipe
from radlib.recipes.settings import make_settings

# How many times above or below the cohort's median is doubtful.
UNUSUAL = {"pixel_mm": 2.5, "slice_mm": 2.5, "level": 20, "volume_ml": 100}


def check_cohort(
    cohort: Cohort,
    out: Path,
    recipe_name: str | None = None,
    given: Mapping[str, Any] | None = None,
    *,
    jobs: int | None = None,
    force: bool = False,
) -> pd.DataFrame:
    """Writes index.html and checks.csv, and returns the latter. Outlines that the recipe finds go
    in outlines/, with a cohort.csv that names them."""
    recipe = find_recipe(recipe_name or "ibsi") if recipe_name or given else None
    settings = make_settings(recipe.settings, given or {}, "The recipe") if recipe else None
    columns = [*map(tidy_header, getattr(settings, "images", ()))]
    columns = columns or scan_columns(cohort, getattr(settings, "mask", "mask"))
    if not columns:
        raise ValueError(f"{cohort.path} names no images. Its columns: {', '.join(cohort.table)}.")
    check_replaceable([out / "index.html"], force)
    for name in ["checks.csv"] + ["cohort.csv"] * bool(recipe and recipe.find):
        check_destination(out / name, cohort.path, force)
    looks: list[Look] = []
    saved: dict[str, dict[str, Path]] = defaultdict(dict)
    job = partial(look_at, columns=columns, recipe=recipe, settings=settings)
    for finished in run_cases(job, cohort.cases, jobs=jobs):
        look = finished.value
        for column in list(look.found):
            path = out / "outlines" / f"{_file_name(look.case.case_id)}_{column}.nii.gz"
            with output_file(path, force) as draft:
                sitk.WriteImage(look.found.pop(column), draft)
            saved[look.case.case_id][column] = path
        looks.append(look)
    _note_duplicates(looks)
    _note_unusual(looks, columns)
    looks.sort(key=lambda look: (not look.faults, -len(look.doubts)))
    table = pd.DataFrame(map(_row, looks))
    with output_file(out / "checks.csv", force) as draft:
        write_sheet(table, draft)
    with output_file(out / "index.html", force) as draft:
        draft.write_text(page(looks, table, bool(saved)), "utf-8")
    if saved:
        _write_cohort(cohort, saved, out, force)
    return table


def _note_duplicates(looks: Sequence[Look]) -> None:
    """One patient's lesions share a scan, as they should. Other sharing is a mistake."""
    holders = defaultdict(list)
    for look in looks:
        for column, scan in look.scans.items():
            holders[scan.fingerprint].append((look, column))
    for sharing in holders.values():
        for look, column in sharing:
            patient = look.case.text("patient_id")
            for other, its in sharing[:20]:
                name = other.case.case_id
                if other is look and its < column:
                    look.doubts.append(f"Its {column} and its {its} are the same scan.")
                elif other is look or name in look.duplicates:
                    continue
                elif other.case.text("patient_id") != patient:
                    look.doubts.append(f"Its {column} is the {its} of {name}, another patient.")
                    look.duplicates.append(name)
                elif look.numbers and other.numbers == look.numbers:
                    look.doubts.append(f"It seems to be the same region and scan as {name}.")
                    look.duplicates.append(name)


def _note_unusual(looks: Sequence[Look], columns: Sequence[str]) -> None:
    def note(sizes: list[float], kind: str, words: str) -> None:
        if np.isfinite(sizes).sum() > 2:
            usual = np.nanmedian(sizes)
            for look, size in zip(looks, sizes, strict=True):
                if max(size / usual, usual / size) > UNUSUAL[kind]:
                    look.doubts.append(f"{words} {size:.4g}; the cohort's median is {usual:.4g}.")

    note(
        [look.numbers.get("volume_ml", np.nan) for look in looks],
        "volume_ml",
        "The volume in mL is",
    )
    for column in columns:
        for kind, words in (
            ("pixel_mm", f"The pixel of {column}, in mm, is"),
            ("slice_mm", f"The slice spacing of {column}, in mm, is"),
            ("level", f"Intensities of {column} reach about"),
        ):
            note([getattr(look.scans.get(column), kind, np.nan) for look in looks], kind, words)


def _row(look: Look) -> dict[str, object]:
    cells = look.case.cells
    row: dict[str, object] = {n: cells[n] for n in ("case_id", "patient_id", "site") if n in cells}
    row["status"] = "fault" if look.faults else "doubtful" if look.doubts else "ok"
    row["why"] = " ".join(" ".join([*look.faults, *look.doubts]).split())
    row["duplicate_of"] = "; ".join(look.duplicates)
    numbers = dict(look.numbers)
    for column, scan in look.scans.items():
        numbers |= {f"{column}_pixel_mm": scan.pixel_mm, f"{column}_slice_mm": scan.slice_mm}
        numbers |= {f"{column}_min": scan.lowest, f"{column}_max": scan.highest}
    return row | {k: float(f"{x:.6g}") if isinstance(x, float) else x for k, x in numbers.items()}


def _file_name(case_id: str) -> str:
    """Ids that differ only in case, or in marks that no file name may hold, stay apart."""
    return re.sub(r"[^\w-]", "_", case_id)[:60] + "-" + checksums.of_value(case_id)[:6]


def _write_cohort(
    cohort: Cohort, saved: Mapping[str, Mapping[str, Path]], out: Path, force: bool
) -> None:
    files, rows = file_columns(cohort.cases), []
    for case in cohort.cases:
        paths = {name: case.path(name) for name in files if case.on_disk(name)}
        paths |= saved.get(case.case_id, {})
        moved = {name: os.path.relpath(p.resolve(), out.resolve()) for name, p in paths.items()}
        rows.append({**case.cells, **moved})
    with output_file(out / "cohort.csv", force) as draft:
        write_sheet(pd.DataFrame(rows), draft)
    listing = cohort.path.with_name("tumours.csv")  # what the labels in `tumours` stand for
    if "tumours" in files and listing.exists() and not listing.parent.samefile(out):
        with output_file(out / listing.name, force) as draft:
            shutil.copyfile(listing, draft)
