"""What every recipe provides, and how one is found by name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import pandas as pd
import SimpleITK as sitk

from radlib.cohorts.case import Case
from radlib.cohorts.table import Cohort

NAMES = ("jim", "multicentre", "radiogenomics", "bladder", "ibsi", "pyradiomics")

Row = Mapping[str, float | str]


@dataclass(frozen=True)
class Found:
    """The masks that a recipe found by itself, for ``radlib check`` to show.

    Parameters
    ----------
    masks : mapping of str to SimpleITK.Image
        Each 0/1 mask, under the column in which a user would supply a corrected one.
    doubts : sequence of str, optional
        Reasons to look at the case, which can still be measured.
    faults : sequence of str, optional
        Reasons why the recipe will refuse to measure the case.

    Examples
    --------
    >>> import SimpleITK as sitk
    >>> Found({"gland": sitk.Image(4, 4, 4, sitk.sitkUInt8)}, doubts=["It is very small."]).doubts
    ['It is very small.']
    """

    masks: Mapping[str, sitk.Image]
    doubts: Sequence[str] = ()
    faults: Sequence[str] = ()


@dataclass(frozen=True)
class Recipe:
    """A method that takes a case to its features.

    Parameters
    ----------
    name : str
        The name that ``--recipe`` takes.
    settings : type
        A class made by `checked`, with a default for every setting.
    columns : tuple of str
        The columns that the cohort table must have.
    measure : callable
        ``measure(case, settings)`` gives one row of features by name. It may give a list of rows,
        such as slices or sectors, with a column of its own that distinguishes them.
    prepare : callable, optional
        ``prepare(cohort, settings)`` sees the whole cohort once, before any case is measured. It
        returns the settings to use, and a list of notes for the user.
    find : callable, optional
        ``find(case, settings)`` gives ``radlib check`` the masks that `measure` would find by
        itself, as a `Found`. It runs without `prepare`.
    resolve : callable, optional
        ``resolve(cohort, settings)`` is the quick part of `prepare`, and returns the settings.
        ``radlib check`` runs it before `find`.
    review : callable, optional
        ``review(table, settings)`` sees the finished table of features, and returns more notes.

    Examples
    --------
    >>> import SimpleITK as sitk
    >>> from radlib.recipes import checked
    >>> @checked
    ... class Settings:
    ...     mask: str = "mask"
    >>> def measure(case, settings):
    ...     return {"voxels": sitk.GetArrayFromImage(case.mask(settings.mask)).sum()}
    >>> Recipe("size", Settings, ("mask",), measure).name
    'size'
    """

    name: str
    settings: type
    columns: tuple[str, ...]
    measure: Callable[[Case, Any], Row | list[Row]]
    prepare: Callable[[Cohort, Any], tuple[Any, list[str]]] | None = None
    find: Callable[[Case, Any], Found] | None = None
    resolve: Callable[[Cohort, Any], Any] | None = None
    review: Callable[[pd.DataFrame, Any], list[str]] | None = None


def find_recipe(name: str) -> Recipe:
    """Load one of radlib's recipes by its name.

    Parameters
    ----------
    name : str
        ``"ibsi"``, ``"pyradiomics"``, or a paper's: ``"jim"``, ``"multicentre"``,
        ``"radiogenomics"`` or ``"bladder"``.

    Returns
    -------
    Recipe
        The recipe. ``help(recipe.settings)`` explains its settings.

    Examples
    --------
    >>> find_recipe("ibsi").settings().interpolation
    'linear'
    """
    if name not in NAMES:
        raise ValueError(f"There is no recipe {name!r}. Choose from {', '.join(NAMES)}.")
    return import_module(f"radlib.recipes.{name}").RECIPE
