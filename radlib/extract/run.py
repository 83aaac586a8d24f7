"""Runs a recipe over a cohort."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import delayed

from radlib.cohorts.case import Case
from radlib.cohorts.sharing import shareable
from radlib.cohorts.table import Cohort, missing_columns
from radlib.extract import cache
from radlib.extract.rows import Rows
from radlib.extract.workers import LOADED_SOURCE, use_one_thread, workers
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
    jobs: int | None,
    scheduler: str | None,
    keep: Collection[str] = (),
    track: Callable[[Iterable[Any], int], Iterable[Any]] = lambda outcomes, total: outcomes,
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
    failures = defaultdict(list)
    with workers(jobs, scheduler) as parallel:
        settings, notes = recipe.prepare(cohort, settings) if recipe.prepare else (settings, [])
        folder = cache.folder_for(name, settings)
        source = LOADED_SOURCE if scheduler else None
        outcomes = parallel(
            delayed(_work)(case, recipe, settings, folder, source) for case in cohort.cases
        )
        for (measured, kept), case in zip(
            track(outcomes, len(cohort.cases)), cohort.cases, strict=True
        ):
            if isinstance(measured, str):
                failures[measured].append(case.case_id)
                continue
            rows.add(measured.rows)
            inputs[case.case_id] = {
                column: was["sha256"] for column, was in measured.inputs.items() if "sha256" in was
            }
            reused += kept
    if failures:
        raise ValueError(report_failures(failures, len(cohort.cases)))
    features = rows.table()
    renamed = {column: f"cohort_{column}" for column in own if column in features}
    notes = [*notes, *(f"The cohort's {old} is kept as {new}." for old, new in renamed.items())]
    own = own.iloc[pd.RangeIndex(len(rows.counts)).repeat(rows.counts)].rename(columns=renamed)
    table = pd.concat([own.reset_index(drop=True), features], axis=1)
    return Extraction(
        cohort, name, asdict(settings), notes, table, list(features), inputs, reused, left
    )


def _work(
    case: Case, recipe: Recipe, settings: Any, folder: Path, source: str | None
) -> tuple[cache.Measured | str, bool]:
    """The case's rows or the reason it has none, and whether they came from the cache."""
    if source not in (None, LOADED_SOURCE):
        raise ValueError(
            "A worker has another version of radlib, or of its libraries, than this machine. "
            "Install the same on all of them, and start the workers again."
        )
    entry = cache.entry_of(case, folder)
    try:
        if kept := cache.recall(case, entry):
            return kept, True
        use_one_thread()
        measured = cache.measure(case, recipe, settings)
    except (ValueError, OSError) as error:
        return str(error).removeprefix(f"Case {case.case_id}").lstrip(",: "), False
    except Exception as error:  # whatever one case raises, the others must finish
        return f"{type(error).__name__}: {error}", False
    cache.keep(measured, entry)
    return measured, False


def report_failures(failures: Mapping[str, list[str]], total: int) -> str:
    failed = sum(map(len, failures.values()))
    lines = [f"{failed:,} of {total:,} cases failed:"]
    for reason, ids in failures.items():
        lines.append(f"  {'Every case' if len(ids) == total > 1 else ', '.join(ids)}: {reason}")
    if failed < total:
        lines.append("The others are kept. Mend these, or take their rows out, and run it again.")
    return "\n".join(lines)
