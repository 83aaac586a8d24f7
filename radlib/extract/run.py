"""Runs a recipe over a cohort."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import pandas as pd

from radlib.cohorts.cache import cache_for
from radlib.cohorts.case import Case
from radlib.cohorts.runner import run_cases
from radlib.cohorts.sharing import shareable
from radlib.cohorts.table import Cohort, missing_columns
from radlib.cohorts.workers import open_workers
from radlib.extract.rows import Block, Rows, as_block
from radlib.recipes.recipe import Recipe, find_recipe
from radlib.recipes.settings import make_settings


class _Names(list):
    """pandas deep-copies `.attrs` at every operation, which is slow for thousands of names."""

    def __deepcopy__(self, _memo: dict) -> "_Names":
        return self


@dataclass(frozen=True)
class Extraction:
    """A table of features and what it was made from. `reused` counts cases from the cache."""

    cohort: Cohort
    recipe: str
    settings: dict[str, Any]
    notes: list[str]
    table: pd.DataFrame
    features: list[str]
    inputs: dict[str, dict[str, str]]
    reused: int
    left_behind: list[str]


def extract(
    cohort: Cohort,
    recipe: str,
    settings: Mapping[str, Any] | None = None,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    keep: Collection[str] = (),
) -> pd.DataFrame:
    """The cohort's ids, numbers and labels, then the recipe's features.

    Free text, dates and paths stay behind, unless `keep` names their columns.
    `.attrs["features"]` lists the feature columns, and `.attrs["notes"]` the recipe's notes.
    Finished cases are kept. If any case fails, the others finish and then an error names it.
    """
    done = run_extraction(cohort, recipe, settings or {}, jobs=jobs, scheduler=scheduler, keep=keep)
    done.table.attrs.update(features=_Names(done.features), notes=done.notes)
    return done.table


def run_extraction(
    cohort: Cohort,
    name: str,
    given: Mapping[str, Any],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    keep: Collection[str] = (),
    track: object = None,  # the study still passes it
) -> Extraction:
    recipe = find_recipe(name)
    settings: Any = make_settings(recipe.settings, given, f"The recipe {name}")
    if missing := missing_columns(cohort.table, recipe.columns):
        raise ValueError(f"{cohort.path} does not suit the recipe {name}. {missing[0]}")
    if not cohort.cases:
        raise ValueError(f"No case of {cohort.path} is left to measure.")
    own = cohort.table[shareable(cohort, keep)]
    left = [column for column in cohort.table if column not in own]
    rows, inputs, reused = Rows(), {}, 0
    with open_workers(jobs, scheduler):
        settings, notes = recipe.prepare(cohort, settings) if recipe.prepare else (settings, [])
        cache = cache_for(name, Block, [f"radlib.recipes.{name}", Block.__module__], settings)
        job = partial(_measure, recipe=recipe, settings=settings)
        for finished in run_cases(job, cohort.cases, cache=cache, description="Measuring"):
            rows.add(finished.value)
            inputs[finished.case.case_id] = finished.checksums
            reused += finished.reused
    features = rows.table()
    renamed = {column: f"cohort_{column}" for column in own if column in features}
    notes = [*notes, *(f"The cohort's {old} is kept as {new}." for old, new in renamed.items())]
    own = own.iloc[pd.RangeIndex(len(rows.counts)).repeat(rows.counts)].rename(columns=renamed)
    table = pd.concat([own.reset_index(drop=True), features], axis=1)
    return Extraction(
        cohort, name, asdict(settings), notes, table, list(features), inputs, reused, left
    )


def _measure(case: Case, recipe: Recipe, settings: Any) -> Block:
    """The job for one case."""
    return as_block(recipe.measure(case, settings))
