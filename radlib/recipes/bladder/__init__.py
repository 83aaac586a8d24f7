"""Tong et al. 2018: intensity and texture in three shells and eight sectors about the bladder."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import SimpleITK as sitk
from pydantic import Field
from scipy import ndimage

from radlib import checksums
from radlib.cohorts.case import Case
from radlib.cohorts.table import Cohort
from radlib.folders import out_folder
from radlib.imaging import nyul
from radlib.imaging.bias import correct_bias
from radlib.imaging.grids import image_like, resample_like
from radlib.imaging.perturb import perturbed
from radlib.imaging.resegment import box_around, to_spacing
from radlib.outputs import whole_file
from radlib.recipes.bladder.features import FEATURES, feature_rows
from radlib.recipes.bladder.lumen import Lumen, find_lumen
from radlib.recipes.bladder.shells import (
    SECTORS,
    SHELLS,
    filled,
    make_sectors,
    make_shells,
    widened,
)
from radlib.recipes.recipe import Found, Recipe, Row
from radlib.recipes.settings import checked

LEVELS = {"patient": [0], "sector": range(1, SECTORS + 1), "both": range(SECTORS + 1)}
REGION_MM, BEYOND_MM = 150, 10  # the trimmed region's width, and its reach above and below
SCALE_SCANS = 10
REDRAWN_MM = 1.5
Variant = Literal["thinner", "thicker", "tighter", "looser", "redrawn"]
UNMASKED = (
    "It has neither a tumours mask nor a wall mask, so a bulky tumour would lie outside the band "
    "that stands for the wall. Give one of them. If no tumour is thicker than that band, set "
    "small_tumours to yes."
)


@checked
class Settings:
    """`level` gives a row for each "patient", each "sector", or "both", with the patient's as
    sector 0. `scale` is the path of a saved intensity scale; without one, it is learned from the
    cohort. `outlines` are the "given" lumen and wall masks where a case has them, or "automatic"
    for all. Slices are resampled to `pixel_mm`, or kept as they are with None.

    `small_tumours` vouches that no tumour is thicker than `wall_mm`, so that none needs a mask.
    `variants` adds a patient's row for each of those other outlines: see `varied`. With
    `list_refused`, a lumen that cannot be trusted gives an empty row with the reason, not an error.
    """

    level: Literal["patient", "sector", "both"] = "patient"
    scale: str | Path | nyul.Scale | None = None
    outlines: Literal["given", "automatic"] = "given"
    pixel_mm: Annotated[float, Field(ge=0.25, le=4)] | None = 1.0
    wall_mm: Annotated[float, Field(ge=1, le=20)] = 4.0
    outer_mm: Annotated[float, Field(ge=1, le=50)] = 10.0
    small_tumours: bool = False
    variants: tuple[Variant, ...] = ()
    list_refused: bool = False


@dataclass(frozen=True)
class Bladder:
    """A scan trimmed to the bladder's region, and arrays of labels on its grid.

    The lumen was `automatic` or given, and the wall is a band or was `drawn`.
    """

    scan: sitk.Image
    shells: np.ndarray
    sectors: np.ndarray
    tumours: np.ndarray
    automatic: bool
    drawn: bool
    doubts: tuple[str, ...]
    refusal: str

    @property
    def doubtful(self) -> bool:
        return bool(self.doubts or self.refusal)

    def corrected(self) -> np.ndarray:
        """The intensities after N4."""
        return sitk.GetArrayFromImage(correct_bias(self.scan))


def working_scan(t2w: sitk.Image, pixel_mm: float | None) -> sitk.Image:
    """The scan with pixels of that size."""
    values = sitk.GetArrayFromImage(t2w).astype(np.float32)
    if broken := np.count_nonzero(~np.isfinite(values)):
        raise ValueError(f"{broken:,} voxels of the T2W scan are NaN or infinite.")
    if np.mean(values < -0.02 * values.max()) > 0.02:
        raise ValueError(
            "Much of the T2W scan is negative, as after z-scoring. N4 and the lumen finder need "
            "the scanner's own intensities."
        )
    own = np.array(t2w.GetSpacing()[1::-1])
    if pixel_mm is None or np.allclose(own, pixel_mm, rtol=1e-3):
        return image_like(values, t2w)
    # Larger pixels must average the small ones, or fine noise would pass for texture.
    blur = 0.4 * np.sqrt(np.maximum((pixel_mm / own) ** 2 - 1, 0))
    smooth = image_like(ndimage.gaussian_filter(values, (0, *blur)), t2w)
    return sitk.Cast(to_spacing(smooth, (pixel_mm, pixel_mm)), sitk.sitkFloat32)


def outline(case: Case, how: Settings) -> Bladder:
    """Shells and sectors, from the case's masks or from an automatic lumen."""
    t2w = case.image("t2w")
    scan = working_scan(t2w, how.pixel_mm)
    values, spacing = sitk.GetArrayFromImage(scan), scan.GetSpacing()

    def placed(mask: sitk.Image) -> np.ndarray:
        return sitk.GetArrayFromImage(resample_like(mask, scan, nearest=True))

    tumours = np.zeros(values.shape, np.uint8)
    if case.has("tumours"):
        tumours = placed(case.labels("tumours", like=t2w))
    lumen, wall = (
        placed(case.mask(name, like=t2w)) > 0 if _is_given(case, name, how) else None
        for name in ("lumen", "wall")
    )
    automatic = lumen is None and wall is None
    if lumen is None and wall is not None:
        closed = wall | (tumours > 0)
        lumen = filled(closed) & ~closed
        if not lumen.any():
            raise ValueError("The wall mask encloses nothing. Give this case a lumen mask too.")
    found = find_lumen(values, spacing, tumours) if lumen is None else Lumen(lumen, (), "")

    shells = make_shells(
        found.mask, spacing, wall=wall, masses=tumours, wall_mm=how.wall_mm, outer_mm=how.outer_mm
    )
    if empty := [name for label, name in enumerate(SHELLS, 1) if label not in shells]:
        raise ValueError(f"These shells have no voxels: {', '.join(empty)}.")
    box = _region(shells, spacing)
    arrays = shells[box], make_sectors(shells[box], spacing), tumours[box]
    return Bladder(
        scan[box[::-1]], *arrays, automatic, wall is not None, found.doubts, found.refusal
    )


