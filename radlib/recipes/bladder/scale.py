"""The standard intensity scale of the bladder recipe, which is learned from a few scans."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np

from radlib import checksums
from radlib.cohorts.case import Case, CaseError
from radlib.cohorts.runner import FailedCasesError, explain, run_cases
from radlib.folders import out_folder
from radlib.imaging import nyul
from radlib.outputs import whole_file
from radlib.recipes.bladder.segmentation import segment
from radlib.recipes.bladder.settings import Settings


def learn_scale(
    cases: Sequence[Case], settings: Settings, most: int
) -> tuple[nyul.Scale, list[str]]:
    """Learn a Nyul-Udupa scale from the first cases whose bladders can be segmented.

    Each scan is cropped to the bladder's region and corrected with N4, as it is when it is
    measured. A case that fails is passed over, and the next one takes its place.

    Parameters
    ----------
    cases : sequence of Case
        The cases to learn from, in order of preference.
    settings : Settings
        The recipe's settings.
    most : int
        The largest number of scans to use.

    Returns
    -------
    scale : Scale
        The standard value of each percentile.
    case_ids : list of str
        The cases that were used, sorted.

    Examples
    --------
    >>> from radlib.cohorts import read_cohort
    >>> from radlib.cohorts.phantoms import bladder_phantom
    >>> cases = read_cohort(bladder_phantom(patients=2)).cases
    >>> scale, case_ids = learn_scale(cases, Settings(), most=1)
    >>> scale.scans, case_ids
    (1, ['phantom-001'])
    """
    job = partial(_landmarks, settings=settings)
    landmarks: dict[str, np.ndarray] = {}
    failures: list[CaseError] = []
    waiting = list(cases)
    while waiting and len(landmarks) < most:
        needed = most - len(landmarks)
        batch, waiting = waiting[:needed], waiting[needed:]
        try:
            for finished in run_cases(job, batch, description="Learning the scale"):
                landmarks[finished.case.case_id] = finished.value
        except FailedCasesError as error:
            failures += error.failures
    if not landmarks:
        reasons = [f"{failure.case_id}: {explain(failure)}" for failure in failures]
        raise ValueError("\n  ".join(["No case can give an intensity scale:", *reasons]))
    return nyul.scale_from_landmarks(landmarks.values()), sorted(landmarks)


def _landmarks(case: Case, settings: Settings) -> np.ndarray:
    """Give the percentiles about a case's bladder after N4, or raise why it has none."""
    bladder = segment(case, settings)
    if bladder.refusal:
        raise ValueError(bladder.refusal_message)
    return nyul.landmarks_of(bladder.corrected())


def save_scale(scale: nyul.Scale) -> Path:
    """Write a scale under the output folder, to give to other runs as the setting `scale`.

    The file is named by a checksum of its content, so it never replaces another scale.

    Parameters
    ----------
    scale : Scale
        The scale, for example from `learn_scale`.

    Returns
    -------
    pathlib.Path
        The JSON file.

    Examples
    --------
    >>> scale = nyul.Scale(percentiles=(1, 50, 99), landmarks=(0, 40, 100), scans=1)
    >>> nyul.read_scale(save_scale(scale)) == scale
    True
    """
    path = out_folder() / "scales" / f"bladder-{checksums.of_value(asdict(scale))[:12]}.json"
    with whole_file(path) as draft:
        nyul.write_scale(scale, draft)
    return path
