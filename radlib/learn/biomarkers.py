"""The optimal-biomarker selection: features that separate two classes, and differ in how."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from radlib.learn.correlation import uncorrelated_columns


class OptimalBiomarkers(SelectorMixin, BaseEstimator):
    """Rank features by Welch's t, and keep the best that are not highly correlated.

    A feature is kept if its absolute correlation with each feature kept so far is below
    `correlation`. Constant features are never kept.

    Parameters
    ----------
    count : int, default 9
        The most features to keep.
    correlation : float, default 0.7
        The absolute correlation at which a feature is passed over. At 1, only exact copies are.
    independent : float, default 1.0
        Before ranking, keep only this fraction of the features: those whose mean squared
        correlation with all the others is lowest. At 1, all are ranked.

    Attributes
    ----------
    order_ : ndarray of int
        The kept columns, best first. So ``order_[:9]`` is what ``count=9`` would keep.
    t_ : ndarray of shape (n_features,)
        Each feature's t, which is positive where the second class is higher.

    Examples
    --------
    >>> X = [[0, 0, 1], [1, 2, 0], [5, 10, 3], [6, 12, 0]]  # the second is twice the first
    >>> OptimalBiomarkers(count=2).fit(X, [0, 0, 1, 1]).order_.tolist()
    [0, 2]
    """

    def __init__(self, count: int = 9, correlation: float = 0.7, independent: float = 1.0) -> None:
        self.count = count
        self.correlation = correlation
        self.independent = independent

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Choose the features.

        Parameters
        ----------
        X : array_like of shape (n_cases, n_features)
            The training cases' features.
        y : array_like of shape (n_cases,)
            Each case's class, of two.

        Returns
        -------
        OptimalBiomarkers
            This estimator, fitted.
        """
        if not isinstance(self.count, Integral) or self.count < 1:
            raise ValueError(f"count must be a whole number, 1 or more, not {self.count!r}.")
        for name in ("correlation", "independent"):
            if not 0 < (share := getattr(self, name)) <= 1:
                raise ValueError(f"{name} must be above 0 and at most 1, not {share}.")
        table, labels = validate_data(self, X, y, dtype=[np.float64, np.float32])
        check_classification_targets(labels)
        classes, sizes = np.unique(labels, return_counts=True)
        if len(classes) != 2 or sizes.min() < 2:
            found = dict(zip(classes.tolist(), sizes.tolist(), strict=True))
            raise ValueError(f"Welch's t needs two classes of two cases or more, not {found}.")
        self.t_ = _welch(table, labels == classes[1])
        ranking = np.argsort(-np.abs(self.t_), kind="stable")[: np.sum(~np.isnan(self.t_))]
        if self.independent < 1 and ranking.size:
            redundancy = _redundancy(table)[ranking]
            ranking = ranking[redundancy <= np.quantile(redundancy, self.independent)]
        self.order_: np.ndarray = uncorrelated_columns(
            table, ranking, self.correlation, count=self.count
        )
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.order_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def _redundancy(table: np.ndarray) -> np.ndarray:
    """Each column's sum of squared correlations with all, without the matrix of them."""
    unit = table - table[0]
    unit -= unit.mean(axis=0)
    size = np.linalg.norm(unit, axis=0)
    unit /= np.where(size > 0, size, 1)
    return np.einsum("ij,ij->j", unit, (unit @ unit.T) @ unit)


def _welch(table: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """Welch's t of each column: NaN if it is constant, infinite if only within each class."""
    means, errors = [], []
    for side in (positive, ~positive):
        rows = table[side]
        first, n = rows[0].copy(), len(rows)
        rows -= first  # leaves a constant column exactly zero, and so with no spread
        mean = rows.mean(axis=0)
        rows -= mean
        means.append(first.astype(np.float64) + mean)
        errors.append(np.einsum("ij,ij->j", rows, rows) / (n * (n - 1)))
    with np.errstate(divide="ignore", invalid="ignore"):
        return (means[0] - means[1]) / np.sqrt(errors[0] + errors[1])
