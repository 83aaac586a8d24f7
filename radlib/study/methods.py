"""The parts of a report that only describe: the patients, the extraction and the checklist."""

from collections.abc import Mapping
from importlib.metadata import version

import numpy as np
import pandas as pd
from scipy.stats.mstats import hdquantiles

from radlib.recipes import ibsi
from radlib.recipes.settings import make_settings
from radlib.report import listed
from radlib.study.cases import FEWEST_AVERAGED, FEWEST_NAMED, Cases
from radlib.study.inputs import LOG
from radlib.study.load import Study
from radlib.texture.catalogue import FAMILIES

# The 58 items of CLEAR (Kocak et al. 2023), by number, grouped and worded by us. The last field
# is what a study needs in order to meet them: nothing more, or something that only an author has.
CLEAR: tuple[tuple[tuple[int, ...], str, str], ...] = (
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


def checklist(study: Study) -> tuple[dict[tuple[int, ...], str], dict[tuple[int, ...], str]]:
    """Sort the items of the CLEAR checklist by whether the report meets them.

    Parameters
    ----------
    study : Study
        The study that is reported.

    Returns
    -------
    met, left_to_author : dict
        Each key is a tuple of item numbers, and its value is the topic that those items share.

    Examples
    --------
    >>> from radlib.study import load_study
    >>> cohort = pd.DataFrame({"case_id": range(40), "invasive": [0, 1] * 20, "age": range(40, 80)})
    >>> features = pd.DataFrame({"case_id": range(40), "t2w_cm_contrast": np.arange(40) % 7 / 2})
    >>> study = load_study(cohort, "invasive", clinical=["age"], features=features)
    >>> met, left_to_author = checklist(study)
    >>> met[(44,)]
    "the patients' characteristics"
    """
    has = {
        "": True,
        "author": False,
        "settings": study.inputs.recipe == "ibsi",
        "perturbed": study.train.perturbed is not None,
        "baseline": bool(study.train.volume),
        "clinical": bool(study.train.clinical),
    }
    met = {numbers: topic for numbers, topic, needs in CLEAR if has[needs]}
    left_to_author = {numbers: topic for numbers, topic, needs in CLEAR if not has[needs]}
    return met, left_to_author


def extraction(study: Study) -> str:
    """Describe where a study's features came from, for the report's methods.

    Parameters
    ----------
    study : Study
        The study that is reported.

    Returns
    -------
    str
        Plain text, which may hold the user's column names.

    Examples
    --------
    >>> from radlib.study import load_study
    >>> cohort = pd.DataFrame({"case_id": range(40), "invasive": [0, 1] * 20, "age": range(40, 80)})
    >>> features = pd.DataFrame({"case_id": range(40), "t2w_cm_contrast": np.arange(40) % 7 / 2})
    >>> features["t2w_stat_mean"] = np.arange(40) % 9 / 2
    >>> study = load_study(cohort, "invasive", clinical=["age"], features=features)
    >>> extraction(study)
    'The 2 features came from a ready table.'
    """
    inputs, count = study.inputs, len(study.train.features)
    if inputs.recipe != "ibsi":
        maker = f", made by radlib's recipe {inputs.recipe}" if inputs.recipe else ""
        return f"The {count:,} features came from a ready table{maker}."
    settings = make_settings(ibsi.Settings, inputs.settings, "The recipe ibsi")
    names = [
        FAMILIES[f].short or FAMILIES[f].title if f in FAMILIES else f for f in settings.families
    ]
    families = "all eleven families" if "all" in names else listed(names)
    sentences = [
        f"radlib {version('radlib')} measured {count:,} features in each mask, from {families}.",
        ibsi.describe(settings),
    ]
    if not settings.spacing:
        sentences.append("Images were not resampled.")
    if not settings.filters:
        sentences.append("No filter was applied.")
    for column, scans in inputs.scans.items():
        sentences.append(
            f"Training scans in {column} had pixels of {_span(scans.pixel_mm)} mm, and slices "
            f"{_span(scans.slice_mm)} mm apart."
        )
    if settings.perturb_mm:
        sentences.append(
            "Every feature was measured again in a mask whose border was moved at random within "
            f"each slice, with a standard deviation of {settings.perturb_mm:g} mm."
        )
    if any(settings.of_image(settings.normalise, image) == "nyul" for image in settings.images):
        sentences.append(
            "The Nyul scale was learned once from the training scans, without labels, and not "
            "again in each fold."
        )
    return " ".join(sentences)


def characteristics(sets: Mapping[str, Cases]) -> pd.DataFrame:
    """Summarise the patients of each class, without showing any one patient's value.

    Medians and quartiles are Harrell and Davis's, which are weighted means of all the values. An
    ordinary median is often one patient's own value.

    Parameters
    ----------
    sets : mapping of str to Cases
        The cohorts, by the names to show.

    Returns
    -------
    DataFrame
        A column of text for each class of each cohort. Its rows are the counts, the volume, the
        clinical columns and the acquisition. A summary of under five patients is a dash.

    Examples
    --------
    >>> from radlib.study import load_study
    >>> cohort = pd.DataFrame({"case_id": range(40), "invasive": [0, 1] * 20, "age": range(40, 80)})
    >>> features = pd.DataFrame({"case_id": range(40), "t2w_cm_contrast": np.arange(40) % 7 / 2})
    >>> study = load_study(cohort, "invasive", clinical=["age"], features=features)
    >>> characteristics({"Training": study.train}).loc["age"].tolist()
    ['60 (50 to 70)', '59 (49 to 69)']
    """
    columns = {}
    for title, cases in sets.items():
        for side, words in ((1, "positive"), (0, "negative")):
            part = cases.take(np.flatnonzero(cases.y == side))
            cells = {"Cases (patients)": f"{len(part):,} ({len(set(part.patients)):,})"}
            for name in cases.volume + cases.clinical + cases.acquisition:
                values = part.table[name].to_numpy()
                if name in cases.volume and name.startswith(LOG):
                    cells[name.removeprefix(LOG)] = _summary(np.exp(values), part.patients)
                else:
                    yes_or_no = name in cases.clinical and set(cases.table[name].dropna()) <= {0, 1}
                    cells[name] = _summary(values, part.patients, yes_or_no)
            columns[f"{title}, {words}"] = cells
    return pd.DataFrame(columns)


def _summary(values: np.ndarray, patients: np.ndarray, yes_or_no: bool = False) -> str:
    """One cell of the table of patients."""
    known = ~np.isnan(values)
    if len(set(patients[known])) < FEWEST_AVERAGED:
        return "–"
    if not yes_or_no:
        low, middle, high = map(_three_digits, hdquantiles(values[known], [0.25, 0.5, 0.75]))
        text = f"{middle} ({low} to {high})"
    elif len(set(patients[values == 1])) < FEWEST_NAMED:
        text = f"under {FEWEST_NAMED} patients"
    elif len(set(patients[values == 0])) < FEWEST_NAMED:
        text = f"all but under {FEWEST_NAMED} patients"
    else:
        text = f"{values[known].mean():.0%}"
    return text if known.all() else f"{text}; {np.sum(~known):,} missing"


def _three_digits(value: float) -> str:
    """A number to three significant digits, or to the nearest whole number if it is larger."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _span(ends: tuple[float, float]) -> str:
    """A range in words, or one number if its ends are equal."""
    return " to ".join(dict.fromkeys(f"{end:g}" for end in ends))
