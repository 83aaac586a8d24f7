"""Reads tables as people save them: CSV, Excel and Parquet."""

import csv
import io
import re
import warnings
from collections.abc import Collection, Iterator
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd

from radlib.cohorts.cells import THOUSANDS_OR_DECIMAL, to_columns, to_number, to_numbers

IDENTIFIERS = ("case_id", "patient_id", "site", "sample_id")
SEPARATORS = ",;\t|"
RENAMING = "`radlib cohort --column NAME=HEADER` gives columns the names that radlib needs."
HEADER_WITHIN = 50  # rows
# A spreadsheet would run such text as a formula, so CSV output puts an apostrophe before it.
FORMULA = re.compile(r"'*[=+\-@]")
ZEROS = re.compile(r"0+(?:\.0+)?")
SUMMARY = re.compile(
    r"(?i)(?:.+ )?(?:(?:sub)?tota(?:ls?|le|al)|sum(?:me|a)?|somme|gesamt(?:ergebnis|summe)?|count"
    r"|anzahl|overall|mean|average|avg|mittel(?:wert)?|durchschnitt|moyenne|promedio|gemiddelde"
    r"|m[eé]dian[ae]?)(?:[:.]|\s*[(±+/].*)?"
)
# These may also be a patient's initials or a gene, so they count only under one of those.
SPREAD = re.compile(r"(?i)(?:n|s[de]m?|(?:st|var).*|min(?:imum)?|max(?:imum)?|range|iqr|\d\d%):?")

Rows = list[list[str]]
Reading = tuple[Rows, str]  # and the separator, if it is a text file's


def read_sheet(
    path: Path | str, key: str | None = "case_id", text: Collection[str] = IDENTIFIERS
) -> pd.DataFrame:
    """A user's table, with numeric columns numeric and blank cells missing.

    The header is the first row that holds `key`. Headers are put in lower case, with `_` for
    spaces, and the columns `key` and `text` stay as typed. With `key=None`, as for a matrix, the
    header is the first full row, headers keep their spelling, and the first column stays text.
    """
    if Path(path).suffix.lower() == ".parquet":  # its columns have their types already
        table = _read_parquet(Path(path))
        if key is None:
            return _without_summaries(table, table.columns[0], Path(path)).reset_index(drop=True)
        table = table.rename(columns=tidy_header)
        if tidy_header(key) in table and table.columns.is_unique:
            for name in table.columns.intersection([tidy_header(key), *text]):
                table[name] = pd.array([_as_text(cell) or None for cell in table[name]], "str")
            return _without_summaries(table, tidy_header(key), Path(path)).reset_index(drop=True)
    cells = read_cells(Path(path), key)
    kept = [cells.columns[0] if key is None else tidy_header(key), *text]
    return to_columns(cells, kept, Path(path)).reset_index(drop=True)


def tidy_header(name: str) -> str:
    """`" Case ID "` is `case_id`."""
    return re.sub(r"\s+", "_", normalize("NFC", name).strip().lower())


def spellings(path: Path, key: str) -> dict[str, str]:
    """Each header as it was typed, by its tidy form."""
    (rows, _), start = _find_header(path, key)
    return {tidy_header(name): name.strip() for name in rows[start]}


def read_cells(path: Path, key: str | None) -> pd.DataFrame:
    """Every cell as text, indexed by the row's number in the user's own spreadsheet."""
    (rows, separator), start = _find_header(path, key)
    names = [name.strip() if key is None else tidy_header(name) for name in rows[start]]
    if key is None and {len(row) for row in rows[start + 1 :] if any(row[-1:])} == {len(names) + 1}:
        names.insert(0, "")  # R's write.table gives the row names no header
    body = {}
    for number, row in enumerate(rows[start + 1 :], start + 2):
        if any(row[len(names) :]):
            raise ValueError(
                f"{path}, row {number} has {len(row)} cells under {len(names)} headers. "
                "A cell that holds the separator needs quotation marks around it."
            )
        if any(row) and row != rows[start]:
            body[number] = row[: len(names)] + [""] * (len(names) - len(row))
    if not body:
        raise ValueError(f"{path} has no rows under its header.")
    grid = np.array(list(body.values()), dtype=object)
    used = [at for at, name in enumerate(names) if name or (grid[:, at] != "").any()]
    header = pd.Index([names[at] or f"column_{at + 1}" for at in used])
    if header.has_duplicates:
        repeated = ", ".join(header[header.duplicated()].unique())
        raise ValueError(f"{path} has more than one column named {repeated}.")
    cells = pd.DataFrame(grid[:, used], index=list(body), columns=header, dtype=object)
    for name in header.intersection(IDENTIFIERS):  # macOS and Windows store accents differently
        cells[name] = pd.Series(
            [normalize("NFC", cell) for cell in cells[name]], cells.index, object
        )
    ids = [header[0] if key is None else tidy_header(key), *IDENTIFIERS]
    cells = _without_summaries(cells, ids[0], path)
    if separator == ";":  # from a country where 25.000 may well be twenty-five thousand
        doubted = [name for name in header if name not in ids]
        if any(map(THOUSANDS_OR_DECIMAL.fullmatch, cells[doubted].to_numpy().ravel())):
            to_columns(cells, ids, path, doubt_points=True)
    return cells


