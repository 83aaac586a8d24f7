import re

import nbformat
import pytest

from radlib.build import build_book, copy_source
from radlib.folders import source_folder
from radlib.report.ledger import read_ledger

pytestmark = pytest.mark.slow


def test_the_manuals_fifth_study_reaches_the_ledger(tmp_path, data, monkeypatch):
    source, out = tmp_path / "mine", tmp_path / "out"
    copy_source(source)
    page = (source_folder() / "book/manual/new-study.md").read_text(encoding="utf-8")
    cells = []
    for name, code in re.findall(r"(?s):caption: ([\w/.]+)[^\n]*\n\n(.*?)```", page):
        if name.endswith(".toml"):
            (source / name).write_text(code)
        else:
            cells.append(nbformat.v4.new_code_cell(code))
    cells[0].metadata.tags = ["parameters"]
    notebook = nbformat.v4.new_notebook(cells=cells, metadata={"language_info": {"name": "python"}})
    nbformat.write(notebook, source / "notebooks/studies/fifth.ipynb")
    for summary in (source / "notebooks").glob("*.ipynb"):
        summary.unlink()  # the front page and its like only cost time here

    build_book(data("prostate-slices").parent, ["fifth"], source=source, out=out, site=False)

    monkeypatch.setenv("RADLIB_SOURCE", str(source))
    monkeypatch.setenv("RADLIB_OUT", str(out))
    (row,) = read_ledger("fifth").itertuples()
    assert (row.claim, row.n) == ("fifth.auc", 109)  # the cohort's graded lesions
    assert row.verdict in ("consistent", "differs", "inconclusive")
