"""Text, tables, figures and sliders that say where their numbers come from.

All are ordinary notebook outputs, so they look alike in the book and in JupyterLab.
"""

import base64
import html
import io
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from inspect import cleandoc

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import HTML, Markdown, display
from matplotlib.figure import Figure

from radlib.report.rounding import format_column, format_p
from radlib.report.style import spell_out_log_ticks

DPI = 130
SCREEN_DPI = 96
FITS_A_PHONE = 560  # px, as in the book's extension
SHOW_FRAME = (
    "const box = this.closest('figure'), frames = box.querySelectorAll('img');"
    "frames.forEach((frame, i) => frame.style.display = i == this.value ? '' : 'none');"
    "box.querySelector('output').textContent = frames[this.value].dataset.name;"
    "this.setAttribute('aria-valuetext', frames[this.value].dataset.name)"
)


def escape(value: object) -> str:
    """Make any value safe to put into Markdown, such as the name of a user's column.

    Parameters
    ----------
    value : object
        The value. It is converted with `str`.

    Returns
    -------
    str
        Markdown that shows the value's own characters, with each run of white space as one space.

    Examples
    --------
    >>> from radlib.report import escape
    >>> escape("t2w_*")
    't2w&#95;&#42;'
    """
    one_line = " ".join(str(value).split())
    return re.sub(r"[^\w ,]|_", lambda match: f"&#{ord(match[0])};", one_line)


