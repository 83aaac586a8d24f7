"""Logistic regression with an elastic-net penalty that is chosen by cross-validation.

It solves the problem of scikit-learn's `LogisticRegressionCV(solver="saga")`, with C = 1 / (n x
alpha), by Newton steps and coordinate descent. The benchmark `elastic_net` times the two.
"""

import warnings
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import check_cv
from sklearn.utils.validation import validate_data

from radlib.jit import compiled
from radlib.learn.two_classes import LogisticModel

TOLERANCE = 1e-4  # of a weight


class LogisticElasticNetCV(LogisticModel):
    """Logistic regression with an elastic-net penalty whose strength is cross-validated.

    Give it standardised features of two classes. The parameters are named as in scikit-learn's
    ``ElasticNetCV``.

    Parameters
    ----------
    l1_ratio : float, default 0.5
        The lasso's share of the penalty, above 0 and at most 1.
    alphas : int, default 20
        How many strengths to try. The first is just strong enough to make every weight 0.
    eps : float, default 0.003
        The last strength, as a share of the first.
    cv : int, splitter or list of splits, default None
        The folds of the search, in any form that scikit-learn takes.
    n_iter_no_change : int or None, default 3
        Stop after this many strengths that do no better. None tries them all.

    Attributes
    ----------
    alpha_ : float
        The strength with the least log loss over the folds.
    alphas_, losses_ : ndarray
        The strengths that were tried, and the log loss of each.
    coef_ : ndarray of shape (1, n_features)
        The weights.
    intercept_ : ndarray of shape (1,)
        The intercept.

    Examples
    --------
    >>> y = np.arange(60) % 2
    >>> X = np.random.default_rng(0).normal(size=(60, 5))
    >>> X[:, 2] += 3 * y  # only this feature differs between the classes
    >>> int(LogisticElasticNetCV().fit(X, y).coef_.argmax())
    2
    """

    def __init__(
        self,
        l1_ratio: float = 0.5,
        *,
        alphas: int = 20,
        eps: float = 0.003,
        cv: Any = None,
        n_iter_no_change: int | None = 3,
    ) -> None:
        self.l1_ratio = l1_ratio
        self.alphas = alphas
        self.eps = eps
        self.cv = cv
        self.n_iter_no_change = n_iter_no_change

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Choose the strength of the penalty, then fit the model to all the cases.

        Parameters
        ----------
        X : array_like of shape (n_cases, n_features)
            The training cases' features.
        y : array_like of shape (n_cases,)
            Each case's class, of two.

        Returns
        -------
        LogisticElasticNetCV
            This estimator, fitted.
        """
        if not 0 < self.l1_ratio <= 1:
            raise ValueError(f"l1_ratio must be above 0 and at most 1, not {self.l1_ratio!r}.")
        features, labels = validate_data(self, X, y, dtype=float)
        target = self._encoded(labels)
        centre = features.mean(axis=0)
        design = np.column_stack([np.ones(len(target)), features - centre])
        steepest = np.abs(design.T @ (target - target.mean())).max() / len(target)
        alphas = np.geomspace(1, self.eps, self.alphas) * max(steepest, 1e-9) / self.l1_ratio
        self.losses_ = self._search(design, target, alphas)
        self.alphas_, best = alphas[: len(self.losses_)], self.losses_.argmin()
        *_, weights = _path(design, target, alphas[: best + 1], self.l1_ratio)
        self.alpha_, self.coef_ = alphas[best], weights[None, 1:]
        self.intercept_ = weights[0] - self.coef_ @ centre
        return self

    def _search(self, design: np.ndarray, target: np.ndarray, alphas: np.ndarray) -> np.ndarray:
        """The held-out log loss of each strength, until further strengths stop improving it."""
        folds = list(check_cv(self.cv, target, classifier=True).split(design, target))
        paths = [_path(design[train], target[train], alphas, self.l1_ratio) for train, _ in folds]
        losses: list[float] = []
        for fits in zip(*paths, strict=True):
            held_out = [
                _log_loss(design[test] @ weights, target[test])
                for weights, (_, test) in zip(fits, folds, strict=True)
            ]
            losses.append(np.concatenate(held_out).mean())
            if len(losses) - 1 - np.argmin(losses) == self.n_iter_no_change:
                break
        return np.array(losses)


def _path(
    design: np.ndarray, target: np.ndarray, alphas: np.ndarray, l1_ratio: float
) -> Iterator[np.ndarray]:
    """The intercept and weights for each strength, each found from the last one's answer."""
    penalised = np.arange(design.shape[1]) > 0
    weights = np.zeros(design.shape[1])
    for alpha in alphas:
        lasso = np.where(penalised, alpha * l1_ratio, 0.0)
        ridge = np.where(penalised, alpha * (1 - l1_ratio), 0.0)
        weights = _solve(design, target, weights, lasso, ridge)
        yield weights


def _log_loss(log_odds: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Each case's negative log likelihood."""
    return np.logaddexp(0, log_odds) - target * log_odds


def _solve(
    design: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray,
    lasso: np.ndarray,
    ridge: np.ndarray,
) -> np.ndarray:
    """The weights that minimise the penalised log loss, by Newton steps from `weights`."""

    def cost(w: np.ndarray) -> float:
        return _log_loss(design @ w, target).sum() / len(target) + lasso @ abs(w) + ridge @ w**2 / 2

    current = cost(weights)
    for _ in range(100):
        risk = expit(design @ weights)
        gradient = (risk - target) @ design / len(target)
        # The other weights stay at zero.
        active = np.flatnonzero((weights != 0) | (abs(gradient) >= lasso))
        scaled = design[:, active] * np.sqrt((risk * (1 - risk) + 1e-9) / len(target))[:, None]
        step = -weights
        step[active] += _coordinate_descent(
            scaled.T @ scaled, gradient[active], weights[active], lasso[active], ridge[active]
        )
        while (size := abs(step).max()) > TOLERANCE and (after := cost(weights + step)) > current:
            step /= 2  # a full Newton step can overshoot
        weights = weights + step
        if size <= TOLERANCE:
            return weights
        current = after
    warnings.warn("No convergence: standardise the features.", ConvergenceWarning, stacklevel=2)
    return weights


@compiled
def _coordinate_descent(
    hessian: np.ndarray,
    gradient: np.ndarray,
    weights: np.ndarray,
    lasso: np.ndarray,
    ridge: np.ndarray,
) -> np.ndarray:
    """Minimise the penalised quadratic, a weight at a time. It overwrites two of its arguments.

    They are `gradient` and `weights`.
    """
    enough = TOLERANCE / 10
    for _ in range(1000):
        largest = 0.0
        for j in range(len(weights)):
            unpenalised = hessian[j, j] * weights[j] - gradient[j]
            shrunk = max(unpenalised - lasso[j], 0.0) + min(unpenalised + lasso[j], 0.0)
            change = shrunk / (hessian[j, j] + ridge[j] + 1e-300) - weights[j]
            if change != 0:
                weights[j] += change
                for k in range(len(weights)):
                    gradient[k] += change * hessian[j, k]
                largest = max(largest, abs(change))
        enough = max(enough, largest / 50)  # the next Newton step will correct what is left
        if largest < enough:
            break
    return weights
