"""The one way from a cohort to the models' columns: for training, the test and `predict`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from radlib import checksums
from radlib.cohorts.labels import ordinal
from radlib.cohorts.sheet import tidy_header
from radlib.cohorts.table import Cohort
from radlib.study import images, tables
from radlib.study.cases import Cases
from radlib.study.clinical import clinical_terms

PERTURBED, LOG = "perturbed_", "log "


@dataclass(frozen=True)
class Inputs:
    """What a model was made from. `scans` is empty if that was a ready table, and so are `recipe`
    and `settings` unless radlib wrote it. `clinical` gives each column's categories, if any.
    `left_out` names the table's columns of numbers that proved to be no features.
    """

    recipe: str
    settings: dict[str, Any]
    scans: dict[str, images.Seen]
    volume: str | None
    clinical: dict[str, list[str]]
    left_out: list[str] = field(default_factory=list)


def measure_as(
    inputs: Inputs, cohort: Cohort, paths: Sequence[Path], jobs: int | None
) -> tuple[pd.DataFrame, images.Scans]:
    """New cases' features, made as the training cases' were."""
    if paths:
        for path in paths:
            _check_made_alike(inputs, path)
        return tables.read_features(cohort, paths), {}
    if not inputs.scans:
        raise ValueError("The model was made from a table of features. Give one with --features.")
    scans = images.survey(cohort, list(inputs.scans), jobs)
    refuse("The model was not made for these images", images.unlike(cohort, scans, inputs.scans))
    return images.measure(cohort, inputs.settings | {"perturb_mm": 0}, jobs)[0], scans


def as_cases(inputs: Inputs, cohort: Cohort, measured: pd.DataFrame, y: np.ndarray) -> Cases:
    measured = measured.where(np.isfinite(measured))
    left_out = {*map(tidy_header, inputs.left_out)}
    features = [
        n for n in measured if not n.startswith(PERTURBED) and tidy_header(n) not in left_out
    ]
    ids = cohort.table["case_id"].to_numpy()
    blank = ids[measured[features].isna().all(axis=1)]
    refuse("Some cases have no features", [f"{case}: every one is blank." for case in blank])
    volume, clinical = (
        _log_volume(inputs, cohort, measured),
        clinical_terms(cohort, inputs.clinical),
    )
    taken = {*map(tidy_header, clinical)}
    features = [name for name in features if tidy_header(name) not in taken]
    redrawn = [PERTURBED + name for name in features]
    table = pd.concat([volume, clinical, measured[features]], axis=1)
    sites = pd.Index([case.cells.get("site", "") for case in cohort.cases], object)
    return Cases(
        ids,
        cohort.table["patient_id"].to_numpy(),
        y,
        pd.DataFrame(table.to_numpy(float), sites, table.columns.astype(object)),
        list(volume),
        list(clinical),
        features,
        measured[redrawn].to_numpy(float) if set(redrawn) <= set(measured) else None,
    )


def refuse(problem: str, reasons: Collection[str], advice: str = "") -> None:
    if reasons:
        more = [f"... and {len(reasons) - 10:,} more."] * (len(reasons) > 10)
        raise ValueError("\n  ".join([f"{problem}:", *list(reasons)[:10], *more]) + advice)


def _log_volume(inputs: Inputs, cohort: Cohort, measured: pd.DataFrame) -> pd.DataFrame:
    if inputs.volume is None:
        return pd.DataFrame(index=measured.index)
    name = tidy_header(inputs.volume)
    either = measured.rename(columns=tidy_header)
    if name not in either and name not in cohort.table:
        raise ValueError(
            f"Neither {cohort.path} nor its features have the volume, {inputs.volume}."
        )
    values = either[name] if name in either else ordinal(cohort.table, name)
    return np.log(values.where(values > 0)).to_frame(LOG + inputs.volume)


def _check_made_alike(inputs: Inputs, path: Path) -> None:
    facts = tables.provenance(path)
    if not (facts and inputs.recipe):
        return
    theirs = {"recipe": facts["recipe"], **facts["settings"]}
    ours = {"recipe": inputs.recipe, **inputs.settings}
    differences = [
        f"{name} is {theirs.get(name)}, and the model's is {value}."
        for name, value in ours.items()
        if name != "perturb_mm" and _plain(theirs.get(name)) != _plain(value)
    ]
    refuse(f"{path} was extracted with other settings than the model's features", differences)


def _plain(value: Any) -> str:
    """One choice for each image, if they are all alike, is the same as one for all."""
    same = isinstance(value, list | tuple) and len(set(map(str, value))) == 1
    return checksums.of_value(value[0] if same else value)
