"""From the text of a table's cells to numbers."""

import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

MISSING = frozenset({"", "na", "n/a", "n.a.", "#n/a", "nan", "null", "-", "–", "—", "?"})
NUMBER = re.compile(r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf)")
# Thousands set apart by spaces or apostrophes, or by one mark where the other is the decimal's.
GROUPED = re.compile(
    r"[+-]?\d{1,3}(?:(?:[\s'’]\d{3})+(?:[.,]\d+)?|(?:,\d{3})+\.\d+|(?:\.\d{3})+,\d+)"
)
THOUSANDS_OR_DECIMAL = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
# Digits after a leading zero, or more than a float can hold, are a code such as a record number.
CODE = re.compile(r"\n(?:0\d+|[+-]?\d{16,})\n")
PLAIN = re.compile(r"[0-9.e+\n-]*")


def to_number(cell: str) -> float | None:
    """The number in a cell, with either decimal mark. NaN for a blank, and None for other text."""
    text = cell.strip().lower().replace("−", "-")
    if text in MISSING:
        return np.nan
    if GROUPED.fullmatch(text):
        text = re.sub(r"[\s'’]|[.,](?=.*[.,])", "", text)
    text = text.replace(",", ".")
    return float(text) if NUMBER.fullmatch(text) else None


def to_columns(
    cells: pd.DataFrame, text: Collection[str], path: Path, doubt_points: bool = False
) -> pd.DataFrame:
    """Columns that hold only numbers and blanks become numeric, apart from those in `text`.

    A point is a decimal point, unless some number has a comma or `doubt_points` is set.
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
        _check_decimal_mark(cells[numeric], path)
    return pd.DataFrame(columns, index=cells.index)


def to_numbers(column: np.ndarray) -> np.ndarray | None:
    """None if any cell holds other text."""
    # A table of features has millions of cells, and numpy reads the plain ones far faster.
    if PLAIN.fullmatch("\n".join(column)):
        with suppress(ValueError):
            return np.where(column == "", "nan", column).astype(float)
    numbers = list(map(to_number, column))
    return None if None in numbers else np.array(numbers)


def _check_decimal_mark(cells: pd.DataFrame, path: Path) -> None:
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
                f"{path}, row {(cells[name] == cell).idxmax()}: {name} is {cell}, which could "
                "be a decimal or a number of thousands. Write numbers with decimal points and no "
                "thousands separator, or save the table as .xlsx."
            )
