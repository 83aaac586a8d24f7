"""From a build's options to the list of notebook runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from radlib.build import parameters
from radlib.datasets.catalogue import (
    OWN,
    PHANTOM,
    example_cohort,
    fullest_present,
    locate,
    public_cohorts,
)
from radlib.report.parameters import defaults as read_defaults
from radlib.report.plans import Plan, PlannedRun, read_plans, record_name, runs_on

EVERY_RECORD = "*"
FINDINGS = "findings/"


@dataclass(frozen=True)
class Folders:
    """The absolute paths that a build reads and writes.

    Parameters
    ----------
    source : pathlib.Path
        The folder that holds ``book``, ``data_manifest`` and ``notebooks``.
    out : pathlib.Path
        The output folder.
    data : pathlib.Path or None
        The folder of public datasets, if there is one.
    """

    source: Path
    out: Path
    data: Path | None


@dataclass(frozen=True)
class Job:
    """One run of a notebook.

    Parameters
    ----------
    plan : Plan
        The notebook and its run plan.
    page : str
        The run's place in the site, such as ``"studies/jim"``.
    parameters : dict
        The values that replace the notebook's defaults.
    record : str
        The name that its results are saved under.
    """

    plan: Plan
    page: str
    parameters: dict[str, Any]
    record: str

    def waits_for(self, other: "Job") -> bool:
        """Say whether this run must start after another has ended.

        A page waits for the records that it reads. A notebook's main run waits for its others.

        Parameters
        ----------
        other : Job
            Another run of the same build.

        Returns
        -------
        bool
            True if `other` must come first.
        """
        if other.plan.name == self.plan.name:
            return self.is_main and not other.is_main
        keeps_records = bool(other.plan.runs) and EVERY_RECORD not in other.plan.reads
        reads = self.plan.reads
        return other.plan.name in reads or (EVERY_RECORD in reads and keeps_records)

    @property
    def is_main(self) -> bool:
        """Whether this run is the page that the table of contents lists."""
        return Path(self.page).name == self.plan.stem


def main_page(plan: Plan, source: Path) -> str:
    """Give a notebook's place in the site.

    Parameters
    ----------
    plan : Plan
        The notebook and its run plan.
    source : pathlib.Path
        The book's source.

    Returns
    -------
    str
        A path without a suffix, such as ``"studies/jim"``.
    """
    return plan.notebook.relative_to(source / "notebooks").with_name(plan.stem).as_posix()


def make_job(plan: Plan, values: dict[str, Any], source: Path, is_main: bool = True) -> Job:
    """Name the page and the record of one run.

    Parameters
    ----------
    plan : Plan
        The notebook and its run plan.
    values : dict
        The values that replace the notebook's defaults.
    source : pathlib.Path
        The book's source.
    is_main : bool, default True
        Whether the run takes the notebook's own page. If not, its page is named after its
        record.

    Returns
    -------
    Job
        The run.
    """
    record = record_name(plan.name, read_defaults(plan.notebook) | values, source)
    page = main_page(plan, source)
    if not is_main:
        page += "-" + record.removeprefix(f"{plan.name}_")
    return Job(plan, page, values, record)


def list_jobs(
    folders: Folders,
    only: Sequence[str],
    typed: Mapping[str, str],
    paper_counts: bool,
    log: Callable[[str], None],
    every_finding: bool = False,
) -> list[Job]:
    """Turn a build's options into its runs, and refuse options that cannot be met.

    Parameters
    ----------
    folders : Folders
        The build's folders.
    only : sequence of str
        The chapters or notebooks to run. If it is empty, all run.
    typed : mapping of str to str
        Parameters as the user typed them.
    paper_counts : bool
        Whether to run every repeat that a paper states.
    log : callable
        Takes a line about each planned dataset that is absent.
    every_finding : bool, default False
        Whether to run all findings pages, whatever `only` says.

    Returns
    -------
    list of Job
        The runs, in the order in which they should start.
    """
    plans = _chosen(read_plans(folders.source), only, every_finding)
    parameters.check_names(typed, [name for p in plans for name in read_defaults(p.notebook)])
    if typed.get("cohort", PHANTOM) != PHANTOM:
        locate(typed["cohort"], folders.data, folders.source)
    elif folders.data and "cohort" not in typed:
        _check_data(plans, folders, only)

    jobs = [job for plan in plans for job in _jobs_of(plan, typed, paper_counts, folders, log)]
    unplanned = {job.plan.name for job in jobs if _is_users(job.record)}
    for plan in plans:
        if plan.name.startswith(FINDINGS) and unplanned & set(plan.reads):
            values: dict[str, Any] = {"own": True}
            if "standing" in typed and "standing" in read_defaults(plan.notebook):
                values["standing"] = typed["standing"]
            jobs.append(Job(plan, f"{plan.name}-{OWN}", values, f"{plan.name}.{OWN}"))
    # The studies take longest, so they start first.
    return sorted(jobs, key=lambda job: not job.page.startswith("studies/"))


def ordinary_jobs(plans: Sequence[Plan], folders: Folders) -> list[Job]:
    """List the runs that a build makes when given no parameter, with or without its data.

    Parameters
    ----------
    plans : sequence of Plan
        The notebooks to list the runs of.
    folders : Folders
        The build's folders.

    Returns
    -------
    list of Job
        The runs, with and without the papers' repeat counts.
    """
    jobs = []
    for plan, data, paper_counts in product(plans, {None, folders.data}, (False, True)):
        jobs += _jobs_of(plan, {}, paper_counts, replace(folders, data=data), lambda _: None)
    return [job for job in jobs if not _is_users(job.record)]


def planned_jobs(plan: Plan, folders: Folders, log: Callable[[str], None]) -> list[Job]:
    """List a notebook's runs on whatever the data folder holds, with the paper's repeat counts.

    Parameters
    ----------
    plan : Plan
        The notebook and its run plan.
    folders : Folders
        The build's folders.
    log : callable
        Takes a line about each planned dataset that is absent.

    Returns
    -------
    list of Job
        The runs that use the data folder. Those on the phantom alone are left out.
    """
    known = public_cohorts(folders.source)
    jobs = _jobs_of(plan, {}, True, folders, log)
    return [job for job in jobs if any(str(value) in known for value in job.parameters.values())]


def _is_users(record: str) -> bool:
    """Whether a run was on real data, and on a cohort or an endpoint that no plan has."""
    return "." in record and not record.endswith(f".{PHANTOM}")


def _jobs_of(
    plan: Plan,
    typed: Mapping[str, str],
    paper_counts: bool,
    folders: Folders,
    log: Callable[[str], None],
) -> list[Job]:
    """List one notebook's runs. The last is its main run."""
    defaults = read_defaults(plan.notebook)
    given = {
        name: parameters.parse(name, text, defaults[name])
        for name, text in typed.items()
        if name in defaults
    }
    runs = _public_runs(plan, given, folders, log) or [{}]
    is_lesson = "showcase" in defaults and not plan.runs and not defaults["showcase"]
    if is_lesson and (showcase := example_cohort(folders.data)):
        runs = [{"showcase": showcase}]
    jobs = []
    for run in runs:
        values = (plan.paper_counts if paper_counts else {}) | run | given
        parameters.check_names(values, defaults)
        jobs.append(make_job(plan, values, folders.source, is_main=run is runs[-1]))
    return jobs


