"""The one progress bar, for cases, DICOM files and anything else that takes a while."""

import sys
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.console import Console

Item = TypeVar("Item")


def track(
    items: Iterable[Item], description: str = "Working", total: int | None = None
) -> Iterator[Item]:
    """Yield the items, and show on the terminal how many are done.

    The bar goes to the standard error that the process started with, and only if that is a
    terminal. So it never enters a log file or a notebook's saved outputs, and a notebook that a
    command runs can still show it.

    Parameters
    ----------
    items : iterable
        What to work through.
    description : str, default "Working"
        The words before the bar.
    total : int, optional
        How many items there are, if `items` has no length.

    Yields
    ------
    object
        Each item, unchanged.

    Examples
    --------
    >>> [name.upper() for name in track(["a", "b"], "Reading")]
    ['A', 'B']
    """
    if sys.__stderr__ is None or not sys.__stderr__.isatty():
        yield from items
        return
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    bar = Progress(*columns, console=_terminal(), redirect_stdout=False, redirect_stderr=False)
    with bar:
        yield from bar.track(items, total, description=description)


@cache
def _terminal() -> "Console":
    """One console for all bars, so that a bar inside another is drawn below it."""
    from rich.console import Console

    return Console(file=sys.__stderr__, force_jupyter=False)
