"""How good a model's scores are: AUC within sites, its interval, calibration and net benefit."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from radlib.learn.roc import Estimate, auc_interval


def auc_within(labels: ArrayLike, scores: ArrayLike, sites: ArrayLike | None = None) -> float:
    """The AUC over pairs of cases from the same site, so that knowing the site earns nothing.

    Sites are weighted as in van Elteren's test. With one site, or none, it is the usual AUC.

    >>> auc_within([0, 1, 0, 1], [1, 2, 3, 4]), auc_within([0, 1, 0, 1], [1, 2, 3, 4], list("aabb"))
    (0.75, 1.0)
    """
    return _placements(np.asarray(labels, bool), np.asarray(scores), sites)[0]


def frozen_interval(
    labels: ArrayLike,
    scores: ArrayLike,
    patients: ArrayLike,
    sites: ArrayLike | None = None,
    *,
    baseline: ArrayLike | None = None,
) -> Estimate:
    """`auc_within` of a model that never saw these cases, or its gain over `baseline`'s scores.

    The 95% interval is DeLong's, with each patient's cases taken together, and Student's t for
    the smaller class. It is undefined unless each class has two patients.
    """
    positive = np.asarray(labels, bool)
    value, pull = _placements(positive, np.asarray(scores), sites)
    if baseline is not None:
        other, other_pull = _placements(positive, np.asarray(baseline), sites)
        value, pull = value - other, pull - other_pull
    patient = pd.factorize(np.asarray(patients))[0]
    fewest = min(len(set(patient[side])) for side in (positive, ~positive))
    if fewest < 2 or np.isnan(value):
        return Estimate(value, np.nan, np.nan)
    error = np.sqrt(np.sum(np.bincount(patient, pull) ** 2) * fewest / (fewest - 1))
    reach = np.array([-1, 1]) * stats.t.ppf(0.975, fewest - 1) * error
    if baseline is not None:
        if error < 1e-12 and value:  # one ranking is perfect, which leaves no spread to go by
            reach = np.array([-1, 1]) * (1 - 0.025 ** (1 / fewest))
        return Estimate(value, *np.clip(value + reach, -1, 1).tolist())
    if min(value, 1 - value) < 1e-12:
        return auc_interval(positive, positive if value > 0.5 else ~positive, patient)
    return Estimate(value, *expit(logit(value) + reach / (value * (1 - value))).tolist())


def _placements(
    positive: np.ndarray, scores: np.ndarray, sites: ArrayLike | None
) -> tuple[float, np.ndarray]:
    """The AUC, and how far each case pulls it."""
    site = np.zeros(len(positive), int) if sites is None else pd.factorize(np.asarray(sites))[0]
    total, weights, pull = 0.0, 0.0, np.zeros(len(positive))
    for here in (site == each for each in np.unique(site)):
        ours, theirs = here & positive, here & ~positive
        if ours.any() and theirs.any():
            beats = _share_below(scores[theirs], scores[ours])
            beaten = 1 - _share_below(scores[ours], scores[theirs])
            weight = ours.sum() * theirs.sum() / here.sum()
            pull[ours] = weight * (beats - beats.mean()) / len(beats)
            pull[theirs] = weight * (beaten - beaten.mean()) / len(beaten)
            total, weights = total + weight * beats.mean(), weights + weight
    return (float(total / weights), pull / weights) if weights else (np.nan, pull)


def _share_below(others: np.ndarray, scores: np.ndarray) -> np.ndarray:
    ordered = np.sort(others)
    return (ordered.searchsorted(scores) + ordered.searchsorted(scores, "right")) / 2 / len(others)


def net_benefit(labels: ArrayLike, risks: ArrayLike, thresholds: np.ndarray) -> np.ndarray:
    """True positives per case, less false ones at the odds of each threshold: a decision curve.

    >>> net_benefit([1, 1, 0, 0], [0.9, 0.6, 0.3, 0.1], np.array([0.2, 0.5])).tolist()
    [0.4375, 0.5]
    """
    positive, treated = np.asarray(labels, bool), np.asarray(risks) >= thresholds[:, None]
    odds = thresholds / (1 - thresholds)
    return (treated & positive).mean(axis=1) - (treated & ~positive).mean(axis=1) * odds


def calibration(labels: ArrayLike, risks: ArrayLike) -> dict[str, float]:
    """The share of positive cases beside the mean risk, the Brier score, and the calibration slope.

    The slope is 1 for risks that can be believed, and less for those that are too extreme.
    """
    positive, risk = np.asarray(labels, float), np.clip(np.asarray(risks, float), 1e-9, 1 - 1e-9)
    slope = LogisticRegression(C=1e6).fit(logit(risk)[:, None], positive).coef_.item()
    brier = np.mean((risk - positive) ** 2)
    return {"observed": positive.mean(), "predicted": risk.mean(), "slope": slope, "Brier": brier}
