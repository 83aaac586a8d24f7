"""The ledger: a table that sets each published claim beside our finding and its verdict."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from radlib.datasets.catalogue import OWN, PHANTOM
from radlib.folders import source_folder
from radlib.report.papers import Claim, Standing, chapters, paper
from radlib.report.plans import read_plans
from radlib.report.precision import interval_source, patients_needed, published_interval
from radlib.report.records import Finding, Record, find_record
from radlib.report.verdicts import verdict

# The columns of the published file ledger.csv, and those that only the pages use.
LEDGER_COLUMNS = ["claim", "published", "ours", "low", "high", "cohort", "n", "verdict"]
LEDGER_COLUMNS += ["text", "headline", "why"]
_PAGE_COLUMNS = ["chapter", "label", "where", "rule", "chance", "quantity", "p", "brief"]
_PAGE_COLUMNS += ["measured", "patients_needed", "theirs", "theirs_from", "written_for"]
_PAGE_COLUMNS += ["figure", "section", "record", "notebook", "data"]
USERS_STANDINGS = ("own", "comparable")
NOT_JUDGED = "Your run is not judged until you say how its patients relate to the paper's."


def judge(
    claim: Claim, record: Record | None, cohorts: Mapping[str, Standing], *, own: bool = False
) -> dict[str, Any]:
    """Fill in our side of one claim's row.

    Parameters
    ----------
    claim : Claim
        The claim.
    record : Record or None
        The run that tests it, if there is one. A run on the phantom leaves it untested.
    cohorts : mapping of str to Standing
        How each cohort relates to the paper.
    own : bool, default False
        Whether the record is a user's run. It gets a verdict only if `cohorts` has its cohort.

    Returns
    -------
    dict
        The verdict, its reason and the cohort, by the ledger's column names. A claim that was
        tested also has our numbers and their source.
    """
    if record is None or record.cohort == PHANTOM or (record.cohort == OWN and not own):
        needs = claim.needs or f"the run {claim.record} on public data"
        return _untested(f"needs {needs}", f"A test of this claim needs {needs}.")
    finding = record.findings.get(claim.finding or claim.id)
    if finding is None or _is_undefined(finding, claim):
        if claim.needs and not own:  # only a user's own run gives this finding
            return judge(claim, None, cohorts)
        return _untested(f"undefined on {record.cohort}", "The analysis gave no value for it.")

    standing = cohorts.get(record.cohort, Standing("other"))
    result = verdict(claim, finding, standing, record.findings.get(claim.control))
    row = result._asdict() | {
        "ours": finding.ours,
        "low": finding.low,
        "high": finding.high,
        "p": finding.p,
        "n": finding.n,
        "cohort": f"{record.cohort} ({standing.note})" if standing.note else record.cohort,
        "data": record.cohort,
        "notebook": record.notebook,
    }
    if claim.printed:
        row |= {"cohort": "the paper's printed numbers", "data": ""}
    elif own and claim.rule and record.cohort not in cohorts:
        row["why"] = NOT_JUDGED
    return row


def _untested(cohort: str, why: str) -> dict[str, Any]:
    """Fill in the row of a claim for which we have no number."""
    return {
        "cohort": cohort,
        "verdict": "untested",
        "why": why,
        "brief": "no suitable data",
        "measured": False,
    }


def _is_undefined(finding: Finding, claim: Claim) -> bool:
    """Check whether a finding lacks a number that the claim's rule needs."""
    needs_interval = claim.rule in ("estimate", "equivalence")
    needed = finding.estimate if needs_interval else (finding.ours,)
    return any(math.isnan(number) for number in needed)


def notebook_of_records() -> dict[str, str]:
    """Find the analysis that makes each planned record.

    Returns
    -------
    dict of str to str
        The notebook's name, by the record's name.
    """
    notebooks = {}
    for plan in read_plans(source_folder()).values():
        for run in plan.runs:
            notebooks[run.record] = plan.name
    return notebooks


