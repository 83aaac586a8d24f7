"""A recipe's rows as blocks of floats, since a case may have over a hundred thousand values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from radlib.recipes.recipe import Row


@dataclass(frozen=True)
class Block:
    """The rows of one case.

    Attributes
    ----------
    names : list of str
        All the columns, in order.
    floats : numpy.ndarray
        The columns that hold only floats, as (row, column).
    others : dict of str to list
        The values of each other column.
    """

    names: list[str]
    floats: np.ndarray
    others: dict[str, list[Any]]


def as_block(result: Row | Sequence[Row]) -> Block:
    """Pack what a recipe measured in one case.

    Parameters
    ----------
    result : mapping or sequence of mappings
        One row or several. A column that a row lacks is NaN there.

    Returns
    -------
    Block
        The same values.
    """
    rows = [result] if isinstance(result, Mapping) else result
    names = list(dict.fromkeys(name for row in rows for name in row))
    if not names:
        raise ValueError("The recipe found nothing to measure.")
    values = np.array([[row.get(name, np.nan) for name in names] for row in rows], object)
    is_instance = np.frompyfunc(isinstance, 2, 1)  # much quicker than a loop over every value
    is_float = is_instance(values, np.array(float | np.floating)).astype(bool).all(axis=0)
    others = {}
    for index in np.flatnonzero(~is_float):
        others[names[index]] = [_as_python(value) for value in values[:, index]]
    return Block(names, values[:, is_float].astype(float), others)


class Rows:
    """Collects blocks into a table. Consecutive blocks with the same columns share their names.

    Attributes
    ----------
    counts : list of int
        The number of rows in each block so far.
    """

    def __init__(self) -> None:
        self._groups: list[_Group] = []
        self.counts: list[int] = []

    def add(self, block: Block) -> None:
        """Add the next case's rows.

        Parameters
        ----------
        block : Block
            The rows.
        """
        last = self._groups[-1] if self._groups else None
        if not last or last.names != block.names or last.others.keys() != block.others.keys():
            last = _Group(block.names, [], {name: [] for name in block.others})
            self._groups.append(last)
        last.floats.append(block.floats)
        for name, values in block.others.items():
            last.others[name] += values
        self.counts.append(len(block.floats))

    def table(self) -> pd.DataFrame:
        """Join all the rows.

        Returns
        -------
        pandas.DataFrame
            The rows in the order in which they were added.
        """
        frames = []
        for group in self._groups:
            float_names = [name for name in group.names if name not in group.others]
            floats = pd.DataFrame(np.concatenate(group.floats), columns=float_names, copy=False)
            others = pd.DataFrame(group.others, floats.index)
            frames.append(pd.concat([floats, others], axis=1)[group.names])
        return pd.concat(frames, ignore_index=True)


@dataclass(frozen=True)
class _Group:
    """Consecutive blocks that have the same columns."""

    names: list[str]
    floats: list[np.ndarray]
    others: dict[str, list[Any]]


def _as_python(value: Any) -> Any:
    """A NumPy scalar as Python's own, which the cache can write as JSON."""
    return value.item() if isinstance(value, np.generic) else value
