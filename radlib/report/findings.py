"""What every findings page has: its records, its first screen and its claims."""

from dataclasses import dataclass

import pandas as pd

from radlib.datasets.catalogue import PHANTOM
from radlib.folders import out_folder
from radlib.report.claims import claims_table, draw_headlines, what_was_found, what_was_tested
from radlib.report.ledger import ledger
from radlib.report.papers import Paper, paper
from radlib.report.records import Record, find_record, read_record, recorded, show_for
from radlib.report.show import PLAIN
from radlib.report.style import use_style


@dataclass(frozen=True)
class Findings:
    """A paper's findings page. With `own`, the user's runs in this build stand in for ours."""

    chapter: str
    own: bool = False

    def __post_init__(self) -> None:
        use_style()

    @property
    def paper(self) -> Paper:
        return paper(self.chapter)

    @property
    def rows(self) -> pd.DataFrame:
        """The paper's rows of the ledger, by the claim's id."""
        rows = ledger(self.chapter, self.own_record)
        return rows.set_axis(rows["claim"].str.removeprefix(f"{self.chapter}.").to_list())

    def own_record(self, name: str) -> Record | None:
        """The user's run of the notebook that makes the record `name`."""
        if not self.own or not (ours := find_record(name)):
            return None
        runs = map(read_record, sorted((out_folder() / "results").glob(f"{ours.notebook}.*.json")))
        return next((run for run in runs if run.cohort != PHANTOM), None)

    def record(self, name: str) -> Record:
        """The record `name`, or the user's in its place."""
        return self.own_record(name) or recorded(name)

    def answer(self) -> None:
        """The first screen: what the paper claimed, what we found, and how far to trust that."""
        manifest, rows = self.paper, self.rows
        headline = rows[rows["headline"]]
        source = f"[{manifest.citation}](https://doi.org/{manifest.doi})"
        lines = [f"**The paper.** {source} reported that {manifest.claimed}."]
        if self.own:
            lines.append(
                "**Your run** stands beside it, with no verdict: only you know how like the "
                "paper's your patients and endpoint are. The wording is that of the paper's claims."
            )
        else:
            tested, found = what_was_tested(manifest, rows), what_was_found(rows)
            lines.insert(0, f"**Did it hold?** {found[0].upper()}{found[1:]}.")
            lines.append(f"**Our test.** {tested[0].upper()}{tested[1:]}.")
        PLAIN.text("\n\n".join(lines))
        cohort = next(iter(headline["data"][headline["data"] != ""]), "")
        (show_for(cohort) if cohort else PLAIN).figure(
            draw_headlines(rows),
            HEADLINE_CAPTION,
            alt="; ".join(f"{row.text}: {row.verdict}" for row in headline.itertuples()),
        )

    def claims(self) -> None:
        """Every claim with its verdict and the reason."""
        claims_table(self.chapter, self.rows)


HEADLINE_CAPTION = (
    "The claims that the abstract rests on. Lines are 95% intervals; the paper's is worked out "
    "from its number of patients. The dotted line is chance, and an AUC of 1 is perfect."
)
