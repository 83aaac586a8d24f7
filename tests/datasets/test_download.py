import hashlib
import random

import pytest

from radlib.datasets.download import download

URL = "https://archive.example/large.bin"
CONTENT = random.Random(0).randbytes(2**22)


@pytest.fixture
def get(sources):
    sources.files[URL] = CONTENT
    checksum = f"md5:{hashlib.md5(CONTENT).hexdigest()}"
    return lambda: download(URL, sources.root / "large.bin", checksum).read_bytes()


def test_a_cut_off_download_goes_on_where_it_stopped_even_in_the_next_run(sources, get):
    sources.faults[URL] = ["cut"] * 4
    with pytest.raises(OSError, match="4 attempts"):
        get()
    assert get() == CONTENT
    assert sources.starts == [2**22 - 2 ** (22 - halvings) for halvings in range(5)]


def test_a_server_that_cannot_resume_sends_it_all_again(sources, get):
    sources.faults[URL], sources.resumes = ["cut"], False
    assert get() == CONTENT
    assert sources.starts == [0, 0]


@pytest.mark.parametrize("part", [b"of another file", CONTENT], ids=["wrong", "whole"])
def test_a_part_that_is_of_no_use_is_dropped(sources, get, part):
    (sources.root / "large.bin.part").write_bytes(part)
    assert get() == CONTENT


def test_a_pause_that_the_server_asks_for_is_kept(sources, get):
    sources.faults[URL] = [429]
    assert get() == CONTENT
    assert sources.pauses == [60]
