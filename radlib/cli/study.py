"""`radlib study` and `radlib predict`."""

from dataclasses import asdict, fields
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from radlib.cli.options import Force, Jobs, pairs

commands = typer.Typer()

Features = Annotated[
    list[Path] | None,
    Option(metavar="TABLE", help="Ready features by case_id, in place of images. Repeatable."),
]


@commands.command()
def study(
    cohort: Annotated[str, Argument(help="A cohort table, as CSV or Excel; or phantom.")],
    label: Annotated[str, Option(metavar="COLUMN", help="What to predict. Or COLUMN=WORD.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where the report and the model go.")],
    cut: Annotated[
        float | None, Option(metavar="N", help="Labels of N or more are positive.")
    ] = None,
    clinical: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="A clinical predictor. Repeatable.")
    ] = None,
    volume: Annotated[
        str | None, Option(metavar="COLUMN", help="The volume, in place of the mask's.")
    ] = None,
    test: Annotated[
        str | None, Option(metavar="COHORT", help="Other patients, for the frozen model to score.")
    ] = None,
    features: Features = None,
    setting: Annotated[
        list[str] | None,
        Option(
            "--set",
            metavar="NAME=VALUE",
            help="A setting of the ibsi recipe; or folds, repeats, shuffles, min_icc or seed.",
        ),
    ] = None,
    jobs: Jobs = None,
    force: Force = False,
) -> None:
    """Find out whether radiomics adds anything, and write a report and a frozen model."""
    from radlib.recipes.settings import make_settings
    from radlib.study.model import read_model
    from radlib.study.run import Design, run_study

    given = pairs(setting, "--set")
    design = {field.name: given.pop(field.name) for field in fields(Design) if field.name in given}
    chosen = asdict(make_settings(Design, design, "A study"))
    parameters = {
        "cohort": cohort,
        "label": label,
        "cut": cut,
        "clinical": clinical or [],
        "volume": volume,
        "test": test,
        "features": [str(path) for path in features or ()],
        "settings": given,
        "jobs": jobs,
        **{name: value for name, value in chosen.items() if value is not None},
    }
    print(run_study(parameters, out, force))
    print(read_model(out / "model.json").inputs.schema)
    print(f"Wrote {out / 'report.html'}, and beside it the model and the tables.")


@commands.command()
def predict(
    model: Annotated[Path, Argument(help="The model.json of a study.")],
    cohort: Annotated[Path, Argument(help="A cohort table. It needs no labels.")],
    out: Annotated[Path, Option(metavar="FILE", help="A .csv, .parquet or .xlsx file.")],
    features: Features = None,
    use: Annotated[
        str, Option(metavar="MODEL", help="radiomics, volume, clinical, baseline or combined.")
    ] = "radiomics",
    jobs: Jobs = None,
    force: Force = False,
) -> None:
    """Score new cases with a study's frozen model."""
    from radlib.cohorts.saving import check_destination, write_sheet
    from radlib.cohorts.table import read_cohort
    from radlib.outputs import output_file
    from radlib.study import model as models

    for source in (cohort, *(features or ())):
        check_destination(out, source, force)
    frozen = models.read_model(model)
    scores = models.predict(frozen, read_cohort(cohort), features or (), use, jobs)
    with output_file(out, force) as draft:
        write_sheet(scores, draft)
    origin = " The model was trained on a phantom." * frozen.simulated
    print(f"Wrote {out}: the probability of {frozen.outcome} for {len(scores):,} cases.{origin}")
