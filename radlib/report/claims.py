"""The ledger's rows as readers see them: a table with links, a figure and a sentence."""

import html
import math
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import HTML, display
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from radlib.report.ledger import read_ledger
from radlib.report.lessons import interval, listed
from radlib.report.papers import Paper, paper
from radlib.report.style import COLOURS
from radlib.report.verdicts import VERDICTS

VERDICT_COLOURS = {
    **{passed: COLOURS["blue"] for passed, _ in VERDICTS.values()},
    **{failed: COLOURS["red"] for _, failed in VERDICTS.values()},
    "inconclusive": COLOURS["orange"],
    "untested": "#999999",
    "new": COLOURS["green"],
}
# The verdicts that are verbs, with their plural forms.
_PLURALS = {
    "differs": "differ",
    "checks out": "check out",
    "does not check out": "do not check out",
}
_NUMBER_WORDS = {1: "one", 2: "two", 3: "three"}
_PUBLISHED_STYLE: dict[str, Any] = {"color": "black", "marker": "D", "mfc": "white", "lw": 1}
_OUR_STYLE: dict[str, Any] = {"color": COLOURS["blue"], "marker": "o", "linewidth": 2}


def claims_table(chapter: str, rows: pd.DataFrame | None = None, *, root: str = "../") -> None:
    """Display a paper's claims, each with its numbers, its verdict, the reason, and links.

    Parameters
    ----------
    chapter : str
        The paper's name, one of `chapters`.
    rows : pandas.DataFrame, optional
        The rows of `read_ledger` to show. The default is all the paper's rows.
    root : str, default "../"
        The relative address of the top of the site, from the page that shows the table.

    Examples
    --------
    >>> from radlib.report import claims_table
    >>> claims_table("jim")
    <IPython.core.display.HTML object>
    """
    if rows is None:
        rows = read_ledger(chapter)
    page = paper(chapter).page
    headings = pd.Series([_heading(row) for row in rows.itertuples()], rows.index)
    body = ""
    for heading, group in rows.groupby(headings, sort=False):
        body += f'<tr><th colspan="2" scope="colgroup">{html.escape(str(heading))}</th></tr>'
        body += "".join(_html_row(row, page, root) for row in group.itertuples())
    head = "<thead><tr><th>Claim</th><th>Verdict</th></tr></thead>"
    display(HTML(f'<table class="ledger tex2jax_ignore">{head}<tbody>{body}</tbody></table>'))


def _heading(row: Any) -> str:
    """Choose the heading under which a claim is listed."""
    if row.verdict == "untested":
        return "No data can test yet"
    if row.verdict == "new":
        return f"Our own measurements on {row.cohort}"
    return f"On {row.cohort}"


def _html_row(row: Any, page: str, root: str) -> str:
    """Write one claim as a row of the table."""
    text = html.escape(row.text)
    if row.headline:
        text = f"<strong>Headline: {text}</strong>"
    is_control = row.verdict == "new" and not row.rule
    reason = "" if is_control else html.escape(row.why)
    return (
        f'<tr id="{html.escape(row.claim)}"><td class="claim" style="text-align:left">{text}'
        f'<div class="numbers">{_numbers(row)}</div><div class="why">{reason}</div>'
        f'<small class="links">{_links(row, page, root)}</small></td><td class="verdict">'
        f'<span aria-hidden="true" style="display:inline-block;width:.7em;height:.7em;'
        f'border-radius:50%;background:{VERDICT_COLOURS[row.verdict]}"></span> '
        f"{row.verdict}</td></tr>"
    )


def _numbers(row: Any) -> str:
    """State the published number, ours and the sample size, where there are any."""
    parts = []
    if not math.isnan(row.published):
        parts.append(f"Published {_format_value(row.published)}")
    if not math.isnan(row.ours):
        whose = "ours" if row.record else "yours"
        parts.append(f"{whose} {_our_result(row)}")
    if not pd.isna(row.n):
        parts.append(f"n = {row.n}")
    text = "; ".join(parts)
    return text[:1].upper() + text[1:]


def _links(row: Any, page: str, root: str) -> str:
    """Say where the paper makes a claim, and link to the evidence for our verdict."""
    figure = f"{root}{page}.html#{row.figure}" if row.figure else f"{root}{page}.html"
    targets = {"link": f"#{row.claim}", "figure": figure}
    if row.notebook:
        targets["analysis"] = f"{root}studies/{row.notebook}.html"
    if row.notebook and row.record:
        targets["record"] = f"{root}records/{row.record}.json"
    if row.data:
        targets["data"] = f"{root}manual/data.html"
    targets["rule"] = f"{root}manifests/{row.chapter}.toml"
    links = [f'<a href="{html.escape(address)}">{name}</a>' for name, address in targets.items()]
    if row.where:
        links.insert(0, html.escape(row.where))
    return " · ".join(links)


def _format_value(value: float) -> str:
    """Write a number with four significant figures, or whole if it is 10,000 or more."""
    return f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.4g}"


def _our_result(row: Any) -> str:
    """Word our side of a ledger row: a p-value, a count, or an estimate with its interval."""
    if row.rule == "test":
        return f"p = {row.ours:.2g}"
    if math.isnan(row.ours):
        return "undefined"
    if math.isnan(row.low):
        return _format_value(float(f"{row.ours:.4g}"))
    return interval(row.ours, row.low, row.high, bare=True)


def what_was_tested(manifest: Paper, rows: pd.DataFrame) -> str:
    """Say which data a paper's headline claims were tested on.

    Parameters
    ----------
    manifest : Paper
        The paper.
    rows : pandas.DataFrame
        Its rows of the ledger.

    Returns
    -------
    str
        The manifest's clause for the cohort that was used, or else its general one.
    """
    for name in rows.loc[rows["headline"], "data"].unique():
        cohort = manifest.cohorts.get(name)
        if cohort and cohort.tested:
            return cohort.tested
    return manifest.tested


