"""Ready tables of features, made by radlib or by any other program."""

import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from radlib import checksums
from radlib.cohorts.cells import to_number
from radlib.cohorts.schema import shortened
from radlib.cohorts.sheet import TRANSPOSED, Sheet, TableSource, open_sheet
from radlib.cohorts.table import Cohort
from radlib.cohorts.vocabulary import (
    IDENTIFIERS,
    LIFEX_SPACING,
    PYRADIOMICS_SPACING,
    is_bookkeeping,
    known_features,
    region_volumes,
    tidy_header,
)

FEWEST_COUNTED = 10  # rows. Fewer may be in order by chance


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """A table with a row of features for each case.

    Attributes
    ----------
    sheet : Sheet
        The table as it was read.
    table : pandas.DataFrame
        Its columns, with the numeric ones as numbers, indexed by the cases' ids.
    provenance : dict
        What `radlib extract` recorded beside the table. It is empty for any other table, and for
        one that has been edited since.
    """

    sheet: Sheet
    table: pd.DataFrame
    provenance: dict[str, Any]

    @classmethod
    def of(cls, sheet: Sheet) -> "FeatureTable":
        """Take a table that has been read as a table of features.

        Parameters
        ----------
        sheet : Sheet
            The table.

        Returns
        -------
        FeatureTable
            The table, with its provenance.
        """
        table = sheet.table().set_index(sheet.key)
        return cls(sheet, table, _provenance(sheet.path) if sheet.path else {})

    def measurements(self) -> list[str]:
        """List the columns that could be features, going by their values alone.

        Returns
        -------
        list of str
            The columns in which most cells are numbers, apart from ids, row counters and the
            notes that PyRadiomics and LIFEx keep on their own work.
        """
        counters = {name for name in whole_number_columns(self.table) if _counts(self.table[name])}
        return [name for name in self.numeric_columns() if name not in counters]

    def numeric_columns(self) -> list[str]:
        """List the columns in which most cells are numbers, apart from ids and bookkeeping.

        Returns
        -------
        list of str
            Their tidy headers.
        """
        text = self.table.select_dtypes(exclude="number")
        words = {name for name in text if 2 * len(_words(text[name])) >= text[name].count() > 0}
        return [
            name
            for name in self.table
            if name not in words and name not in IDENTIFIERS and not is_bookkeeping(name)
        ]

    def named_features(self) -> list[str]:
        """List the columns that are features by the table's provenance, or by their names.

        Returns
        -------
        list of str
            Their tidy headers. It is empty if the table has no known name but a volume's, which
            says nothing about the program that made the rest.
        """
        if listed := self.provenance.get("features"):
            numeric = set(self.numeric_columns())
            return [name for name in map(tidy_header, listed) if name in numeric]
        known = known_features(self.numeric_columns())
        return known if set(known) - set(region_volumes(known)) else []


def read_feature_tables(
    sources: TableSource | Sequence[TableSource] | None, case: str | None = None
) -> list[FeatureTable]:
    """Read tables of features.

    Parameters
    ----------
    sources : str, Path, pandas.DataFrame, a sequence of them, or None
        The tables. One that is named twice is read once.
    case : str, optional
        The header of the ids, in tables that do not have them under ``case_id``.

    Returns
    -------
    list of FeatureTable
        The tables, in their order.
    """
    if sources is None:
        return []
    listed = [sources] if isinstance(sources, TableSource) else sources
    distinct = {id(s) if isinstance(s, pd.DataFrame) else Path(s): s for s in listed}
    # Two keys keep a DataFrame's row numbers from being taken for ids, and joined as if they were.
    keys = ["case_id" if case is None else case, "case_id"]
    return [FeatureTable.of(open_sheet(source, keys)) for source in distinct.values()]


def tables_of(ids: Collection[str], tables: Sequence[FeatureTable]) -> list[FeatureTable]:
    """Pick out the tables that hold some cases' rows, and check that each case has just one.

    Parameters
    ----------
    ids : collection of str
        The cases' ids.
    tables : sequence of FeatureTable
        Tables that may hold other cases too.

    Returns
    -------
    list of FeatureTable
        Those that hold any of the cases.
    """
    holding = [table for table in tables if table.table.index.isin(ids).any()]
    rows = pd.Series([case for table in holding for case in table.table.index]).value_counts()
    problems = {
        "no row": [case for case in ids if case not in rows],
        "more than one row": [case for case in ids if rows.get(case, 0) > 1],
    }
    for problem, cases in problems.items():
        if cases and tables:
            names = " and ".join(table.sheet.name for table in tables)
            message = f"{names}: {len(cases):,} cases have {problem} of features: "
            message += f"{shortened(cases)}."
            if not holding and any(tidy_header(cases[0]) in table.table for table in tables):
                message += f" {TRANSPOSED}"
            raise ValueError(message)
    return holding


