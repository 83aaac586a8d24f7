"""The search over a linear SVM's cost and its number of features, all at once.

`GridSearchCV` over `make_pipeline(StandardScaler(), RFE(SVC(kernel="linear",
class_weight="balanced")))` starts the elimination afresh for every number of features, and fits
one machine at a time. This walks each path once and solves all folds and costs together. It is
tested against scikit-learn, which still fits the model that the search chooses. The two can differ
where a machine is so weak that a whole range of intercepts is optimal.
"""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.feature_selection import RFE
from sklearn.model_selection import check_cv
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.validation import check_is_fitted, validate_data

from radlib.learn.folds import Fold
from radlib.learn.two_classes import TwoClassModel

GAP = 1e-7  # the duality gap, per unit of cost, at which a machine counts as solved


class EliminationSearch(TwoClassModel):
    """A balanced linear SVM, with the cost and the features that give the lowest balanced error.

    Features are standardised, and removed by recursive elimination. A tie goes to fewer features,
    then to a lower cost.

    Parameters
    ----------
    Cs : sequence of float, default (0.1, 1, 10)
        The costs to try.
    step : int or float, default 1
        How many features each round removes. A float is a share of the features.
    cv : int, splitter or list of splits, default 5
        The folds of the search, in any form that scikit-learn takes.

    Attributes
    ----------
    C_ : float
        The chosen cost.
    support_ : ndarray of bool
        Which features are kept.
    errors_ : DataFrame
        The balanced error, with a row for each number of features and a column for each cost.
    svm_ : Pipeline
        The scaler and the SVM, fitted to the kept features.

    Examples
    --------
    >>> y = np.arange(60) % 2
    >>> X = np.random.default_rng(0).normal(size=(60, 5))
    >>> X[:, 2] += 3 * y  # only this feature differs between the classes
    >>> bool(EliminationSearch().fit(X, y).support_[2])
    True
    """

    def __init__(self, Cs: Sequence[float] = (0.1, 1, 10), *, step: float = 1, cv: Any = 5) -> None:
        self.Cs = Cs
        self.step = step
        self.cv = cv

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Search the costs and the numbers of features, then fit the best to all the cases.

        Parameters
        ----------
        X : array_like of shape (n_cases, n_features)
            The training cases' features.
        y : array_like of shape (n_cases,)
            Each case's class, of two.

        Returns
        -------
        EliminationSearch
            This estimator, fitted.
        """
        values, classes = validate_data(self, X, y, dtype=float)
        labels = self._encoded(classes)
        folds = list(check_cv(self.cv, labels, classifier=True).split(X, labels))
        step = self.step
        if isinstance(step, float):
            step = max(1, math.ceil(step * (self.n_features_in_ - 1)))
        self.errors_ = _errors(values, labels, folds, self.Cs, step)
        size, self.C_ = self.errors_.stack().idxmin()
        svm = SVC(kernel="linear", C=self.C_, class_weight="balanced")
        self.support_ = np.ones(self.n_features_in_, bool)
        if size < self.n_features_in_:
            eliminate = RFE(svm, n_features_to_select=size, step=step)
            self.support_ = eliminate.fit(StandardScaler().fit_transform(values), labels).support_
        self.svm_ = make_pipeline(StandardScaler(), svm).fit(values[:, self.support_], labels)
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Compute the SVM's score of each case.

        Parameters
        ----------
        X : array_like of shape (n_cases, n_features)
            The cases to score.

        Returns
        -------
        ndarray of shape (n_cases,)
            The scores, which are positive for the second class.
        """
        check_is_fitted(self)
        values = validate_data(self, X, reset=False, dtype=float)
        return self.svm_.decision_function(values[:, self.support_])


