"""scikit-learn selectors that cut many correlated features down to a few."""

from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from radlib.learn.correlation import ROUNDING, uncorrelated_columns, unit_columns


class _Selector(SelectorMixin, BaseEstimator):
    """A selector whose `chosen_` holds the positions of the kept columns, best first."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Choose the features.

        Parameters
        ----------
        X : array_like of shape (n_cases, n_features)
            The training cases' features.
        y : array_like of shape (n_cases,)
            Each case's class, or a numeric outcome.

        Returns
        -------
        self
            This estimator, fitted.
        """
        values, outcome = validate_data(
            self, X, y, dtype=float, y_numeric=True, ensure_min_samples=2
        )
        if np.ptp(outcome.astype(float)) == 0:
            raise ValueError("The labels hold only one class.")
        varying = np.flatnonzero(np.ptp(values, axis=0) > ROUNDING * np.abs(values).max(axis=0))
        if not varying.size:
            raise ValueError(f"None of the {values.shape[1]} features varies.")
        self.chosen_ = varying[self._choose(values[:, varying], outcome)]
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.chosen_)

    def _choose(self, values: np.ndarray, outcome: np.ndarray) -> np.ndarray:
        """The positions of the columns to keep, best first. None of `values` is constant."""
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class CorrelationFilter(_Selector):
    """Of each highly correlated pair of features, drop the one less correlated with the label.

    The rule applies to every pair. If A beats B and B beats C, then C is dropped even though B is.

    Parameters
    ----------
    threshold : float, default 0.9
        The absolute Pearson correlation from which a pair counts as highly correlated.

    Attributes
    ----------
    chosen_ : ndarray of int
        The positions of the kept columns, best first. Constant columns are never kept.

    Examples
    --------
    >>> X = [[0, 0, 1], [1, 0, 0], [5, 6, 1], [6, 6, 0]]
    >>> CorrelationFilter().fit(X, [0, 0, 1, 1]).chosen_.tolist()
    [1, 2]
    """

    def __init__(self, threshold: float = 0.9) -> None:
        self.threshold = threshold

    def _choose(self, values: np.ndarray, outcome: np.ndarray) -> np.ndarray:
        if not 0 < self.threshold <= 1:
            raise ValueError(f"threshold must be above 0 and at most 1, not {self.threshold}.")
        relevance = np.abs(unit_columns(outcome) @ unit_columns(values))
        order = np.argsort(-relevance.round(12), kind="stable")
        return uncorrelated_columns(values, order, self.threshold, against_dropped=True)


class MRMR(_Selector):
    """Select features by maximum relevance and minimum redundancy.

    Features are taken one by one. Each has the highest F statistic against the label, divided by
    its mean absolute correlation with those already taken.

    Parameters
    ----------
    n_components : int or float, default 0.95
        How many features to take. A number below 1 is a share of the variance, and takes as many
        features as ``PCA`` would need components to hold it.

    Attributes
    ----------
    chosen_ : ndarray of int
        The positions of the kept columns, best first. Constant columns are never kept.

    Examples
    --------
    >>> X = [[0, 3, 1], [1, 0, 0], [5, 6, 1], [6, 2, 0]]
    >>> MRMR(1).fit(X, [0, 0, 1, 1]).chosen_.tolist()
    [0]
    """

    def __init__(self, n_components: float = 0.95) -> None:
        self.n_components = n_components

    def _choose(self, values: np.ndarray, outcome: np.ndarray) -> np.ndarray:
        wanted = self.n_components
        whole = isinstance(wanted, Integral) and wanted >= 1
        count = int(wanted) if whole else component_count(values, wanted)
        unit = unit_columns(values)
        explained = (unit_columns(outcome) @ unit) ** 2
        relevance = explained / np.maximum(1 - explained, ROUNDING)  # F, but for a constant
        redundancy = np.zeros(len(relevance))
        chosen: list[int] = []
        for _ in range(min(count, len(relevance))):
            merit = relevance / np.maximum(redundancy, ROUNDING)
            merit[chosen] = -1
            chosen.append(int(merit.argmax()))
            redundancy += np.abs(unit[:, chosen[-1]] @ unit)
        return np.array(chosen)


def component_count(features: ArrayLike, share: float = 0.95) -> int:
    """Count the principal components that hold a share of the standardised features' variance.

    Parameters
    ----------
    features : array_like of shape (n_cases, n_features)
        The features.
    share : float, default 0.95
        The share of the variance, between 0 and 1.

    Returns
    -------
    int
        The number of components.

    Examples
    --------
    >>> component_count([[1, 2, 1], [2, 4, -1], [3, 6, -1], [4, 8, 1]])
    2
    """
    if not 0 < share < 1:
        raise ValueError(f"A share of the variance lies between 0 and 1, unlike {share}.")
    unit = unit_columns(np.asarray(features, float))
    smaller = unit @ unit.T if len(unit) < unit.shape[1] else unit.T @ unit
    variances = np.linalg.eigvalsh(smaller)[::-1]
    return int(np.searchsorted(np.cumsum(variances), share * variances.sum())) + 1
