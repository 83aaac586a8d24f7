"""Reads and measures a study's cohorts, and refuses those that would mislead."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from radlib.cohorts.patients import first_of_patient, plain
from radlib.cohorts.phantoms.nodules import nodule_phantom
from radlib.cohorts.sheet import tidy_header
from radlib.cohorts.table import Cohort, read_cohort
from radlib.datasets.catalogue import PHANTOM
from radlib.folders import out_folder
from radlib.study import images, tables
from radlib.study.cases import Cases, check_events
from radlib.study.clinical import Outcome, choose_categories, choose_outcome, clinical_terms
from radlib.study.inputs import Inputs, as_cases, measure_as, refuse

Marks = list[bytes | str]


@dataclass(frozen=True)
class Study:
    """`unlabelled` training rows were left out. `merged` counts patient ids that proved, by a
    shared scan, to be another's."""

    train: Cases
    test: Cases | None
    outcome: Outcome
    inputs: Inputs
    unlabelled: int
    merged: int
    simulated: bool


def load_study(
    cohort: str | Path,
    label: str,
    *,
    cut: float | None = None,
    clinical: Sequence[str] = (),
    volume: str | None = None,
    test: str | Path | None = None,
    features: Sequence[str | Path] = (),
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
) -> Study:
    """Every choice is made from the training cohort, and whatever can fail early does."""
    paths, given = [Path(path).expanduser() for path in features], settings or {}
    if paths and given:
        raise ValueError(f"{', '.join(given)}: a ready table of features takes no such setting.")
    whole = read_cohort(nodule_phantom() if cohort == PHANTOM else cohort)
    outcome = choose_outcome(whole, label, cut)
    label = outcome.label
    first = whole.where(~np.isnan(outcome.of(whole)))
    if not first.cases:
        raise ValueError(f"{whole.path}: {label} is blank for every case.")
    categories = choose_categories(first, clinical, label)
    y = outcome.of(first)
    bare = Inputs("", {}, {}, None, categories)
    check_events(as_cases(bare, first, pd.DataFrame({"none": y}), y), str(outcome))
    second = None
    if test:
        second = read_cohort(
            nodule_phantom(patients=60, sites=("West",)) if test == PHANTOM else test
        )
        _refuse_shared_ids(first, second)
        clinical_terms(second, categories)
        test_y = outcome.of(second)

    scans: images.Scans = {}
    if paths:
        measured, facts = tables.read_features(first, paths), tables.provenance(paths[0])
        measured = measured[[name for name in measured if tidy_header(name) != tidy_header(label)]]
        if facts:
            inputs = replace(bare, recipe=facts["recipe"], settings=facts["settings"])
        else:
            inputs = replace(bare, left_out=tables.not_features(measured))
    else:
        scans = images.survey(first, images.choose_images(first, given), jobs)
        measured, used = images.measure(first, images.suited_settings(scans, given), jobs)
        inputs = replace(bare, recipe="ibsi", settings=used, scans=images.ranges(scans, used))
    if tidy_header(volume or "") == tidy_header(label):
        raise ValueError(f"{label} cannot be both the label and the volume.")
    others = first.table.drop(columns=tidy_header(label))
    inputs = replace(inputs, volume=volume or tables.find_volume(measured, others))
    cases = as_cases(inputs, first, measured, y)
    marks = _marks(cases, cases.features, scans)
    train = _one_patient_a_scan(cases, marks)
    check_events(train, str(outcome))

    tested = None
    if second:
        measured, scans = measure_as(inputs, second, paths, jobs)
        tested = as_cases(inputs, second, measured, test_y)
        theirs = _marks(tested, cases.features, scans)
        _refuse_shared_marks(
            dict(zip(train.ids, marks, strict=True)), dict(zip(tested.ids, theirs, strict=True))
        )
        tested = _one_patient_a_scan(tested, theirs)
    merged = len(set(cases.patients)) - len(set(train.patients))
    simulated = whole.path.resolve().is_relative_to(out_folder().resolve() / "phantoms")
    return Study(train, tested, outcome, inputs, len(whole.cases) - len(train), merged, simulated)


def _refuse_shared_ids(train: Cohort, test: Cohort) -> None:
    for column in ("patient_id", "case_id"):
        known = set(map(plain, train.table[column]))
        _refuse_overlap(
            [
                f"The {column} {name} is in both."
                for name in test.table[column].unique()
                if plain(name) in known
            ],
            " If they are different people, give them different ids.",
        )


def _refuse_overlap(reasons: list[str], advice: str = "") -> None:
    problem = "The training and the test cohort overlap"
    refuse(problem, reasons, f"\nTake each patient out of one of them.{advice}")


def _refuse_shared_marks(train: Mapping[str, Marks], test: Mapping[str, Marks]) -> None:
    holder = {mark: case for case, marks in train.items() for mark in marks}
    twins = {case: holder[mark] for case, marks in test.items() for mark in marks if mark in holder}
    _refuse_overlap(
        [f"{a} has the same scan, or the same features, as {b}." for a, b in twins.items()]
    )


def _marks(cases: Cases, features: list[str], scans: images.Scans) -> list[Marks]:
    """What two rows have in common only if they are of one patient."""
    table = cases.columns(cases.features).rename(columns=tidy_header)
    values = np.nan_to_num(table.reindex(columns=[*map(tidy_header, features)]).to_numpy())
    # Whole numbers could agree by chance.
    marks: list[Marks] = [[row.tobytes()] * int(np.count_nonzero(row % 1) > 2) for row in values]
    for each in scans.values():
        for own, scan in zip(marks, each, strict=True):
            own += [scan.fingerprint] if scan else []
    return marks


def _one_patient_a_scan(cases: Cases, marks: list[Marks]) -> Cases:
    rows = {at: [("id", cases.patients[at]), *own] for at, own in enumerate(marks)}
    return replace(cases, patients=np.array(list(first_of_patient(rows).values())))
