"""Each published claim beside our finding, as a table."""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd

from radlib.datasets.catalogue import PHANTOM
from radlib.report.papers import Claim, Standing, chapters, paper
from radlib.report.records import OWN, Record, find_record
from radlib.report.verdicts import published_interval, verdict

CSV_COLUMNS = ["claim", "published", "ours", "low", "high", "cohort", "n", "verdict"]
CSV_COLUMNS += ["text", "headline", "why"]
MORE_COLUMNS = ["chapter", "label", "where", "rule", "chance", "theirs", "figure"]
MORE_COLUMNS += ["record", "notebook", "data"]


def judge(
    claim: Claim, record: Record | None, cohorts: dict[str, Standing], *, own: bool = False
) -> dict[str, Any]:
    """Our columns of a claim's row. With `own`, a user's numbers are shown, and judge nothing."""
    if record is None or record.cohort == PHANTOM or (record.cohort == OWN and not own):
        needs = claim.needs or f"the run {claim.record} on public data"
        return {"cohort": f"needs {needs}", "verdict": "untested", "why": f"It needs {needs}."}
    finding = record.findings.get(claim.finding or claim.id)
    ends = (finding.low, finding.high) if finding else ()
    needed = ends if claim.rule in ("estimate", "equivalence") else ()
    if finding is None or any(map(math.isnan, (finding.ours, *needed))):
        if claim.needs and not own:  # only a user's own run gives this finding
            return judge(claim, None, cohorts)
        why = "That run gives no value for it."
        return {"cohort": f"undefined on {record.cohort}", "verdict": "untested", "why": why}

    standing = cohorts.get(record.cohort, Standing("other"))
    cohort = f"{record.cohort} ({standing.note})" if standing.note else record.cohort
    row: dict[str, Any] = {key: getattr(finding, key) for key in ("ours", "low", "high", "n")}
    row |= verdict(claim, finding, standing, record.findings.get(claim.control))._asdict()
    source = {"cohort": cohort, "data": record.cohort, "notebook": record.notebook}
    if claim.printed:
        source |= {"cohort": "the paper's printed numbers", "data": ""}
    elif own:
        row |= {"verdict": "new", "why": "Your own run is set beside the paper, and not judged."}
    return row | source


def ledger(
    chapter: str | None = None, own: Callable[[str], Record | None] = lambda name: None
) -> pd.DataFrame:
    """One row per claim, with the columns of ledger.csv first.

    `own` gives a user's record to stand in the place of the one named, where there is one.
    """
    rows = []
    for name in [chapter] if chapter else chapters():
        manifest = paper(name)
        wanted = {claim.record for claim in manifest.claims if claim.record}
        theirs = {key: own(key) for key in wanted}
        records = {key: theirs[key] or find_record(key) for key in wanted}
        for claim in manifest.claims:
            is_own = theirs.get(claim.record) is not None
            rows.append(
                vars(claim)
                | {
                    "claim": f"{name}.{claim.id}",
                    "chapter": name,
                    "theirs": published_interval(claim),
                }
                | {"data": "", "notebook": "", "record": "" if is_own else claim.record}
                | judge(claim, records.get(claim.record), manifest.cohorts, own=is_own)
            )
    table = pd.DataFrame(rows, columns=CSV_COLUMNS + MORE_COLUMNS)
    return table.astype({"n": "Int64"} | dict.fromkeys(["ours", "low", "high"], float))
