"""Breiman's random forest for two classes, with out-of-bag permutation importance.

scikit-learn's forest has no such importance, and on a few dozen patients it spends nearly all of
its time setting each tree up. This one grows the same trees (a bootstrap sample, Gini splits among
a random square root of the features, pure leaves) and is tested against it.
"""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted, validate_data

from radlib.jit import compiled
from radlib.learn.two_classes import TwoClassModel

# A node's children lie side by side, at `left` and `left + 1`. A leaf has left = 0.
NODE = np.dtype([("feature", "i4"), ("left", "i4"), ("threshold", "f8"), ("share", "f8")])


class Forest(TwoClassModel):
    """A quick stand-in for ``RandomForestClassifier``, for two classes and few patients.

    Parameters
    ----------
    n_estimators : int, default 100
        The number of trees.
    max_features : int or "sqrt", default "sqrt"
        How many features each split chooses among. "sqrt" is the square root of their number.
    random_state : int, optional
        The seed of the bootstrap samples and of the choices of features.

    Examples
    --------
    >>> y = np.arange(60) % 2
    >>> X = np.random.default_rng(0).normal(size=(60, 5))
    >>> X[:, 2] += 3 * y  # only this feature differs between the classes
    >>> forest = Forest(random_state=0).fit(X, y)
    >>> int(forest.out_of_bag_importance().argmax())
    2
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_features: int | Literal["sqrt"] = "sqrt",
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Grow the trees.

        Parameters
        ----------
        X : array_like of shape (n_cases, n_features)
            The training cases' features.
        y : array_like of shape (n_cases,)
            Each case's class, of two.

        Returns
        -------
        Forest
            This estimator, fitted.
        """
        values, classes = validate_data(self, X, y, dtype=float, order="C", copy=True)
        self.labels_ = self._encoded(classes)
        (cases, columns), trees = values.shape, self.n_estimators
        max_features = int(np.sqrt(columns)) if self.max_features == "sqrt" else self.max_features
        if trees < 1 or max_features < 1:
            raise ValueError(
                f"n_estimators and max_features start at 1; got {trees} and {max_features}."
            )
        random = np.random.default_rng(self.random_state)
        self.features_ = values
        self.bags_ = random.multinomial(cases, [1 / cases] * cases, trees)
        self.nodes_ = np.zeros((trees, 2 * cases), NODE)
        order = np.argsort(values, axis=0).T.copy()
        _grow(self.nodes_, values, self.labels_, order, self.bags_, max_features, random)
        return self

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
        check_is_fitted(self)
        values = validate_data(self, X, reset=False, dtype=float, order="C", copy=True)
        share = _votes(self.nodes_, values).mean(axis=0)
        return np.column_stack([1 - share, share])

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
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def out_of_bag_importance(self) -> np.ndarray:
        """Measure how much the trees depend on each feature.

        The feature is shuffled among the cases that a tree never saw, and the rise in that tree's
        error is noted.

        Returns
        -------
        ndarray of shape (n_features,)
            The mean rise over the trees, divided by its standard deviation over the trees. A
            feature that never changes an error has importance 0.
        """
        check_is_fitted(self)
        random = np.random.default_rng(self.random_state).spawn(1)[0]
        rises = []
        for tree, bag in zip(self.nodes_, self.bags_, strict=True):
            out_of_bag, truth = self.features_[bag == 0], self.labels_[bag == 0]
            if not len(out_of_bag):
                continue
            used = np.unique(tree["feature"][tree["left"] > 0])
            versions = np.repeat(out_of_bag[None], 1 + len(used), axis=0)
            for version, feature in zip(versions[1:], used, strict=True):
                random.shuffle(version[:, feature])
            votes = _votes(tree[None], np.concatenate(versions)).reshape(len(versions), -1)
            errors = ((votes > 0.5) != truth).mean(axis=1)
            rises.append(np.zeros(self.n_features_in_))
            rises[-1][used] = errors[1:] - errors[0]
        if len(rises) < 2:
            raise ValueError(f"Importance needs two trees with unseen cases; {len(rises)} has any.")
        mean, spread = np.mean(rises, axis=0), np.std(rises, axis=0, ddof=1)
        return np.divide(mean, spread, out=np.zeros_like(mean), where=spread > 0)


@compiled
def _grow(
    forest: np.ndarray,
    values: np.ndarray,
    labels: np.ndarray,
    order: np.ndarray,
    bags: np.ndarray,
    max_features: int,
    random: np.random.Generator,
) -> None:
    """Fill `forest` with one tree for each bootstrap sample in `bags`."""
    cases, columns = values.shape
    candidates = np.arange(columns)
    for index in range(len(forest)):
        tree, bag = forest[index], bags[index]
        node_of = np.zeros(cases, np.int64)  # the node that each case has reached
        node, nodes = 0, 1
        while node < nodes:
            size = positives = 0
            for case in range(cases):
                if node_of[case] == node:
                    size += bag[case]
                    positives += bag[case] * labels[case]
            here = tree[node]
            here.share = positives / size
            best = -1.0
            for n_drawn in range(columns if 0 < positives < size else 0):
                # Look further only if all the features so far were constant.
                if n_drawn >= max_features and best >= 0:
                    break
                pick = n_drawn + int(random.random() * (columns - n_drawn))
                candidates[n_drawn], candidates[pick] = candidates[pick], candidates[n_drawn]
                feature = candidates[n_drawn]
                below, positives_below, previous = 0, 0, 0.0
                for case in order[feature]:
                    if node_of[case] != node or bag[case] == 0:
                        continue
                    value = values[case, feature]
                    if below and value > previous:
                        # Gini impurity is least where this is greatest.
                        positives_above = positives - positives_below
                        purity = positives_below**2 / below + positives_above**2 / (size - below)
                        if purity > best:
                            middle = previous / 2 + value / 2
                            best, here.feature = purity, feature
                            here.threshold = middle if middle < value else previous
                    below += bag[case]
                    positives_below += bag[case] * labels[case]
                    previous = value
            if best >= 0:
                here.left = nodes
                nodes += 2
                for case in range(cases):
                    if node_of[case] == node:
                        node_of[case] = here.left + (values[case, here.feature] > here.threshold)
            node += 1


@compiled
def _votes(forest: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Trees by cases: the share of positives in the leaf that the case reaches."""
    votes = np.empty((len(forest), len(values)))
    for index in range(len(forest)):
        for case in range(len(values)):
            node = forest[index, 0]
            while node.left:
                node = forest[index, node.left + (values[case, node.feature] > node.threshold)]
            votes[index, case] = node.share
    return votes
