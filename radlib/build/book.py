"""The whole build: choose the runs, execute them, render the site."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from joblib import cpu_count

from radlib.build import stamps
from radlib.build.execute import execute, execute_all
from radlib.build.jobs import Folders, Job, list_jobs, make_job, ordinary_jobs
from radlib.build.kernels import kernel_manager
from radlib.build.launch import COLAB_BRANCH, COLAB_FOLDER, find_repository
from radlib.build.parameters import check_names
from radlib.build.site import clear_leftovers, clear_site, render
from radlib.folders import SOURCE_PARTS, checked_source
from radlib.outputs import check_replaceable, is_own, lock_folder
from radlib.report.parameters import defaults
from radlib.report.plans import read_plans
from radlib.report.records import Record, read_record


def log(message: str) -> None:
    """Print a line of progress.

    Parameters
    ----------
    message : str
        The line, without its line break.
    """
    print(message + "\n", end="", flush=True)  # one write, since runs report from threads


def build_book(
    data: Path | None = None,
    only: Sequence[str] = (),
    parameters: Mapping[str, str] | None = None,
    paper_counts: bool = False,
    source: Path | None = None,
    out: Path = Path("build"),
    site: bool = True,
    jobs: int | None = None,
    force: bool = False,
) -> None:
    """Run the notebooks that are out of date, and render the book.

    This is ``radlib build``. A notebook runs again only if its code, its parameters, its data or a
    part of radlib that it uses has changed.

    Parameters
    ----------
    data : pathlib.Path, optional
        The folder of public datasets. Without it, the analyses run on simulated phantoms.
    only : sequence of str, optional
        The chapters or notebooks to run, such as ``["jim"]``. The pages that show their results
        run too. By default all run.
    parameters : mapping of str to str, optional
        Values for the notebooks' parameters, as text. Each is converted to the type of its
        default.
    paper_counts : bool, default False
        Whether to run every repeat that a paper states, which takes much longer.
    source : pathlib.Path, optional
        A folder made by `copy_source`. By default radlib's own book is built.
    out : pathlib.Path, default "build"
        The output folder. The front page is ``html/index.html`` in it.
    site : bool, default True
        Whether to render the pages after running the notebooks.
    jobs : int, optional
        How many cores to use. By default all are used.
    force : bool, default False
        Whether to replace a ledger or a page that radlib did not write, or that was edited
        since.

    Examples
    --------
    Write the ledger of the papers' claims, and render no pages:

    >>> from pathlib import Path
    >>> build_book(only=["ledger"], out=Path("my-build"), site=False, jobs=1)
    comparison: running on its defaults
    ...
    >>> Path("my-build/ledger.csv").exists()
    True
    """
    folders = checked_folders(source, out, data)
    chosen = list_jobs(folders, only, parameters or {}, paper_counts, log, every_finding=site)
    build_jobs(chosen, folders, site=site, cores=jobs, force=force)


def build_jobs(
    jobs: Sequence[Job],
    folders: Folders,
    *,
    site: bool = True,
    cores: int | None = None,
    force: bool = False,
) -> None:
    """Make the runs that are out of date, and render the book from them.

    Parameters
    ----------
    jobs : sequence of Job
        The runs that the book is to show.
    folders : Folders
        The build's folders.
    site : bool, default True
        Whether to render the pages.
    cores : int, optional
        How many cores to use. By default all are used.
    force : bool, default False
        Whether to replace a ledger or a page that radlib did not write, or that was edited since.
    """
    # A mistyped address should stop the build now, and not after the notebooks have run.
    repository = find_repository(folders.source) if site else None
    with claim_output(folders.out):
        ledger, front_page = folders.out / "ledger.csv", folders.out / "html" / "index.html"
        check_replaceable([ledger, front_page] if site else [ledger], force)
        if not is_own(ledger):  # it is missing, or to be replaced: its page must write it again
            ledger.unlink(missing_ok=True)
            stamps.executed_path("ledger", folders.out).unlink(missing_ok=True)
        run_jobs(jobs, folders, cores)
        if site:
            render(folders, force)
            if repository:
                log(
                    f"The Colab buttons open the branch {COLAB_BRANCH} of {repository.name}. "
                    f"It must hold the files in {front_page.with_name(COLAB_FOLDER)}."
                )
            log(f"The book is at {front_page.as_uri()}")


def run_jobs(jobs: Sequence[Job], folders: Folders, cores: int | None = None) -> None:
    """Remove the runs that this build does not want, then run its own.

    Parameters
    ----------
    jobs : sequence of Job
        The runs to make.
    folders : Folders
        The build's folders.
    cores : int, optional
        How many cores to use. By default all are used.
    """
    _discard_other_runs(jobs, folders)
    execute_all(jobs, folders, cores or cpu_count(), log)


def run_notebook(
    name: str, parameters: dict[str, Any], *, out: Path, data: Path | None = None
) -> Record:
    """Run one analysis, whatever ran before, and read the record that it saves.

    Parameters
    ----------
    name : str
        The name of the notebook's file without its suffix, such as ``"jim"``.
    parameters : dict
        Values in place of the defaults in its first code cell.
    out : pathlib.Path
        The folder for the executed notebook, its record and its measured cases.
    data : pathlib.Path, optional
        The folder of public datasets, if a parameter names one.

    Returns
    -------
    Record
        The findings, tables and values that the notebook saved.

    Examples
    --------
    >>> from pathlib import Path
    >>> record = run_notebook("stability", {"patients": 10, "resamples": 5}, out=Path("my-run"))
    >>> record.cohort, record.parameters["patients"]
    ('phantom', 10)
    """
    folders = checked_folders(None, out, data)
    plan = read_plans(folders.source)[name]
    check_names(parameters, defaults(plan.notebook))
    job = make_job(plan, parameters, folders.source)
    with lock_folder(folders.out), kernel_manager(folders) as manager:
        execute(job, folders, manager)
        return read_record(folders.out / "results" / f"{job.record}.json")


def checked_folders(source: Path | None, out: Path, data: Path | None) -> Folders:
    """Check a build's folders, and make their paths absolute.

    Parameters
    ----------
    source : pathlib.Path or None
        The book's source. None means radlib's own.
    out : pathlib.Path
        The output folder, which need not exist.
    data : pathlib.Path or None
        The folder of public datasets, if there is one.

    Returns
    -------
    Folders
        The three absolute paths.
    """
    source = checked_source(source)
    if data and not data.is_dir():
        raise FileNotFoundError(
            f"There is no data folder {data}. Check --data and the variable RADLIB_DATA. "
            "`radlib fetch` makes such a folder, and the book also builds without one."
        )
    if any(out.resolve().is_relative_to(source / part) for part in SOURCE_PARTS):
        raise ValueError(
            f"The output folder {out} lies inside the book's source. Choose an --out that is "
            f"outside the folders {', '.join(SOURCE_PARTS)}."
        )
    return Folders(source, out.resolve(), data.resolve() if data else None)


@contextmanager
def claim_output(out: Path) -> Iterator[None]:
    """Own the output folder for the length of a build.

    A build overwrites ``notebooks`` there, so it refuses such a folder unless a build made it.

    Parameters
    ----------
    out : pathlib.Path
        The output folder.
    """
    if (out / "notebooks").exists() and not (out / "stamps").is_dir():
        raise FileExistsError(
            f"The folder {out / 'notebooks'} is not from a build, and a build would overwrite it. "
            "Choose another --out."
        )
    with lock_folder(out):
        (out / "stamps").mkdir(exist_ok=True)
        clear_leftovers(out)
        yield


def _discard_other_runs(jobs: Sequence[Job], folders: Folders) -> None:
    """Remove earlier runs, since this build decides what the folder holds.

    Of a chapter that it does not run, it keeps only what it would have made itself without `-p`.
    """
    plans = read_plans(folders.source)
    chosen = {job.plan.name for job in jobs}
    others = [plan for name, plan in plans.items() if name not in chosen]
    earlier = stamps.read_stamps(folders.out).values()
    wanted = [*jobs, *(ordinary_jobs(others, folders) if earlier else [])]
    for stamp in earlier:
        was_run = stamps.executed_path(stamp.page, folders.out).exists()
        job = next((job for job in wanted if stamp.is_of(job)), None)
        if not (job and was_run and stamp.code == stamps.code_checksum(job.plan.notebook)):
            # Now, and not on rendering: this build may fail, or make no site.
            if stamp.parameters or not stamp.record.endswith(".phantom"):
                clear_site(folders.out)
            stamps.discard(stamp, folders.out)