def what_was_found(rows: pd.DataFrame) -> str:
    """Put the verdicts on a paper's headline claims into words.

    Parameters
    ----------
    rows : pandas.DataFrame
        The paper's rows of the ledger.

    Returns
    -------
    str
        A clause of Markdown, such as "its two headline claims are **inconclusive**".
    """
    counts = rows.loc[rows["headline"], "verdict"].value_counts(sort=False)
    total = int(counts.sum())
    subject = "its headline claim"
    if total > 1:
        subject = f"its {_NUMBER_WORDS.get(total, total)} headline claims"
    if len(counts) == 1:
        return f"{subject} {_predicate(counts.index[0], total)}"
    clauses = []
    for verdict, count in counts.items():
        clauses.append(f"{_NUMBER_WORDS.get(count, count)} {_predicate(str(verdict), count)}")
    return f"of {subject}, {listed(clauses)}"


def _predicate(verdict: str, count: int) -> str:
    """Word a verdict so that it can follow a subject of that number."""
    if verdict in _PLURALS:
        return f"**{verdict if count == 1 else _PLURALS[verdict]}**"
    return f"{'is' if count == 1 else 'are'} **{verdict}**"


def summarise_paper(chapter: str) -> str:
    """Say in one sentence what a paper claimed, what we could test, and what we found.

    Parameters
    ----------
    chapter : str
        The paper's name, one of `chapters`.

    Returns
    -------
    str
        The sentence, in Markdown. For a paper with no headline claim, it only gives the title.

    Examples
    --------
    >>> from radlib.report import summarise_paper
    >>> summarise_paper("jim")[:33]
    'Chaddad et al. 2018 reported that'
    """
    manifest = paper(chapter)
    rows = read_ledger(chapter)
    if not (manifest.claimed and rows["headline"].any()):
        return f"{manifest.citation}: {manifest.title}."
    text = (
        f"{manifest.citation} reported that {manifest.claimed}; "
        f"{what_was_tested(manifest, rows)}, and {what_was_found(rows)}"
    )
    if manifest.aside:
        results = {}
        for row in rows.itertuples():
            results[row.claim.removeprefix(f"{chapter}.")] = _our_result(row)
        text += f"; {manifest.aside.format_map(results)}"
    return f"{text}."


def draw_headlines(rows: pd.DataFrame) -> Figure:
    """Draw each headline claim, with the paper's number above ours and a dotted line at chance.

    A claim about a selection of features is drawn as the fraction of the paper's selection that we
    select too. A claim about a p-value gets its text and its verdict, but no points.

    Parameters
    ----------
    rows : pandas.DataFrame
        Rows of `read_ledger`. Those that are not headline claims are left out.

    Returns
    -------
    matplotlib.figure.Figure
        A figure with a panel for each paper. Call `use_style` first: the legend needs its layout.

    Examples
    --------
    >>> from radlib.report import draw_headlines, read_ledger, use_style
    >>> use_style()
    >>> figure = draw_headlines(read_ledger("jim"))
    >>> len(figure.axes)
    1
    """
    rows = rows[rows["headline"]]
    by_paper = rows.groupby("chapter", sort=False)
    heights = by_paper.size().tolist()
    figure, axes = plt.subplots(
        len(heights),
        figsize=(5.6, 0.45 + 0.52 * len(rows) + 0.6 * len(heights)),
        height_ratios=heights,
        squeeze=False,
    )
    for ax, (chapter, claims) in zip(axes[:, 0], by_paper, strict=True):
        for top, row in enumerate(claims.itertuples()):
            _draw_claim(ax, top, row)
        has_negatives = (claims[["published", "low"]] < 0).any(axis=None)
        ax.set(xlim=(-1.03 if has_negatives else -0.01, 1.03), ylim=(len(claims), 0), yticks=[])
        ax.spines[["left", "bottom"]].set_visible(False)
        if len(heights) > 1:
            ax.set_title(paper(str(chapter)).name, loc="left", weight="bold")
    whose = "Ours" if rows["record"].any() else "Yours"
    markers = [plt.Line2D([], [], **style) for style in (_PUBLISHED_STYLE, _OUR_STYLE)]
    figure.legend(markers, ["Published", whose], loc="outside lower center", ncols=2)
    return figure


def _draw_claim(ax: Axes, top: int, row: Any) -> None:
    """Draw one claim, in the band of the y axis from `top` to ``top + 1``."""
    if row.rule == "selection":
        scale = row.published
    elif row.rule == "test":
        scale = math.nan  # a p-value is not drawn
    else:
        scale = 1
    published_low, published_high = row.theirs
    published = np.array([published_low, row.published, published_high])
    ours = np.array([row.low, row.ours, row.high])
    for y, points, style in ((0.5, published, _PUBLISHED_STYLE), (0.76, ours, _OUR_STYLE)):
        x = np.clip(points / scale, -1, 1)
        ax.plot(x, [top + y] * 3, markevery=[1], markersize=5, **style)
    if row.rule == "estimate" and pd.notna(row.chance):
        ax.vlines(row.chance, top + 0.36, top + 0.92, "0.4", ":", linewidth=1)
    text_style: dict[str, Any] = {"va": "center", "size": 9, "transform": ax.get_yaxis_transform()}
    ax.text(0, top + 0.18, row.label or row.text, **text_style)
    ax.text(1, top + 0.18, row.verdict, ha="right", weight="bold", **text_style)
    ax.axhline(top + 1, color="0.88", linewidth=0.8)
