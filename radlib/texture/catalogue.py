"""Every feature's name, label, formula and value on a flat region, read from features.toml.

`FEATURES` maps a name such as "cm_contrast" to its `Feature`. `FAMILIES` maps a prefix such as "cm"
to its `Family`. `NAMES` maps a prefix to its features' names, in the order in which the kernels
compute them.
"""

import math
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Feature:
    """The catalogue's entry for one feature. `FEATURES` holds them all, by name.

    Attributes
    ----------
    name : str
        The name that `radlib.features` returns. It is IBSI's tag, without the aggregation.
    family : str
        The prefix of the feature's family, which is a key of `FAMILIES`.
    label : str
        The name in words.
    formula : str
        The definition in LaTeX. The family's `notation` explains its symbols.
    flat : float or str
        The value when every voxel has grey level 1. It is given in words if it depends on the
        region.
    ibsi : str
        IBSI's permanent identifier.
    pyradiomics : str
        The feature's name in PyRadiomics, or "" if PyRadiomics does not have it.

    Examples
    --------
    >>> from radlib.texture import FEATURES
    >>> feature = FEATURES["cm_contrast"]
    >>> feature.label, feature.ibsi, feature.pyradiomics
    ('Contrast', 'ACUI', 'glcm_Contrast')
    """

    name: str
    family: str
    label: str
    formula: str
    flat: float | str
    ibsi: str
    pyradiomics: str


@dataclass(frozen=True)
class Family:
    """The catalogue's entry for one family of features. `FAMILIES` holds them all, by prefix.

    Attributes
    ----------
    title : str
        The family's name in words.
    short : str
        The word that `label` puts before its features, such as "GLCM". It may be empty.
    notation : str
        Markdown that defines the symbols in the family's formulas.

    Examples
    --------
    >>> from radlib.texture import FAMILIES, NAMES
    >>> FAMILIES["rlm"].title, FAMILIES["rlm"].short
    ('Run length matrix', 'GLRLM')
    >>> NAMES["rlm"][:2]
    ('rlm_sre', 'rlm_lre')
    """

    title: str
    short: str
    notation: str


def _read_catalogue() -> tuple[dict[str, Family], dict[str, Feature], dict[str, tuple[str, ...]]]:
    """Read the families, the features, and the names in each family."""
    text = Path(__file__).with_name("features.toml").read_text(encoding="utf-8")
    families, features, names = {}, {}, {}
    for prefix, table in tomllib.loads(text).items():
        families[prefix] = Family(table["title"], table["short"], table["notation"])
        names[prefix] = tuple(f"{prefix}_{tag}" for tag in table["features"])
        for name, row in zip(names[prefix], table["features"].values(), strict=True):
            features[name] = Feature(name, prefix, *row)
    return families, features, names


FAMILIES, FEATURES, NAMES = _read_catalogue()
DEFAULT_FAMILIES = ("stat", "ih", "cm", "rlm", "szm", "ngt")

_ACRONYMS = {"t2w": "T2W", "adc": "ADC", "dwi": "DWI", "dce": "DCE", "jim": "JIM", "mrdi": "MRDI"}


def label(column: str) -> str:
    """Put the name of a feature column into words, for a figure or a table.

    Parameters
    ----------
    column : str
        A feature's name, such as "cm_contrast". It may have other words before and after it,
        joined by underscores, such as the name of the image.

    Returns
    -------
    str
        The readable name. A column that names no feature is returned unchanged.

    Examples
    --------
    >>> from radlib.texture import label
    >>> label("t2w_cm_contrast"), label("jim_cm_diff_var"), label("stat_mean"), label("age")
    ('T2W GLCM contrast', 'JIM difference variance', 'Mean', 'age')
    """
    padded = f"_{column}_"
    matches = [name for name in FEATURES if f"_{name}_" in padded]
    if not matches:
        return column
    feature = FEATURES[max(matches, key=len)]
    before, _, after = padded.partition(f"_{feature.name}_")
    words = [_ACRONYMS.get(word, word) for word in before.split("_")]
    if words[-1] != "JIM":  # the JIM has the GLCM's features, but is another matrix
        words.append(FAMILIES[feature.family].short)
    words.append(feature.label[0].lower() + feature.label[1:])
    text = " ".join(word for word in words if word)
    if suffix := after.replace("_", " ").strip():
        text += f", {suffix}"
    return text[0].upper() + text[1:]


def select(wanted: str | Iterable[str] | None) -> list[str]:
    """List the features that a ``families`` argument asks for.

    Parameters
    ----------
    wanted : str, iterable of str or None
        Prefixes of families, names of single features, or "all". None is the default families.

    Returns
    -------
    list of str
        The features' names, in the catalogue's order.
    """
    if wanted is None:
        wanted = DEFAULT_FAMILIES
    elif isinstance(wanted, str):
        wanted = (wanted,)
    return list(_select(tuple(wanted)))


@lru_cache(maxsize=64)
def _select(wanted: tuple[str, ...]) -> list[str]:
    """Do the work of `select`, which would otherwise take longer than a small region does."""
    chosen: set[str] = set()
    for item in wanted:
        if item == "all":
            chosen.update(FEATURES)
        elif item in NAMES:
            chosen.update(NAMES[item])
        elif item in FEATURES:
            chosen.add(item)
        else:
            raise ValueError(
                f"{item!r} is neither a feature nor one of the families {', '.join(NAMES)} or all."
                + _suggestion(str(item))
            )
    if not chosen:
        raise ValueError(f"Choose at least one family from {', '.join(NAMES)}.")
    return [name for name in FEATURES if name in chosen]


def _suggestion(unknown: str) -> str:
    """Suggest the prefix of a family that was given by its usual name, or a similar name."""
    meant = [key for key, family in FAMILIES.items() if family.short.lower() == unknown.lower()]
    if not (unknown and meant):
        meant = get_close_matches(unknown, [*NAMES, *FEATURES], 1)
    return f" Did you mean {meant[0]}?" if meant else ""


def families_of(names: Iterable[str]) -> frozenset[str]:
    """Find the families that some features belong to.

    Parameters
    ----------
    names : iterable of str
        Names of features.

    Returns
    -------
    frozenset of str
        The families' prefixes.
    """
    return _families_of(tuple(names))


@lru_cache(maxsize=64)
def _families_of(names: tuple[str, ...]) -> frozenset[str]:
    """Do the work of `families_of`, once for each list of names."""
    return frozenset(FEATURES[name].family for name in names)


def mean_features(family: str, sums: np.ndarray, n_matrices: float) -> dict[str, float]:
    """Average a family's features over some matrices, and name them.

    Parameters
    ----------
    family : str
        The family's prefix.
    sums : ndarray
        Each feature's sum over the matrices, in the catalogue's order.
    n_matrices : float
        The number of matrices.

    Returns
    -------
    dict of str to float
        The mean of each feature. All are NaN if there was no matrix.
    """
    means = sums if n_matrices == 1 else sums / (n_matrices or math.nan)
    return dict(zip(NAMES[family], means.tolist(), strict=True))
