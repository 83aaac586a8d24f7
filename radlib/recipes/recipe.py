"""What every recipe provides, and how one is found by name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import SimpleITK as sitk

from radlib.cohorts.case import Case
from radlib.cohorts.table import Cohort

NAMES = ("jim", "multicentre", "radiogenomics", "bladder", "ibsi", "pyradiomics")

Row = Mapping[str, float | str]


@dataclass(frozen=True)
class Found:
    """0/1 masks that a recipe found by itself, under the columns that would give them back."""

    masks: Mapping[str, sitk.Image]
    doubts: Sequence[str] = ()
    faults: Sequence[str] = ()


@dataclass(frozen=True)
class Recipe:
    """A study's way from a case to its features.

    `settings` is a frozen dataclass with a default for every field. `columns` are those that
    the cohort table must have. `measure` gives one row, or several (slices, sectors) that it
    tells apart by a column of its own. `prepare` sees the whole cohort once, before any case
    is measured, and returns the settings to use and notes for the user. `find` gives
    `radlib check` the outlines that `measure` would find by itself. It runs without `prepare`.
    """

    name: str
    settings: type
    columns: tuple[str, ...]
    measure: Callable[[Case, Any], Row | list[Row]]
    prepare: Callable[[Cohort, Any], tuple[Any, list[str]]] | None = None
    find: Callable[[Case, Any], Found] | None = None
    resolve: Callable[[Cohort, Any], Any] | None = None


def find_recipe(name: str) -> Recipe:
    if name not in NAMES:
        raise ValueError(f"There is no recipe {name!r}. Choose from {', '.join(NAMES)}.")
    return import_module(f"radlib.recipes.{name}").RECIPE