def feature_values(
    cohort: Cohort, tables: Sequence[FeatureTable], columns: Sequence[str] | None = None
) -> pd.DataFrame:
    """Look up a cohort's features.

    Parameters
    ----------
    cohort : Cohort
        The cases.
    tables : sequence of FeatureTable
        Tables that have one row for each case between them.
    columns : sequence of str, optional
        The features to take, where every table has them. By default, every numeric column.

    Returns
    -------
    pandas.DataFrame
        A row for each case, in the cohort's order, under the headers as they were typed.
    """
    ids = cohort.table["case_id"]
    parts = []
    headers: dict[str, str] = {}
    for table in tables_of(ids, tables):
        wanted = table.numeric_columns() if columns is None else map(tidy_header, columns)
        part = table.table.loc[table.table.index.isin(ids), [n for n in wanted if n in table.table]]
        text = part.select_dtypes(exclude="number")
        for name in text:
            for case, cell in _words(text[name]).items():
                raise ValueError(f"{table.sheet.name}: {name} of {case} is {cell!r}, not a number.")
        parts.append(part.assign(**text.fillna("").map(to_number)).astype(float))
        headers = table.sheet.headers | headers
    return pd.concat(parts, join="inner").loc[ids].reset_index(drop=True).rename(columns=headers)


def stated_spacing(cohort: Cohort, tables: Sequence[FeatureTable]) -> pd.DataFrame:
    """Look up the size of each case's voxels, where its table of features states it.

    Parameters
    ----------
    cohort : Cohort
        The cases.
    tables : sequence of FeatureTable
        Tables that have one row for each case between them.

    Returns
    -------
    pandas.DataFrame
        A row for each case, from PyRadiomics' diagnostics, LIFEx's settings, or the volume and
        the count of voxels that radlib gives. It has no columns for any other table.
    """
    ids = cohort.table["case_id"]
    parts = []
    for source in tables_of(ids, tables):
        table = source.table[source.table.index.isin(ids)]
        settings = source.provenance.get("settings", {})
        # Re-segmentation takes voxels out of the count, but not out of the volume.
        counts_all = all(settings.get(name) is None for name in ("lowest", "highest", "sigmas"))
        columns = {}
        for name in table:
            if match := PYRADIOMICS_SPACING.fullmatch(name):
                sides = table[name].astype(str).str.findall(r"\d+\.?\d*")
                columns[f"{match[1]}pixel size"] = sides.str[0].astype(float)
                columns[f"{match[1]}slice spacing"] = sides.str[2].astype(float)
            elif match := LIFEX_SPACING.fullmatch(name):
                columns[f"{match[1]} spacing"] = pd.to_numeric(table[name], errors="coerce")
        for volume in region_volumes(table.select_dtypes("number")) if counts_all else ():
            image = volume.removesuffix("volume_mm3")
            if f"{image}voxels" in table:
                columns[f"{image}voxel size"] = table[volume] / table[f"{image}voxels"]
        parts.append(pd.DataFrame(columns, table.index))
    return pd.concat(parts).loc[ids].reset_index(drop=True)


def whole_number_columns(table: pd.DataFrame) -> list[str]:
    """List the columns that hold only whole numbers, and more than one of them.

    Parameters
    ----------
    table : pandas.DataFrame
        Any table.

    Returns
    -------
    list of str
        The columns. Such a column may be a measurement, but also an id, a code or a grade.
    """
    numeric = table.select_dtypes("number")
    values = numeric.to_numpy(float)
    whole = ((values == np.round(values)) | np.isnan(values)).all(axis=0)
    varies = np.fmax.reduce(values) > np.fmin.reduce(values)
    return numeric.columns[whole & varies].tolist()


def _counts(column: pd.Series) -> bool:
    """Whether whole numbers number the rows, and so follow the class in a sheet sorted by class."""
    values = column.dropna().to_numpy(float)
    if len(values) < FEWEST_COUNTED:
        return False
    steps = np.diff(values)
    # A count that is 0 in nearly every row is in order by chance.
    in_order = ((steps >= 0).all() or (steps <= 0).all()) and len(set(values)) >= FEWEST_COUNTED
    restarts = np.mean(steps == 1) > 0.8  # in each class, or at each site
    sorted_since = len(set(values)) == len(values) and np.ptp(values) < 2 * len(values)
    return bool(in_order or restarts or sorted_since)


def _words(column: pd.Series) -> pd.Series:
    """The cells that hold neither a number nor a missing value."""
    cells = column.dropna()
    return cells[[to_number(str(cell)) is None for cell in cells]]


def _provenance(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        facts = json.loads(path.with_name(f"{path.name}.provenance.json").read_bytes())
        if facts["table"]["sha256"] == checksums.of_path(path):
            return facts
    return {}
