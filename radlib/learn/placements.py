"""The pairs of cases that every AUC, and its DeLong variance, is made from.

A case's *placement* is the share of the other class that it outscores, with ties counting half.
Positives that score 3 and 4, against negatives that score 1 and 3, have placements of 0.75 and 1.
Their mean, 0.875, is the AUC. Sorting finds the placements without listing the pairs.
"""

import numpy as np
from numpy.typing import ArrayLike


def placements(positive: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find the share of the other class that each case outscores.

    Parameters
    ----------
    positive : ndarray of bool
        Which cases are positive. Both classes must be present.
    scores : ndarray
        A score for each case.

    Returns
    -------
    of_positives, of_negatives : ndarray
        The placements of each class's cases, in their order.
    """
    positives, negatives = scores[positive], scores[~positive]
    return _share_below(negatives, positives), _share_below(positives, negatives)


def weighted_sites(positive: np.ndarray, sites: ArrayLike | None) -> list[tuple[np.ndarray, float]]:
    """List the sites that have both classes, each with its weight in van Elteren's test.

    A site weighs positives × negatives / cases, which suits the variance of its AUC.

    Parameters
    ----------
    positive : ndarray of bool
        Which cases are positive.
    sites : array_like or None
        Each case's site. With None, all are at one site.

    Returns
    -------
    list of (ndarray of int, float)
        The positions of a site's cases, and its weight. The weights add up to 1.
    """
    if sites is None:
        groups = [np.arange(len(positive))]
    else:
        names = np.asarray(sites)
        if names.shape != positive.shape:
            raise ValueError(f"There are {len(positive)} labels, but sites of shape {names.shape}.")
        groups = [np.flatnonzero(names == name) for name in dict.fromkeys(names.tolist())]
    weighted = []
    for rows in groups:
        n_positive = int(np.count_nonzero(positive[rows]))
        if 0 < n_positive < len(rows):
            weighted.append((rows, n_positive * (len(rows) - n_positive) / len(rows)))
    total = sum(weight for _, weight in weighted)
    return [(rows, weight / total) for rows, weight in weighted]


def matched_patients(positive: np.ndarray, patients: np.ndarray, sites: ArrayLike | None) -> int:
    """Count the patients of the smaller class at each site, and add the counts up.

    This is how many separate pairs an AUC within sites rests on. A site with 40 positive patients
    and one negative counts as 1.

    Parameters
    ----------
    positive : ndarray of bool
        Which cases are positive.
    patients : ndarray
        Each case's patient.
    sites : array_like or None
        Each case's site. With None, all are at one site.

    Returns
    -------
    int
        The sum over the sites.
    """
    total = 0
    for rows, _ in weighted_sites(positive, sites):
        positives = set(patients[rows[positive[rows]]])
        negatives = set(patients[rows[~positive[rows]]])
        total += min(len(positives), len(negatives))
    return total


def _share_below(others: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For each score, the share of `others` that lie below it. Ties count half."""
    ordered = np.sort(others)
    below = ordered.searchsorted(scores, "left")
    below_or_tied = ordered.searchsorted(scores, "right")
    return (below + below_or_tied) / (2 * len(ordered))
