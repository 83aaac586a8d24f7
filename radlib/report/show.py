"""Text, tables, figures and sliders that say where their numbers come from.

All are ordinary notebook outputs, so they look alike in the book and in JupyterLab.
"""

import base64
import html
import io
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from inspect import cleandoc

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import HTML, Markdown, display
from matplotlib.figure import Figure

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


def format_number(value: object, digits: int = 2) -> str:
    """Write one cell of a table.

    Parameters
    ----------
    value : object
        The cell. A missing value becomes a dash, and a boolean becomes "yes" or "no".
    digits : int, default 2
        The number of decimals. A number that is too small for them gets one significant figure.

    Returns
    -------
    str
        The text.
    """
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if value is None or value is pd.NA:
        return "–"
    if not isinstance(value, float | np.floating):
        return str(value)
    size = abs(float(value))
    if np.isnan(size):
        return "–"
    if 1e-12 < size < 10.0**-digits and digits > 0:
        return f"{value:.1g}"
    return f"{value:z.{digits}f}" if size < 1e4 else f"{value:,.0f}"


@dataclass(frozen=True)
class Show:
    """Displays text, tables and figures in a notebook, labelled with the source of their numbers.

    The label keeps a reader from mistaking a simulated number for a measured one. You rarely make a
    `Show`. Use `SIMULATED`, `PUBLISHED`, `OWN_DATA`, `real_data` or a `Run`'s ``show``. For output
    that needs no label, use `PLAIN`.

    Parameters
    ----------
    origin : str, optional
        The label, such as "Simulated". By default there is none.
    colour : str, default "#444"
        The label's colour.
    stamp : bool, default False
        Whether the label is also drawn into each figure, so that it stays with a copy.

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
        markdown = cleandoc(markdown)
        opens_with_block = re.match(r"[-*] |\d+\. |[#|>]|```|\$\$", markdown)
        separator = "\n\n" if opens_with_block else ""  # a list or a table must start its own line
        display(Markdown(self._badge() + separator + markdown))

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
        body = self._badge() + cleandoc(markdown)
        display(Markdown(f'<div class="banner" style="{style}">\n\n{body}\n\n</div>'))

    def table(self, frame: pd.DataFrame, caption: str, digits: int = 2) -> None:
        """Display a table under a labelled caption.

        Parameters
        ----------
        frame : pandas.DataFrame
            The table. Its index is shown unless it consists of unnamed integers.
        caption : str
            The caption, as plain text.
        digits : int, default 2
            The number of decimals.

        Examples
        --------
        >>> import pandas as pd
        >>> from radlib.report import SIMULATED
        >>> SIMULATED.table(pd.DataFrame({"AUC": [0.712]}, ["Volume"]), "Each model's AUC.")
        <IPython.core.display.HTML object>
        """
        if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
            frame = frame.reset_index(names=[name or "" for name in frame.index.names])
        cells = frame.astype(object).map(format_number, digits=digits)
        with pd.option_context("display.max_colwidth", None):
            table = cells.rename_axis(columns=[None] * cells.columns.nlevels).to_html(
                index=False, border=0, justify="left"
            )
        scroller = f'<div class="table-scroll" style="overflow-x:auto">{table}</div>'
        # The class keeps MathJax from reading a user's "$" or "\(" as a formula.
        display(HTML(f'<div class="tex2jax_ignore">{self._caption(caption)}{scroller}</div>'))

    def figure(self, figure: Figure, caption: str, *, alt: str) -> None:
        """Display a figure above a labelled caption, and close the figure.

        Parameters
        ----------
        figure : matplotlib.figure.Figure
            The figure.
        caption : str
            The caption, as plain text.
        alt : str
            What the figure shows, for a reader who cannot see it.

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
        # MyST-NB drops an output's alt text, so the site takes it from here.
        display(HTML(f'<div data-alt="{html.escape(alt)}">{self._caption(caption)}</div>'))

    def slider(
        self,
        frames: Mapping[str, Figure] | Iterable[tuple[str, Figure]],
        caption: str,
        *,
        label: str,
        alt: str,
        start: int = 0,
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
            f'oninput="{html.escape(SHOW_FRAME)}"></label> '
            f"<output>{names[start]}</output>"
        )
        css_class = ' class="wide-figure"' if _screen_width(figure) > FITS_A_PHONE else ""
        pictures = f"<div{css_class}>{''.join(images)}</div>"
        body = f"<div>{control}</div>{pictures}{self._caption(caption)}"
        display(HTML(f'<figure class="slider">{body}</figure>'))

    def _badge(self) -> str:
        """Write the label as HTML, or nothing if there is no label."""
        if not self.origin:
            return ""
        style = (
            f"background:{self.colour};color:#fff;border-radius:3px;padding:1px 6px;"
            "font-size:.78em;font-weight:600"
        )
        return f'<span class="origin" style="{style}">{html.escape(self.origin)}</span> '

    def _caption(self, caption: str) -> str:
        """Write a caption as HTML, after the label."""
        return f'<p class="legend-text tex2jax_ignore">{self._badge()}{html.escape(caption)}</p>'

    def _encode(self, figure: Figure, image_format: str) -> str:
        """Render a figure in an image format, close it, and return the image in base 64."""
        if self.stamp:
            # The label must survive the picture being copied into a slide.
            figure.text(1, 0, self.origin, ha="right", va="top", size=7, color=self.colour)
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


def _screen_width(figure: Figure) -> int:
    """Find a figure's width on the page, in CSS pixels."""
    return round(figure.get_figwidth() * SCREEN_DPI)


PLAIN = Show()
SIMULATED = Show("Simulated", "#A85A00", stamp=True)
PUBLISHED = Show("Published", "#555555")
OWN_DATA = Show("Your data", "#00704F")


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