def _is_given(case: Case, name: str, how: Settings) -> bool:
    return how.outlines == "given" and case.has(name)


def _may_miss_a_tumour(case: Case, how: Settings) -> bool:
    return not (case.has("tumours") or _is_given(case, "wall", how) or how.small_tumours)


def varied(bladder: Bladder, variant: Variant, how: Settings) -> np.ndarray:
    """The shells as someone else might have outlined them.

    A "thinner" or "thicker" wall is a band of 0.75 or 1.5 times `wall_mm`. A "tighter" or "looser"
    lumen ends one pixel earlier or later. "redrawn" lets every outline stray by about 1.5 mm.
    """
    spacing = bladder.scan.GetSpacing()
    lumen, masses = bladder.shells == 1, bladder.tumours > 0
    wall = np.isin(bladder.shells, (1, 2)) if bladder.drawn else None
    wall_mm = how.wall_mm * {"thinner": 0.75, "thicker": 1.5}.get(variant, 1)

    def redrawn(mask: np.ndarray) -> np.ndarray:
        if not mask.any():
            return mask
        return sitk.GetArrayFromImage(perturbed(image_like(mask, bladder.scan), REDRAWN_MM)) > 0

    if variant == "tighter":
        lumen &= ~widened(~lumen & ~masses, max(spacing[:2]), spacing)
    elif variant == "looser":
        lumen = widened(lumen, max(spacing[:2]), spacing)
    elif variant == "redrawn":
        lumen, masses, wall = (
            redrawn(lumen),
            redrawn(masses),
            wall if wall is None else redrawn(wall),
        )
    else:
        wall = None
    return make_shells(
        lumen, spacing, wall=wall, masses=masses, wall_mm=wall_mm, outer_mm=how.outer_mm
    )


def _region(shells: np.ndarray, spacing: tuple[float, ...]) -> tuple[slice, ...]:
    """A box of one width for every patient, so that their histograms hold similar tissues."""
    (tight,) = ndimage.find_objects((shells > 0).astype(np.uint8))
    box = []
    for axis, (side, mm) in enumerate(zip(tight, spacing[::-1], strict=True)):
        spare = (REGION_MM - (side.stop - side.start) * mm) / 2 if axis else 0
        margin = math.floor(max(spare, BEYOND_MM) / mm)
        box.append(slice(max(side.start - margin, 0), min(side.stop + margin, shells.shape[axis])))
    return tuple(box)


def find(case: Case, how: Settings) -> Found:
    """The automatic lumen, on the scan's grid. The band follows a mended lumen, so the wall is
    handed over only where it may lack a tumour."""
    unmasked = _may_miss_a_tumour(case, how)
    given = _is_given(case, "lumen", how) or _is_given(case, "wall", how)
    if not (names := ["lumen"] * (not given) + ["wall"] * unmasked):
        return Found({})
    bladder, t2w = outline(case, how), case.image("t2w")
    masks = {x: image_like(bladder.shells == SHELLS.index(x) + 1, bladder.scan) for x in names}
    doubts = [f"Check the lumen: {doubt}." for doubt in bladder.doubts]
    doubts = [_refusal(bladder)] if bladder.refusal else doubts
    placed = {name: resample_like(mask, t2w, nearest=True) for name, mask in masks.items()}
    return Found(placed, doubts + [UNMASKED] * unmasked)


