"""The frozen model: plain numbers in a JSON file, and the scores that they give."""

import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field, FiniteFloat, TypeAdapter, ValidationError
from scipy.special import expit

from radlib.cohorts.saving import write_sheet
from radlib.cohorts.sheet import tidy_header
from radlib.cohorts.table import Cohort
from radlib.learn.steps import squash
from radlib.outputs import output_file
from radlib.study.cases import Cases
from radlib.study.clinical import Outcome
from radlib.study.inputs import LOG, Inputs, new_cases, refuse

FORMAT = "radlib model 1"
FAR = 10  # times a term's usual range, beyond either end of it
OTHER_UNIT = 100  # times its usual size


@dataclass(frozen=True)
class Term:
    """Adds weight × (asinh((value − centre) / spread) − the site's shift) to the log odds.

    `usual` holds the 1st and 99th percentiles of the training cases.
    """

    name: str
    weight: FiniteFloat
    centre: FiniteFloat
    spread: Annotated[FiniteFloat, Field(gt=0)]
    usual: tuple[FiniteFloat, FiniteFloat]
    shifts: dict[str, FiniteFloat]


@dataclass(frozen=True)
class Logistic:
    intercept: FiniteFloat
    terms: Annotated[list[Term], Field(min_length=1)]

    def risks(self, cases: Cases) -> np.ndarray:
        """The probability of the outcome. Each case's owes nothing to the others, or to a label."""
        columns = {tidy_header(name): name for name in cases.table}
        lacking = [term.name for term in self.terms if tidy_header(term.name) not in columns]
        refuse("The model needs columns that these cases do not have", lacking)
        site, sites = pd.factorize(cases.sites)
        odds, strange = np.full(len(cases), self.intercept), []
        for term in self.terms:
            values = cases.table[columns[tidy_header(term.name)]].to_numpy()
            shifts = np.array([term.shifts.get(name, 0) for name in sites])[site]
            odds += term.weight * (squash(values, term.centre, term.spread) - shifts)
            strange += _strange(term, values)
        refuse(
            "The model was not made for these cases. Are the units and settings its own?", strange
        )
        return expit(odds)


@dataclass(frozen=True)
class Model:
    format: str
    radlib: str
    simulated: bool
    outcome: Outcome
    inputs: Inputs
    models: dict[str, Logistic]


def freeze(
    pipelines: Mapping[str, Any], outcome: Outcome, inputs: Inputs, simulated: bool
) -> Model:
    """The fitted pipelines of the report's notebook, as they will be read back from the file."""
    models = {name: frozen(pipeline) for name, pipeline in pipelines.items()}
    model = Model(FORMAT, version("radlib"), simulated, outcome, inputs, models)
    return TypeAdapter(Model).validate_json(as_json(model))


def frozen(pipeline: Any) -> Logistic:
    _, scale, harmonise, thin, logistic = pipeline.named_steps.values()
    terms = [
        Term(
            scale.names_[at],
            float(weight),
            float(scale.centre_[at]),
            float(scale.spread_[at]),
            tuple(scale.usual_[at].tolist()),
            {
                s: x
                for s, x in zip(harmonise.sites_, harmonise.shifts_[:, at].tolist(), strict=True)
                if x
            },
        )
        for at, weight in zip(
            thin.kept_[logistic.selected_], logistic.coef_[0, logistic.selected_], strict=True
        )
    ]
    return Logistic(float(logistic.intercept_[0]), terms)


def as_json(model: Model) -> bytes:
    return TypeAdapter(Model).dump_json(model, indent=1) + b"\n"


def save(out: Path, model: Model, tables: Mapping[str, pd.DataFrame], force: bool = False) -> None:
    """The notebook's last step. Nothing is replaced unless everything can be."""
    with ExitStack() as files:
        files.enter_context(output_file(out / "model.json", force)).write_bytes(as_json(model))
        for name, table in tables.items():
            write_sheet(table, files.enter_context(output_file(out / f"{name}.csv", force)))


def read_model(path: Path) -> Model:
    content = path.read_bytes()
    try:
        if (stated := json.loads(content)["format"]) != FORMAT:
            raise ValueError(f"its format is {stated!r}, and this radlib reads {FORMAT!r}")
        return TypeAdapter(Model).validate_json(content)
    except ValidationError as error:
        fault = error.errors()[0]
        reason = f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"
    except (KeyError, TypeError, RecursionError, json.JSONDecodeError, UnicodeDecodeError):
        reason = "it is not JSON that states its format"
    except ValueError as error:
        reason = str(error)
    raise ValueError(f"{path} is not a model.json of `radlib study`: {reason}.")


def predict(
    model: Model,
    cohort: Cohort,
    features: Sequence[Path] = (),
    use: str = "radiomics",
    jobs: int | None = None,
) -> pd.DataFrame:
    """`case_id` and `score`. The cohort needs only the clinical columns that this model uses."""
    if use not in model.models:
        raise ValueError(f"The file has no model {use!r}. It has: {', '.join(model.models)}.")
    names = {term.name for term in model.models[use].terms}
    inputs = replace(
        model.inputs,
        volume=model.inputs.volume if model.inputs.volume_term in names else None,
        clinical={
            column: words
            for column, words in model.inputs.clinical.items()
            if names & {column, *(f"{column} = {word}" for word in words)}
        },
    )
    cases = new_cases(inputs, cohort, features, jobs=jobs)
    return pd.DataFrame({"case_id": cases.ids, "score": model.models[use].risks(cases)})


def _strange(term: Term, values: np.ndarray) -> list[str]:
    """One odd case is a patient. If most are odd, the column is not what it was in training."""
    known, several = values[~np.isnan(values)], 10
    if not known.size:
        return [f"{term.name} is blank for every case."] * (len(values) >= several)
    (low, high), (lower, middle, upper) = term.usual, np.quantile(known, [0.25, 0.5, 0.75])
    far = max(low - middle, middle - high) > FAR * (high - low or term.spread)
    if term.name.startswith(LOG):
        other_unit = abs(middle - term.centre) > np.log(OTHER_UNIT)
    else:
        other_unit = 0 < upper - lower < term.spread / OTHER_UNIT and not low <= middle <= high
    if far or (other_unit and len(known) >= several):
        return [f"{term.name} is about {middle:.3g}. In training it was {low:.3g} to {high:.3g}."]
    return []
