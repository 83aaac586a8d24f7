"""The ledger's rows as readers see them: a table with links, and a summary in words."""

import html
import math
from typing import Any

import pandas as pd
from IPython.display import HTML, display

from radlib.report.anchors import lab_anchor
from radlib.report.ledger import read_ledger
from radlib.report.lessons import interval
from radlib.report.papers import paper
from radlib.report.records import show_for
from radlib.report.rounding import p_equals
from radlib.report.show import PUBLISHED, Show, escape
from radlib.report.style import COLOURS
from radlib.report.verdicts import VERDICTS

VERDICT_COLOURS = {
    **{passed: COLOURS["blue"] for passed, _ in VERDICTS.values()},
    **{failed: COLOURS["red"] for _, failed in VERDICTS.values()},
    "inconclusive": COLOURS["orange"],
    "untested": "#999999",
    "new": COLOURS["green"],
}
# The groups of a paper's claims, in the order in which the table lists them.
HEADLINES = "The headline claims"
ON_PATIENTS = "Other claims that we tried on patients"
ON_PRINTED = "Checks of the paper's printed numbers"
NO_DATA = "Claims for which our data are unsuitable or missing"


def claims_table(
    chapter: str,
    rows: pd.DataFrame | None = None,
    *,
    root: str = "../",
    number: int | None = None,
) -> None:
    """Display a paper's claims, each with its numbers, its verdict, the reason, and links.

    The paper's claims come first. Our own controls follow in a folded table of their own.

    Parameters
    ----------
    chapter : str
        The paper's name, one of `chapters`.
    rows : pandas.DataFrame, optional
        The rows of `read_ledger` to show. The default is all the paper's rows.
    root : str, default "../"
        The relative path of the folder ``notebooks``, from the notebook that shows the table.
    number : int, optional
        The table's number on its page.

    Examples
    --------
    >>> from radlib.report import claims_table
    >>> claims_table("jim")
    <IPython.core.display.HTML object>
    """
    if rows is None:
        rows = read_ledger(chapter)
    manifest = paper(chapter)
    claims = [row for row in rows.itertuples() if row.rule]
    controls = [row for row in rows.itertuples() if not row.rule]

    parts = []
    if claims:
        body = ""
        for heading in (HEADLINES, ON_PATIENTS, ON_PRINTED, NO_DATA):
            group = [
                _html_row(row, manifest.page, root) for row in claims if _group(row) == heading
            ]
            if group:
                body += f'<tr><th colspan="2" scope="colgroup">{heading}</th></tr>{"".join(group)}'
        caption = f"The claims of {manifest.citation}, with our result for each."
        parts.append(PUBLISHED.caption(caption, "Table", number))
        parts.append(_html_table("Claim", body))
    if controls:
        body = "".join(_html_row(row, manifest.page, root) for row in controls)
        citation = html.escape(manifest.citation)
        summary = f"Our own controls and other measurements for {citation} ({len(controls)})"
        table = _html_table("Measurement", body)
        parts.append(f'<details class="controls"><summary>{summary}</summary>{table}</details>')
    display(HTML(f"<div>{''.join(parts)}</div>"))


def _group(row: Any) -> str:
    """Choose the heading under which a claim is listed."""
    if row.headline:
        return HEADLINES
    if row.verdict == "untested":
        return NO_DATA
    if not row.data:
        return ON_PRINTED
    return ON_PATIENTS if row.measured else NO_DATA


def _html_table(first_column: str, body: str) -> str:
    """Put rows into a table of two columns."""
    head = f"<thead><tr><th>{first_column}</th><th>Verdict</th></tr></thead>"
    return f'<table class="ledger tex2jax_ignore">{head}<tbody>{body}</tbody></table>'


def _html_row(row: Any, page: str, root: str) -> str:
    """Write one claim as a row of the table."""
    text = html.escape(row.text)
    if row.headline:
        text = f"<strong>{text}</strong>"
    reason = html.escape(row.why) if row.rule else ""
    source = show_for(row.data).badge() if row.data else ""
    return (
        f'<tr id="{html.escape(row.claim)}"><td class="claim" style="text-align:left">{text}'
        f'<div class="numbers">{html.escape(_numbers(row))} {source}</div>'
        f'<div class="why">{reason}</div>'
        f'<small class="links">{_links(row, page, root)}</small></td><td class="verdict">'
        f'<span aria-hidden="true" style="display:inline-block;width:.7em;height:.7em;'
        f'border-radius:50%;background:{VERDICT_COLOURS[row.verdict]}"></span> '
        f"{row.verdict}</td></tr>"
    )


def is_users(row: Any) -> bool:
    """Check whether a row's numbers come from a user's run.

    Parameters
    ----------
    row : namedtuple or pandas.Series
        A row of `read_ledger`.

    Returns
    -------
    bool
        True if it has data, but from none of the book's records.
    """
    return bool(row.data) and not row.record


