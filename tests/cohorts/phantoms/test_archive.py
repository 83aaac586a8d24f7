from concurrent.futures import ThreadPoolExecutor

import pytest

from radlib.cohorts.phantoms import archive
from radlib.outputs import lock_folder, output_file


@pytest.fixture(autouse=True)
def one_patient(monkeypatch):
    monkeypatch.setattr(archive, "PATIENTS", 1)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("[!.]*") if file.is_file()}


def test_a_run_that_fails_leaves_the_earlier_example_whole(tmp_path, monkeypatch):
    def disk_full(patient):
        raise OSError("disk full")

    archive.write_example(tmp_path)
    before = contents(tmp_path)
    monkeypatch.setattr(archive, "_spreadsheet_line", disk_full)
    with pytest.raises(OSError, match="disk full"):
        archive.write_example(tmp_path)
    assert contents(tmp_path) == before


def test_a_second_run_replaces_only_the_example(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "PATIENTS", 2)
    archive.write_example(tmp_path)
    with output_file(tmp_path / "features.csv") as draft:
        draft.write_text("from another command")
    monkeypatch.setattr(archive, "PATIENTS", 1)
    archive.write_example(tmp_path)
    assert {file.parent.name for file in contents(tmp_path / "archive")} == {"CD 1"}
    assert (tmp_path / "features.csv").read_text() == "from another command"


def test_a_folder_that_another_run_owns_is_refused(tmp_path):
    with lock_folder(tmp_path), ThreadPoolExecutor(1) as other_run:
        error = other_run.submit(archive.write_example, tmp_path).exception()
    assert "Another run" in str(error)
    assert not contents(tmp_path)
