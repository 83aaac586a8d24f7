"""`radlib extract`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from radlib.cli.options import CaseColumn, Force, Jobs, PatientColumn, Scheduler, SiteColumn, pairs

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
    case: CaseColumn = None,
    patient: PatientColumn = None,
    site: SiteColumn = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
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
    needed = find_recipe(recipe).columns
    cases = read_cohort(cohort, needed, case=case, patient=patient, site=site)
    print(cases.schema, flush=True)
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
