"""What the report's notebook computed, and the names that every section uses for it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from radlib.learn.validation import Permutation
from radlib.report import listed
from radlib.study.cases import FEWEST_EVENTS, Cases
from radlib.study.load import Study
from radlib.study.model import Model

TITLES = {"validation": "Cross-validation", "test": "Test cohort"}


@dataclass(frozen=True, eq=False)
class Results:
    """The results of a study's analysis.

    A *set* is ``"validation"`` or ``"test"``. A table of *estimates* has the columns ``value``,
    ``low`` and ``high``, with a row for each model and one for each comparison.

    Attributes
    ----------
    study : Study
        The cases.
    model : Model
        The frozen models.
    design : dict
        The notebook's folds, repeats, shuffles, min_icc, margin and seed.
    comparisons : list of (str, str)
        Each model that was compared with a rival. The first pair answers the question.
    by_split : DataFrame
        Each model's AUC or C-index in each split of the cross-validation.
    in_folds : list of dict
        The pipelines that were fitted in each split, by name.
    final : dict
        The pipelines that were fitted to all the training cases.
    scores : dict of str to DataFrame
        For each set, every model's risk for each case.
    called : dict of str to DataFrame
        For each set, whether those risks were above the thresholds that were fixed in training.
    estimates : dict of str to DataFrame
        The estimates in each set.
    shuffled : Permutation
        The radiomics model's performance with shuffled outcomes.
    by_site : dict of str to DataFrame
        The estimates at each site that could be held out.
    acquisition, controls : dict of str to DataFrame
        For each set, the estimates of the acquisition alone, and those at equal acquisition. They
        are empty if the scans of each site were acquired alike.
    verdicts : dict of str to str
        The answer that each set would give.
    decides : str
        The set that gives the answer.
    rests_on : DataFrame
        The estimates that the answer rests on: those of that set, or its controls.

    Examples
    --------
    The report's notebook makes it, for `Report`:

    >>> results = Results(study=study, model=model, ...)  # doctest: +SKIP
    """

    study: Study
    model: Model
    design: dict[str, Any]
    comparisons: list[tuple[str, str]]
    by_split: pd.DataFrame
    in_folds: list[dict[str, Any]]
    final: dict[str, Any]
    scores: dict[str, pd.DataFrame]
    called: dict[str, pd.DataFrame]
    estimates: dict[str, pd.DataFrame]
    shuffled: Permutation
    by_site: dict[str, pd.DataFrame]
    acquisition: dict[str, pd.DataFrame]
    controls: dict[str, pd.DataFrame]
    verdicts: dict[str, str]
    decides: str
    rests_on: pd.DataFrame

    @property
    def sets(self) -> dict[str, Cases]:
        """The cases of each set."""
        train, test = self.study.train, self.study.test
        return {"validation": train} if test is None else {"validation": train, "test": test}

    @property
    def timed(self) -> bool:
        """Whether the outcome is a time to an event."""
        return self.study.outcome.time is not None

    @property
    def measure(self) -> str:
        """The name of the measure of discrimination."""
        return "C-index" if self.timed else "AUC"

    @property
    def events(self) -> str:
        """What the events are, that the study's precision depends on."""
        return "events" if self.timed else "patients in the smaller class"

    @property
    def exploratory(self) -> bool:
        """Whether the models were fitted to, or judged on, very few events."""
        return min(self.study.train.events(), self.sets[self.decides].events()) < FEWEST_EVENTS

    @property
    def main(self) -> str:
        """The model that the answer is about."""
        return self.comparisons[0][0] if self.comparisons else "radiomics"

    @property
    def gains(self) -> list[str]:
        """The rows of the comparisons among the estimates."""
        return [f"{model} minus {rival}" for model, rival in self.comparisons]

    @property
    def shown(self) -> list[str]:
        """The models that are drawn, which are the main one, its baseline and radiomics alone."""
        return [*self.comparisons[0], "radiomics"] if self.comparisons else ["radiomics"]

    @property
    def known(self) -> str:
        """What the baseline knows, in words."""
        volume = ["volume"] if self.study.train.volume else []
        return listed([*volume, *self.study.inputs.clinical])

    def judged(self, name: str) -> tuple[Cases, pd.DataFrame, pd.DataFrame]:
        """Take the cases of a set whose outcome is known.

        Parameters
        ----------
        name : str
            The set.

        Returns
        -------
        cases : Cases
            Those cases.
        scores, called : DataFrame
            Their rows of `scores` and of `called`.
        """
        labelled = ~np.isnan(self.sets[name].y)
        return self.sets[name].labelled(), self.scores[name][labelled], self.called[name][labelled]
