"""The one look that all figures and tables share."""

import matplotlib as mpl
from cycler import cycler
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, LogFormatterSciNotation

# Okabe and Ito's palette, which stays distinct under the common colour blindnesses.
COLOURS = {
    "blue": "#0072B2",
    "orange": "#E69F00",
    "green": "#009E73",
    "red": "#D55E00",
    "purple": "#CC79A7",
    "sky": "#56B4E9",
    "grey": "#6B6B6B",
    "yellow": "#F0E442",
}


def use_style() -> None:
    """Give all later figures the book's colours, size, font size and layout.

    It changes Matplotlib's ``rcParams``. Text between dollar signs is then drawn as it is typed,
    not as mathematics. The colours are those of `COLOURS`, which maps names such as "blue" to hex
    codes.

    Examples
    --------
    >>> import matplotlib
    >>> from radlib.report import COLOURS, use_style
    >>> use_style()
    >>> matplotlib.colors.to_hex("C0").upper() == COLOURS["blue"]
    True
    """
    mpl.rcParams.update(
        {
            "axes.prop_cycle": cycler(color=list(COLOURS.values())),
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlesize": 10,
            "figure.constrained_layout.use": True,
            "figure.figsize": (7.5, 3.4),
            "figure.max_open_warning": 0,  # a slider holds many figures at once
            "font.size": 9.5,
            "image.cmap": "gray",
            "image.interpolation": "nearest",
            "legend.frameon": False,
            "text.parse_math": False,  # a site named "$1$" stays as typed
        }
    )


def spell_out_log_ticks(figure: Figure) -> None:
    """Label the ticks of logarithmic axes with plain numbers.

    Matplotlib writes them as mathematics, which `use_style` would show as LaTeX source.

    Parameters
    ----------
    figure : matplotlib.figure.Figure
        The figure, which is changed in place.
    """
    for ax in figure.axes:
        for axis in (ax.xaxis, ax.yaxis):
            if isinstance(axis.get_major_formatter(), LogFormatterSciNotation):
                axis.set_major_formatter("{x:g}")
            if isinstance(axis.get_minor_formatter(), LogFormatterSciNotation):
                axis.set_minor_formatter(LogFormatter())
