import html

import matplotlib.figure
import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

from radlib.report import PUBLISHED, SIMULATED, escape, format_p, rounding, show


@pytest.fixture
def shown(monkeypatch):
    outputs = []
    monkeypatch.setattr(show, "display", lambda x, **_: outputs.append(getattr(x, "data", x)))
    return outputs


@pytest.mark.parametrize("text", ["<b>x</b>", "=1+1", "*a* _b_", "[a](b)", "`$x$` | &amp;", "# é"])
def test_escaped_text_renders_as_itself(text):
    assert MarkdownIt().render(escape(text)) == f"<p>{html.escape(text)}</p>\n"


@pytest.mark.parametrize("display", [SIMULATED.text, SIMULATED.banner])
@pytest.mark.parametrize("count", [0, 1, 8])
def test_a_count_at_the_start_of_a_line_stays_in_its_sentence(shown, display, count):
    display(f"""
        The filter drops
        {count}. It keeps
        {count}. That is all.
    """)
    words = " ".join(MarkdownIt().render(shown[0]).split())
    assert f"The filter drops {count}. It keeps {count}. That is all." in words


@pytest.mark.parametrize("opening", ["", "Two steps:\n", "## Steps\n", "Two steps\n\n"])
def test_a_numbered_list_is_still_a_list(shown, opening):
    SIMULATED.text(f"{opening}1. Scan\n2. Measure")
    assert MarkdownIt().render(shown[0]).count("<li>") == 2


def test_a_table_keeps_users_text_as_text(shown):
    table = pd.DataFrame({"<i>": ["<b>x</b>"]}, pd.Index(["<u>"], name="site"))
    SIMULATED.table(table, "<s>")
    assert not any(tag in shown[0] for tag in ("<i>", "<b>", "<u>", "<s>"))
    assert "&lt;b&gt;x" in shown[0]
    assert "Simulated" in shown[0]


def test_a_simulated_figure_carries_its_label_in_the_picture(shown):
    figure = matplotlib.figure.Figure(figsize=(1, 1))
    SIMULATED.figure(figure, "Caption.", alt="Nothing")
    assert [text.get_text() for text in figure.texts] == ["Simulated"]
    assert "Simulated" in shown[1]


@pytest.mark.parametrize(
    ("value", "text"),
    [(np.float64(0.7), "0.70"), (0.0004, "0.0004"), (np.nan, "–"), (97, "97"), (np.True_, "yes")],
)
def test_numbers_read_plainly(value, text):
    assert rounding.format_number(value) == text


def test_a_log_axis_has_plain_ticks(shown):
    figure = matplotlib.figure.Figure(figsize=(6, 2))
    ax = figure.add_subplot(xscale="log", xlim=(0.1, 100))
    SIMULATED.figure(figure, "Caption.", alt="Nothing")
    assert {"0.1", "1", "10", "100"} <= {tick.get_text() for tick in ax.get_xticklabels()}


def test_a_numbered_table_names_each_source_once_and_rounds_a_column_alike(shown):
    table = pd.DataFrame({"Gain": [0.4999, -0.004], "p": [0.00001, 0.5], "AUC": [0.7123, 0.6]})
    show_both = PUBLISHED + SIMULATED + PUBLISHED
    show_both.table(table, "Caption.", {"AUC": 3}, number=2, p_columns=["p"])
    cells = pd.Series([shown[0]]).str.findall("<td>(.*)</td>")[0]
    assert cells == ["0.50", "&lt;\N{NO-BREAK SPACE}0.001", "0.712", "0.00", "0.50", "0.600"]
    assert [shown[0].count(text) for text in ("Table 2.", "Published", "Simulated")] == [1, 1, 1]


def test_a_misspelt_column_of_p_values_is_refused():
    with pytest.raises(ValueError, match="no column 'P'"):
        SIMULATED.table(pd.DataFrame({"p": [0.1]}), "Caption.", p_columns=["P"])


@pytest.mark.parametrize("p", [0, 1e-9, 0.00099, 0.0495, 0.049999, 0.05, 0.0504, 1])
def test_a_written_p_is_above_zero_and_on_its_own_side_of_the_usual_level(p):
    written = float(format_p(p).removeprefix("< "))
    assert written > 0
    assert (written < 0.05) == (p < 0.05)
