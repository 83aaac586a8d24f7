"""What radlib's classifiers share: scikit-learn's conventions for a model of two classes."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data


class TwoClassModel(ClassifierMixin, BaseEstimator):
    """The base of a scikit-learn classifier that takes exactly two classes."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _encoded(self, labels: np.ndarray) -> np.ndarray:
        """The labels as 0 and 1. It sets `classes_`."""
        check_classification_targets(labels)
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        if len(self.classes_) != 2:
            found = f"{len(self.classes_)} class(es): {self.classes_.tolist()}"
            raise ValueError(f"Only binary classification is supported; found {found}.")
        return numbers

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict each case's class.

        Parameters
        ----------
        X : array_like of shape (n_cases, n_features)
            The cases to score.

        Returns
        -------
        ndarray of shape (n_cases,)
            The likelier of the two classes.
        """
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(int)]


class LogisticModel(TwoClassModel):
    """The base of a logistic regression, whose ``fit`` sets ``coef_`` and ``intercept_``."""

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Compute each case's log odds.

        Parameters
        ----------
        X : array_like of shape (n_cases, n_features)
            The cases to score.

        Returns
        -------
        ndarray of shape (n_cases,)
            The log odds of the second class.
        """
        check_is_fitted(self)
        return validate_data(self, X, reset=False) @ self.coef_[0] + self.intercept_

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Predict each case's probability of each class.

        Parameters
        ----------
        X : array_like of shape (n_cases, n_features)
            The cases to score.

        Returns
        -------
        ndarray of shape (n_cases, 2)
            The probabilities, in the order of ``classes_``.
        """
        return expit(np.outer(self.decision_function(X), [-1, 1]))
