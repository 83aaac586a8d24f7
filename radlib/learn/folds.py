"""Cross-validation folds that keep each patient on one side."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Fold = tuple[np.ndarray, np.ndarray]  # positions of the training cases, and of the test cases


class TooFewCasesError(ValueError):
    """The cases cannot support the analysis. Its result is undefined, and the message says why.

    Examples
    --------
    >>> try:
    ...     patient_folds([0, 0, 1], ["a", "b", "c"], folds=2)
    ... except TooFewCasesError as error:
    ...     print(error)
    2 folds need 2 patients of each class, but the lower class has 2 and the higher 1.
    """


def patient_folds(
    labels: ArrayLike, patients: ArrayLike, folds: int = 10, *, seed: int = 0
) -> list[Fold]:
    """Split whole patients into stratified folds, to pass as scikit-learn's `cv`.

    Every fold tests both classes, which ``StratifiedGroupKFold`` does not promise. That takes
    `folds` patients of each class. With fewer, this raises `TooFewCasesError`.

    Parameters
    ----------
    labels : array_like of 0 and 1
        Each case's class.
    patients : array_like
        Each case's patient.
    folds : int, default 10
        The number of folds.
    seed : int, default 0
        The seed that decides which patients go together.

    Returns
    -------
    list of (ndarray, ndarray)
        The positions of each fold's training cases and test cases.

    Examples
    --------
    >>> labels, patients = [0, 0, 0, 1, 1], ["a", "a", "b", "c", "d"]
    >>> for train, test in patient_folds(labels, patients, folds=2):
    ...     print((0 in test) == (1 in test))  # the two cases of patient a stay together
    True
    True
    """
    classes, names = np.asarray(labels), np.asarray(patients)
    if not isinstance(folds, Integral) or folds < 2:
        raise ValueError(f"folds must be a whole number, 2 or more, not {folds!r}.")
    if classes.ndim != 1 or classes.shape != names.shape:
        raise ValueError(f"Labels have shape {classes.shape}, but patients {names.shape}.")
    if other_labels := set(classes.tolist()) - {0, 1}:
        found = sorted(map(str, other_labels))
        raise ValueError(f"Labels must be 0 and 1, or booleans; found {found}.")
    everyone, patient = np.unique(names, return_inverse=True)
    negative, positive = (np.isin(everyone, names[classes == side]) for side in (0, 1))
    if min(negative.sum(), positive.sum()) < folds:
        raise TooFewCasesError(
            f"{folds} folds need {folds} patients of each class, but the lower class has "
            f"{negative.sum()} and the higher {positive.sum()}."
        )
    # Patients are sorted by class and given to the folds in turn. Those with lesions of both
    # classes come in the middle, so each class is one unbroken run and gets into every fold.
    shuffled = np.random.default_rng(seed).permutation(len(everyone))
    order = np.lexsort((shuffled, positive.astype(int) - negative))
    fold = (np.argsort(order) % folds)[patient]
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(folds)]


@dataclass(frozen=True)
class PatientFolds:
    """`patient_folds`, as the `cv` of a search that runs inside another validation.

    The inner search sees only some rows of the table, so it reads their patients from the index
    level ``patient``. To add that level to a table::

        X = X.set_index(pd.Index(patients, name="patient"), append=True)

    Parameters
    ----------
    folds : int, default 10
        The number of folds.
    seed : int, default 0
        The seed that decides which patients go together.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"size": [1, 2, 3, 4]}, pd.Index(list("abcd"), name="patient"))
    >>> len(PatientFolds(2).split(table, [0, 0, 1, 1]))
    2
    """

    folds: int = 10
    seed: int = 0

    def split(self, X: Any, y: ArrayLike, groups: None = None) -> list[Fold]:
        """Split the rows of a table into folds.

        Parameters
        ----------
        X : DataFrame
            The cases, with an index level called ``patient``.
        y : array_like of 0 and 1
            Each case's class.
        groups : ignored
            scikit-learn passes it.

        Returns
        -------
        list of (ndarray, ndarray)
            The positions of each fold's training cases and test cases.
        """
        return patient_folds(y, index_level(X, "patient"), self.folds, seed=self.seed)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: None = None) -> int:
        """Give the number of folds, as scikit-learn requires.

        Parameters
        ----------
        X, y, groups : ignored
            scikit-learn passes them.

        Returns
        -------
        int
            The number of folds.
        """
        return self.folds


def index_level(table: Any, name: str) -> np.ndarray:
    """Read each case's patient or site from a table's index.

    A scikit-learn pipeline passes only the table to its steps, so that is where they travel.

    Parameters
    ----------
    table : DataFrame
        The cases.
    name : str
        The level of its index: ``"patient"`` or ``"site"``.

    Returns
    -------
    ndarray
        The level's value for each row.
    """
    if name not in getattr(getattr(table, "index", None), "names", ()):
        raise ValueError(
            f"X must be a DataFrame with each case's {name} in its index. Add it with "
            f"X.set_index(pd.Index({name}s, name={name!r}), append=True)."
        )
    return table.index.get_level_values(name).to_numpy()


def repeated_folds(
    labels: ArrayLike, patients: ArrayLike, folds: int = 5, repeats: int = 10, *, seed: int = 0
) -> list[Fold]:
    """Repeat `patient_folds` with the patients shuffled anew each time.

    Parameters
    ----------
    labels : array_like of 0 and 1
        Each case's class.
    patients : array_like
        Each case's patient.
    folds : int, default 5
        The number of folds in one cross-validation.
    repeats : int, default 10
        The number of cross-validations. Fewer repeats give the first of the same folds.
    seed : int, default 0
        The seed of all the shuffles.

    Returns
    -------
    list of (ndarray, ndarray)
        The positions of each fold's training cases and test cases.

    Examples
    --------
    >>> len(repeated_folds([0, 0, 1, 1], ["a", "b", "c", "d"], folds=2, repeats=3))
    6
    """
    seeds = np.random.SeedSequence(seed).generate_state(repeats).tolist()
    return [fold for each in seeds for fold in patient_folds(labels, patients, folds, seed=each)]


def balanced_splits(labels: ArrayLike, per_class: int, splits: int, *, seed: int = 0) -> list[Fold]:
    """Draw equally many cases of each class at random, and keep a third of them for testing.

    Each case must be a different patient.

    Parameters
    ----------
    labels : array_like of 0 and 1
        Each case's class.
    per_class : int
        How many cases to draw from each class. If the smaller class has fewer, it sets the number.
    splits : int
        How many draws to make.
    seed : int, default 0
        The seed of the draws.

    Returns
    -------
    list of (ndarray, ndarray)
        The positions of each draw's training cases and test cases. The list is empty if a class has
        fewer than five cases: three to learn from and two to test.

    Examples
    --------
    >>> [(train, test)] = balanced_splits([0] * 20 + [1] * 8, per_class=6, splits=1)
    >>> len(train), len(test)
    (8, 4)
    """
    positive = np.asarray(labels, dtype=bool)
    sides = np.flatnonzero(positive), np.flatnonzero(~positive)
    size = min(per_class, *map(len, sides))
    draws = []
    for number in range(splits if size >= 5 else 0):
        random = np.random.default_rng([seed, number])
        drawn = np.array([random.permutation(side)[:size] for side in sides])
        test, train = np.hsplit(drawn, [round(size / 3)])
        draws.append((train.ravel(), test.ravel()))
    return draws


def site_folds(sites: ArrayLike, patients: ArrayLike) -> dict[str, Fold]:
    """Hold out each site in turn.

    A patient who was seen both there and elsewhere is left out of the training cases.

    Parameters
    ----------
    sites : array_like
        Each case's site.
    patients : array_like
        Each case's patient.

    Returns
    -------
    dict
        For each site, the positions of the training cases and of the site's own cases.

    Examples
    --------
    >>> site_folds(["Leeds", "Leeds", "Porto"], ["a", "b", "c"])["Porto"]
    (array([0, 1]), array([2]))
    """
    places, names = np.asarray(sites), np.asarray(patients)
    if places.ndim != 1 or places.shape != names.shape:
        raise ValueError(f"Sites have shape {places.shape}, but patients {names.shape}.")
    return {
        site: (
            np.flatnonzero(~np.isin(names, names[places == site])),
            np.flatnonzero(places == site),
        )
        for site in np.unique(places).tolist()
    }
