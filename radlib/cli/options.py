"""Options that several commands share."""

from typing import Annotated

from typer import Option

DATA = Option(envvar="RADLIB_DATA", metavar="DIR", help="The folder of public datasets.")
Force = Annotated[
    bool, Option("--force", help="Replace files that radlib did not write, or that were edited.")
]
Jobs = Annotated[int | None, Option(min=1, metavar="N", help="How many cores to use.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
]
CaseColumn = Annotated[
    str | None,
    Option("--case", metavar="COLUMN", help="The column of ids, if it is not case_id."),
]
PatientColumn = Annotated[
    str | None,
    Option(
        "--patient", metavar="COLUMN", help="The column of patients, if not patient_id; or none."
    ),
]
SiteColumn = Annotated[
    str | None,
    Option("--site", metavar="COLUMN", help="The column of sites, if it is not site; or none."),
]


def pairs(items: list[str] | None, option: str) -> dict[str, str]:
    """Split the NAME=VALUE items of a repeatable option, whose name is for the errors."""
    found = {}
    for item in items or []:
        name, equals, value = (part.strip() for part in item.partition("="))
        if not (name and equals):
            raise ValueError(f"{option} takes NAME=VALUE, not {item!r}.")
        if name in found:
            raise ValueError(f"{option} gives {name} twice.")
        found[name] = value
    return found
