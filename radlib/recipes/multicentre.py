"""Nketiah et al. 2021: histograms of T2W and ADC, and T2W texture, from raw scans."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
import SimpleITK as sitk
from pydantic import Field, NonNegativeInt

from radlib.api import features
from radlib.cohorts.case import Case
from radlib.cohorts.table import Cohort
from radlib.imaging.bias import correct_bias
from radlib.imaging.box import mask_centre
from radlib.imaging.diffusion import fit_adc, lowest_b
from radlib.imaging.grids import image_like
from radlib.imaging.registration import carry_mask, register_rigid
from radlib.imaging.resegment import resegment
from radlib.recipes.prostate.gland import doubts_about, find_gland, require_model
from radlib.recipes.prostate.reference_tissue import (
    Reference,
    find_reference,
    offsets_from,
    pseudo_t2,
)
from radlib.recipes.recipe import Found, Recipe
from radlib.recipes.settings import checked

# The features of the paper's Table 2, in its order.
HISTOGRAM = {
    "stat_kurt": "kurtosis",
    "stat_max": "maximum",
    "stat_mean": "mean",
    "stat_median": "median",
    "stat_min": "minimum",
    "stat_p10": "10th percentile",
    "stat_p25": "25th percentile",
    "stat_p75": "75th percentile",
    "stat_p90": "90th percentile",
    "stat_skew": "skewness",
    "stat_sd": "standard deviation",
}
TEXTURE = {
    "cm_energy": "angular second moment",
    "cm_auto_corr": "autocorrelation",
    "cm_clust_prom": "cluster prominence",
    "cm_clust_shade": "cluster shade",
    "cm_contrast": "contrast",
    "cm_corr": "correlation",
    "cm_diff_entr": "difference entropy",
    "cm_diff_var": "difference variance",
    "cm_dissimilarity": "dissimilarity",
    "cm_joint_entr": "entropy",
    "cm_info_corr1": "information correlation 1",
    "cm_info_corr2": "information correlation 2",
    "cm_inv_diff_mom": "inverse difference moment",
    "cm_joint_max": "maximum probability",
    "cm_sum_avg": "sum average",
    "cm_sum_entr": "sum entropy",
    "cm_sum_var": "sum variance",
    "cm_joint_var": "variance",
    "rlm_glnu": "grey-level non-uniformity",
    "rlm_hgre": "high grey-level run emphasis",
    "rlm_lgre": "low grey-level run emphasis",
    "rlm_lre": "long-run emphasis",
    "rlm_lrhge": "long-run high grey-level emphasis",
    "rlm_lrlge": "long-run low grey-level emphasis",
    "rlm_rlnu": "run-length non-uniformity",
    "rlm_r_perc": "run percentage",
    "rlm_sre": "short-run emphasis",
    "rlm_srhge": "short-run high grey-level emphasis",
    "rlm_srlge": "short-run low grey-level emphasis",
}
TISSUES = ("fat", "muscle")
WHOLE_SCAN_MM = 120  # a narrower image is a crop
SPHERE_MM = 5  # the radius of the region around a position that has no mask


@checked
class Settings:
    """`n4` and `normalise` are "on", "off" or "auto": on unless the cohort's scans are crops.

    ADC is fitted from the "dwi", or is the "scanner"'s map; a case with only one uses that.
    `sigmas` marks outliers. `shuffled` adds the texture of each region with its voxels shuffled.
    """

    n4: Literal["auto", "on", "off"] = "auto"
    normalise: Literal["auto", "on", "off"] = "auto"
    adc_from: Literal["dwi", "scanner"] = "dwi"
    sigmas: Annotated[float, Field(ge=1)] = 3.0
    bins: Annotated[int, Field(ge=2)] = 32
    shuffled: bool = False
    seed: NonNegativeInt = 0


@dataclass(frozen=True)
class Scans:
    """One case at each step of preprocessing. A step that did not run leaves None, or no change."""

    raw: sitk.Image
    corrected: sitk.Image
    reference: Reference | None
    t2w: sitk.Image
    mask: sitk.Image
    centre: tuple[float, ...]  # of the gland, or else of the lesion
    adc: sitk.Image | None
    motion: sitk.Transform | None
    adc_mask: sitk.Image | None


def readable(feature: str) -> str:
    """A feature under the paper's name for it: `t2w_cm_energy` is T2W angular second moment."""
    image, name = feature.split("_", 1)
    return f"{image.upper()} {(HISTOGRAM | TEXTURE)[name]}"


