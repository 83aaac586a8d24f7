"""A notebook's run plan: the TOML file that says how to run it on the public data.

A plan lies beside its notebook. The lessons' plans are in ``notebooks/plans`` instead, so that a
student sees only lessons in the lessons' folder.
"""

import re
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import field
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, ValidationError
from pydantic.dataclasses import dataclass

from radlib.datasets.catalogue import OWN, PHANTOM, public_cohorts

_NO_OTHER_KEYS = ConfigDict(extra="forbid")


@dataclass(frozen=True, config=_NO_OTHER_KEYS)
class PlannedRun:
    """One ``[[runs]]`` table of a plan.

    Attributes
    ----------
    record : str
        The name under which the run's results are saved.
    parameters : dict
        The values that replace the notebook's defaults. They include its ``cohort``.
    """

    record: str
    parameters: dict[str, Any]


@dataclass(frozen=True, config=_NO_OTHER_KEYS)
class Plan:
    """How one notebook is run.

    Attributes
    ----------
    notebook : pathlib.Path
        The notebook's file.
    chapter : str
        The name by which ``radlib build --only`` selects it.
    reads : list of str
        The notebooks whose records it reads, which must run first. "*" stands for all that keep
        records.
    paper_counts : dict
        The parameters that ``--paper-counts`` sets, such as the paper's number of repeats.
    runs : list of PlannedRun
        The runs whose records are kept with the book.
    """

    notebook: Path
    chapter: str
    reads: list[str] = field(default_factory=list)
    paper_counts: dict[str, Any] = field(default_factory=dict)
    runs: list[PlannedRun] = field(default_factory=list)

    @property
    def name(self) -> str:
        """The notebook's name, such as "jim" or "findings/jim"."""
        return _notebook_name(self.notebook)

    @property
    def stem(self) -> str:
        """The last part of the page's address, such as "images" for ``02_images.ipynb``."""
        return _page_stem(self.notebook)

    @property
    def public_runs(self) -> list[PlannedRun]:
        """The runs on public cohorts. A plan may also have one on the phantom."""
        return [run for run in self.runs if run.parameters["cohort"] != PHANTOM]


def _page_stem(notebook: Path) -> str:
    """Drop the number that puts a lesson's file in course order."""
    is_lesson = notebook.parent.name == "methods"
    return re.sub(r"^\d\d_", "", notebook.stem) if is_lesson else notebook.stem


def _notebook_name(notebook: Path) -> str:
    """Name a notebook. A findings page has a prefix, because its analysis has the same stem."""
    stem = _page_stem(notebook)
    return f"findings/{stem}" if notebook.parent.name == "findings" else stem


def read_plans(source: Path) -> dict[str, Plan]:
    """Read and check the plan of each of the book's notebooks.

    Parameters
    ----------
    source : pathlib.Path
        The folder that holds ``notebooks`` and ``data_manifest``.

    Returns
    -------
    dict of str to Plan
        The plans, by the notebook's name. A notebook with no TOML file has an empty plan.

    Raises
    ------
    ValueError
        If a plan is not valid TOML, has an unknown key, or names an unknown cohort.

    Examples
    --------
    >>> from radlib.report import source_folder
    >>> read_plans(source_folder())["images"].notebook.name
    '02_images.ipynb'
    """
    plans: dict[str, Plan] = {}
    folder = source / "notebooks"
    cohorts = [PHANTOM, *public_cohorts(source)]
    for notebook in sorted([*folder.glob("*.ipynb"), *folder.glob("[!.]*/*.ipynb")]):
        if notebook.parent == folder / "own":  # `radlib study` runs these
            continue
        name = _notebook_name(notebook)
        if name in plans:
            raise ValueError(f"{notebook} and {plans[name].notebook} share one name.")
        plans[name] = _read_plan(notebook, _plan_file(notebook, folder), cohorts)
    return plans


def _plan_file(notebook: Path, notebooks: Path) -> Path:
    """Find the TOML file of a notebook's plan, which need not exist."""
    beside = notebook.with_suffix(".toml")
    apart = notebooks / "plans" / f"{_notebook_name(notebook)}.toml"
    if beside.exists() and apart.exists():
        raise ValueError(f"{notebook} has two plans, {beside} and {apart}. Keep only one of them.")
    return apart if apart.exists() else beside


def _read_plan(notebook: Path, path: Path, cohorts: Collection[str]) -> Plan:
    """Read a notebook's plan from `path`. Its runs may use these `cohorts`."""
    try:
        stated = tomllib.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
        plan = Plan(**{"chapter": _page_stem(notebook), **stated, "notebook": notebook})
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{path} is not valid TOML: {error}.") from error
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(part for part in fault["loc"] if isinstance(part, str))
        raise ValueError(
            f"{path} has a fault at the key {key!r}: {fault['msg']}. A plan may have chapter, "
            "reads, [paper_counts] and [[runs]]. Each run needs record and parameters."
        ) from error
    for run in plan.runs:
        cohort = run.parameters.get("cohort")
        if cohort not in cohorts:
            problem = "names no cohort" if cohort is None else f"has the unknown cohort {cohort!r}"
            raise ValueError(
                f"{path}: the run {run.record!r} {problem}. The cohorts are {', '.join(cohorts)}. "
                "Add a new one to data_manifest/cohorts.toml. A table of your own needs no plan: "
                "give its path with `-p cohort`."
            )
    return plan


def cohort_kind(cohort: str, source: Path) -> str:
    """Name the kind of data that a ``cohort`` parameter stands for.

    Parameters
    ----------
    cohort : str
        "phantom", a public cohort's name, or the path of a user's table.
    source : pathlib.Path
        The folder that holds ``data_manifest``.

    Returns
    -------
    str
        "phantom", the public cohort's name, or "own".
    """
    return cohort if cohort == PHANTOM or cohort in public_cohorts(source) else OWN


def runs_on(cohort: str, plan: Plan, source: Path) -> list[PlannedRun]:
    """Find the planned runs that are meant for a cohort, in its reduced or its full form.

    Parameters
    ----------
    cohort : str
        The value of the ``cohort`` parameter.
    plan : Plan
        The notebook's plan.
    source : pathlib.Path
        The folder that holds ``data_manifest``.

    Returns
    -------
    list of PlannedRun
        The runs, in the plan's order.
    """
    public = public_cohorts(source)
    runs = []
    for run in plan.public_runs:
        planned = run.parameters["cohort"]
        if cohort in (planned, public[planned].full):
            runs.append(run)
    return runs


def record_name(notebook: str, parameters: Mapping[str, Any], source: Path) -> str:
    """Choose the name under which a run is saved.

    A run gets a planned run's name only if it has the same cohort and the same settings, such as
    the endpoint. Only then does it reach the ledger.

    Parameters
    ----------
    notebook : str
        The notebook's name.
    parameters : mapping
        All the parameters of the run.
    source : pathlib.Path
        The folder that holds ``notebooks`` and ``data_manifest``.

    Returns
    -------
    str
        The planned run's `record`, or else a name such as "jim.phantom" or "jim.own".
    """
    cohort = parameters.get("cohort") or PHANTOM
    public = public_cohorts(source)
    plan = read_plans(source).get(notebook)
    candidates = runs_on(cohort, plan, source) if plan else []
    for run in candidates:
        # A parameter that names a dataset may differ, because a dataset has a full form too.
        settings = {key: value for key, value in run.parameters.items() if str(value) not in public}
        if all(parameters.get(key) == value for key, value in settings.items()):
            return run.record
    return f"{notebook}.{cohort_kind(cohort, source)}"
