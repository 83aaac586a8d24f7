import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from radlib.cohorts.phantoms.writing import is_phantom, write_cohort
from radlib.cohorts.table import read_cohort


@pytest.fixture(autouse=True)
def out(tmp_path, monkeypatch):
    monkeypatch.setenv("RADLIB_OUT", str(tmp_path))
    return tmp_path / "phantoms"


def rows(folder):
    (folder / "scan.txt").write_text("voxels")
    yield {"case_id": "a", "t2w": folder / "scan.txt"}


def failing(folder):
    yield from rows(folder)
    raise OSError("disk full")


def test_a_cohort_is_written_once_for_each_name_and_settings():
    path = write_cohort("toy", {"seed": 0}, rows)
    assert path.read_text() == "case_id,t2w\na,scan.txt\n"
    assert write_cohort("toy", {"seed": 0}, failing) == path
    assert write_cohort("toy", {"seed": 1}, rows) != path
    assert write_cohort("other", {"seed": 0}, rows) != path


def test_a_phantom_is_known_after_its_folder_or_its_table_is_copied(tmp_path):
    folder = shutil.copytree(write_cohort("toy", {}, rows).parent, tmp_path / "moved")
    (tmp_path / "copy.csv").write_text("case_id,t2w\na,moved/scan.txt\n")
    (tmp_path / "real.csv").write_text("case_id,t2w\na,real.txt\n")
    (tmp_path / "real.txt").write_text("voxels")

    assert is_phantom(read_cohort(folder / "cohort.csv"))
    assert is_phantom(read_cohort(tmp_path / "copy.csv"))
    assert not is_phantom(read_cohort(tmp_path / "real.csv"))


def test_a_failure_leaves_nothing(out):
    with pytest.raises(OSError, match="disk full"):
        write_cohort("toy", {}, failing)
    assert not list(out.iterdir())


def test_two_writers_at_once_get_the_same_whole_cohort(out):
    both_writing = Barrier(2, timeout=30)

    def overlapping(folder):
        both_writing.wait()
        return rows(folder)

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: write_cohort("toy", {}, overlapping), range(2))
    assert first == second
    assert list(out.iterdir()) == [first.parent]
    assert (first.parent / "scan.txt").read_text() == "voxels"


# Each process waits, with its draft half written, until the other has got as far.
RACE = """
import sys, time
from pathlib import Path
from radlib.cohorts.phantoms.writing import write_cohort

def rows(folder):
    mine, other = map(Path, sys.argv[1:])
    (folder / "first.txt").write_text(mine.name)
    mine.touch()
    while not other.exists():
        time.sleep(0.01)
    (folder / "second.txt").write_text(mine.name)
    yield {"case_id": mine.name}

print(write_cohort("toy", {}, rows))
"""


@pytest.mark.slow
def test_two_processes_at_once_do_not_mix_their_files(out, tmp_path):
    def run(flags):
        command = [sys.executable, "-c", RACE, *(tmp_path / name for name in flags)]
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=300)

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(run, ["ab", "ba"])
    (folder,) = out.iterdir()
    names = ["cohort.csv", "first.txt", "second.txt"]
    assert first.stdout.strip() == second.stdout.strip() == str(folder.resolve() / "cohort.csv")
    assert len({(folder / name).read_text().split()[-1] for name in names}) == 1
