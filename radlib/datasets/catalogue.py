"""The public cohorts known by name, and where they lie in a data folder."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from radlib.folders import source_folder

PHANTOM = "phantom"


@dataclass(frozen=True)
class PublicCohort:
    title: str
    path: str
    credit: str
    limits: str = ""
    full: str = ""


def public_cohorts(source: Path | None = None) -> dict[str, PublicCohort]:
    manifest = (source or source_folder()) / "data_manifest" / "cohorts.toml"
    entries = tomllib.loads(manifest.read_text(encoding="utf-8"))
    return {name: PublicCohort(**entry) for name, entry in entries.items()}


def fullest_present(name: str, data: Path, source: Path | None = None) -> str | None:
    """The full form of a public cohort if `data` has it, else the cohort itself, else None."""
    known = public_cohorts(source)
    forms = (form for form in (known[name].full, name) if form)
    return next((form for form in forms if (data / known[form].path).exists()), None)


def example_cohort(data: Path | None) -> str | None:
    """A cohort in `data` whose first case is the lessons' real examination, ProstateX-0000."""
    names = ("prostate-mpmri", "prostate-example", "prostatex2")
    return next((name for name in names if data and fullest_present(name, data)), None)


def locate(name: str, data: Path | None, source: Path | None = None) -> Path:
    """The path of a public cohort by its name, or of the user's own file or folder."""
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
