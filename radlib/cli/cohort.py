"""`radlib cohort`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from radlib.cli.options import Force, pairs

commands = typer.Typer()


@commands.command()
def cohort(
    sheet: Annotated[Path, Argument(help="Your own spreadsheet, one row per lesion.")],
    out: Annotated[Path, Option(metavar="FILE", help="The cohort table to write.")],
    column: Annotated[
        list[str] | None,
        Option(metavar="NAME=HEADER", help="Which of your columns is NAME. Repeatable."),
    ] = None,
    dicom: Annotated[
        Path | None, Option(metavar="DIR", help="A DICOM folder that holds the patients.")
    ] = None,
    find: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=WHERE",
            help="Which file, or which series or segment in --dicom, is NAME. Repeatable.",
        ),
    ] = None,
    last: Annotated[
        bool, Option("--last", help="Of a scan that was repeated, take the last.")
    ] = False,
    force: Force = False,
) -> None:
    """Make a cohort table from a spreadsheet with other headers, and from a DICOM folder."""
    from radlib.cohorts.from_spreadsheet import make_cohort

    headers, wanted = pairs(column, "--column"), pairs(find, "--find")
    made = make_cohort(sheet, out, headers, dicom, wanted, last=last, force=force)
    print(made.schema)
    if "patient" in made.schema.repeated:
        print(f"Wrote {out}: {len(made.cases):,} cases. It does not say whose they are.")
        return
    print(
        f"Wrote {out}: {len(made.cases):,} cases of {made.table['patient_id'].nunique():,} "
        f"patients, with the columns {', '.join(made.table)}."
    )
