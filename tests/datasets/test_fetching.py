"""Two runs of `radlib fetch` for one dataset."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from radlib.datasets import fetch, ibsi2


def test_a_second_run_is_refused_while_the_first_is_at_work(sources, monkeypatch):
    def make(store, folder):
        with ThreadPoolExecutor() as pool, pytest.raises(OSError, match="Another run"):
            pool.submit(sources.fetch, "ibsi2").result()
        (folder / "made.txt").write_text("first")

    monkeypatch.setattr(ibsi2, "make", make)
    assert (sources.fetch("ibsi2") / "made.txt").read_text() == "first"
    assert [path.name for path in sources.data.iterdir()] == ["ibsi2"]


def test_a_run_that_finishes_during_the_question_is_not_repeated(sources, monkeypatch):
    made = []

    def make(store, folder):
        made.append(folder)
        (folder / "made.txt").touch()

    monkeypatch.setattr(ibsi2, "make", make)
    fetch("ibsi2", sources.data, confirm=lambda question: sources.fetch("ibsi2").exists())
    assert len(made) == 1
