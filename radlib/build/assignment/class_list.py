"""Reading the students' names, and giving each a folder."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

from radlib import checksums
from radlib.cohorts.sheet import NoIdsError, open_sheet
from radlib.cohorts.vocabulary import tidy_header

NAME_HEADERS = ("name", "student")
log = logging.getLogger("radlib")


def read_students(path: Path, columns: Sequence[str] = ()) -> list[str]:
    """Read a class list.

    Parameters
    ----------
    path : pathlib.Path
        A CSV or Excel file with a row for each student.
    columns : sequence of str, optional
        The columns that are joined to make a student's name. By default the column is ``name``
        or ``student``.

    Returns
    -------
    list of str
        A different name for each student. A repeated name gets a number, as in "Wei Li (2)".
    """
    try:
        sheet = open_sheet(path, columns[:1] or NAME_HEADERS)
    except NoIdsError as error:
        raise _no_such_column(path, (columns or NAME_HEADERS)[0], error.headers) from None
    for column in columns:
        if tidy_header(column) not in sheet.headers:
            raise _no_such_column(path, column, list(sheet.headers.values()))
    if sheet.summary_rows:
        log.warning("Summary rows of %s were left out: %s.", path, ", ".join(sheet.summary_rows))

    names = []
    for row, cells in sheet.cells([tidy_header(c) for c in columns] or [sheet.key]).iterrows():
        name = _one_line(" ".join(cells))
        if not any(character.isalnum() for character in name):
            raise ValueError(f"{path}, row {row} has no name. Fill it in, or delete the row.")
        names.append(name)
    return _numbered(names)


def folder_name(student: str) -> str:
    """Name a student's folder, in a way that is safe on every system.

    Parameters
    ----------
    student : str
        A name from `read_students`.

    Returns
    -------
    str
        The name's letters and digits, and then a short checksum of the whole name. The checksum
        separates names that differ only in punctuation or capitals, and avoids the names that
        Windows reserves, such as CON.

    Examples
    --------
    >>> folder_name("../O'Neil, Zoë")
    'o-neil-zoë-...'
    """
    words = re.findall(r"\w+", student.lower()[:40])
    return "-".join([*words, checksums.of_value(student)[:8]])


def _no_such_column(path: Path, column: str, headers: Sequence[str]) -> ValueError:
    return ValueError(
        f"{path} has no column {column!r}. Its columns are: {', '.join(headers)}. Choose the "
        "column of names with --name COLUMN. If the list has no header, add a first row that "
        "says: name"
    )


def _one_line(text: str) -> str:
    """Tidy the spaces and accents, so that a name is the same however the list was saved."""
    return " ".join(re.sub(r"[\x00-\x1f]", " ", normalize("NFC", text)).split())


def _numbered(names: list[str]) -> list[str]:
    """Add a number to each repeat of a name."""
    students: list[str] = []
    for name in names:
        student, number = name, 1
        while student in students or (number > 1 and student in names):
            number += 1
            student = f"{name} ({number})"
        if number > 1:
            log.warning("%r is in the list more than once, so one of them is %r.", name, student)
        students.append(student)
    return students