def _refusal(bladder: Bladder) -> str:
    return (
        f"The automatic lumen cannot be trusted: {bladder.refusal}. Mend the one that "
        "`radlib check --recipe bladder` saves, and give it as the lumen mask."
    )


def measure(case: Case, how: Settings) -> list[Row]:
    """The features, after the volumes of the shells and tumours, and the tumours' labels."""
    if not isinstance(how.scale, nyul.Scale):
        raise ValueError(f"measure needs a Scale, which prepare gives it, not {how.scale!r}.")
    if _may_miss_a_tumour(case, how):
        raise ValueError(UNMASKED)
    bladder = outline(case, how)
    if bladder.refusal:
        if how.list_refused:
            return [{"refused": bladder.refusal}]
        raise ValueError(_refusal(bladder))
    parts = {
        (sector, "main"): bladder.shells * ((bladder.sectors == sector) | (sector == 0))
        for sector in LEVELS[how.level]
    } | {(0, str(name)): varied(bladder, name, how) for name in how.variants}
    standard = nyul.standardise(bladder.corrected(), how.scale)
    box = box_around(np.any([*parts.values()], axis=0), np.array([0, 6, 6]))  # all that windows see
    features = feature_rows(standard[box], [shells[box] for shells in parts.values()])

    voxel_ml = math.prod(bladder.scan.GetSpacing()) / 1000
    rows: list[Row] = []
    for ((sector, variant), shells), values in zip(parts.items(), features, strict=True):
        tumours = bladder.tumours[shells > 0]
        about: dict[str, float | str] = {"refused": ""} if how.list_refused else {}
        about |= {} if how.level == "patient" else {"sector": sector}
        about |= {"variant": variant} if how.variants else {}
        about |= {"automatic": int(bladder.automatic), "doubtful": int(bladder.doubtful)}
        about |= {f"{s}_ml": np.sum(shells == k) * voxel_ml for k, s in enumerate(SHELLS, 1)}
        about["tumour_ml"] = np.count_nonzero(tumours) * voxel_ml if case.has("tumours") else np.nan
        about["tumour_labels"] = " ".join(f"{label:g}" for label in np.unique(tumours) if label)
        rows.append(about | dict(zip(FEATURES, values.tolist(), strict=True)))
    return rows


def learn_scale(cases: Iterable[Case], how: Settings, most: int) -> tuple[nyul.Scale, list[str]]:
    """A scale from the first `most` cases that can be outlined, and their ids."""
    scans, problems = {}, []
    for case in cases:
        try:
            if (bladder := outline(case, how)).refusal:
                raise ValueError(_refusal(bladder))
            nyul.landmarks_of(scan := bladder.corrected())
        except (ValueError, OSError, RuntimeError) as error:  # measuring the case will name it
            problems.append(f"{case.case_id}: {error}")
            continue
        scans[case.case_id] = scan
        if len(scans) == most:
            break
    if not scans:
        raise ValueError("\n  ".join(["No case can give an intensity scale:", *problems]))
    return nyul.learn_scale(scans.values()), sorted(scans)


def save_scale(scale: nyul.Scale) -> Path:
    """Writes it under the output folder. The file is named by its content, so none is lost."""
    path = out_folder() / "scales" / f"bladder-{checksums.of_value(asdict(scale))[:12]}.json"
    with whole_file(path) as draft:
        nyul.write_scale(scale, draft)
    return path


def prepare(cohort: Cohort, how: Settings) -> tuple[Settings, list[str]]:
    if all(_may_miss_a_tumour(case, how) for case in cohort.cases):
        raise ValueError(f"No case can be measured. {UNMASKED.replace('It has', 'Each has')}")
    notes, scale = [], how.scale
    if not scale:
        # Drawn by their ids alone, so that the order of the rows does not matter.
        drawn = sorted(cohort.cases, key=lambda case: checksums.of_value(case.case_id))
        scale, teachers = learn_scale(drawn, how, SCALE_SCANS)
        learned = f"No intensity scale was given, so one was learned from {', '.join(teachers)}"
        try:
            notes.append(
                f"{learned} and saved as {save_scale(scale)}. Give it as the setting scale to "
                "make other cohorts comparable."
            )
        except OSError as error:
            notes.append(f"{learned}. It could not be saved: {error}")
    given = sum(_is_given(c, "lumen", how) or _is_given(c, "wall", how) for c in cohort.cases)
    if count := len(cohort.cases) - given:
        notes.append(
            f"The lumen is found automatically in {count} of {len(cohort.cases)} cases, and their "
            f"wall is a band of {how.wall_mm:g} mm. The column doubtful marks outlines to check."
        )
    # From here on the scale's numbers stand for its file, so the cache notices a changed one.
    loaded = scale if isinstance(scale, nyul.Scale) else nyul.read_scale(scale)
    return replace(how, scale=loaded), notes


RECIPE = Recipe("bladder", Settings, ("t2w",), measure, prepare, find)
