"""Which rows of a cohort table are one patient's."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal
from unicodedata import normalize

import pandas as pd

from radlib.cohorts.case import Case
from radlib.imaging.dicom.index import index_archive
from radlib.imaging.files import checksum, split_choice

PADDING = re.compile(r"(?<![\d.])0+(?=\d)|(?<=\d)\.0$")  # what spreadsheets take off, or add
SAMPLE_BYTES = 4096
MOST_FRACTIONAL_SITES = 10  # such as field strengths of 1.5 and 3 T


def patients_by_scan(cases: Sequence[Case], images: Sequence[str]) -> list[str]:
    """Give patient ids to a table that has none. Rows that share a scan are one patient.

    Parameters
    ----------
    cases : sequence of Case
        The table's rows.
    images : sequence of str
        Its columns of images. Masks do not count, since patients may share an atlas.

    Returns
    -------
    list of str
        For each row, the `case_id` of its patient's first row.
    """
    scans = [[case.path(column) for column in images if case.on_disk(column)] for case in cases]
    keys = _same_scans(scan for row in scans for scan in row)
    marks = {}
    for row, case in enumerate(cases):
        own_id = (case.cells.get("site"), plain(case.case_id))
        marks[row] = [own_id, *(keys[scan] for scan in scans[row])]
    return [cases[first].case_id for first in first_of_patient(marks).values()]


def repeated_columns(columns: pd.DataFrame, role: Literal["patient", "site"]) -> list[str]:
    """Find the columns whose values repeat, and which could therefore be the patient or the site.

    Parameters
    ----------
    columns : pandas.DataFrame
        The columns that have no other role.
    role : {"patient", "site"}
        What is being looked for. A cohort has more than two patients, but may have two sites.

    Returns
    -------
    list of str
        The candidates. Measurements, whose numbers have fractions, are not among them.
    """
    fewest = 3 if role == "patient" else 2
    candidates = []
    for name, column in columns.items():
        values = column.dropna()
        if pd.api.types.is_numeric_dtype(values):
            few = role == "site" and values.nunique() <= MOST_FRACTIONAL_SITES
            if (values % 1).any() and not few:
                continue
        if fewest <= len({plain(str(value)) for value in values}) < len(values):
            candidates.append(str(name))
    return candidates


def spelt_two_ways(names: Iterable[str]) -> list[list[str]]:
    """Find names that differ only as ``P007``, ``p 007`` and ``P7`` do.

    Parameters
    ----------
    names : iterable of str
        Patient ids or sites.

    Returns
    -------
    list of list of str
        The spellings of each name that has several.
    """
    spellings = defaultdict(set)
    for name in names:
        spellings[plain(name)].add(name)
    return [sorted(spelt) for spelt in spellings.values() if len(spelt) > 1]


def plain(name: str) -> str:
    """Strip an id of its letter case, its spaces and the zeros that a spreadsheet adds or drops.

    Parameters
    ----------
    name : str
        An id or a site.

    Returns
    -------
    str
        The form in which two spellings of one name are equal.
    """
    return PADDING.sub("", "".join(normalize("NFKC", name).casefold().split()).rstrip("."))


def _same_scans(paths: Iterable[Path]) -> dict[Path, Hashable]:
    """A key for each path, which links to one scan, and copies of it, have in common."""
    keys: dict[Path, Hashable] = {}
    alike: dict[Hashable, dict[Path, Path]] = defaultdict(dict)
    archives: dict[Path, dict[Path, str | None]] = defaultdict(dict)
    for path in set(paths):
        source, choice = split_choice(path)
        keys[path] = (source.resolve(), (choice or "").casefold())
        if source.is_dir():
            archives[source.resolve()][path] = choice
        elif not choice:
            alike[_sample(source)][path] = source.resolve()
    for files in alike.values():
        if len(set(files.values())) > 1:
            keys |= {path: checksum(path) for path in files}
    for folder, choices in archives.items():
        if len(set(choices.values())) > 1:
            keys |= _examinations(folder, choices)
    return keys


def _examinations(folder: Path, choices: Mapping[Path, str | None]) -> dict[Path, Hashable]:
    """`exam#5` and `exam#t2_tse_tra` may be one scan, or two scans of one examination."""
    from radlib.imaging.dicom.stacks import choose_series

    found: dict[Path, Hashable] = {}
    with suppress(ValueError, OSError):  # such cases fail, by name, when they are measured
        held, _ = index_archive(folder)
        for path, choice in choices.items():
            with suppress(ValueError):
                series, *_ = choose_series(held, choice, several=True)
                found[path] = (series.patient, series.study or series.uid)
    return found


def _sample(file: Path) -> Hashable:
    """Tells most scans apart without reading them whole."""
    size = file.stat().st_size
    try:
        with file.open("rb") as stream:
            stream.seek(size // 2)
            return size, hash(stream.read(SAMPLE_BYTES))
    except OSError:  # the case will fail, by name, when it is measured
        return file.resolve()


def first_of_patient(marks: Mapping[int, Iterable[Hashable]]) -> dict[int, int]:
    """Group the rows that are tied together by a chain of shared marks.

    Parameters
    ----------
    marks : mapping of int to iterable
        For each row, things that only one patient has, such as an id or a scan's checksum.

    Returns
    -------
    dict of int to int
        For each row, the first row of its group.
    """
    earlier = {row: row for row in marks}

    def first(row: int) -> int:
        while earlier[row] != row:
            row = earlier[row]
        return row

    holder: dict[Hashable, int] = {}
    for row, own in marks.items():
        for mark in own:
            low, high = sorted((first(row), first(holder.setdefault(mark, row))))
            earlier[high] = low
    return {row: first(row) for row in marks}