def _chosen(plans: Mapping[str, Plan], only: Sequence[str], every_finding: bool) -> list[Plan]:
    """Choose the notebooks that `only` names, and the pages that show their results."""
    chapters = sorted({plan.chapter for plan in plans.values()})
    for name in only:
        if name not in chapters and name not in plans:
            raise ValueError(
                f"There is no chapter {name!r}. --only takes one of these: {', '.join(chapters)}."
            )
    named = {name for name, plan in plans.items() if not only or {plan.chapter, name} & set(only)}
    return [
        plan
        for name, plan in plans.items()
        if name in named
        or EVERY_RECORD in plan.reads
        or (name.startswith(FINDINGS) and (every_finding or named & set(plan.reads)))
    ]


def _check_data(plans: Sequence[Plan], folders: Folders, only: Sequence[str]) -> None:
    """Refuse a data folder that has nothing for the book, or for a chapter asked for by name."""
    for chapter in only or [""]:
        if not chapter and example_cohort(folders.data):
            continue  # the lessons use it
        chosen = [plan for plan in plans if chapter in ("", plan.chapter, plan.name)]
        runs = [run for plan in chosen for run in plan.public_runs]
        if not runs or any("cohort" in _present(run, folders) for run in runs):
            continue
        known = public_cohorts(folders.source)
        reduced = [run.parameters["cohort"] for run in runs]
        full = [known[name].full for name in reduced]
        wanted = sorted({known[name].path for name in [*reduced, *full] if name})
        raise FileNotFoundError(
            f"The data folder {folders.data} has no cohort for {chapter or 'any chapter'}. It "
            f"needs one of these: {', '.join(wanted)}. Download one with `radlib fetch`. To run "
            "on phantoms instead, leave out --data and unset the variable RADLIB_DATA."
        )


def _present(run: PlannedRun, folders: Folders) -> dict[str, Any]:
    """The run's parameters with each dataset in its fullest form, less those that are absent."""
    known = public_cohorts(folders.source)
    found = {}
    for name, value in run.parameters.items():
        if str(value) in known:
            value = folders.data and fullest_present(value, folders.data, folders.source)
        if value is not None:
            found[name] = value
    return found


def _public_runs(
    plan: Plan, given: dict[str, Any], folders: Folders, log: Callable[[str], None]
) -> list[dict[str, Any]]:
    """Give the parameters of each planned run whose cohort is in the data folder."""
    if "cohort" in given:
        return [
            _present(run, folders) for run in runs_on(given["cohort"], plan, folders.source)[-1:]
        ]
    runs: list[dict[str, Any]] = []
    for run in plan.runs if folders.data else []:
        found = _present(run, folders)
        for name in run.parameters.keys() - found.keys():
            is_cohort = name == "cohort"
            outcome = "the book shows recorded results" if is_cohort else f"{name} is not set"
            log(f"{plan.name}: {run.parameters[name]} is not in the data folder, so {outcome}")
        # A given parameter can make two planned runs one.
        if "cohort" in found and found | given not in runs:
            runs.append(found | given)
    return runs
