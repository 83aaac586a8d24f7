"""`radlib check`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from radlib.cli.options import Force, Jobs, pairs

commands = typer.Typer()


@commands.command()
def check(
    cohort: Annotated[Path, Argument(help="A cohort table, as CSV or Excel.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where index.html and checks.csv go.")],
    recipe: Annotated[
        str | None, Option(metavar="NAME", help="Show and save what this recipe finds by itself.")
    ] = None,
    setting: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="A setting of the recipe. Repeatable."),
    ] = None,
    jobs: Jobs = None,
    force: Force = False,
) -> None:
    """Draw every case's mask on its images, with the doubtful cases first."""
    from radlib.check.cohort import check_cohort
    from radlib.cohorts.table import read_cohort

    given = pairs(setting, "--set")
    table = check_cohort(read_cohort(cohort), out, recipe, given, jobs=jobs, force=force)
    faults, doubts = (sum(table.status == status) for status in ("fault", "doubtful"))
    print(
        f"Wrote {out / 'index.html'} and checks.csv. Of {len(table):,} cases, {faults:,} cannot "
        f"be measured and {doubts:,} are doubtful."
    )
