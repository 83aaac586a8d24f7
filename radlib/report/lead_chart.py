"""The chart that sets a paper's numbers beside ours, with one quantity to an axis."""

import math
import textwrap
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import MaxNLocator

from radlib.report.claims import is_users
from radlib.report.lessons import listed
from radlib.report.papers import paper
from radlib.report.plots import CHANCE, NOT_SIGNIFICANT, OURS, PAPER

WIDTH = 5.6  # inches, which a phone can show
ROW_HEIGHT = 0.62
PANEL_MARGIN = 0.58  # for the ticks and the axis title
HEADLINE_CAPTION = (
    "The main claims of the papers' abstracts. Horizontal lines are 95% intervals. The papers' "
    "intervals are our own estimates."
)


def draw_headlines(rows: pd.DataFrame) -> Figure:
    """Draw each headline claim, with the paper's number above ours and the verdict beside them.

    Claims about one quantity share a panel. Our number is left out where the data do not give the
    paper's measurement.

    Parameters
    ----------
    rows : pandas.DataFrame
        Rows of `read_ledger`. Those that are not headline claims are left out.

    Returns
    -------
    matplotlib.figure.Figure
        A panel for each paper and quantity.

    Examples
    --------
    >>> from radlib.report import draw_headlines, read_ledger, use_style
    >>> use_style()
    >>> figure = draw_headlines(read_ledger("jim"))
    >>> figure.legends[0].get_texts()[0].get_text()
    'Published'
    """
    return draw_claims(rows[rows["headline"]])


def draw_claims(rows: pd.DataFrame) -> Figure:
    """Draw any rows of the ledger, as `draw_headlines` draws the headlines.

    Parameters
    ----------
    rows : pandas.DataFrame
        Rows of `read_ledger`, in the order in which to draw them.

    Returns
    -------
    matplotlib.figure.Figure
        A panel for each paper and quantity.

    Examples
    --------
    >>> from radlib.report import draw_claims, read_ledger, use_style
    >>> use_style()
    >>> len(draw_claims(read_ledger("jim").head(1)).axes)
    1
    """
    quantities = [_quantity(row) for row in rows.itertuples()]
    panels = rows.assign(quantity=quantities).groupby(["chapter", "quantity"], sort=False)
    sizes = panels.size().tolist()
    several_papers = rows["chapter"].nunique() > 1
    height = 0.35 + ROW_HEIGHT * len(rows) + PANEL_MARGIN * len(sizes)
    if several_papers:
        height += 0.3 * rows["chapter"].nunique()
    figure = plt.figure(figsize=(WIDTH, height), layout=ConstrainedLayoutEngine(h_pad=0.08))
    axes = figure.subplots(len(sizes), height_ratios=sizes, squeeze=False)

    titled = set()
    for ax, ((chapter, quantity), claims) in zip(axes[:, 0], panels, strict=True):
        for top, row in enumerate(claims.itertuples()):
            _draw_numbers(ax, top, row)
            _write_verdict(ax, top, row)
        _scale_axes(ax, claims)
        ax.set_xlabel(str(quantity))
        if several_papers and chapter not in titled:
            manifest = paper(str(chapter))
            ax.set_title(manifest.name or manifest.citation, loc="left", weight="bold")
            titled.add(chapter)
    _add_legend(figure, rows)
    return figure


def chart_caption(rows: pd.DataFrame) -> str:
    """Write the part of a chart's caption that says what its intervals are.

    Parameters
    ----------
    rows : pandas.DataFrame
        The rows of `read_ledger` that are drawn.

    Returns
    -------
    str
        A sentence on the lines, and one for each source of the published numbers' intervals.
    """
    caption = "Horizontal lines are 95% intervals."
    estimated = rows[rows["theirs_from"] != ""]
    for index, (source, claims) in enumerate(estimated.groupby("theirs_from", sort=False)):
        if index == 0:
            caption += f" We estimated the intervals of the published numbers from {source}."
        else:
            names = listed(f"“{_name(row)}”" for row in claims.itertuples())
            caption += f" For {names}, we used {source} instead."
    return caption


def _name(row: Any) -> str:
    """Choose the name that a claim has in the chart."""
    return row.label or textwrap.shorten(row.text, 60)


def _quantity(row: Any) -> str:
    """Choose an axis title. A claim that states no quantity gets an axis of its own."""
    return row.quantity or row.label or textwrap.shorten(row.text, 70)


def _draw_numbers(ax: Axes, top: int, row: Any) -> None:
    """Draw one claim's numbers, in the band of the y axis from `top` to ``top + 1``."""
    if pd.notna(row.chance):
        ax.plot([row.chance] * 2, [top + 0.36, top + 0.97], **CHANCE)
    ax.plot(row.theirs, [top + 0.52] * 2, color=PAPER["color"], linewidth=1)
    ax.plot(row.published, top + 0.52, **PAPER)
    if row.measured:
        ax.plot([row.low, row.high], [top + 0.8] * 2, color=OURS["color"], linewidth=2)
        ax.plot(row.ours, top + 0.8, **(NOT_SIGNIFICANT if _could_be_chance(row) else OURS))


def _could_be_chance(row: Any) -> bool:
    """Check whether our interval includes chance, or our test against chance is not significant."""
    return bool(row.low <= row.chance <= row.high or row.p >= 0.05)


def _write_verdict(ax: Axes, top: int, row: Any) -> None:
    """Write a claim's name above its numbers, and its verdict and the reason to their right."""
    style: dict[str, Any] = {"size": 9, "transform": ax.get_yaxis_transform()}
    ax.text(0, top + 0.2, _name(row), va="center", in_layout=False, **style)
    word = row.verdict if row.rule else "our measurement"
    ax.text(1.03, top + 0.42, word, va="bottom", weight="bold", **style)
    ax.text(1.03, top + 0.47, textwrap.fill(row.brief, 20), va="top", color="0.3", **style)
    if top:
        ax.axhline(top, color="0.88", linewidth=0.8)


def _scale_axes(ax: Axes, claims: pd.DataFrame) -> None:
    """Give a panel round limits that hold all its numbers. A count's axis starts at zero."""
    if (claims["rule"] == "selection").all():
        largest = np.nanmax(claims[["published", "ours"]].to_numpy(float))
        ax.set_xlim(-0.04 * largest, 1.04 * largest)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    else:
        ax.margins(x=0.12)
        ax.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
    ax.set(ylim=(len(claims), 0), yticks=[])
    ax.spines["left"].set_visible(False)


def _add_legend(figure: Figure, rows: pd.DataFrame) -> None:
    """Explain the markers that the chart uses."""
    styles = {}
    if not all(math.isnan(number) for number in rows["published"]):
        styles["Published"] = PAPER
    whose = "Yours" if any(is_users(row) for row in rows.itertuples()) else "Ours"
    hollow = [_could_be_chance(row) for row in rows.itertuples() if row.measured]
    if not all(hollow):
        styles[whose] = OURS
    if any(hollow):
        styles[f"{whose}, not significant"] = NOT_SIGNIFICANT
    if rows["chance"].notna().any():
        styles["Chance"] = CHANCE
    markers = [plt.Line2D([], [], **style) for style in styles.values()]
    spacing: dict[str, Any] = {"columnspacing": 1, "handletextpad": 0.3}
    figure.legend(markers, list(styles), loc="outside lower center", ncols=4, **spacing)
