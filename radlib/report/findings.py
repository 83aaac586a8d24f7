"""What every findings page has: its records, its opening answer and its table of claims."""

from dataclasses import dataclass

import pandas as pd

from radlib.datasets.catalogue import PHANTOM
from radlib.folders import out_folder
from radlib.report.claims import claims_table, draw_headlines, what_was_found, what_was_tested
from radlib.report.ledger import read_ledger
from radlib.report.papers import Paper, paper
from radlib.report.records import Record, find_record, read_record, recorded, show_for
from radlib.report.show import PLAIN
from radlib.report.style import use_style

HEADLINE_CAPTION = (
    "The claims that the abstract rests on. Lines are 95% intervals; the paper's is worked out "
    "from its number of patients. The dotted line is chance, and an AUC of 1 is perfect."
)


@dataclass(frozen=True)
class Findings:
    """The standard parts of the page that sets a paper's results beside ours.

    Making one also calls `use_style`.

    Parameters
    ----------
    chapter : str
        The paper's name, one of `chapters`.
    own : bool, default False
        Whether the user's runs in this build take the place of the book's records.

    Examples
    --------
    >>> from radlib.report import Findings
    >>> page = Findings("jim")
    >>> page.paper.citation, page.record("jim").notebook
    ('Chaddad et al. 2018', 'jim')
    >>> page.claims()
    <IPython.core.display.HTML object>
    """

    chapter: str
    own: bool = False

    def __post_init__(self) -> None:
        use_style()

    @property
    def paper(self) -> Paper:
        """The paper's claims and printed tables."""
        return paper(self.chapter)

    @property
    def rows(self) -> pd.DataFrame:
        """The paper's rows of `read_ledger`, indexed by the claim's id."""
        rows = read_ledger(self.chapter, self.own_record)
        claim_ids = rows["claim"].str.removeprefix(f"{self.chapter}.")
        return rows.set_axis(claim_ids.to_list())

    def own_record(self, name: str) -> Record | None:
        """Find the user's run of the notebook that makes one of the book's records.

        Parameters
        ----------
        name : str
            The name of the book's record.

        Returns
        -------
        Record or None
            The user's run on real data. It is None if there is no such run, or `own` is False.
        """
        ours = find_record(name) if self.own else None
        if ours is None:
            return None
        for path in sorted((out_folder() / "results").glob(f"{ours.notebook}.*.json")):
            record = read_record(path)
            if record.cohort != PHANTOM:
                return record
        return None

    def record(self, name: str) -> Record:
        """Read a record that the page draws from.

        Parameters
        ----------
        name : str
            The name of the book's record.

        Returns
        -------
        Record
            The user's run if `own_record` finds one, and otherwise the book's.
        """
        return self.own_record(name) or recorded(name)

    def answer(self) -> None:
        """Display the page's opening: what the paper claimed, what we found, and its figure."""
        manifest, rows = self.paper, self.rows
        source = f"[{manifest.citation}](https://doi.org/{manifest.doi})"
        claimed = f"**The paper.** {source} reported that {manifest.claimed}."
        if self.own:
            paragraphs = [
                claimed,
                "**Your run** stands beside it, with no verdict: only you know how like the "
                "paper's your patients and endpoint are. The wording is that of the paper's "
                "claims.",
            ]
        else:
            paragraphs = [
                f"**Did it hold?** {_capitalise(what_was_found(rows))}.",
                claimed,
                f"**Our test.** {_capitalise(what_was_tested(manifest, rows))}.",
            ]
        PLAIN.text("\n\n".join(paragraphs))

        headlines = rows[rows["headline"]]
        cohorts = [name for name in headlines["data"] if name]
        show = show_for(cohorts[0]) if cohorts else PLAIN
        alt = "; ".join(f"{row.text}: {row.verdict}" for row in headlines.itertuples())
        show.figure(draw_headlines(rows), HEADLINE_CAPTION, alt=alt)

    def claims(self) -> None:
        """Display every claim of the paper, with its verdict and the reason."""
        claims_table(self.chapter, self.rows)


def _capitalise(clause: str) -> str:
    """Put the first letter in upper case, and leave the others as they are."""
    return clause[0].upper() + clause[1:]