def _without_summaries(table: pd.DataFrame, key: str, path: Path) -> pd.DataFrame:
    """Leaves out totals, means and the like. A row that holds other words too is a case."""
    kept = np.ones(len(table), bool)
    for at, name in enumerate(map(_as_text, table[key])):
        follows, at_foot = at > 0 and not kept[at - 1], len(table) - at <= 4
        if name and not (SUMMARY.fullmatch(name) or follows or at_foot):
            continue
        row = table.iloc[at].drop(key).map(_as_text)
        words = [cell for cell in row if cell[:1].isalpha() and to_number(cell) is None]
        labels = [name] * bool(name) + words
        if labels and all(
            SUMMARY.fullmatch(w) or (follows and SPREAD.fullmatch(w)) for w in labels
        ):
            kept[at] = False
        elif at_foot and len(labels) <= 1 and _adds_up(table[row.index[:20]].iloc[: at + 1]):
            if name:
                raise ValueError(
                    f"{path}: the row {name!r} holds the sums or means of the rows above it. "
                    "Take it out, or call it Total."
                )
            kept[at] = False
    if not kept.any():
        raise ValueError(f"{path} has no cases under its header.")
    return table[kept]


def _adds_up(rows: pd.DataFrame) -> bool:
    """Whether the last row's numbers, two or more, are each the sum or mean of those above."""
    matches = 0
    for _, cells in rows.items():
        values = to_numbers(cells.map(_as_text).to_numpy(object))
        if values is None or not np.isfinite(values[-1]):
            continue
        if len(above := values[:-1][abs(values[:-1]) < 1e100]) >= 5 and above.std():
            if abs(values[-1] - [above.sum(), above.mean()]).min() > above.std() / 1000:
                return False
            matches += 1
    return matches >= 2


def _find_header(path: Path, key: str | None) -> tuple[Reading, int]:
    """The reading of the file (a worksheet, or a separator) that has the header, and its row."""
    widest: list[str] = []
    best = None
    for reading in _readings(path):
        top = reading[0][:HEADER_WITHIN]
        filled = [sum(map(bool, row)) for row in top]
        if not any(filled):
            continue
        for at, row in enumerate(top):
            if key is not None and tidy_header(key) in map(tidy_header, row):
                return reading, at
        # The corner of a matrix is often blank, so a header may be one cell short.
        at = next(
            at
            for at, count in enumerate(filled)
            if count >= max(max(filled) - 1, min(2, max(filled)))
        )
        if filled[at] > len(widest):
            widest, best = [cell for cell in top[at] if cell], (reading, at)
    if best is None:
        raise ValueError(f"{path} is empty.")
    if key is not None:
        hint = f" {RENAMING}" if key == "case_id" else ""
        raise ValueError(
            f"{path} has no column {key}. Its columns are: {', '.join(widest[:30])}.{hint}"
        )
    return best


def _readings(path: Path) -> Iterator[Reading]:
    if not path.is_file():
        raise FileNotFoundError(f"There is no table at {path}.")
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers"):
        raise ValueError(f"{path}: save this table as .xlsx or .csv.")
    return {".xlsx": _worksheets, ".xlsm": _worksheets, ".parquet": _parquet}.get(
        suffix, _separated
    )(path)


def _separated(path: Path) -> Iterator[Reading]:
    from bs4 import UnicodeDammit

    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    for separator in sorted(SEPARATORS, key=text[:100_000].count, reverse=True):
        # One more line, which a quotation mark that is never closed swallows with the rest.
        source = io.StringIO(f"{text}\n{separator}", newline="")
        lines = csv.reader(source, delimiter=separator, skipinitialspace=True)
        try:
            *rows, last = [[_unguarded(cell.strip()) for cell in row] for row in lines]
        except csv.Error as error:
            raise ValueError(f"{path}, line {lines.line_num}: {error}.") from error
        if any(last):
            raise ValueError(f"{path}, row {len(rows) + 1}: a quotation mark is never closed.")
        yield rows, separator


def _parquet(path: Path) -> Iterator[Reading]:
    frame = _read_parquet(path).astype(object)
    yield [list(map(_as_text, row)) for row in (frame.columns, *frame.to_numpy())], ""


def _read_parquet(path: Path) -> pd.DataFrame:
    try:
        frame = pd.read_parquet(path, page_checksum_verification=True)
    except Exception as error:  # a damaged file fails in many ways
        raise ValueError(f"{path} cannot be read as Parquet: {error}") from error
    return frame.reset_index(drop=frame.index.name in (None, *frame)).rename(columns=str)


def _worksheets(path: Path) -> Iterator[Reading]:
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and rules that it leaves out
            book = load_workbook(path, data_only=True)
    except Exception as error:  # a damaged file fails in many ways
        raise ValueError(f"{path} cannot be read as an Excel workbook: {error}.") from error
    for sheet in book.worksheets:
        rows = [[_as_text(c.value, c.number_format) for c in row] for row in sheet.iter_rows()]
        for left, top, _, bottom in (merged.bounds for merged in sheet.merged_cells.ranges):
            for row in rows[top:bottom]:  # a site or a label that is shown beside several rows
                row[left - 1] = rows[top - 1][left - 1]
        yield rows, ""


def _as_text(value: object, shown_as: str = "") -> str:
    """With the zeros that a spreadsheet shows, as in 007 and 1.10, but never rounded."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        if ZEROS.fullmatch(shown_as):
            shown = f"{value:0{len(shown_as)}.{len(shown_as.partition('.')[2])}f}"
            if float(shown) == value:
                return shown
        if abs(value) < 1e15 and value == int(value):  # a blank makes floats of a column of ids
            return str(int(value))
    return "" if pd.isna(value) is True else str(value).strip()


def _unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell
