"""From the text of a table's cells to numbers."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

MISSING = frozenset({"", "na", "n/a", "n.a.", "#n/a", "nan", "null", "-", "–", "—", "?"})
MINUS_SIGNS = frozenset("-–—−")
# A stain is graded -, +/-, +, ++ or 1+, 2+.
PLUS_GRADE = re.compile(r"\(?\d?\++\)?|\+/-|-/\+|±")
NUMBER = re.compile(r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf)")
# Thousands set apart by spaces or apostrophes, or by one mark where the other is the decimal's.
GROUPED = re.compile(
    r"[+-]?\d{1,3}(?:(?:[\s'’]\d{3})+(?:[.,]\d+)?|(?:,\d{3})+\.\d+|(?:\.\d{3})+,\d+)"
)
THOUSANDS_OR_DECIMAL = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
# Digits after a leading zero, or more than a float can hold, are a code such as a record number.
CODE = re.compile(r"\n(?:0\d+|[+-]?\d{16,})\n")
PLAIN = re.compile(r"[0-9.e+\n-]*")


def blank_missing(cells: Iterable[str]) -> list[str]:
    """Blank the cells of a column that stand for a missing value, such as ``NA`` and ``?``.

    Parameters
    ----------
    cells : iterable of str
        The column's text.

    Returns
    -------
    list of str
        The same cells, with an empty one for each missing value.

    Examples
    --------
    A dash is missing, except beside plus signs, where it is a negative result.

    >>> blank_missing(["4.5", "-", "NA"]), blank_missing(["++", "-", "NA"])
    (['4.5', '', ''], ['++', '-', ''])
    """
    cells = list(cells)
    distinct = set(cells)
    replaced = {cell: "" for cell in distinct if cell.lower() in MISSING}
    if distinct & MINUS_SIGNS and any(map(PLUS_GRADE.fullmatch, distinct)):
        replaced |= dict.fromkeys(MINUS_SIGNS, "-")
    return [replaced.get(cell, cell) for cell in cells]


def to_number(cell: str) -> float | None:
    """Read the number in a cell, with either decimal mark.

    Parameters
    ----------
    cell : str
        The cell's text.

    Returns
    -------
    float or None
        The number, NaN for a missing value, or None for any other text.
    """
    text = cell.strip().lower().replace("−", "-")
    if text in MISSING:
        return np.nan
    if GROUPED.fullmatch(text):
        text = re.sub(r"[\s'’]|[.,](?=.*[.,])", "", text)
    text = text.replace(",", ".")
    return float(text) if NUMBER.fullmatch(text) else None


def to_columns(
    cells: pd.DataFrame, text: Collection[str], table_name: str | Path, doubt_points: bool = False
) -> pd.DataFrame:
    """Turn the columns that hold only numbers and blanks into numbers.

    Parameters
    ----------
    cells : pandas.DataFrame
        The text of a table's cells.
    text : collection of str
        Columns that stay as text whatever they hold.
    table_name : str or Path
        The table's name, for an error message.
    doubt_points : bool, default False
        Whether a point could separate thousands. Otherwise it is doubted only if some number in
        the table has a comma.

    Returns
    -------
    pandas.DataFrame
        The table, with missing values for its blank cells.
    """
    columns, numeric, commas = {}, [], False
    for name, column in zip(cells.columns, cells.to_numpy(object).T, strict=True):
        joined = "\n".join(["", *column, ""])
        numbers = None if name in text or CODE.search(joined) else to_numbers(column)
        if numbers is None:
            columns[name] = pd.array(np.where(column == "", None, column), dtype="str")
            continue
        whole = (abs(numbers) < 2**53).all() and not re.search("[.,eE]", joined)
        columns[name] = numbers.astype(int) if whole else numbers
        numeric.append(name)
        commas |= "," in joined
    if commas or doubt_points:
        _check_decimal_mark(cells[numeric], table_name)
    return pd.DataFrame(columns, index=cells.index)


def to_numbers(column: Sequence[str] | np.ndarray) -> np.ndarray | None:
    """Read the numbers in a column.

    Parameters
    ----------
    column : sequence of str
        The cells' text.

    Returns
    -------
    ndarray or None
        The numbers, with NaN for a missing value, or None if any cell holds other text.
    """
    column = np.asarray(column, object)
    # A table of features has millions of cells, and numpy reads the plain ones far faster.
    if PLAIN.fullmatch("\n".join(column)):
        with suppress(ValueError):
            return np.where(column == "", "nan", column).astype(float)
    numbers = list(map(to_number, column))
    return None if None in numbers else np.array(numbers)


def _check_decimal_mark(cells: pd.DataFrame, table_name: str | Path) -> None:
    """`1,234` is a thousand or about one. Its column, or else the whole table, has to say which."""
    marks = {
        name: {
            cell: max(",.", key=cell.rfind)
            for cell in column
            if ("," in cell or "." in cell) and cell.lower() not in MISSING
        }
        for name, column in zip(cells.columns, cells.to_numpy().T, strict=True)
    }
    certain = {
        name: {mark for cell, mark in own.items() if not THOUSANDS_OR_DECIMAL.fullmatch(cell)}
        for name, own in marks.items()
    }
    anywhere = set().union(*certain.values())
    for name, own in marks.items():
        for cell in filter(THOUSANDS_OR_DECIMAL.fullmatch, own):
            if (certain[name] or anywhere) == {own[cell]}:
                continue
            raise ValueError(
                f"{table_name}, row {(cells[name] == cell).idxmax()}: {name} is {cell}, which "
                "could be a decimal or a number of thousands. Write numbers with decimal points "
                "and no thousands separator, or save the table as .xlsx."
            )
