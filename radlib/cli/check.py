"""`radlib check`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from radlib.cli.options import CaseColumn, Force, Jobs, PatientColumn, Scheduler, SiteColumn, pairs

commands = typer.Typer()


@commands.command()
def check(
    cohort: Annotated[Path, Argument(help="A cohort table, as CSV or Excel.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where index.html and checks.csv go.")],
    recipe: Annotated[
        str | None,
        Option(metavar="NAME", help="Try this recipe on every case, and save the masks it finds."),
    ] = None,
    setting: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="A setting of the recipe. Repeatable."),
    ] = None,
    case: CaseColumn = None,
    patient: PatientColumn = None,
    site: SiteColumn = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    force: Force = False,
) -> None:
    """Draw every case's mask on its images, with the doubtful cases first."""
    from radlib.check.cohort import check_cohort
    from radlib.cohorts.table import read_cohort

    given = pairs(setting, "--set")
    cases = read_cohort(cohort, case=case, patient=patient, site=site, missing_ok=True)
    print(cases.schema, flush=True)
    table = check_cohort(cases, out, recipe, given, jobs=jobs, scheduler=scheduler, force=force)
    counts = table.status.value_counts()
    print(
        f"Wrote {out / 'index.html'} and checks.csv. Of {len(table):,} cases, "
        f"{counts.get('fault', 0):,} cannot be measured and {counts.get('doubtful', 0):,} are "
        "doubtful."
    )
