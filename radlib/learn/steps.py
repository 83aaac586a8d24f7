"""The steps before a study's model, as scikit-learn transformers.

They pass on a DataFrame whose index holds each case's site. Its first `n_fixed` columns, volume
and the clinical ones, are never dropped or harmonised.
"""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

MOST_MISSING = 0.2
SMALLEST_SITE = 10  # cases. The mean of fewer is more noise than shift


def icc(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """ICC(1,1) of two measurements of each column, over the rows that have both."""
    means = (first + second) / 2
    both = ~np.isnan(means)
    n = both.sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        between = 2 * np.sum((means - np.nansum(means, axis=0) / n) ** 2, 0, where=both) / (n - 1)
        within = np.sum((first - second) ** 2, axis=0, where=both) / (2 * n)
        return (between - within) / (between + within)


def squash(values: np.ndarray, centre: ArrayLike, spread: ArrayLike) -> np.ndarray:
    """asinh((value - centre) / spread), and 0 for a missing value."""
    scaled = np.arcsinh((values - centre) / spread)
    return np.where(np.isnan(scaled), 0, scaled)


class DropUnreliable(TransformerMixin, BaseEstimator):
    """Drops features that are constant, often missing, or changed by a perturbed mask."""

    def __init__(self, n_fixed: int = 0, min_icc: float = 0.75) -> None:
        self.n_fixed = n_fixed
        self.min_icc = min_icc

    def fit(self, X: pd.DataFrame, y: object = None, perturbed: ArrayLike | None = None) -> Self:
        """`perturbed` holds the same cases' features, measured in the perturbed masks."""
        values = X.to_numpy(float)[:, self.n_fixed :]
        usable = np.isnan(values).mean(axis=0) <= MOST_MISSING
        usable &= np.fmax.reduce(values) > np.fmin.reduce(values)
        if perturbed is not None and usable.size:
            usable &= icc(values, np.asarray(perturbed, float)) >= self.min_icc
        self.kept_ = np.r_[: self.n_fixed, self.n_fixed + np.flatnonzero(usable)]
        if not self.kept_.size:
            raise ValueError(
                f"None of the {usable.size:,} features is usable. Each is constant, is missing in "
                f"over {MOST_MISSING:.0%} of cases, or has an ICC below min_icc = {self.min_icc}."
            )
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return X.take(self.kept_, axis=1)


class ScaleAndImpute(TransformerMixin, BaseEstimator):
    """Scales by median and interquartile range, and puts the median in place of a missing value.

    Many features span orders of magnitude, so asinh draws in the tails, as a logarithm would.
    """

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        ordered = np.sort(X.to_numpy(float), axis=0)  # NaN goes last
        last = np.maximum((~np.isnan(ordered)).sum(axis=0) - 1, 0)
        places = np.outer([0.01, 0.25, 0.5, 0.75, 0.99], last).round().astype(int)
        low, lower, self.centre_, upper, high = np.nan_to_num(
            np.take_along_axis(ordered, places, axis=0)
        )
        self.spread_ = np.select([upper > lower, high > low], [upper - lower, high - low], 1.0)
        self.usual_ = np.column_stack([low, high])
        self.names_ = X.columns
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        scaled = squash(X.to_numpy(float), self.centre_, self.spread_)
        return pd.DataFrame(scaled, X.index, X.columns, copy=False)


class RemoveSiteShift(TransformerMixin, BaseEstimator):
    """Subtracts each site's shift of each feature. A site that was not seen is left as it is.

    The shift is estimated with the class held equal, or a site with more disease would lose the
    signs of it. To apply it needs no label, and no other case.
    """

    def __init__(self, n_fixed: int = 0) -> None:
        self.n_fixed = n_fixed

    def fit(self, X: pd.DataFrame, y: ArrayLike) -> Self:
        site, self.sites_ = X.index.factorize()
        design = np.column_stack([np.eye(len(self.sites_))[site], y])
        means = (np.linalg.pinv(design) @ X.to_numpy(float))[:-1]
        self.shifts_ = means - np.bincount(site) / len(site) @ means
        self.shifts_[:, : self.n_fixed] = 0
        self.shifts_[np.bincount(site) < SMALLEST_SITE] = 0
        self.shifts_[np.abs(self.shifts_) < 1e-12] = 0
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        site = self.sites_.get_indexer(X.index)
        shifts = np.where(site[:, None] >= 0, self.shifts_[site], 0)
        return pd.DataFrame(X.to_numpy(float) - shifts, X.index, X.columns, copy=False)


class DropRedundant(TransformerMixin, BaseEstimator):
    """Drops each feature that is correlated beyond `limit` with a column kept before it."""

    def __init__(self, n_fixed: int = 0, limit: float = 0.9) -> None:
        self.n_fixed = n_fixed
        self.limit = limit

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        rows = X.to_numpy(float).T
        rows = rows - rows.mean(axis=1, keepdims=True)
        rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)
        kept = np.ones(len(rows), bool)
        for start in range(0, len(rows), 256):  # a whole matrix of correlations may not fit
            later = start + np.flatnonzero(kept[start:])
            block = later[later < start + 256]
            alike = np.abs(rows[block] @ rows[later].T) > self.limit
            for at in np.flatnonzero(alike.sum(axis=1) > 1):
                if kept[block[at]]:
                    kept[later[at + 1 :][alike[at, at + 1 :]]] = False
                    kept[: self.n_fixed] = True
        self.kept_ = np.flatnonzero(kept)
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        return X.to_numpy(float)[:, self.kept_]
