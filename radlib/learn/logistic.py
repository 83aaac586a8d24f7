"""Logistic regression on the best few features, with their number and the penalty tuned."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.model_selection import check_cv
from sklearn.utils.validation import validate_data

from radlib.learn.two_classes import LogisticModel


class SelectedLogisticCV(LogisticModel):
    """The model that this search would find, with all its folds and penalties solved at once::

        GridSearchCV(make_pipeline(SelectKBest(), LogisticRegression()),
                     {"selectkbest__k": ks, "logisticregression__C": Cs},
                     cv=cv, scoring="neg_log_loss")

    A study runs it some hundreds of times. Beyond that, the first `n_fixed` columns are always in
    the model, with C = 1, and the others are ranked by what they add to them.
    """

    def __init__(
        self,
        ks: Sequence[int] = (1, 3, 10, 30),
        Cs: Sequence[float] = (0.01, 0.1, 1.0),
        cv: Any = 4,
        n_fixed: int = 0,
    ) -> None:
        self.ks = ks
        self.Cs = Cs
        self.cv = cv
        self.n_fixed = n_fixed

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels = validate_data(self, X, y, dtype=float, ensure_min_samples=2)
        labels = self._encoded(labels)
        free = values.shape[1] - self.n_fixed
        self.k_, self.C_ = self._tune(values, labels, free) if free else (0, 1.0)
        self.selected_ = self._ranking(values, labels)[: self.n_fixed + self.k_]
        design = np.column_stack([np.ones(len(values)), values[:, self.selected_]])
        ((weights,),) = self._solve(design[None], labels, np.ones((1, len(values))), [self.C_])
        self.intercept_, self.coef_ = weights[:1], np.zeros((1, values.shape[1]))
        self.coef_[0, self.selected_] = weights[1:]
        return self

    def _tune(self, X: np.ndarray, y: np.ndarray, free: int) -> tuple[int, float]:
        folds = list(check_cv(self.cv, y, classifier=True).split(X, y))
        ks = sorted({min(k, free) for k in self.ks})
        trained, tested = np.zeros((2, len(folds), len(y)))
        designs = np.ones((len(folds), len(y), 1 + self.n_fixed + ks[-1]))
        for at, (train, test) in enumerate(folds):
            trained[at, train], tested[at, test] = 1, 1 / len(test)
            designs[at, :, 1:] = X[:, self._ranking(X[train], y[train])[: self.n_fixed + ks[-1]]]
        losses = []
        for k in ks:
            design = designs[..., : 1 + self.n_fixed + k]
            logits = self._solve(design, y, trained, self.Cs) @ design.transpose(0, 2, 1)
            losses.append(np.einsum("fcn,fn->c", np.logaddexp(0, logits) - y * logits, tested))
        best_k, best_C = np.unravel_index(np.argmin(losses), np.shape(losses))
        return ks[int(best_k)], self.Cs[int(best_C)]

    def _ranking(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The fixed columns, then the rest by their partial correlation with the class."""
        fixed = np.column_stack([np.ones(len(y)), X[:, : self.n_fixed]])
        rest = np.column_stack([y, X[:, self.n_fixed :]])
        rest -= fixed @ (np.linalg.pinv(fixed) @ rest)
        strength = np.abs(rest[:, 0] @ rest[:, 1:]) / (np.linalg.norm(rest[:, 1:], axis=0) + 1e-9)
        return np.r_[: self.n_fixed, self.n_fixed + np.argsort(-strength, kind="stable")]

    def _solve(
        self, design: np.ndarray, y: np.ndarray, trained: np.ndarray, Cs: Sequence[float]
    ) -> np.ndarray:
        """Newton's method. Folds by cases by terms in; folds by penalties by terms out."""
        terms = design.shape[-1]
        penalty = np.outer(np.reciprocal(Cs, dtype=float), np.ones(terms))
        penalty[:, 0], penalty[:, 1 : 1 + self.n_fixed] = 1e-9, 1
        ridge = penalty[..., None] * np.eye(terms)
        across = np.ascontiguousarray(design.transpose(0, 2, 1))
        weights = np.zeros((len(design), len(Cs), terms))
        for _ in range(50):
            risk = expit(weights @ across)
            slope = (trained[:, None] * (risk - y)) @ design + penalty * weights
            variance = trained[:, None] * risk * (1 - risk)
            curvature = (across[:, None] * variance[:, :, None]) @ design[:, None] + ridge
            step = np.linalg.solve(curvature, slope[..., None])[..., 0]
            weights -= step
            if np.abs(step).max() < 1e-3:  # what is left is about the square of that
                break
        return weights