def _errors(
    values: np.ndarray, labels: np.ndarray, folds: list[Fold], costs: ArrayLike, step: int
) -> pd.DataFrame:
    """The mean balanced error over the folds, for each number of features and each cost."""
    positive, grid = labels.astype(bool), np.asarray(costs, float).ravel()
    if not grid.size or not (grid > 0).all() or step < 1:
        raise ValueError(f"Costs must be positive and step 1 or more, not {grid} and {step}.")
    if any(len(set(positive[train])) < 2 for train, _ in folds):
        raise ValueError("Each fold must train on both classes.")
    sign = np.where(positive, 1.0, -1.0)
    scaled = np.stack([StandardScaler().fit(values[train]).transform(values) for train, _ in folds])
    train_weights, test_weights = (
        np.stack([_shares(positive, fold[side]) for fold in folds]) for side in (0, 1)
    )
    train_weights *= np.count_nonzero(train_weights, axis=1, keepdims=True)

    # One machine for each fold and cost. Its rows are [features, 1] times the class's sign.
    rows = np.concatenate([scaled, np.ones((*scaled.shape[:2], 1))], axis=2) * sign[:, None]
    rows = np.repeat(rows, len(grid), axis=0)
    test_weights = np.repeat(test_weights, len(grid), axis=0)
    cost = (train_weights[:, None, :] * grid[:, None]).reshape(len(rows), -1)
    errors = {}
    while True:
        size = rows.shape[2] - 1
        weights = _solve(rows, cost)
        wrong = (rows @ weights[..., None])[..., 0] <= 0
        errors[size] = (wrong * test_weights).sum(axis=1).reshape(len(folds), -1).mean(axis=0)
        if size == 1:
            break
        strength = np.abs(weights)
        strength[:, -1] = np.inf  # the intercept stays
        kept = np.sort(np.argsort(strength, kind="stable")[:, min(step, size - 1) :])
        rows = np.take_along_axis(rows, kept[:, None, :], axis=2)
    # Rounding lets equal errors tie, whatever order they were added in.
    table = pd.DataFrame.from_dict(errors, orient="index", columns=grid).round(12)
    return table.sort_index().rename_axis(index="features", columns="C")


def _shares(positive: np.ndarray, cases: np.ndarray) -> np.ndarray:
    """Weights that give each class of `cases` an equal share, and other cases nothing."""
    shares = np.zeros(len(positive))
    side = positive[cases].astype(int)
    shares[cases] = 1 / len(set(side)) / np.bincount(side)[side]
    return shares


def _solve(rows: np.ndarray, cost: np.ndarray) -> np.ndarray:
    """For each machine, the [w, b] that minimises |w|² / 2 + sum(cost * hinge(rows @ [w, b])).

    A primal-dual interior-point method: some twenty Newton steps, however large the cost.
    """
    # Only the cases with a cost take part; a shorter list is padded with rows of zeros.
    order = np.argsort(cost == 0, kind="stable")[:, : np.count_nonzero(cost, axis=1).max()]
    cost = np.take_along_axis(cost, order, axis=1)
    rows = np.take_along_axis(rows, order[..., None], axis=1) * (cost > 0)[..., None]
    cost = np.where(cost > 0, cost, cost.max(axis=1, keepdims=True))
    columns = np.ascontiguousarray(rows.transpose(0, 2, 1))
    penalty = np.r_[np.ones(rows.shape[2] - 1), 0]

    # margin + loss - 1 = slack holds throughout. alpha and beta are the duals of slack and loss.
    weights = np.zeros((len(rows), len(penalty)))
    slack, loss, alpha, beta = np.ones_like(cost), np.full_like(cost, 2), cost / 2, cost / 2
    step_length = np.full((len(rows), 1), 0.5)
    for _ in range(200):
        gap = (alpha * slack + beta * loss).mean(axis=1, keepdims=True) / 2
        unsolved = gap > GAP * cost.mean(axis=1, keepdims=True)
        if not unsolved.any():
            break
        barrier = gap * np.maximum((1 - step_length) ** 2, 0.03)  # lower after a long step
        to_slack, to_loss = barrier / alpha - slack, barrier / beta - loss
        scaling = 1 / (slack / alpha + loss / beta)
        correction = scaling * (to_slack - to_loss)
        hessian = (columns * scaling[:, None, :]) @ rows + np.diag(penalty)
        negative_gradient = (
            columns @ (alpha + correction)[..., None] - (penalty * weights)[..., None]
        )
        newton_step = np.linalg.solve(hessian, negative_gradient)
        d_alpha = correction - scaling * (rows @ newton_step)[..., 0]
        d_slack, d_loss = to_slack - slack / alpha * d_alpha, to_loss + loss / beta * d_alpha
        changes = ((slack, d_slack), (loss, d_loss), (alpha, d_alpha), (beta, -d_alpha))
        steepest = np.min([(change / now).min(axis=1) for now, change in changes], axis=0)
        step_length = np.where(unsolved, 0.99 / np.maximum(-steepest, 0.99)[:, None], 0)
        weights += step_length * newton_step[..., 0]
        for now, change in changes:
            now += step_length * change
    return weights
