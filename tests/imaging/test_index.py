import os

import pytest

from radlib.imaging import files
from radlib.imaging.dicom import headers
from radlib.imaging.dicom.index import index_archive, list_series
from radlib.imaging.dicom.listing import describe_archive
from tests.base_case import NOISE, REGION, on_grid
from tests.dicom_writer import save, segmentation, slices

IMAGE = on_grid(NOISE)


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """The files whose headers have been read."""
    monkeypatch.setenv("RADLIB_OUT", str(tmp_path / "out"))
    monkeypatch.setattr(files, "SETTLED_FINE", 0)
    monkeypatch.setattr(files, "SETTLED_SECONDS", 0)
    names, read = [], headers.read_header
    monkeypatch.setattr(headers, "read_header", lambda file: names.append(file) or read(file))
    return names


def test_headers_are_read_once_and_again_when_they_change(tmp_path, opened):
    t2w = slices(IMAGE, 3, "t2")
    folder = save([*t2w, segmentation(t2w, {"Lesion": REGION})], tmp_path / "archive")
    (folder / "notes.txt").write_text("not DICOM")
    expected = [vars(series) for series in list_series(folder)[0]]
    index_archive(folder)
    opened.clear()
    assert [vars(series) for series in index_archive(folder)[0]] == expected
    assert opened == []

    edited, gone = map(folder.joinpath, expected[0]["files"][:2])
    was = edited.stat()
    edited.write_bytes(edited.read_bytes().replace(b"LO\2\0P1", b"LO\2\0P2"))
    os.utime(edited, ns=(was.st_atime_ns, was.st_mtime_ns))
    gone.unlink()
    listing = describe_archive(folder)
    assert "P1\n  #3 t2 (4 images" in listing and "P2\n  #3 t2 (1 images" in listing
    assert opened == [str(edited)]


def test_a_damaged_index_or_none_at_all_changes_nothing(tmp_path, opened, monkeypatch):
    folder = save(slices(IMAGE), tmp_path / "archive")
    listing = describe_archive(folder)
    (index,) = (tmp_path / "out").rglob("*.json")
    index.write_text(index.read_text()[:-9])
    assert describe_archive(folder) == listing
    monkeypatch.setenv("RADLIB_OUT", str(index))  # a file, under which nothing can be written
    assert describe_archive(folder) == listing


def test_a_dynamic_scan_of_45_series_takes_one_line(tmp_path):
    made = slices(IMAGE[:, :, :2], 4, "t2")
    for at in range(45):
        made += slices(IMAGE[:, :, :2], 10 + at, f"dyn_TT={3.5 * at}s")
    assert describe_archive(save(made, tmp_path)).splitlines()[1:] == [
        "  #4 t2 (2 images, 20200131)",
        "  #10-54 dyn_TT=*s (45 series of 2 images, 20200131)",
    ]
