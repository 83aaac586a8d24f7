import math
import shutil

import nbformat
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from radlib.folders import source_folder
from radlib.report.records import Finding, Record, how_to_repeat, read_record, write_record


def test_a_record_comes_back_whole(tmp_path):
    sites = pd.Index(["007", "a\n  b]"], name="site")
    table = pd.DataFrame({"auc": [0.75, np.nan], "n": [3, 4], "kept": [True, False]}, sites)
    findings = {
        "p": Finding(np.float64(1e-9), n=np.int64(97), direction=-1),
        "x": Finding(math.nan),
    }
    values = {"roc": np.array([0.0, 0.5])}
    record = Record("toy", "phantom", {"seed": 0}, {}, {}, findings, {"auc": table}, values)
    write_record(record, tmp_path / "toy.json")

    back = read_record(tmp_path / "toy.json")
    pd.testing.assert_frame_equal(back.tables["auc"], table)
    assert (back.findings["p"].ours, back.findings["p"].n, back.findings["p"].direction) == (
        1e-9,
        97,
        -1,
    )
    assert math.isnan(back.findings["x"].ours)
    assert (back.parameters, back.values) == ({"seed": 0}, {"roc": [0.0, 0.5]})


def test_a_record_of_another_format_is_refused(tmp_path):
    (tmp_path / "toy.json").write_text('{"format": 3}')
    with pytest.raises(ValueError, match="format 1"):
        read_record(tmp_path / "toy.json")


def test_a_record_of_format_1_opens(tmp_path):
    (tmp_path / "toy.json").write_text(
        """{"format": 1, "notebook": "toy", "cohort": "own", "parameters": {"seed": 0},
        "checksums": {"a.csv": "00"}, "versions": {"radlib": "0.1.0"},
        "findings": {"auc": {"ours": 0.7, "low": 0.6, "high": 0.8, "n": 9, "direction": 0}},
        "tables": {"t": {"index": ["k"], "columns": ["k", "v"], "rows": [["a", 1.5]]}},
        "values": {"x": [1, 2]}}"""
    )
    old = read_record(tmp_path / "toy.json")
    assert (old.findings["auc"].estimate, old.findings["auc"].n) == ((0.7, 0.6, 0.8), 9)
    assert (old.tables["t"].v["a"], old.values, old.code) == (1.5, {"x": [1, 2]}, "")


def test_a_record_says_how_to_repeat_it_or_that_nobody_can():
    assert how_to_repeat("jim", ["prostatex2"]).startswith("To compute it again, run `radlib fetch")
    reduced = how_to_repeat("jim", ["prostate-slices"])
    assert reduced.startswith("No reader can") and "radlib fetch prostatex2" in reduced


def test_a_banner_explains_each_parameter_in_the_words_of_the_notebook(tmp_path, monkeypatch):
    cell = nbformat.v4.new_code_cell('mark = "#"  # what starts a comment\nseed = 0\nscale = ""')
    cell.metadata.tags = ["parameters"]
    (tmp_path / "notebooks").mkdir()
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), tmp_path / "notebooks/toy.ipynb")
    shutil.copytree(source_folder() / "data_manifest", tmp_path / "data_manifest")
    monkeypatch.setenv("RADLIB_SOURCE", str(tmp_path))
    shown = []
    monkeypatch.setattr("radlib.report.show.display", shown.append)

    Record("toy", "own", {"mark": "<b>", "seed": 0, "scale": ""}, {}, {}, {}, {}, {}).introduce()

    page = BeautifulSoup(MarkdownIt().render(shown[0].data), "html.parser")
    assert [item.text for item in page("li")] == ["mark = <b>: what starts a comment", "seed = 0"]
