"""A study's cases, as the models see them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from radlib.learn.folds import TooFewCasesError

FEWEST_EVENTS = 20
EVENTS_PER_TERM = 5


@dataclass(frozen=True, eq=False)
class Cases:
    """`table` has a row per case, and each case's site as its index. Its columns are `volume` (one
    or none), the `clinical` ones and the `features`. `perturbed` holds the features again, measured
    in redrawn masks. `y` is 1, 0, or NaN where there is no label.
    """

    ids: np.ndarray
    patients: np.ndarray
    y: np.ndarray
    table: pd.DataFrame
    volume: list[str]
    clinical: list[str]
    features: list[str]
    perturbed: np.ndarray | None = None
    acquisition: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def sites(self) -> np.ndarray:
        return self.table.index.to_numpy()

    def columns(self, names: Sequence[str]) -> pd.DataFrame:
        return self.table.take(self.table.columns.get_indexer(pd.Index(names, object)), axis=1)

    def take(self, rows: Sequence[int] | np.ndarray) -> "Cases":
        """The cases at these positions."""
        return replace(
            self,
            ids=self.ids[rows],
            patients=self.patients[rows],
            y=self.y[rows],
            table=self.table.take(rows),
            perturbed=None if self.perturbed is None else self.perturbed[rows],
        )

    def labelled(self) -> "Cases":
        return self.take(np.flatnonzero(~np.isnan(self.y)))

    def events(self) -> int:
        """The patients of the smaller class."""
        return min(len(set(self.patients[self.y == side])) for side in (0, 1))


def check_events(cases: Cases, outcome: str) -> None:
    """Refuses a cohort too small to model. Only sites that have both classes can test a model."""
    terms = len(cases.volume + cases.clinical) + 1
    needed = max(FEWEST_EVENTS, EVENTS_PER_TERM * terms)
    yes, no = (len(set(cases.patients[cases.y == side])) for side in (1, 0))
    if min(yes, no) < needed:
        why = f", {EVENTS_PER_TERM} for each of {terms} terms" if needed > FEWEST_EVENTS else ""
        raise TooFewCasesError(
            f"Too few events to model: {yes:,} patients have {outcome} and {no:,} do not. "
            f"At least {needed} of each are needed{why}."
        )
    mixed = pd.Series(cases.y).groupby(cases.sites).transform("nunique") == 2
    if (events := cases.take(np.flatnonzero(mixed)).events()) < FEWEST_EVENTS:
        raise TooFewCasesError(
            f"The site all but tells whether a case has {outcome}, so a model could learn the "
            f"scanner in place of the disease. Sites with both classes have {events} patients of "
            f"the smaller one, and at least {FEWEST_EVENTS} are needed."
        )