def preprocess(case: Case, how: Settings) -> Scans:
    raw = case.image("t2w")
    mask = _lesion(case, raw)
    gland = _gland(case, raw, mask, how)
    centre = mask_centre(mask if gland is None else gland)
    corrected, reference = _reference(case, raw, centre, how)
    t2w = corrected if reference is None else pseudo_t2(corrected, reference)

    adc = motion = None
    if case.has("adc") and (how.adc_from == "scanner" or not case.has("dwi")):
        adc = case.image("adc")
    if case.has("dwi"):
        dwi = case.series("dwi")
        adc = fit_adc(dwi) if adc is None else adc
        motion = register_rigid(lowest_b(dwi), corrected, centre)
    adc_mask = None if adc is None else carry_mask(mask, adc, motion)
    return Scans(raw, corrected, reference, t2w, mask, centre, adc, motion, adc_mask)


def find(case: Case, how: Settings) -> Found:
    """The gland, fat and muscle, where the recipe needs them and the row does not give them."""
    raw = case.image("t2w")
    if not (_runs(how.normalise, raw) and _searches(case)):
        return Found({})
    gland = _gland(case, raw, _lesion(case, raw), how)
    _, reference = _reference(case, raw, mask_centre(gland), how)
    masks = {"gland": gland} | {name: getattr(reference, name) for name in TISSUES}
    doubts = [] if case.has("gland") else doubts_about(gland)
    return Found({name: mask for name, mask in masks.items() if not case.has(name)}, doubts)


def _lesion(case: Case, t2w: sitk.Image) -> sitk.Image:
    return case.mask("mask", like=t2w) if case.has("mask") else _sphere(t2w, case.position)


def _searches(case: Case) -> bool:
    return not all(map(case.has, TISSUES))


def _gland(case: Case, t2w: sitk.Image, lesion: sitk.Image, how: Settings) -> sitk.Image | None:
    """The row's own gland or, if fat and muscle must be found beside it, the network's."""
    if case.has("gland"):
        return case.mask("gland")
    if not (_runs(how.normalise, t2w) and _searches(case)):
        return None
    try:
        return find_gland(t2w, holding=lesion)
    except ValueError as error:
        raise ValueError(
            f"The scan cannot be normalised by fat and muscle. {error} For another organ, give "
            "fat and muscle masks, or set normalise=off."
        ) from error


def _reference(
    case: Case, raw: sitk.Image, centre: tuple[float, ...], how: Settings
) -> tuple[sitk.Image, Reference | None]:
    """The scan after N4, and its fat and muscle."""
    corrected = correct_bias(raw) if _runs(how.n4, raw) else raw
    if not _runs(how.normalise, raw):
        return corrected, None
    given = {name: case.mask(name, like=raw) for name in TISSUES if case.has(name)}
    return corrected, find_reference(corrected, centre, **given)


def without_outliers(
    image: sitk.Image, mask: sitk.Image, how: Settings
) -> tuple[np.ndarray, np.ndarray]:
    """The image as an array, and which of its voxels are measured."""
    values = sitk.GetArrayFromImage(image)
    return values, resegment(values, sitk.GetArrayViewFromImage(mask), sigmas=how.sigmas)


def histogram(values: np.ndarray, inside: np.ndarray) -> dict[str, float]:
    found = features(values, inside, families="stat")
    # IBSI defines the variance and the interquartile range, but not these three.
    quartiles = np.percentile(values[inside].astype(float), [25, 75])
    found["stat_p25"], found["stat_p75"] = quartiles.tolist()
    found["stat_sd"] = found["stat_var"] ** 0.5
    return {name: found[name] for name in HISTOGRAM}


def texture(values: np.ndarray, inside: np.ndarray, how: Settings) -> dict[str, float]:
    found = features(values, inside, bins=how.bins, aggregation="2d_avg", families=["cm", "rlm"])
    return {name: found[name] for name in TEXTURE}