@dataclass(frozen=True)
class Show:
    """Displays text, tables and figures in a notebook, labelled with the source of their numbers.

    The label keeps a reader from mistaking a simulated number for a measured one. You rarely make a
    `Show`. Use `SIMULATED`, `PUBLISHED`, `OWN_DATA`, `real_data` or a `Run`'s ``show``. For output
    that needs no label, use `PLAIN`. `BY_HAND` labels a worked example, and `DIAGRAM` a drawing
    with no data. Add two labels for output with two sources, as in ``PUBLISHED + SIMULATED``.

    Parameters
    ----------
    origin : str, optional
        The label, such as "Simulated". By default there is none.
    colour : str, default "#444"
        The label's colour.
    stamp : bool, default False
        Whether the label is also drawn into each figure, so that it stays with a copy.
    others : tuple of Show, optional
        The labels that have been added to this one.

    Examples
    --------
    Outside a notebook, the output is shown only as the name of its type.

    >>> from radlib.report import SIMULATED
    >>> SIMULATED.origin
    'Simulated'
    >>> SIMULATED.text("The AUC is **0.71**.")
    <IPython.core.display.Markdown object>
    """

    origin: str = ""
    colour: str = "#444"
    stamp: bool = False
    others: tuple["Show", ...] = ()

    def __add__(self, other: "Show") -> "Show":
        labels = dict.fromkeys([*self._labels(), *other._labels()])  # each once, in order
        if not labels:
            return self
        first, *rest = labels
        return replace(first, others=tuple(rest))

    def text(self, markdown: str) -> None:
        """Display Markdown after the label.

        Parameters
        ----------
        markdown : str
            The text. Its common indentation is removed. Pass a user's text through `escape` first.

        Examples
        --------
        >>> from radlib.report import PLAIN
        >>> PLAIN.text("There are **3** sites.")
        <IPython.core.display.Markdown object>
        """
        markdown = _prepare_markdown(markdown)
        opens_with_block = re.match(r"[-*] |\d+\. |[#|>]|```|\$\$", markdown)
        separator = "\n\n" if opens_with_block else ""  # a list or a table must start its own line
        display(Markdown(self.badge() + separator + markdown))

    def banner(self, markdown: str) -> None:
        """Display Markdown in a shaded box, after the label.

        Parameters
        ----------
        markdown : str
            The text. Its common indentation is removed.

        Examples
        --------
        >>> from radlib.report import SIMULATED
        >>> SIMULATED.banner("This page uses a phantom.")
        <IPython.core.display.Markdown object>
        """
        style = f"border-left:4px solid {self.colour};background:#8881;padding:.7em 1em .1em"
        body = self.badge() + _prepare_markdown(markdown)
        display(Markdown(f'<div class="banner" style="{style}">\n\n{body}\n\n</div>'))

    def table(
        self,
        frame: pd.DataFrame,
        caption: str,
        digits: int | Mapping[str, int] = 2,
        *,
        number: int | None = None,
        p_columns: Collection[str] = (),
    ) -> None:
        """Display a table under a labelled caption.

        Parameters
        ----------
        frame : pandas.DataFrame
            The table. Its index is shown unless it consists of unnamed integers.
        caption : str
            The caption, as plain text.
        digits : int or mapping of str to int, default 2
            The number of decimals, or that of each named column. The other columns then get two.
        number : int, optional
            The table's number on its page.
        p_columns : collection of str, optional
            The columns that hold p-values, which `format_p` writes.

        Examples
        --------
        >>> import pandas as pd
        >>> from radlib.report import SIMULATED
        >>> SIMULATED.table(pd.DataFrame({"AUC": [0.712]}, ["Volume"]), "Each model's AUC.")
        <IPython.core.display.HTML object>
        """
        if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
            frame = frame.reset_index(names=[name or "" for name in frame.index.names])
        cells = _format_cells(frame, digits, p_columns)
        with pd.option_context("display.max_colwidth", None):
            table = cells.rename_axis(columns=[None] * cells.columns.nlevels).to_html(
                index=False, border=0, justify="left"
            )
        scroller = f'<div class="table-scroll" style="overflow-x:auto">{table}</div>'
        heading = self.caption(caption, "Table", number)
        # The class keeps MathJax from reading a user's "$" or "\(" as a formula.
        display(HTML(f'<div class="tex2jax_ignore">{heading}{scroller}</div>'))

    def figure(self, figure: Figure, caption: str, *, alt: str, number: int | None = None) -> None:
        """Display a figure above a labelled caption, and close the figure.

        Parameters
        ----------
        figure : matplotlib.figure.Figure
            The figure.
        caption : str
            The caption, as plain text.
        alt : str
            What the figure shows, for a reader who cannot see it.
        number : int, optional
            The figure's number on its page.

        Examples
        --------
        >>> import matplotlib.pyplot as plt
        >>> from radlib.report import SIMULATED
        >>> figure, ax = plt.subplots()
        >>> line = ax.plot([1, 2, 4])
        >>> SIMULATED.figure(figure, "Growth.", alt="A rising line")  # doctest: +ELLIPSIS
        {'image/png': ...}
        <IPython.core.display.HTML object>
        """
        width = _screen_width(figure)
        display(
            {"image/png": self._encode(figure, "png"), "text/plain": alt},
            metadata={"image/png": {"alt": alt, "width": width}},
            raw=True,
        )
        legend = self.caption(caption, "Figure", number)
        # MyST-NB drops an output's alt text, so the site takes it from here.
        display(HTML(f'<div data-alt="{html.escape(alt)}">{legend}</div>'))

    def slider(
        self,
        frames: Mapping[str, Figure] | Iterable[tuple[str, Figure]],
        caption: str,
        *,
        label: str,
        alt: str,
        start: int = 0,
        number: int | None = None,
    ) -> None:
        """Display one of several figures at a time, chosen by a slider, and close the figures.

        All the figures are stored in the page, so the slider works with no running kernel.

        Parameters
        ----------
        frames : mapping of str to Figure, or iterable of (str, Figure)
            The figures, each with the name that the slider shows for it.
        caption : str
            The caption, as plain text.
        label : str
            What the slider changes, such as "Number of bins".
        alt : str
            What the figures show, for a reader who cannot see them.
        start : int, default 0
            The index of the figure that is shown first.
        number : int, optional
            The figure's number on its page.

        Examples
        --------
        >>> from matplotlib.figure import Figure
        >>> from radlib.report import PLAIN
        >>> frames = {"8": Figure(), "16": Figure()}
        >>> for bins, figure in frames.items():
        ...     bars = figure.add_subplot().hist(range(100), int(bins))
        >>> PLAIN.slider(frames, "The histogram.", label="Bins", alt="Bars of similar height")
        <IPython.core.display.HTML object>
        """
        names: list[str] = []
        images = []
        named_figures = frames.items() if isinstance(frames, Mapping) else frames
        for name, figure in named_figures:
            hidden = "" if len(names) == start else "display:none;"
            names.append(html.escape(str(name)))
            images.append(
                f'<img style="{hidden}max-width:100%" width="{_screen_width(figure)}" '
                f'data-name="{names[-1]}" alt="{html.escape(alt)} ({names[-1]})" '
                f'src="data:image/webp;base64,{self._encode(figure, "webp")}">'
            )
        control = (
            f'<label>{html.escape(label)} <input type="range" min="0" max="{len(names) - 1}" '
            f'value="{start}" aria-valuetext="{names[start]}" autocomplete="off" '
            # Without this attribute, JupyterLab takes the arrow keys to move between cells.
            'data-lm-suppress-shortcuts="true" '
            f'oninput="{html.escape(SHOW_FRAME)}"></label> '
            f"<output>{names[start]}</output>"
        )
        css_class = ' class="wide-figure"' if _screen_width(figure) > FITS_A_PHONE else ""
        pictures = f"<div{css_class}>{''.join(images)}</div>"
        legend = self.caption(caption, "Figure", number)
        body = f"<div>{control}</div>{pictures}{legend}"
        display(HTML(f'<figure class="slider">{body}</figure>'))

    def badge(self) -> str:
        """Write the label as HTML.

        Returns
        -------
        str
            A coloured box for each source, or "" if there is no label.
        """
        boxes = ""
        for label in self._labels():
            style = (
                f"background:{label.colour};color:#fff;border-radius:3px;padding:1px 6px;"
                "font-size:.78em;font-weight:600"
            )
            boxes += f'<span class="origin" style="{style}">{html.escape(label.origin)}</span> '
        return boxes

    def caption(self, text: str, kind: str, number: int | None = None) -> str:
        """Write a caption as HTML, after its number and the label.

        Parameters
        ----------
        text : str
            The caption, as plain text.
        kind : {"Figure", "Table"}
            The word before the number.
        number : int, optional
            The number on the page. Without one, the caption begins with the label.

        Returns
        -------
        str
            A paragraph of HTML.
        """
        title = "" if number is None else f'<strong class="number">{kind} {number}.</strong> '
        return f'<p class="legend-text tex2jax_ignore">{title}{self.badge()}{html.escape(text)}</p>'

    def _labels(self) -> list["Show"]:
        """List the single labels that this one consists of."""
        return [replace(self, others=()), *self.others] if self.origin else []

    def _encode(self, figure: Figure, image_format: str) -> str:
        """Render a figure in an image format, close it, and return the image in base 64."""
        if stamps := [label for label in self._labels() if label.stamp]:
            # The label must survive the picture being copied into a slide.
            text = ", ".join(label.origin for label in self._labels())
            figure.text(1, 0, text, ha="right", va="top", size=7, color=stamps[0].colour)
        spell_out_log_ticks(figure)
        picture = io.BytesIO()
        # savefig would lay the figure out and then draw it twice, the first time to find its edges.
        figure.set_dpi(DPI)
        if layout := figure.get_layout_engine():
            layout.execute(figure)
        bounds = figure.get_tightbbox().padded(0.1)
        options = {"quality": 88, "method": 2} if image_format == "webp" else {}
        with plt.rc_context({"figure.constrained_layout.use": False}):
            figure.set_layout_engine(None)
        figure.savefig(
            picture, format=image_format, dpi=DPI, bbox_inches=bounds, pil_kwargs=options
        )
        plt.close(figure)
        return base64.b64encode(picture.getvalue()).decode()