def read_ledger(
    chapter: str | None = None,
    own: Callable[[str], Record | None] = lambda name: None,
    standing: str = "",
) -> pd.DataFrame:
    """Judge the papers' claims against the records of our runs.

    Parameters
    ----------
    chapter : str, optional
        One paper's name, from `chapters`. The default is all the papers.
    own : callable, optional
        A function from a record's name to a user's `Record` that takes its place, or to None. For
        a claim that names no record, it is given the name of the claim's notebook.
    standing : {"", "own", "comparable"}, optional
        Whether the user's patients are the paper's own, or other patients with the same organ and
        endpoint. By default a user's numbers are shown with no verdict.

    Returns
    -------
    pandas.DataFrame
        A row for each claim. The first columns are `LEDGER_COLUMNS`, which ledger.csv publishes:

        - ``claim``: the paper's name and the claim's id, joined by a dot.
        - ``published``: the paper's number.
        - ``ours``, ``low``, ``high``: our number, and its 95% interval.
        - ``cohort``, ``n``: the data that it comes from, and the sample size.
        - ``verdict``, ``why``: the verdict, such as "consistent", and its reason.
        - ``text``, ``headline``: the claim in words, and whether the abstract rests on it.

        The other columns are for drawing pages. Among them, ``theirs`` is the 95% interval of the
        published number, ``record`` names the run, and ``patients_needed`` is the size of a study
        with 80% power. A row with no ``rule`` is a control of ours, and no claim of the paper's.

    Examples
    --------
    >>> from radlib.report import read_ledger
    >>> rows = read_ledger("jim").set_index("claim")
    >>> float(rows.loc["jim.auc_g1_combined", "published"])
    0.784
    """
    if standing not in ("", *USERS_STANDINGS):
        raise ValueError(
            f"standing must be 'own' for the paper's patients, or 'comparable' for other patients "
            f"with the same organ and endpoint, not {standing!r}."
        )
    notebooks = notebook_of_records()
    rows = []
    for name in [chapter] if chapter else chapters():
        rows += _rows_of_paper(name, own, standing, notebooks)
    table = pd.DataFrame(rows, columns=LEDGER_COLUMNS + _PAGE_COLUMNS)
    numbers = dict.fromkeys(["ours", "low", "high", "p", "chance"], float)
    return table.astype({"n": "Int64", "patients_needed": "Int64", **numbers})


def _rows_of_paper(
    chapter: str,
    own: Callable[[str], Record | None],
    standing: str,
    notebooks: Mapping[str, str],
) -> list[dict[str, Any]]:
    """Judge each claim of one paper, on a user's run if there is one and otherwise on ours."""
    manifest = paper(chapter)
    our_records = {name: find_record(name) for name in manifest.record_names}
    run_names = {claim.record or claim.notebook for claim in manifest.claims}
    users_records = {name: own(name) for name in run_names if name}

    rows = []
    for claim in manifest.claims:
        if record := users_records.get(claim.record or claim.notebook):
            record_name = ""
            cohorts = {record.cohort: Standing(standing)} if standing else {}
            judged = judge(claim, record, cohorts, own=True)
        else:
            record_name = _choose_record(claim, our_records, manifest.cohorts)
            record = our_records.get(record_name)
            judged = judge(claim, record, manifest.cohorts)
        row: dict[str, Any] = vars(claim) | {
            "claim": f"{chapter}.{claim.id}",
            "chapter": chapter,
            "theirs": published_interval(claim),
            "theirs_from": interval_source(claim),
            "patients_needed": patients_needed(claim, record),
            "data": "",
            "notebook": claim.notebook or notebooks.get(claim.record, ""),
            "record": record_name,
        }
        row |= judged
        is_open = row["verdict"] in ("inconclusive", "untested")
        if claim.headline and is_open and row["patients_needed"]:
            row["why"] += (
                f" A study needs about {row['patients_needed']:,} suitable patients for an 80% "
                "chance of finding the paper's effect."
            )
        rows.append(row)
    return rows


def _choose_record(
    claim: Claim, records: Mapping[str, Record | None], cohorts: Mapping[str, Standing]
) -> str:
    """Name the claim's record, or its fallback if that record is missing or of an unfit cohort."""
    if not claim.fallback:
        return claim.record
    record = records[claim.record]
    if record is None or cohorts.get(record.cohort, Standing("other")).unfit:
        return claim.fallback
    return claim.record