def shuffle_voxels(values: np.ndarray, inside: np.ndarray, seed: int) -> np.ndarray:
    """The same region and the same histogram, with no pattern left."""
    mixed = values.copy()
    mixed[inside] = np.random.default_rng(seed).permutation(values[inside])
    return mixed


def measure(case: Case, how: Settings) -> dict[str, float]:
    scans = preprocess(case, how)
    values, inside = without_outliers(scans.t2w, scans.mask, how)
    groups = {"t2w": histogram(values, inside) | texture(values, inside, how)}
    if scans.adc is not None:
        groups["adc"] = histogram(*without_outliers(scans.adc, scans.adc_mask, how))
    if how.shuffled:
        groups["shuffled"] = texture(shuffle_voxels(values, inside, how.seed), inside, how)
    voxels = np.count_nonzero(sitk.GetArrayViewFromImage(scans.mask))
    volume = voxels * np.prod(scans.mask.GetSpacing()) / 1000 if case.has("mask") else np.nan
    groups["mask"] = {"voxels": int(voxels), "ml": float(volume)}
    return {f"{image}_{name}": x for image, found in groups.items() for name, x in found.items()}


def prepare(cohort: Cohort, how: Settings) -> tuple[Settings, list[str]]:
    """Settles "auto" once, so that every case is on one scale, and says what the cohort lacks."""
    cases = cohort.cases
    unmasked = [case for case in cases if not case.has("mask")]
    if lost := [case.case_id for case in unmasked if not all(case.has(axis) for axis in "xyz")]:
        raise ValueError(f"These cases need a mask or a position (x, y, z): {', '.join(lost)}.")
    if "auto" in (how.n4, how.normalise):
        whole = _mostly_whole(cases)
        marked = not any(map(_searches, cases))
        for name, wanted in (("n4", whole), ("normalise", whole or marked)):
            if getattr(how, name) == "auto":
                how = replace(how, **{name: "on" if wanted else "off"})  # type: ignore[arg-type]

    searched = [case for case in cases if how.normalise == "on" and _searches(case)]
    if glandless := sum(not case.has("gland") for case in searched):
        require_model()

    notes = []
    if how.n4 == "off":
        notes.append("N4 is off. It needs whole scans, not crops.")
    if how.normalise == "off":
        notes.append(
            "Fat and muscle normalisation is off. It needs whole prostate scans. T2W histogram "
            "features are then in each scanner's own units, which handicaps them."
        )
    no_diffusion = sum(not (case.has("dwi") or case.has("adc")) for case in cases)
    unregistered = sum(case.has("adc") and not case.has("dwi") for case in cases)
    counts = {
        "have no diffusion data, so they have no ADC features": no_diffusion,
        "have an ADC map but no diffusion series, so their masks are not registered": unregistered,
        f"have no mask, so their region is a sphere of radius {SPHERE_MM} mm": len(unmasked),
        "have no gland, so a network finds it. `radlib check` shows its outlines": glandless,
    }
    return how, notes + [f"{n} of {len(cases)} cases {lack}." for lack, n in counts.items() if n]


def _mostly_whole(cases: tuple[Case, ...]) -> bool:
    votes = []
    for case in cases[:: max(1, len(cases) // 15)]:
        try:
            votes.append(_runs("auto", case.image("t2w")))
        except (ValueError, OSError):
            continue  # it fails again, by name, when it is measured
    return 2 * sum(votes) >= len(votes)


def _runs(switch: str, t2w: sitk.Image) -> bool:
    width = np.multiply(t2w.GetSize(), t2w.GetSpacing())[:2].min()
    return switch == "on" or (switch == "auto" and bool(width >= WHOLE_SCAN_MM))


def _sphere(t2w: sitk.Image, position: tuple[float, ...]) -> sitk.Image:
    inside = sum(along**2 for along in offsets_from(t2w, position)) <= SPHERE_MM**2
    if not np.any(inside):
        raise ValueError(f"The position {list(position)} lies outside the T2W image.")
    return image_like(np.asarray(inside), t2w)


RECIPE = Recipe("multicentre", Settings, ("t2w",), measure, prepare, find)
