"""A notebook's run plan: the TOML file beside it that says how it meets the public data."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from radlib.datasets.catalogue import PHANTOM, public_cohorts
from radlib.report.records import OWN


@dataclass(frozen=True)
class PlannedRun:
    record: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class Plan:
    """`reads` names the notebooks that must run first; "*" stands for all that keep records."""

    notebook: Path
    chapter: str
    reads: list[str] = field(default_factory=list)
    paper_counts: dict[str, Any] = field(default_factory=dict)
    runs: list[PlannedRun] = field(default_factory=list)

    @property
    def name(self) -> str:
        return _name(self.notebook)

    @property
    def public_runs(self) -> list[PlannedRun]:
        """Leaves out a run that a plan keeps on the phantom, for want of enough real patients."""
        return [run for run in self.runs if run.parameters["cohort"] != PHANTOM]


def _name(notebook: Path) -> str:
    """A findings page may share its file's name with its analysis."""
    return f"findings/{notebook.stem}" if notebook.parent.name == "findings" else notebook.stem


def read_plans(source: Path) -> dict[str, Plan]:
    plans: dict[str, Plan] = {}
    folder = source / "notebooks"
    for notebook in sorted([*folder.glob("*.ipynb"), *folder.glob("[!.]*/*.ipynb")]):
        name = _name(notebook)
        if notebook.parent == folder / "own":  # `radlib study` runs these
            continue
        if name in plans:
            raise ValueError(f"{notebook} and {plans[name].notebook} share one name.")
        sidecar = notebook.with_suffix(".toml")
        stated = tomllib.loads(sidecar.read_text(encoding="utf-8")) if sidecar.exists() else {}
        runs = [PlannedRun(**run) for run in stated.get("runs", [])]
        plans[name] = Plan(notebook, **{"chapter": notebook.stem, **stated, "runs": runs})
    return plans


def cohort_kind(cohort: str, source: Path) -> str:
    """A public cohort's name, "phantom", or "own" for the path of a user's table."""
    return cohort if cohort == PHANTOM or cohort in public_cohorts(source) else OWN


def runs_on(cohort: str, plan: Plan, source: Path) -> list[PlannedRun]:
    """The planned runs that are meant for this cohort, in its reduced or its full form."""
    known = public_cohorts(source)
    return [
        run
        for run in plan.public_runs
        if cohort in (run.parameters["cohort"], known[run.parameters["cohort"]].full)
    ]


def record_name(notebook: str, parameters: Mapping[str, Any], source: Path) -> str:
    """The name under which a run is saved.

    Only a run with the cohort and the endpoint of a planned one gets that one's name, and with
    it a place in the ledger.
    """
    cohort = parameters.get("cohort") or PHANTOM
    known = public_cohorts(source)
    plan = read_plans(source).get(notebook)
    for run in runs_on(cohort, plan, source) if plan else []:
        settings = {name: x for name, x in run.parameters.items() if str(x) not in known}
        if all(parameters.get(name) == value for name, value in settings.items()):
            return run.record
    return f"{notebook}.{cohort_kind(cohort, source)}"
