"""`radlib extract`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from radlib.cli.options import Force, Jobs, pairs

commands = typer.Typer()


@commands.command()
def extract(
    cohort: Annotated[Path, Argument(help="A cohort table, as CSV or Excel.")],
    recipe: Annotated[
        str,
        Option(
            metavar="NAME", help="ibsi, pyradiomics, jim, multicentre, radiogenomics or bladder."
        ),
    ],
    out: Annotated[Path, Option(metavar="FILE", help="A .csv, .parquet or .xlsx file.")],
    setting: Annotated[
        list[str] | None,
        Option(
            "--set", metavar="NAME=VALUE", help="Change one of the recipe's settings. Repeatable."
        ),
    ] = None,
    keep: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Also copy this column of text, dates or paths. Repeatable."),
    ] = None,
    jobs: Jobs = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
    ] = None,
    force: Force = False,
) -> None:
    """Measure every case of a cohort, and write a table of features."""
    from radlib.cohorts.saving import check_destination
    from radlib.cohorts.table import read_cohort
    from radlib.extract.output import write_extraction
    from radlib.extract.run import run_extraction
    from radlib.recipes.recipe import find_recipe

    settings = pairs(setting, "--set")
    check_destination(out, cohort, force)
    cases = read_cohort(cohort, find_recipe(recipe).columns)
    done = run_extraction(cases, recipe, settings, jobs=jobs, scheduler=scheduler, keep=keep or ())
    provenance = write_extraction(done, out, force)
    for note in done.notes:
        print(f"Note: {note}")
    if done.left_behind:
        print(f"Not copied, unless --keep names them: {', '.join(done.left_behind)}.")
    print(
        f"Wrote {out} and {provenance.name}: {len(done.features):,} features of "
        f"{len(cases.cases):,} cases, {done.reused:,} of them from the cache."
    )
