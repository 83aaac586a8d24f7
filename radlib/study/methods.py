"""The parts of a report that only describe: the patients, the extraction and the checklist."""

from collections.abc import Mapping
from importlib.metadata import version

import numpy as np
import pandas as pd

from radlib.recipes import ibsi
from radlib.recipes.settings import make_settings
from radlib.report import listed
from radlib.study.cases import Cases
from radlib.study.load import Study
from radlib.texture.catalogue import FAMILIES

# The 58 items of CLEAR (Kocak et al. 2023), by number, grouped and worded by us. The last field
# is what a study needs in order to meet them: nothing more, or something that only an author has.
CLEAR = (
    ((1, 2, 3, 4, 5, 6), "title, abstract, keywords and introduction", "author"),
    ((7, 8, 9, 10), "the checklist itself, ethics, sample size and the kind of study", "author"),
    ((11, 12, 45), "who was eligible, and the flow charts", "author"),
    ((13, 14), "the data's source and earlier uses", "author"),
    ((15, 38), "how patients were split and models tested", ""),
    ((16,), "the scanning protocol", "author"),
    ((17, 18), "what the clinical columns and the label mean", "author"),
    ((19, 20), "how the masks were drawn, and by whom", "author"),
    ((21, 22, 23, 24), "preprocessing, resampling, grey levels and filters", "settings"),
    ((25, 26, 28), "the extraction's software, families and settings", "settings"),
    ((27,), "the number of features", ""),
    ((29, 30, 32, 33), "missing values, class balance, scaling and selection", ""),
    ((31,), "the features' reliability under another mask", "perturbed"),
    ((34, 35, 37), "the model and its tuning", ""),
    ((36,), "confounding by size and site", "baseline"),
    ((39, 40, 47), "performance, with its uncertainty", ""),
    ((41, 42, 48), "comparison with models that use no radiomics", "baseline"),
    ((43, 46), "the features chosen, and their weights", ""),
    ((44,), "the patients' characteristics", "clinical"),
    ((49, 50, 51, 52), "the discussion", "author"),
    ((53, 54, 55, 56, 57, 58), "sharing the data, this notebook and model.json", "author"),
)


def checklist(study: Study) -> tuple[dict[tuple[int, ...], str], ...]:
    """The items of CLEAR that the report meets, and those that it leaves to the author."""
    has = {
        "": True,
        "author": False,
        "settings": study.inputs.recipe == "ibsi",
        "perturbed": study.train.perturbed is not None,
        "baseline": bool(study.train.volume),
        "clinical": bool(study.train.clinical),
    }
    return tuple({n: words for n, words, needs in CLEAR if has[needs] == met} for met in (1, 0))


def extraction(study: Study) -> str:
    """Plain text, which may hold the user's column names."""
    inputs, count = study.inputs, len(study.train.features)
    if inputs.recipe != "ibsi":
        maker = f", made by radlib's recipe {inputs.recipe}" * bool(inputs.recipe)
        return f"The {count:,} features came from a ready table{maker}."
    settings = make_settings(ibsi.Settings, inputs.settings, "The recipe ibsi")
    names = [
        FAMILIES[f].short or FAMILIES[f].title if f in FAMILIES else f for f in settings.families
    ]
    families = "all eleven families" if "all" in names else listed(names)
    sentences = [
        f"radlib {version('radlib')} measured {count:,} features in each mask, from {families}.",
        ibsi.describe(settings),
        "Images were not resampled." * (not settings.spacing),
        "No filter was applied." * (not settings.filters),
        *(
            f"Training scans in {column} had pixels of {_span(seen.pixel_mm)} mm, and slices "
            f"{_span(seen.slice_mm)} mm apart."
            for column, seen in inputs.scans.items()
        ),
    ]
    if settings.perturb_mm:
        sentences.append(
            "Every feature was measured again in a mask whose outline was moved at random within "
            f"each slice, with a standard deviation of {settings.perturb_mm:g} mm."
        )
    if settings.nyul_images():
        sentences.append(
            "The Nyul scale was learned once from the training scans, without labels, and not "
            "again in each fold."
        )
    return " ".join(filter(None, sentences))


def characteristics(sets: Mapping[str, Cases]) -> pd.DataFrame:
    """A column for each class of each set: counts, and medians with quartiles."""
    columns = {}
    for name, cases in sets.items():
        for side, words in ((1, "positive"), (0, "negative")):
            part = cases.take(np.flatnonzero(cases.y == side))
            cells = {"Cases (patients)": f"{len(part):,} ({len(set(part.patients)):,})"}
            for term in cases.volume:
                cells[term.removeprefix("log ")] = _summary(np.exp(part.table[term]))
            for term in cases.clinical:
                cells[term] = _summary(part.table[term], set(cases.table[term].dropna()) <= {0, 1})
            columns[f"{name}, {words}"] = cells
    return pd.DataFrame(columns)


def _summary(values: pd.Series, yes_or_no: bool = False) -> str:
    if values.count() < 3:
        return "–"
    low, middle, high = (
        f"{x:,.0f}" if abs(x) >= 100 else f"{x:.3g}" for x in values.quantile([0.25, 0.5, 0.75])
    )
    missing = f"; {values.isna().sum():,} missing" * values.hasnans
    return (f"{values.mean():.0%}" if yes_or_no else f"{middle} ({low} to {high})") + missing


def _span(ends: tuple[float, float]) -> str:
    return " to ".join(dict.fromkeys(f"{end:g}" for end in ends))
