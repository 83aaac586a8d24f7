"""Which series a folder holds. An archive's headers are read once, and kept in an index."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from radlib import checksums
from radlib.folders import out_folder
from radlib.imaging.dicom.series import DicomSeries, Frame
from radlib.imaging.files import stamp, walk
from radlib.progress import track

Header = tuple[DicomSeries, str]  # one file as a series of its own, and its SOPInstanceUID


class _Entry(NamedTuple):
    """One file in an index: its stamp when it was read, and its header as JSON holds it."""

    stamp: list[int] | None
    header: list[Any] | None


def list_series(path: Path) -> tuple[list[DicomSeries], list[str]]:
    """List the series of images or segments in a file or folder.

    Parameters
    ----------
    path : Path
        A DICOM file, or a folder that is searched with its subfolders.

    Returns
    -------
    series : list of DicomSeries
        The series in order of patient, date and number.
    damage : list of str
        A sentence for each damaged file.
    """
    return _group(file_headers(path))


def file_headers(path: Path) -> Iterator[Header]:
    """Read the headers in a file or folder one by one, so that a search can stop early.

    Parameters
    ----------
    path : Path
        A DICOM file, or a folder that is searched with its subfolders.

    Yields
    ------
    series : DicomSeries
        One file of images or segments, described as a series of its own. Do not change it.
    uid : str
        That file's SOPInstanceUID.
    """
    for file in walk(path) if path.is_dir() else [str(path)]:
        version = stamp(file)
        header = _read_header(file) if version is None else _cached_header(file, tuple(version))
        if header:
            yield header


def index_archive(folder: Path) -> tuple[list[DicomSeries], list[str]]:
    """List the series in a large folder, reading only the files that are new or changed.

    The index is kept in radlib's output folder. If it cannot be read or written, the result is the
    same and takes longer.

    Parameters
    ----------
    folder : Path
        A folder of DICOM files, in any arrangement.

    Returns
    -------
    series : list of DicomSeries
        The series in order of patient, date and number.
    damage : list of str
        A sentence for each damaged file.
    """
    if not folder.is_dir():
        raise FileNotFoundError(f"There is no folder {folder}.")
    index = out_folder() / "dicom-index" / f"{checksums.of_value(folder.absolute())[:16]}.json"
    # An index that other code wrote may describe the same files differently.
    package = Path(__file__).parent
    code = checksums.of_files(package, package.glob("*.py"))
    stored = _load_index(index, code)

    files = walk(folder.absolute())
    entries = {}
    for file in files:
        entry = stored.get(file)
        if entry and entry.stamp is not None and entry.stamp == stamp(file):
            entries[file] = entry
    unread = [file for file in files if file not in entries]
    if unread or len(entries) < len(stored):
        try:
            for file in track(unread, "Reading DICOM headers"):
                entries[file] = _read_entry(file)
        finally:  # so that an interrupted run goes on where it stopped
            _save_index(index, code, entries)

    headers = (entries[file].header for file in files)
    series, damage = _group(_from_json(*header) for header in headers if header)
    if not series:
        raise ValueError("\n".join([f"{folder} holds no DICOM images.", *damage]))
    return series, damage


def _read_header(file: str) -> Header | None:
    """Read a header. pydicom is imported only now, since an index may make it unnecessary."""
    from radlib.imaging.dicom.headers import read_header

    return read_header(file)


@lru_cache(maxsize=4096)
def _cached_header(file: str, _stamp: tuple[int, ...]) -> Header | None:
    """The columns of one row often name one examination, whose headers are then read once."""
    return _read_header(file)


def _read_entry(file: str) -> _Entry:
    """A file's entry. The stamp comes first, so that a change during the reading shows later."""
    before = stamp(file)
    header = _read_header(file)
    if header is None:
        return _Entry(before, None)
    series, instance_uid = header
    return _Entry(before, [vars(series), instance_uid])


def _load_index(index: Path, code: str) -> dict[str, _Entry]:
    """The entries that this code stored, if any."""
    try:
        stored = json.loads(index.read_bytes())[code]
        return {file: _Entry(*entry) for file, entry in stored.items()}
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _save_index(index: Path, code: str, entries: dict[str, _Entry]) -> None:
    """Store the entries, if the output folder can be written to."""
    from radlib.outputs import whole_file

    with suppress(OSError), whole_file(index) as draft:
        draft.write_text(json.dumps({code: entries}))


def _from_json(fields: dict[str, Any], instance_uid: str) -> Header:
    """Restore the tuples and the numeric keys that JSON does not keep."""
    series = DicomSeries(**fields)
    series.segments = {int(number): tuple(names) for number, names in series.segments.items()}
    frames = []
    for stored in series.frames:
        values = [tuple(value) if isinstance(value, list) else value for value in stored]
        frames.append(Frame._make(values))
    series.frames = frames
    return series, instance_uid


def _group(headers: Iterable[Header]) -> tuple[list[DicomSeries], list[str]]:
    """Join single files into series, and charge each damaged file to its series."""
    groups: dict[tuple[str, ...], DicomSeries] = {}
    seen = set()
    damaged = []
    for file, instance_uid in headers:
        if file.damage:
            damaged.append(file)
            continue
        # Archives often hold a file twice. The UID is not enough, as anonymisers may repeat one.
        first_frame = (file.frames[0].position, file.frames[0].instance) if file.frames else None
        identity = (file.uid, instance_uid, first_frame)
        if identity in seen:
            continue
        seen.add(identity)
        key = (file.files[0],) if file.segments else (file.uid, file.patient, file.number)
        if key not in groups:
            groups[key] = replace(file, files=[], frames=[], damage=[])
        groups[key].files += file.files
        groups[key].frames += file.frames
        groups[key].is_map &= file.is_map

    found = sorted(groups.values(), key=lambda one: (one.patient, one.date, one.number.zfill(12)))
    if damaged:
        folders = {series: _folders(series) for series in found if not series.segments}
        for file in damaged:
            for series in _possible_series(file, folders):
                series.damage += file.damage
    return found, [file.damage[0] for file in damaged]


def _folders(series: DicomSeries) -> set[str]:
    """The folders that hold the series' files."""
    return {os.path.dirname(file) for file in series.files}  # noqa: PTH120 (Path is slower)


def _possible_series(
    damaged: DicomSeries, folders: dict[DicomSeries, set[str]]
) -> list[DicomSeries]:
    """The series that a damaged file may be the last slice of, which leaves no gap to notice."""
    named = [series for series in folders if damaged.uid and series.uid == damaged.uid]
    if named:
        return named
    (folder,) = _folders(damaged)
    neighbours = [series for series in folders if folder in folders[series]]
    if not damaged.description and len(neighbours) != 1:
        return []
    # The last value that is left of its header may be cut, so only its start must agree.
    readable = {name: text for name, text in vars(damaged).items() if isinstance(text, str)}
    return [
        series
        for series in neighbours
        if all(getattr(series, name).startswith(text) for name, text in readable.items())
    ]
