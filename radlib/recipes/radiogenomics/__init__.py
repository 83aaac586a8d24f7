"""Dinis Fernandes et al. 2023: texture and perfusion maps, summarised over each lesion slice."""

from radlib.cohorts.case import Case
from radlib.cohorts.table import Cohort
from radlib.recipes.prostate.gland import doubts_about, require_model
from radlib.recipes.radiogenomics.scans import gland_mask
from radlib.recipes.radiogenomics.settings import Settings
from radlib.recipes.radiogenomics.slices import measure
from radlib.recipes.recipe import Found, Recipe


def prepare(cohort: Cohort, how: Settings) -> tuple[Settings, list[str]]:
    """Names every missing image before any work starts."""
    masked = [case for case in cohort.cases if case.has("mask")]
    fitted = [case for case in masked if how.adc == "fitted" or not case.has("adc")]
    problems = [
        f"These cases have no {column}: {', '.join(lacking)}."
        for column, cases in (("t2w", masked), ("dce", masked), ("dwi", fitted))
        if (lacking := [case.case_id for case in cases if not case.has(column)])
    ]
    if not masked:
        problems.append("No case has a mask.")
    if problems:
        raise ValueError(" ".join([*problems, "The recipe needs t2w, dce, and adc or dwi."]))

    notes = []
    if unoutlined := [case.case_id for case in masked if not case.has("gland")]:
        require_model()
        notes.append(
            f"A U-Net outlines the gland of these cases: {', '.join(unoutlined)}. "
            "`radlib check` shows its outlines."
        )
    if blank := [case.case_id for case in cohort.cases if not case.has("mask")]:
        notes.append(f"These cases have no mask, so their rows are blank: {', '.join(blank)}.")
    if 0 < len(fitted) < len(masked):
        notes.append(
            f"ADC was fitted for {len(fitted)} cases, and is the scanner's for the others. "
            "A model may learn that difference."
        )
    return how, notes


def find(case: Case, _: Settings) -> Found:
    """The gland, where the row gives none."""
    if case.has("gland"):
        return Found({})
    gland = gland_mask(case)
    return Found({"gland": gland}, doubts_about(gland))


RECIPE = Recipe("radiogenomics", Settings, ("t2w", "dce", "mask"), measure, prepare, find)
