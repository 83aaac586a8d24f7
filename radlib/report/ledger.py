"""The ledger: a table that sets each published claim beside our finding and its verdict."""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd

from radlib.datasets.catalogue import PHANTOM
from radlib.report.papers import Claim, Standing, chapters, paper
from radlib.report.records import OWN, Finding, Record, find_record
from radlib.report.verdicts import published_interval, verdict

# The columns of the published file ledger.csv, and those that only the pages use.
LEDGER_COLUMNS = ["claim", "published", "ours", "low", "high", "cohort", "n", "verdict"]
LEDGER_COLUMNS += ["text", "headline", "why"]
_PAGE_COLUMNS = ["chapter", "label", "where", "rule", "chance", "theirs", "figure"]
_PAGE_COLUMNS += ["record", "notebook", "data"]


def judge(
    claim: Claim, record: Record | None, cohorts: dict[str, Standing], *, own: bool = False
) -> dict[str, Any]:
    """Fill in our side of one claim's row.

    Parameters
    ----------
    claim : Claim
        The claim.
    record : Record or None
        The run that tests it, if there is one. A run on the phantom leaves it untested.
    cohorts : dict of str to Standing
        How each public cohort relates to the paper.
    own : bool, default False
        Whether the record is a user's run. Its numbers are then shown, but get no verdict.

    Returns
    -------
    dict
        The verdict, its reason and the cohort, by the ledger's column names. A claim that was
        tested also has our numbers and their source.
    """
    if record is None or record.cohort == PHANTOM or (record.cohort == OWN and not own):
        needs = claim.needs or f"the run {claim.record} on public data"
        return {"cohort": f"needs {needs}", "verdict": "untested", "why": f"It needs {needs}."}
    finding = record.findings.get(claim.finding or claim.id)
    if finding is None or _is_undefined(finding, claim):
        if claim.needs and not own:  # only a user's own run gives this finding
            return judge(claim, None, cohorts)
        reason = "That run gives no value for it."
        return {"cohort": f"undefined on {record.cohort}", "verdict": "untested", "why": reason}

    standing = cohorts.get(record.cohort, Standing("other"))
    result = verdict(claim, finding, standing, record.findings.get(claim.control))
    row = {
        "ours": finding.ours,
        "low": finding.low,
        "high": finding.high,
        "n": finding.n,
        "verdict": result.verdict,
        "why": result.why,
        "cohort": f"{record.cohort} ({standing.note})" if standing.note else record.cohort,
        "data": record.cohort,
        "notebook": record.notebook,
    }
    if claim.printed:
        row |= {"cohort": "the paper's printed numbers", "data": ""}
    elif own:
        row |= {"verdict": "new", "why": "Your own run is set beside the paper, and not judged."}
    return row


def _is_undefined(finding: Finding, claim: Claim) -> bool:
    """Check whether a finding lacks a number that the claim's rule needs."""
    needs_interval = claim.rule in ("estimate", "equivalence")
    needed = finding.estimate if needs_interval else (finding.ours,)
    return any(math.isnan(number) for number in needed)


def read_ledger(
    chapter: str | None = None, own: Callable[[str], Record | None] = lambda name: None
) -> pd.DataFrame:
    """Judge the papers' claims against the records of our runs.

    Parameters
    ----------
    chapter : str, optional
        One paper's name, from `chapters`. The default is all the papers.
    own : callable, optional
        A function from a record's name to a user's `Record` that takes its place, or to None.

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
        published number, and ``record`` names the run.

    Examples
    --------
    >>> from radlib.report import read_ledger
    >>> rows = read_ledger("jim")
    >>> rows.loc[0, "claim"], float(rows.loc[0, "published"])
    ('jim.auc_g1_combined', 0.784)
    """
    rows = []
    for name in [chapter] if chapter else chapters():
        manifest = paper(name)
        record_names = {claim.record for claim in manifest.claims if claim.record}
        own_records = {key: own(key) for key in record_names}
        records = {key: own_records[key] or find_record(key) for key in record_names}
        for claim in manifest.claims:
            is_own = own_records.get(claim.record) is not None
            row = vars(claim) | {
                "claim": f"{name}.{claim.id}",
                "chapter": name,
                "theirs": published_interval(claim),
                "data": "",
                "notebook": "",
                "record": "" if is_own else claim.record,
            }
            row |= judge(claim, records.get(claim.record), manifest.cohorts, own=is_own)
            rows.append(row)
    table = pd.DataFrame(rows, columns=LEDGER_COLUMNS + _PAGE_COLUMNS)
    return table.astype({"n": "Int64", "ours": float, "low": float, "high": float})
