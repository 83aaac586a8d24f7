import json
import re

import pytest

from radlib.folders import source_folder
from radlib.report.claims import summarise_paper
from radlib.report.papers import chapters

README = (source_folder() / "README.md").read_text(encoding="utf-8")


def test_the_example_runs():
    (code,) = re.findall(r"(?s)```python\n(.*?)```", README)
    names = {}
    exec(code, names)
    assert names["values"]["cm_contrast"] > 0
    assert names["maps"]["cm_contrast"].shape == (21, 21)


@pytest.mark.parametrize("chapter", chapters())
def test_each_papers_sentence_is_the_ledgers(chapter):
    assert summarise_paper(chapter) in " ".join(README.split())


def test_each_speed_is_a_recorded_one():
    kept = json.loads((source_folder() / "book" / "benchmarks.json").read_text(encoding="utf-8"))
    ratios = [row["theirs"] / row["ours"] for each in kept.values() for row in each["rows"]]
    quoted = re.findall(r"([\d.]+)×", README)
    assert quoted and set(quoted) <= {f"{ratio:.{int(ratio < 20)}f}" for ratio in ratios}
