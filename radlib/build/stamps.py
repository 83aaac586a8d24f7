"""What each executed notebook was made from, so that an unchanged one is not run again."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from radlib import checksums
from radlib.build.jobs import Folders, Job
from radlib.build.parameters import code_cells, read_notebook
from radlib.cohorts.table import read_cohort
from radlib.datasets.catalogue import PHANTOM, locate
from radlib.outputs import whole_file
from radlib.report.parameters import defaults


@dataclass(frozen=True)
class Stamp:
    """What one run was made from.

    Parameters
    ----------
    notebook : str
        The notebook's name.
    page : str
        The run's place in the site.
    parameters : dict
        The values that replaced the notebook's defaults.
    record : str
        The name that its results are saved under.
    code : str
        The checksum of the notebook's code cells. It is empty until the run has ended.
    inputs : str
        The checksum of all else that it used: radlib, libraries, data and earlier runs.
    """

    notebook: str
    page: str
    parameters: dict[str, Any]
    record: str
    code: str
    inputs: str

    def is_of(self, job: Job) -> bool:
        """Say whether this is the stamp of a job, however old its code and data are.

        Parameters
        ----------
        job : Job
            A run that a build wants.

        Returns
        -------
        bool
            True if the page, the record and the parameters are the same.
        """
        return (self.page, self.record, self.parameters) == (job.page, job.record, job.parameters)


def executed_path(page: str, out: Path) -> Path:
    """Give the place of a run's executed notebook.

    Parameters
    ----------
    page : str
        The run's place in the site.
    out : pathlib.Path
        The build's output folder.

    Returns
    -------
    pathlib.Path
        The file, which need not exist.
    """
    return out / "notebooks" / f"{page}.ipynb"


def code_checksum(notebook: Path) -> str:
    """Compute the checksum of a notebook's code cells.

    A page takes its prose from the source, so editing the prose runs nothing again.

    Parameters
    ----------
    notebook : pathlib.Path
        The notebook's file.

    Returns
    -------
    str
        The checksum.
    """
    return checksums.of_value(_code(notebook))


def _code(notebook: Path) -> list[str]:
    return [cell.source for cell in code_cells(read_notebook(notebook))]


def stamp_for(job: Job, upstream: Iterable[Stamp], folders: Folders) -> Stamp:
    """Make the stamp that a job would get if it ran now.

    Parameters
    ----------
    job : Job
        The run.
    upstream : iterable of Stamp
        The stamps of the runs whose records it reads.
    folders : Folders
        The build's folders.

    Returns
    -------
    Stamp
        A stamp that equals the stored one only if nothing has changed.
    """
    values = defaults(job.plan.notebook) | job.parameters
    source = folders.source
    inputs = [
        checksums.of_code(text="\n".join(_code(job.plan.notebook))),
        checksums.versions(
            "matplotlib", "seaborn", *checksums.IMAGE_PACKAGES, *checksums.NOTEBOOK_PACKAGES
        ),
        checksums.of_path(source / "data_manifest"),
        checksums.of_files(source, source.glob("book/**/*.json")),
        checksums.of_files(source, source.glob("notebooks/own/*.ipynb")),  # the capstone runs it
        {name: _data_checksum(name, value, folders) for name, value in values.items()},
        sorted(checksums.of_value(asdict(stamp)) for stamp in upstream),
    ]
    code = code_checksum(job.plan.notebook)
    return Stamp(
        job.plan.name, job.page, job.parameters, job.record, code, checksums.of_value(inputs)
    )


def _data_checksum(name: str, value: Any, folders: Folders) -> str | None:
    """The checksum of the data that a parameter names, if it names any."""
    if not isinstance(value, str) or value in ("", PHANTOM):
        return None
    try:
        path = locate(value, folders.data, folders.source)
    except OSError:
        return None  # a word, such as a column's name, or data whose lack the notebook will report
    if path.is_file() and path.suffix.lower() in (".csv", ".tsv", ".txt", ".xlsx"):
        try:
            return read_cohort(path).checksum()
        except (ValueError, OSError):
            if name == "cohort":
                raise
    return checksums.of_path(path)


def _stamp_path(page: str, out: Path) -> Path:
    return out / "stamps" / f"{page}.json"


def read_stamps(out: Path) -> dict[str, Stamp]:
    """Read the stamps of earlier runs.

    Parameters
    ----------
    out : pathlib.Path
        The build's output folder.

    Returns
    -------
    dict of str to Stamp
        The stamp of each page.
    """
    paths = sorted((out / "stamps").rglob("[!.]*.json"))
    stamps = [Stamp(**json.loads(path.read_text(encoding="utf-8"))) for path in paths]
    return {stamp.page: stamp for stamp in stamps}


def write_stamp(stamp: Stamp, out: Path) -> None:
    """Store a stamp in place of any earlier one for its page.

    Parameters
    ----------
    stamp : Stamp
        The stamp.
    out : pathlib.Path
        The build's output folder.
    """
    with whole_file(_stamp_path(stamp.page, out)) as draft:
        draft.write_text(json.dumps(asdict(stamp)), encoding="utf-8")


def discard(stamp: Stamp, out: Path) -> None:
    """Remove a run, so that its record cannot pass for a newer one's.

    Parameters
    ----------
    stamp : Stamp
        The run's stamp.
    out : pathlib.Path
        The build's output folder.
    """
    (out / "results" / f"{stamp.record}.json").unlink(missing_ok=True)
    executed_path(stamp.page, out).unlink(missing_ok=True)
    _stamp_path(stamp.page, out).unlink(missing_ok=True)
