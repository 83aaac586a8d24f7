"""Running notebooks with papermill, side by side."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace

import papermill

from radlib.build import stamps
from radlib.build.jobs import Folders, Job
from radlib.build.kernels import PARSING, Kernels, kernels
from radlib.build.parameters import code_cells, read_notebook
from radlib.build.stamps import Stamp
from radlib.report.plans import read_plans


class BuildError(ValueError):
    """A notebook or the site failed to build."""


def execute(job: Job, folders: Folders, manager_for: Kernels) -> None:
    output = stamps.executed_path(job.page, folders.out)
    output.parent.mkdir(parents=True, exist_ok=True)
    output.unlink(missing_ok=True)
    try:
        papermill.execute_notebook(
            job.plan.notebook,
            output,
            job.parameters,
            kernel_name="python3",
            kernel_manager_class=manager_for(job.plan.notebook),
            progress_bar=False,
            request_save_on_cell_execute=False,
            start_timeout=300,
        )
    except Exception as error:
        raise BuildError(_failure(job, folders, error)) from error


def _failure(job: Job, folders: Folders, cause: Exception) -> str:
    output = stamps.executed_path(job.page, folders.out)
    code = code_cells(read_notebook(output)) if output.exists() else []
    for number, cell in enumerate(code, start=1):
        for error in (shown for shown in cell.outputs if shown.output_type == "error"):
            return (
                f"{job.plan.notebook} failed in code cell {number}, which begins "
                f"`{cell.source.strip().splitlines()[0]}`:\n{error.ename}: {error.evalue}\n"
                f"The run so far is in {output}"
            )
    return f"{job.plan.notebook} could not run: {cause}"


def execute_all(
    jobs: Sequence[Job], folders: Folders, cores: int, say: Callable[[str], None]
) -> None:
    """Runs the jobs that are out of date, each after those whose records it reads."""
    side_by_side = sum(not any(map(job.waits_for, jobs)) for job in jobs)
    share = max(1, cores // max(1, side_by_side))
    waiting = list(jobs)
    running: dict[Future[None], Job] = {}
    with kernels(folders, share) as manager_for, ThreadPoolExecutor(cores) as pool:
        while waiting or running:
            unfinished = [*waiting, *running.values()]
            ready = [job for job in waiting if not any(map(job.waits_for, unfinished))]
            if not ready and not running:
                raise BuildError(f"These notebooks read each other: {[j.page for j in waiting]}")
            for job in ready[: cores - len(running)]:
                waiting.remove(job)
                running[pool.submit(_bring_up_to_date, job, folders, manager_for, say)] = job
            for finished in wait(running, return_when=FIRST_COMPLETED).done:
                del running[finished]
                finished.result()


def _bring_up_to_date(
    job: Job, folders: Folders, manager_for: Kernels, say: Callable[[str], None]
) -> None:
    earlier = stamps.read_stamps(folders.out)
    with PARSING:
        stamp = stamps.stamp_for(job, _upstream(job, earlier, folders), folders)
    if earlier.get(job.page) == stamp and stamps.executed_path(job.page, folders.out).exists():
        say(f"{job.page}: unchanged")
        return
    # Until the run ends, its stamp names its files but matches nothing.
    stamps.write_stamp(replace(stamp, code=""), folders.out)
    say(f"{job.page}: running on {job.parameters.get('cohort', 'its defaults')}")
    began = time.monotonic()
    execute(job, folders, manager_for)
    stamps.write_stamp(stamp, folders.out)
    say(f"{job.page}: done in {time.monotonic() - began:.0f} s")


def _upstream(job: Job, earlier: dict[str, Stamp], folders: Folders) -> list[Stamp]:
    plans = read_plans(folders.source)
    return [
        stamp
        for stamp in earlier.values()
        if job.waits_for(Job(plans[stamp.notebook], stamp.page, stamp.parameters, stamp.record))
    ]
