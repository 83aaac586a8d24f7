"""The public cohorts known by name, and where they lie in a data folder."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from radlib import checksums
from radlib.folders import source_folder

PHANTOM = "phantom"
OWN = "own"  # a cohort of the user's
RECEIPT = "fetched.json"  # in a dataset's folder, it says when and where the files were fetched


@dataclass(frozen=True)
class PublicCohort:
    """A public cohort, as data_manifest/cohorts.toml describes it.

    Attributes
    ----------
    title : str
        What a page calls it.
    path : str
        Its table or folder, relative to the data folder.
    credit : str
        Whom to credit, and the licence.
    limits : str
        What a reader should know before trusting a result from it.
    full : str
        For a reduced copy, the name of the cohort that replaces it once that has been fetched.
    label : str
        A short name for the label on a figure. The default is the title.
    """

    title: str
    path: str
    credit: str
    limits: str = ""
    full: str = ""
    label: str = ""


def public_cohorts(source: Path | None = None) -> dict[str, PublicCohort]:
    """Read the list of public cohorts.

    Parameters
    ----------
    source : Path, optional
        The folder that holds data_manifest. By default it is radlib's own.

    Returns
    -------
    dict
        Each cohort's description, by its name.
    """
    manifest = (source or source_folder()) / "data_manifest" / "cohorts.toml"
    entries = tomllib.loads(manifest.read_text(encoding="utf-8"))
    return {name: PublicCohort(**entry) for name, entry in entries.items()}


def fullest_present(name: str, data: Path, source: Path | None = None) -> str | None:
    """Choose the most complete form of a public cohort that a data folder holds.

    Parameters
    ----------
    name : str
        The cohort's name.
    data : Path
        The data folder.
    source : Path, optional
        The folder that holds data_manifest. By default it is radlib's own.

    Returns
    -------
    str or None
        The name of its full form if that is present, or else its own. None if neither is present.
    """
    known = public_cohorts(source)
    for form in (known[name].full, name):
        if form and (data / known[form].path).exists():
            return form
    return None


def example_cohort(data: Path | None) -> str | None:
    """Find a cohort whose first case is ProstateX-0000, the real examination in the lessons.

    Parameters
    ----------
    data : Path or None
        The data folder, if there is one.

    Returns
    -------
    str or None
        The name of such a cohort, if the folder holds one.
    """
    names = ("prostate-mpmri", "prostate-example", "prostatex2")
    return next((name for name in names if data and fullest_present(name, data)), None)


def locate(name: str, data: Path | None, source: Path | None = None) -> Path:
    """Find a public cohort by its name, or a user's own cohort by its path.

    Parameters
    ----------
    name : str
        A public cohort's name, or the path of a file or folder.
    data : Path or None
        The data folder, which a public cohort needs.
    source : Path, optional
        The folder that holds data_manifest. By default it is radlib's own.

    Returns
    -------
    Path
        The cohort's table or folder. If it is missing, a FileNotFoundError says why.
    """
    known = public_cohorts(source)
    if name not in known:
        if not name or not Path(name).expanduser().exists():
            raise FileNotFoundError(
                f"{name!r} is neither a file in {Path.cwd()} nor a cohort's name. "
                f"The names are: {', '.join([PHANTOM, *known])}."
            )
        return Path(name).expanduser()
    if data is None:
        raise FileNotFoundError(f"{name!r} needs a data folder: give --data or set RADLIB_DATA.")
    path = data / known[name].path
    if not path.exists():
        raise FileNotFoundError(f"{name!r} is not in the data folder: there is no {path}.")
    return path


def dataset_checksum(path: Path) -> str:
    """Compute a checksum of a dataset that does not depend on when or where it was fetched.

    Parameters
    ----------
    path : pathlib.Path
        A file or a folder, as `locate` gives it.

    Returns
    -------
    str
        A SHA-256 digest in hexadecimal. A folder's receipt does not count.
    """
    if not path.is_dir():
        return checksums.of_path(path)
    files = [file for file in path.rglob("*") if file.is_file() and file != path / RECEIPT]
    return checksums.of_files(path, files)
