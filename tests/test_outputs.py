import hashlib
import json
import subprocess
import sys
from pathlib import Path

import pytest

from radlib.outputs import (
    LIST,
    FolderInUseError,
    is_own,
    lock_folder,
    output_file,
    output_files,
    output_folder,
)


def write(path, text, force=False):
    with output_file(path, force) as draft:
        draft.write_text(text)


def fill(folder, files, force=False):
    with output_folder(folder, force) as draft:
        for name, text in files.items():
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(text)


def held(folder):
    paths = (path for path in folder.rglob("*") if not path.name.startswith((LIST, ".radlib-lock")))
    return {p.relative_to(folder).as_posix(): p.is_file() and p.read_text() for p in paths}


def test_only_an_untouched_output_is_replaced_without_force(tmp_path):
    out = tmp_path / "table.csv"
    write(out, "first")
    write(out, "second")
    out.write_text("mine")
    with pytest.raises(FileExistsError, match=r"table\.csv was not written by radlib.*--force"):
        write(out, "third")
    assert held(tmp_path) == {"table.csv": "mine"}
    write(out, "third", force=True)
    assert held(tmp_path) == {"table.csv": "third"}


def test_a_file_saved_while_radlib_writes_is_kept(tmp_path):
    with pytest.raises(FileExistsError), output_file(tmp_path / "a.csv") as draft:
        draft.write_text("radlib's")
        (tmp_path / "a.csv").write_text("mine")
    assert held(tmp_path) == {"a.csv": "mine"}


def test_a_folder_loses_radlibs_old_files_and_keeps_the_users(tmp_path):
    fill(tmp_path, {"index": "1", "pictures/patient": "2", "edited": "3"})
    (tmp_path / "CNAME").write_text("mine")
    (tmp_path / "edited").write_text("mine")
    assert is_own(tmp_path / "pictures/patient")
    fill(tmp_path, {"index": "4"})
    assert held(tmp_path) == {"index": "4", "CNAME": "mine", "edited": "mine"}
    assert "patient" not in (tmp_path / LIST).read_text()


def test_a_users_file_in_the_way_stops_the_whole_folder(tmp_path):
    fill(tmp_path, {"index": "1"})
    (tmp_path / "ledger").write_text("mine")
    with pytest.raises(FileExistsError, match="ledger"):
        fill(tmp_path, {"index": "2", "ledger": "2"})
    assert held(tmp_path) == {"index": "1", "ledger": "mine"}
    fill(tmp_path, {"ledger": "2"}, force=True)
    assert held(tmp_path) == {"ledger": "2"}


def test_a_feature_table_is_known_by_its_provenance_where_there_is_no_list(tmp_path):
    (tmp_path / "a.csv").write_bytes(b"x")
    facts = {"table": {"sha256": hashlib.sha256(b"x").hexdigest()}}
    (tmp_path / "a.csv.provenance.json").write_text(json.dumps(facts))
    assert is_own(tmp_path / "a.csv")
    (tmp_path / "a.csv").write_bytes(b"edited")
    assert not is_own(tmp_path / "a.csv")


OLD = {"model": "old", "report": "old", "gone/table": "old"}
NEW = {"model": "new", "report": "new", "added/table": "new"}
MOVES = 7  # the journal, three old files out, and three new files in


def files(folder):
    return {name: text for name, text in held(folder).items() if text and name[0] != "."}


@pytest.mark.parametrize("failing", range(MOVES))
def test_a_rename_that_fails_half_way_changes_nothing(tmp_path, monkeypatch, failing):
    fill(tmp_path, OLD)
    before = held(tmp_path), (tmp_path / LIST).read_text()
    rename, calls = Path.replace, iter(range(99))

    def fails_once(file, destination):
        if next(calls) == failing:
            raise PermissionError("It is open in another program.")
        return rename(file, destination)

    monkeypatch.setattr(Path, "replace", fails_once)
    with pytest.raises(PermissionError):
        fill(tmp_path, NEW)
    assert (held(tmp_path), (tmp_path / LIST).read_text()) == before
    fill(tmp_path, NEW)
    assert files(tmp_path) == NEW


DIES_IN_THE_SWAP = f"""
import os, sys
from pathlib import Path
from radlib.outputs import output_folder

rename, calls = Path.replace, iter(range(99))
Path.replace = lambda *both: os._exit(9) if next(calls) == int(sys.argv[2]) else rename(*both)
with output_folder(Path(sys.argv[1])) as draft:
    (draft / "added").mkdir()
    for name, text in {NEW}.items():
        (draft / name).write_text(text)
"""


@pytest.mark.parametrize("failing", [0, 2, MOVES - 1])
def test_a_run_killed_in_the_swap_mixes_nothing_and_the_next_one_undoes_it(tmp_path, failing):
    fill(tmp_path, OLD)
    before = held(tmp_path)
    command = [sys.executable, "-c", DIES_IN_THE_SWAP, tmp_path, str(failing)]
    assert subprocess.run(command).returncode == 9
    assert len(set(files(tmp_path).values())) == 1
    with lock_folder(tmp_path):
        assert held(tmp_path) == before


def test_a_folder_in_the_way_is_kept_even_by_force(tmp_path):
    (tmp_path / "report").mkdir()
    (tmp_path / "report/notes").write_text("mine")
    with pytest.raises(FileExistsError, match="is a folder"):
        fill(tmp_path, NEW, force=True)
    assert files(tmp_path) == {"report/notes": "mine"}


def test_writers_side_by_side_or_nested_keep_each_others_files(tmp_path):
    with output_files(tmp_path) as draft:
        write(draft / "nested", "1")
        write(tmp_path / "beside", "2")
    assert held(tmp_path) == {"nested": "1", "beside": "2"}
    assert is_own(tmp_path / "nested") and is_own(tmp_path / "beside")


OWNS_THE_FOLDER = """
import sys
from pathlib import Path
from radlib.outputs import lock_folder

with lock_folder(Path(sys.argv[1])), lock_folder(Path(sys.argv[1], ".")):
    print("locked", flush=True)
    input()
"""


def test_a_second_run_is_refused_until_the_first_is_killed(tmp_path):
    command = [sys.executable, "-c", OWNS_THE_FOLDER, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        assert first.stdout.readline().strip() == b"locked"
        with pytest.raises(FolderInUseError, match="Another run"), lock_folder(tmp_path):
            pass
        write(tmp_path / "from a worker", "1")
        first.kill()
    with lock_folder(tmp_path):
        assert held(tmp_path) == {"from a worker": "1"}
