"""`radlib maps`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from radlib.cli.options import CaseColumn, Force, Jobs, PatientColumn, Scheduler, SiteColumn, pairs

commands = typer.Typer()


@commands.command()
def maps(
    cohort: Annotated[Path, Argument(help="A cohort table, as CSV or Excel.")],
    out: Annotated[Path, Option(metavar="DIR", help="Gets a folder for each case.")],
    setting: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="Such as window=7 or families=cm. Repeatable."),
    ] = None,
    case: CaseColumn = None,
    patient: PatientColumn = None,
    site: SiteColumn = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    force: Force = False,
) -> None:
    """Write each case's feature maps, as NIfTI files that lie on top of its image."""
    from radlib.cohorts.table import read_cohort
    from radlib.extract.maps import write_maps

    settings = pairs(setting, "--set")
    cases = read_cohort(cohort, case=case, patient=patient, site=site)
    print(cases.schema, flush=True)
    count, notes = write_maps(cases, settings, out, jobs=jobs, scheduler=scheduler, force=force)
    for note in notes:
        print(f"Note: {note}")
    print(f"Wrote {count:,} maps for each of {len(cases.cases):,} cases in {out}.")
