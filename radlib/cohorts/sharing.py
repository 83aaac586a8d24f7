"""Which of a cohort's columns go into a feature table, since people share those.

This is a privacy filter, and gives no column a role. It may look at words in a header, because a
wrong guess only leaves behind a column that `--keep` brings back.
"""

import re
from collections.abc import Collection

import pandas as pd

from radlib.cohorts.cells import CODE, to_number
from radlib.cohorts.file_roles import PATH_LIKE
from radlib.cohorts.labels import rank
from radlib.cohorts.table import Cohort, missing_columns
from radlib.cohorts.vocabulary import IDENTIFIERS, IMAGE_COLUMNS, tidy_header

PERSONAL_HEADER = re.compile(
    r"(?<![a-z])(?:[a-z]*(?:names?|naam|datum)|(?:study|exam|scan|birth)?date|dateofbirth|dob|dod"
    r"|birth(?:day|year)?(?!_weight)|born|geb|geburts[a-z]*|nom|pr[eé]nom|nombre|initials"
    r"|mrn|nhs|ssn|insurance|accession[a-z]*|(?:record|hospital)[\W_]*(?:id|no|nr|number)"
    r"|(?:tele)?phone|tel|e?mail|address|street|zip|plz|post(?:al)?_?code"
    r"|notes?|comments?|remarks?|report)(?![a-z])"
)
NUMBERED = re.compile(
    r"(?:nr|nummer|number|code|#|(?<![a-z])(?:no|ur|(?:[a-z]|pat[a-z]*|fall|case|study)?id))\W*$"
)
MEASURED = re.compile(
    r"volum|vox|pixel|gr(?:ö|oe)(?:ß|ss)e|size|energy|variance|platelet"
    r"|(?<![a-z])(?:vol|counts?|area|mm|ml|days|reads|cost)(?![a-z])"
)
SERIAL_DATES = (32_874, 51_136)  # 1990 to 2040, as a spreadsheet counts days
DATE = re.compile(
    r"(?i)(?:19|20)\d\d[01]\d[0-3]\d(?:\d{6})?(?:\.0)?$|\d{1,4}[-./]\d\d?[-./]\d\d|(?:19|20)\d\d-\d\d"
    r"|(?:\d\d?\W*)?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d\d"
)
FULL_NAME = re.compile(r".*[\^@,]|[A-ZÀ-Þ][a-zß-ÿ]*\.? [A-ZÀ-Þ][a-zß-ÿ]+")
# These are labels even in a table too short for any of them to come twice.
LABEL_WORDS = re.compile(
    r"(?i)benign|malignant|normal|cancer|tumou?r|control|(?:low|intermediate|high)(?:.grade|.risk)?"
    r"|[ptc]z|as|afs|sv|(?:peripheral|transition|central)(?: zone)?|[mf]|(?:fe)?male|left|right"
    r"|-|\d?\++|\+/-|n?mibc|[cp]?[tnm]x|[<>≤≥]=? ?[\d.,]+"
)
MOST_CLASSES, MOST_WORDS = 30, 3


def shareable(cohort: Cohort, keep: Collection[str] = ()) -> list[str]:
    """Choose the columns that may be copied into a feature table.

    Parameters
    ----------
    cohort : Cohort
        The cohort.
    keep : collection of str, optional
        Columns to copy whatever they hold.

    Returns
    -------
    list of str
        The ids, the site, the columns of numbers or of labels, and those in `keep`. Names, record
        numbers, dates, paths and free text are not among them.
    """
    table, keep = cohort.table, [tidy_header(name) for name in keep]
    for problem in missing_columns(table, keep):
        raise ValueError(f"A column to keep is not in {cohort.name}. {problem}")
    return [name for name in table if name in (*IDENTIFIERS, *keep) or _is_plain(table, name)]


def _is_plain(table: pd.DataFrame, name: str) -> bool:
    column = table[["patient_id", name]].dropna().drop_duplicates()[name]
    if name in IMAGE_COLUMNS or PERSONAL_HEADER.search(name) or _is_record_or_date(name, column):
        return False
    cells = [str(cell) for cell in column.unique()]
    numeric = pd.api.types.is_numeric_dtype(column)
    if numeric or not (unknown := [cell for cell in cells if not _is_label(cell)]):
        return True
    if any(
        len(cell.split()) > MOST_WORDS
        or DATE.match(cell)
        or FULL_NAME.match(cell)
        or (PATH_LIKE.search(cell) and cell[0] != "#")
        for cell in unknown
    ):
        return False
    # A few slips in a column of numbers or labels do not make it free text. A code does.
    slips = len(unknown) <= len(cells) / 2 and not CODE.search("\n".join(["", *cells, ""]))
    return slips or _is_common(column)


def _is_record_or_date(name: str, column: pd.Series) -> bool:
    """Whether a column's numbers, one a patient, tell who or when, and measure nothing.

    A gland's count of voxels looks just like a record number, so a header can vouch for it.
    """
    numeric = pd.api.types.is_numeric_dtype(column)
    numbers = (
        (column if numeric else column.map(lambda c: to_number(str(c)))).astype(float).dropna()
    )
    # Only amounts are all small, or all round.
    if not ((numbers > 100) & (numbers % 100 != 0)).any() or MEASURED.search(name):
        return False
    least = 100 if NUMBERED.search(name) else 10_000
    long = (numbers >= least) & (numbers % 1 == 0)
    dates = numbers.between(*SERIAL_DATES) | numbers.astype(str).str.match(DATE)
    # Most, since some cells hold a 0 or 999 for "unknown".
    return dates.mean() >= 0.75 or (long.mean() >= 0.75 and not _is_common(numbers[long]))


def _is_common(column: pd.Series) -> bool:
    """A label is something that patients have in common."""
    return column.nunique() <= min(len(column) - 1, max(3, len(column) / 2), MOST_CLASSES)


def _is_label(cell: str) -> bool:
    known = rank(cell) is not None or LABEL_WORDS.fullmatch(cell)
    return bool(known) and not CODE.search(f"\n{cell}\n")