def _numbers(row: Any) -> str:
    """State the published number, ours and the sample size, where there are any."""
    parts = []
    if not math.isnan(row.published):
        parts.append(f"Published {_format_value(row.published)}")
    if not math.isnan(row.ours):
        whose = "yours" if is_users(row) else "ours"
        if not row.data:  # both numbers then come from the paper
            whose = "recomputed"
        caution = "" if row.measured else ", from unsuitable data"
        parts.append(f"{whose} {our_result(row)}{caution}")
    if not pd.isna(row.n):
        parts.append(f"n = {row.n}")
    text = "; ".join(parts)
    return text[:1].upper() + text[1:]


def _links(row: Any, page: str, root: str) -> str:
    """Say where the paper makes a claim, and link to the evidence for our verdict."""
    targets = {}
    if row.figure:
        targets["the evidence"] = _address(root, page, row.figure)
    if row.notebook:
        targets["the code"] = _address(root, f"studies/{row.notebook}", row.section)
    if row.rule:
        targets["the rule"] = _address(root, "ledger", f"the-{row.rule}-rule")
    if row.record and not math.isnan(row.ours):
        targets["the record (JSON)"] = f"{root}../book/results/{row.record}.json"
    targets["link to this row"] = f"#{row.claim}"
    links = [f'<a href="{html.escape(address)}">{name}</a>' for name, address in targets.items()]
    if row.where:
        links.insert(0, f"In the paper: {html.escape(row.where)}")
    return " · ".join(links)


def _address(root: str, page: str, anchor: str) -> str:
    """Write the address of a notebook, or of a heading in it. A build converts it for the site."""
    fragment = f"#{lab_anchor(page, anchor)}" if anchor else ""
    return f"{root}{page}.ipynb{fragment}"


def _format_value(value: float) -> str:
    """Write a number with four significant figures, or whole if it is 10,000 or more."""
    return f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.4g}"


def our_result(row: Any) -> str:
    """Word our side of a row of the ledger.

    Parameters
    ----------
    row : namedtuple or pandas.Series
        A row of `read_ledger`.

    Returns
    -------
    str
        A p-value, a count, or an estimate with its interval.
    """
    if math.isnan(row.ours):
        return "undefined"
    if row.rule == "test":
        return p_equals(row.ours)
    if row.rule == "selection":
        return f"{row.ours:.0f}"
    if not math.isnan(row.low):
        return interval(row.ours, row.low, row.high, bare=True)
    if row.rule == "match" or abs(row.ours) >= 100:  # a match may rest on the fourth figure
        return _format_value(row.ours)
    return f"{row.ours:.2g}" if abs(row.ours) < 1 else f"{row.ours:.3g}"


def sources_of(rows: pd.DataFrame) -> Show:
    """Make the label for a figure that draws some rows of the ledger.

    Parameters
    ----------
    rows : pandas.DataFrame
        Rows of `read_ledger`.

    Returns
    -------
    Show
        The labels of the papers' numbers, and of each cohort whose numbers are drawn.

    Examples
    --------
    >>> from radlib.report import read_ledger, sources_of
    >>> sources_of(read_ledger("jim")).origin
    'Published'
    """
    show = PUBLISHED if rows["published"].notna().any() else Show()
    for cohort in rows.loc[rows["measured"], "data"].unique():
        if cohort:
            show += show_for(cohort)
    return show


def list_headlines(rows: pd.DataFrame) -> str:
    """Word the verdicts on a paper's headline claims, for a run that no paragraph describes.

    Parameters
    ----------
    rows : pandas.DataFrame
        The paper's rows of `read_ledger`.

    Returns
    -------
    str
        A list in Markdown, with the claim, the numbers, the verdict and its reason in each item.
    """
    items = []
    for row in rows[rows["headline"]].itertuples():
        sentences = [row.text.rstrip("."), _numbers(row)]
        claim = ". ".join(escape(sentence) for sentence in sentences if sentence)
        items.append(f"- {claim}. Verdict: **{row.verdict}**. {escape(row.why)}")
    return "\n".join(items)


def summarise_paper(chapter: str) -> str:
    """Name a paper, and list the verdicts on its headline claims.

    Parameters
    ----------
    chapter : str
        The paper's name, one of `chapters`.

    Returns
    -------
    str
        Markdown: the paper's citation and title, and a list item for each headline claim.

    Examples
    --------
    >>> from radlib.report import summarise_paper
    >>> summarise_paper("jim")[:31]
    'Chaddad et al. 2018: Multimodal'
    """
    manifest = paper(chapter)
    headlines = list_headlines(read_ledger(chapter))
    return f"{manifest.citation}: {manifest.title}.\n\n{headlines}".strip()
