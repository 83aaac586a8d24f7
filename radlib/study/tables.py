"""Features from a ready table, made by radlib or by anything else."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from radlib import checksums
from radlib.cohorts.cells import to_number
from radlib.cohorts.ready import BOOKKEEPING
from radlib.cohorts.sharing import is_record_or_date
from radlib.cohorts.sheet import IDENTIFIERS, read_sheet, spellings, tidy_header
from radlib.cohorts.table import Cohort
from radlib.study.clinical import MOST_CATEGORIES
from radlib.texture.catalogue import FEATURES

PYRADIOMICS = "shape|shape2d|firstorder|glcm|glrlm|glszm|gldm|ngtdm"
FEATURE = re.compile(rf"(.+_)?({'|'.join(FEATURES)}|volume_mm3)|.+_({PYRADIOMICS})_.+")
VOLUMES = ("volume_mm3", "morph_volume", "meshvolume", "voxelvolume", "volume")


def read_features(cohort: Cohort, paths: Sequence[Path]) -> pd.DataFrame:
    """The cohort's rows of the tables, in its order, under the headers as they were typed."""
    sheets = [_features_in(path, cohort) for path in dict.fromkeys(paths)]
    ids = cohort.table["case_id"]
    sheets = [rows for sheet in sheets if len(rows := sheet[sheet.index.isin(ids)])]
    table = pd.concat(sheets) if sheets else pd.DataFrame()
    for problem, cases in {
        "no row": ids[~ids.isin(table.index)].tolist(),
        "more than one row": table.index[table.index.duplicated()].unique().tolist(),
    }.items():
        if cases:
            raise ValueError(
                f"{' and '.join(map(str, paths))}: {len(cases):,} cases of {cohort.path.name} have "
                f"{problem} of features: {', '.join(cases[:10])}{', ...' * (len(cases) > 10)}."
            )
    return table.loc[ids].reset_index(drop=True)


def not_features(table: pd.DataFrame) -> list[str]:
    """Grades, codes, record numbers and dates, any of which could give the label away.

    A column that is named as a feature is one.
    """

    def is_clinical(name: str, column: pd.Series) -> bool:
        graded = 1 < column.nunique() <= MOST_CATEGORIES and not (column % 1).any()
        return graded or is_record_or_date(name, column.dropna())

    unknown = [name for name in table if not FEATURE.fullmatch(tidy_header(name))]
    return [name for name in unknown if is_clinical(tidy_header(name), table[name])]


def provenance(path: Path) -> dict[str, Any]:
    """What `radlib extract` recorded beside a table, if the table is still as it was written."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        facts = json.loads(path.with_name(f"{path.name}.provenance.json").read_bytes())
        if facts["table"]["sha256"] == checksums.of_path(path):
            return facts
    return {}


def find_volume(*tables: pd.DataFrame) -> str | None:
    """The first column whose name says that it holds the region's volume."""
    names = (
        name
        for table in tables
        for ending in VOLUMES
        for name in table.select_dtypes("number")
        if f"_{tidy_header(name)}".removesuffix("_ml").endswith(f"_{ending}")
    )
    return next(names, None)


def _features_in(path: Path, cohort: Cohort) -> pd.DataFrame:
    """A column that the cohort table has too is a feature only if it is named like one: it could
    be a grade from which the label was made."""
    table = read_sheet(path).set_index("case_id")
    if not (names := [*map(tidy_header, provenance(path).get("features", ()))]):
        own = {*cohort.table, *IDENTIFIERS}
        names = [name for name in table if name not in own or FEATURE.fullmatch(name)]
    table = table[[name for name in names if not BOOKKEEPING.fullmatch(name)]]
    for name, column in table.select_dtypes(exclude="number").items():
        text = column[[to_number(str(cell)) is None for cell in column.fillna("")]]
        if 0 < len(text) < column.count() / 2:
            raise ValueError(
                f"{path}: {name} of {text.index[0]} is {text.iloc[0]!r}, not a number."
            )
    table = table.select_dtypes("number")
    if table.columns.empty:
        raise ValueError(
            f"{path} has no columns of numbers beyond those of the cohort table. Keep the features "
            "in one table, and the label and the clinical columns in another."
        )
    return table.rename(columns=spellings(path, "case_id")).astype(float)