def _prepare_markdown(markdown: str) -> str:
    """Remove the common indentation, and keep a sentence that ends in "1." from starting a list.

    A computed number can land at the start of a line. Of all numbers, Markdown lets only 1 begin a
    list in the middle of a paragraph.
    """
    sentence_before_one = re.compile(r"^(?!#)(.*[\w,])\n *(?=1\. )", re.MULTILINE)
    return sentence_before_one.sub(r"\1 ", cleandoc(markdown))


def _format_cells(
    frame: pd.DataFrame, digits: int | Mapping[str, int], p_columns: Collection[str]
) -> pd.DataFrame:
    """Turn each cell of a table into text."""
    named_digits = digits if isinstance(digits, Mapping) else {}
    usual_digits = 2 if isinstance(digits, Mapping) else digits
    if unknown := [name for name in [*named_digits, *p_columns] if name not in frame.columns]:
        raise ValueError(f"The table has no column {unknown[0]!r}: it has {list(frame.columns)}.")
    texts = {}
    for position, (name, column) in enumerate(frame.items()):  # two columns may share a name
        if name in p_columns:
            # A narrow column would otherwise break "< 0.001" over two lines.
            texts[position] = [
                format_p(p).replace(" ", "\N{NO-BREAK SPACE}") for p in column.astype(float)
            ]
        else:
            texts[position] = format_column(column, named_digits.get(str(name), usual_digits))
    return pd.DataFrame(texts).set_axis(frame.columns, axis="columns")


def _screen_width(figure: Figure) -> int:
    """Find a figure's width on the page, in CSS pixels."""
    return round(figure.get_figwidth() * SCREEN_DPI)


PLAIN = Show()
SIMULATED = Show("Simulated", "#A85A00", stamp=True)
PUBLISHED = Show("Published", "#555555")
OWN_DATA = Show("Your data", "#00704F")
BY_HAND = Show("Worked example", "#6B4C9A")
DIAGRAM = Show("Diagram", "#6B4C9A")


def real_data(cohort: str) -> Show:
    """Make the `Show` for results that were measured on a public cohort.

    Parameters
    ----------
    cohort : str
        The cohort's name.

    Returns
    -------
    Show
        An object that labels its output as real data from that cohort.

    Examples
    --------
    >>> from radlib.report import real_data
    >>> real_data("prostatex2").origin
    'Real data: prostatex2'
    """
    return Show(f"Real data: {cohort}", "#0072B2")
