"""Reads and measures a study's cohorts, and refuses those that would mislead."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from radlib.cohorts.feature_tables import (
    FeatureSources,
    FeatureTable,
    feature_values,
    read_feature_tables,
    stated_spacing,
    tables_of,
)
from radlib.cohorts.phantoms.nodules import nodule_phantom
from radlib.cohorts.phantoms.writing import is_phantom
from radlib.cohorts.schema import QuestionError, Schema
from radlib.cohorts.study_roles.groups import read_beside_features
from radlib.cohorts.study_roles.options import Options
from radlib.cohorts.study_roles.resolve import resolve_study
from radlib.cohorts.table import Cohort, CohortSource
from radlib.cohorts.vocabulary import PERTURBED, tidy_header
from radlib.cohorts.workers import open_workers
from radlib.datasets.catalogue import PHANTOM
from radlib.imaging.summary import mixed_units
from radlib.recipes.ibsi import Settings
from radlib.recipes.settings import make_settings
from radlib.study import images, overlap
from radlib.study.cases import Cases, check_events
from radlib.study.clinical import choose_categories, choose_scales
from radlib.study.inputs import Inputs, as_cases, measure_as, volumes
from radlib.study.outcome import Outcome, check_test_labels, choose_outcome
from radlib.study.refusals import refuse, without_unsuitable
from radlib.study.scans import (
    Scans,
    acquisition,
    training_ranges,
    unlike,
    varied,
)
from radlib.study.sites import check_sites
from radlib.study.survey import survey, surveying

MOST_BLANK_VOLUMES = 0.1


@dataclass(frozen=True)
class Study:
    """A study's cases, measured and ready to be modelled.

    Attributes
    ----------
    train : Cases
        The training cases.
    test : Cases or None
        The test cases, if there are any.
    outcome : Outcome
        What makes a case positive, or what counts as its event.
    inputs : Inputs
        What the cases were made from, with the schema.
    unlabelled : int
        How many training rows were left out for a blank label.
    merged : int
        How many patient ids proved, by a shared scan, to be another patient's.
    simulated : bool
        Whether the training cohort is a phantom.
    left_out : dict of str to str
        The test cases that were left out as unsuitable, each with the reason.
    """

    train: Cases
    test: Cases | None
    outcome: Outcome
    inputs: Inputs
    unlabelled: int
    merged: int
    simulated: bool
    left_out: dict[str, str]


def load_study(
    cohort: CohortSource,
    label: str | None = None,
    *,
    cut: float | None = None,
    time: str | None = None,
    event: str | None = None,
    horizon: float | None = None,
    clinical: Sequence[str] = (),
    volume: str | None = None,
    test: CohortSource | None = None,
    drop_unsuitable: bool = False,
    features: FeatureSources = (),
    second_mask: str | None = None,
    settings: Mapping[str, Any] | None = None,
    case: str | None = None,
    patient: str | None = None,
    site: str | None = None,
    feature_columns: Sequence[str] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Study:
    """Read a study's cohorts, settle the role of every column, and measure the cases.

    Every choice is made from the training cohort. Whatever can fail does so before any image is
    measured, and all questions about the columns come in one error.

    Parameters
    ----------
    cohort : str, Path, pandas.DataFrame or Cohort
        The training cohort, or ``"phantom"`` for a simulated one.
    label : str, optional
        The column to predict. ``"histology=adeno"`` sets that class against all the others.
    cut : float, optional
        Labels of this or more are positive. It is needed if there are more than two values.
    time : str, optional
        In place of a label, the column of times to an event or to the end of follow-up.
    event : str, optional
        With `time`, the column that is 1 for an event and 0 for a censored case. ``"status=dead"``
        names the word that means the event.
    horizon : float, optional
        The time by which the models give the risk. By default it is the median time of the events.
    clinical : sequence of str, optional
        The cohort table's clinical predictors.
    volume : str, optional
        The column of the baseline volume, or ``"none"``. By default it is the mask's volume.
    test : str, Path, pandas.DataFrame or Cohort, optional
        Other patients, for the frozen model to score.
    drop_unsuitable : bool, default False
        Leave out test cases that do not suit the models, in place of refusing the test cohort.
    features : str, Path, pandas.DataFrame, or a sequence or mapping of them, optional
        Ready tables of features for both cohorts, in place of images. Tables of the same cases
        are joined side by side. In a mapping, each key starts its table's feature names.
    second_mask : str, optional
        The column of a second reader's masks, for some or all of the training cases. They take
        the place of the perturbed masks.
    settings : mapping, optional
        Settings of the ``ibsi`` recipe, which measures the images.
    case, patient, site : str, optional
        The headers of the case ids, the patient ids and the sites, where they are not the
        standard ones. ``"none"`` says that no column is the patient, or the site.
    feature_columns : sequence of str, optional
        Patterns such as ``"T2_*"`` that choose the features of a ready table.
    jobs : int, optional
        How many cases to measure at once.
    scheduler : str, optional
        The address of a Dask scheduler, in place of `jobs`.

    Returns
    -------
    Study
        The cases of both cohorts, and what they were made from.

    Raises
    ------
    QuestionError
        If a column's role is in doubt.
    ValueError
        If there are too few events, or if the two cohorts share a patient or a scan.

    Examples
    --------
    >>> ids = [f"P{number}" for number in range(40)]
    >>> cohort = pd.DataFrame({"case_id": ids, "invasive": [0, 1] * 20})
    >>> values = np.random.default_rng(0).random((40, 2))
    >>> features = pd.DataFrame(values, ids, ["t2w_cm_contrast", "t2w_volume_mm3"])
    >>> study = load_study(cohort, "invasive", features=features)
    >>> study.inputs.schema.volume, study.train.features
    ('t2w_volume_mm3', ['t2w_cm_contrast', 't2w_volume_mm3'])
    """
    given = settings or {}
    clinical, feature_columns = (
        [x] if isinstance(x, str) else x for x in (clinical, feature_columns)
    )
    options = Options(case, patient, site, volume, feature_columns, time, second_mask)
    tables = read_feature_tables(features, case)
    if tables and given:
        raise ValueError(
            f"{', '.join(given)}: a ready table of features takes no such setting, because no "
            "image is measured. Remove it from --set."
        )
    if tables and second_mask:
        raise ValueError(
            "--second-mask needs images. With --features, give each feature's second measurement "
            f"in a column whose name starts with {PERTURBED}."
        )
    if isinstance(cohort, str) and cohort == PHANTOM:
        cohort = nodule_phantom()
    if isinstance(test, str) and test in (PHANTOM, ""):
        test = nodule_phantom(patients=60, sites=("West",)) if test else None

    whole = read_beside_features(cohort, tables, options)
    outcome = choose_outcome(whole, label, cut, time, event, horizon)
    train = whole.where(~np.isnan(outcome.of(whole)))
    if not train.cases:
        raise ValueError(f"{whole.name}: {outcome.label} is blank for every case.")
    cohorts = [train] if test is None else [train, read_beside_features(test, tables, options)]
    inputs, sites = _plan(cohorts, tables, options, outcome, clinical, given)
    left_out: dict[str, str] = {}
    if test is not None:
        check = partial(_check_test_cells, inputs, sites)
        cohorts[1], _, left_out = _screened(check, cohorts[1], drop_unsuitable)

    with open_workers(jobs, scheduler):
        if tables:
            inputs, measured, scans = _read_training_features(inputs, train, tables)
        else:
            inputs, measured, scans = _measure_training_images(inputs, train, given, options)
        if inputs.schema.volume:
            known = _checked_volumes(inputs.schema.volume, train, measured)
            inputs = replace(inputs, log_volume=bool((known > 0).all()))
        results = [(measured, scans)]
        if test is not None:
            measure = partial(_measure_test_cohort, inputs, tables)
            cohorts[1], result, unlike_training = _screened(measure, cohorts[1], drop_unsuitable)
            results.append(result)
            left_out |= unlike_training
    cases = _as_cases(inputs, outcome, cohorts, tables, results)
    check_events(cases[0], str(outcome))

    return Study(
        train=cases[0],
        test=cases[1] if test is not None else None,
        outcome=outcome,
        inputs=inputs,
        unlabelled=len(whole.cases) - len(train.cases),
        merged=train.table["patient_id"].nunique() - len(set(cases[0].patients)),
        simulated=is_phantom(whole),
        left_out=left_out,
    )


def _plan(
    cohorts: Sequence[Cohort],
    tables: Sequence[FeatureTable],
    options: Options,
    outcome: Outcome,
    clinical: Sequence[str],
    given: Mapping[str, Any],
) -> tuple[Inputs, list[str]]:
    """The inputs and the sites that get a term, after every check that needs no image."""
    train = cohorts[0]
    classes = [outcome.of(train)]
    if (times := outcome.times(train)) is not None:
        classes.append(times < np.median(times))  # a copy of the times is a leak too
    categories = choose_categories(train, clinical, [outcome.label, outcome.time or ""])
    schema, questions = resolve_study(
        cohorts, tables, options, outcome.label, list(categories), np.array(classes)
    )
    if not tables:
        modalities, doubts = images.choose_images(train, given, options.second_mask)
        used = {*modalities, tidy_header(options.second_mask or "")}
        unmeasured = tuple(name for name in schema.images if name not in used)
        schema = replace(schema, images=modalities, unused=(*schema.unused, *unmeasured))
        questions += doubts
    if questions:
        raise QuestionError(questions)

    inputs = Inputs("", {}, {}, categories, choose_scales(train, categories), schema=schema)
    planned = _before_measuring(inputs, train, outcome)
    check_events(planned, str(outcome))
    for test in cohorts[1:]:
        overlap.refuse_shared_ids(train, test)
        check_test_labels(outcome, train, test)
    return inputs, planned.large_sites()


def _before_measuring(inputs: Inputs, cohort: Cohort, outcome: Outcome | None = None) -> Cases:
    """The cases with no volume or features yet. Only the training cases come with an outcome."""
    placeholder = pd.DataFrame({"features": np.zeros(len(cohort.cases))})
    bare = replace(inputs, schema=Schema())
    return as_cases(bare, cohort, placeholder, outcome, training=outcome is not None)


def _check_test_cells(inputs: Inputs, sites: Sequence[str], test: Cohort) -> None:
    check_sites(_before_measuring(inputs, test), sites)


def _measure_test_cohort(
    inputs: Inputs, tables: Sequence[FeatureTable], test: Cohort
) -> tuple[pd.DataFrame, Scans]:
    measured, scans = measure_as(inputs, test, tables)
    as_cases(inputs, test, measured)  # refuses a case with no features, or no volume above zero
    return measured, scans


def _screened(
    work: Callable[[Cohort], Any], test: Cohort, drop: bool
) -> tuple[Cohort, Any, dict[str, str]]:
    """The test cases that suit some work, its result, and the reasons why the others do not."""
    ids = test.table["case_id"]
    result, left_out = without_unsuitable(lambda keep: work(test.where(keep)), ids, drop=drop)
    return test.where(~ids.isin(left_out)), result, left_out


def _read_training_features(
    inputs: Inputs, train: Cohort, tables: Sequence[FeatureTable]
) -> tuple[Inputs, pd.DataFrame, Scans]:
    # The tables of the first case set the standard that every other case's tables must meet.
    first_case = train.cases[0].case_id
    extracted = [table for table in tables_of([first_case], tables) if table.provenance]
    if extracted:
        facts = extracted[0].provenance
        extractions = [table.extraction() for table in extracted]
        inputs = replace(
            inputs, recipe=facts["recipe"], settings=facts["settings"], extractions=extractions
        )
    measured, _ = measure_as(inputs, train, tables)
    redrawn = feature_values(train, tables, [PERTURBED + name for name in measured])
    return inputs, measured.join(redrawn), {}


def _measure_training_images(
    inputs: Inputs, train: Cohort, given: Mapping[str, Any], options: Options
) -> tuple[Inputs, pd.DataFrame, Scans]:
    schema = inputs.schema
    columns = list(schema.images)
    suited = images.suited_settings(train, schema.images, given)
    if options.second_mask:
        suited["perturb_mm"] = 0
    measured, used = images.measure(surveying(train, columns), suited)
    scans = survey(train, columns)
    settings = make_settings(Settings, used, "A study")
    methods = {column: settings.of_image(settings.normalise, column) for column in columns}
    ranges = {c: training_ranges(scans[c], methods[c], schema.images[c]) for c in columns}
    in_own_units = [column for column in columns if methods[column] == "none"]
    reasons = [f"{case_id}: {difference}" for case_id, difference in unlike(scans, ranges)]
    reasons += [reason for c in in_own_units for reason in mixed_units(c, scans[c])]
    advice = "\nGive all the scans in a column the same modality and unit, or remove these cases."
    refuse("The training scans are not all of one kind", reasons, advice)
    if options.second_mask:
        measured = measured.join(images.measure_second_masks(train, used, options.second_mask))

    volume = f"{columns[0]}_volume_mm3" if options.volume is None else schema.volume
    schema = replace(schema, volume=volume)
    inputs = replace(inputs, recipe="ibsi", settings=used, scans=ranges, schema=schema)
    return inputs, measured, scans


def _checked_volumes(name: str, train: Cohort, measured: pd.DataFrame) -> pd.Series:
    """A baseline with gaps is weak, and any feature that follows size would seem to add to it."""
    values = volumes(name, train, measured)
    negative = values[values < 0].unique()
    if len(negative) == 1:  # a z-scored volume has many negative values
        raise ValueError(
            f"The volume, {name}, is {negative[0]:g} for some cases. That looks like a code for an "
            "unknown value. Fill in the true volumes, or leave those cells blank."
        )
    if values.isna().mean() > MOST_BLANK_VOLUMES:
        raise ValueError(
            f"The volume, {name}, is blank for {values.isna().mean():.0%} of the cases, so it "
            "would be an unfair baseline. Fill it in, leave those cases out, or give --volume none."
        )
    return values.dropna()


def _as_cases(
    inputs: Inputs,
    outcome: Outcome,
    cohorts: Sequence[Cohort],
    tables: Sequence[FeatureTable],
    results: Sequence[tuple[pd.DataFrame, Scans]],
) -> list[Cases]:
    """The training cases and then any test cases, with no patient on both sides."""
    by_tissue = [column for column, trained in inputs.scans.items() if trained.tissue_mm]
    acquired = [
        stated_spacing(cohort, tables) if tables else acquisition(cohort, scans, by_tissue)
        for cohort, (_, scans) in zip(cohorts, results, strict=True)
    ]
    controls = list(dict.fromkeys(name for facts in acquired for name in varied(facts)))

    cases: list[Cases] = []
    marks = []
    for cohort, (measured, scans), facts in zip(cohorts, results, acquired, strict=True):
        facts = facts.reindex(columns=controls)
        found = as_cases(inputs, cohort, measured, outcome, facts, training=not cases)
        marks.append(overlap.marks_of(found, (cases or [found])[0].features, scans))
        cases.append(overlap.merge_patients(found, marks[-1]))
    if len(marks) == 2:
        overlap.refuse_shared_marks(marks[0], marks[1])
    return cases
