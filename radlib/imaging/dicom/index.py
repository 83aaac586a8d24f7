"""Which series a folder holds. An archive's headers are read once, and kept in an index."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from os.path import dirname
from pathlib import Path
from typing import Any

from radlib import checksums
from radlib.folders import out_folder
from radlib.imaging.dicom.series import DicomSeries, Frame
from radlib.imaging.files import stamp, walk

Track = Callable[[list[str]], Iterable[str]]  # passes the files on, and may show progress
Header = tuple[DicomSeries, str]


def list_series(path: Path) -> tuple[list[DicomSeries], list[str]]:
    """The series of images or segments in a file or folder, and a line for each damaged file."""
    return _gather(file_headers(path))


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
        read = _cached_header.__wrapped__ if version is None else _cached_header
        if header := read(file, str(version)):
            yield header


@lru_cache(maxsize=4096)
def _cached_header(file: str, _version: str) -> Header | None:
    """The columns of one row often name one examination, whose headers are then read once."""
    from radlib.imaging.dicom.headers import read_header

    return read_header(file)


def index_archive(folder: Path, track: Track = iter) -> tuple[list[DicomSeries], list[str]]:
    """As `list_series`, reading only the files that are new or changed since the last time."""
    if not folder.is_dir():
        raise FileNotFoundError(f"There is no folder {folder}.")
    index = out_folder() / "dicom-index" / f"{checksums.of_value(folder.absolute())[:16]}.json"
    code = checksums.of_files(Path(__file__).parent, Path(__file__).parent.glob("*.py"))
    known: dict[str, Any] = {}
    with suppress(OSError, ValueError, KeyError, TypeError):
        known = json.loads(index.read_bytes())[code]
    files = walk(folder.absolute())
    entries = {f: known[f] for f in files if f in known and known[f][0] == (stamp(f) or "young")}
    if (new := [file for file in files if file not in entries]) or len(entries) < len(known):
        from radlib.imaging.dicom.headers import read_header
        from radlib.outputs import whole_file

        try:
            for file in track(new):
                before, header = stamp(file), read_header(file)
                entries[file] = [before, header and [vars(header[0]), header[1]]]
        finally:  # so that an interrupted run goes on where it stopped
            with suppress(OSError), whole_file(index) as draft:
                draft.write_text(json.dumps({code: entries}))
    held, damage = _gather(_restored(*entries[file][1]) for file in files if entries[file][1])
    if not held:
        raise ValueError("\n".join([f"{folder} holds no DICOM images.", *damage]))
    return held, damage


def _restored(facts: dict[str, Any], uid: str) -> Header:
    series = DicomSeries(**facts)
    series.segments = {int(number): tuple(names) for number, names in series.segments.items()}
    series.frames = [
        Frame(*(tuple(part) if type(part) is list else part for part in frame))  # type: ignore[arg-type]
        for frame in series.frames
    ]
    return series, uid


def _gather(headers: Iterable[Header]) -> tuple[list[DicomSeries], list[str]]:
    found: dict[tuple[str, ...], DicomSeries] = {}
    seen, damaged = set(), []
    for one, uid in headers:
        identity = (one.uid, uid, *((frame.position, frame.instance) for frame in one.frames[:1]))
        if one.damage:
            damaged.append(one)
        elif identity not in seen:
            seen.add(identity)  # archives often hold a file twice
            key = (one.files[0],) if one.segments else (one.uid, one.patient, one.number)
            if key not in found:
                found[key] = replace(one, files=[], frames=[], damage=[])
            found[key].files += one.files
            found[key].frames += one.frames
            found[key].is_map &= one.is_map
    held = list(found.values())
    homes = {s: {dirname(f) for f in s.files} for s in held if damaged and not s.segments}  # noqa: PTH120
    for one in damaged:
        for series in _owners(one, homes):
            series.damage += one.damage
    held.sort(key=lambda series: (series.patient, series.date, series.number.zfill(12)))
    return held, [one.damage[0] for one in damaged]


def _owners(damaged: DicomSeries, homes: dict[DicomSeries, set[str]]) -> list[DicomSeries]:
    """The series that a damaged file may be the last slice of, which leaves no gap to notice."""
    if named := [series for series in homes if damaged.uid and series.uid == damaged.uid]:
        return named
    folder = dirname(damaged.files[0])  # noqa: PTH120
    near = [series for series, folders in homes.items() if folder in folders]
    # The last value that is left of its header may be cut.
    left = {name: text for name, text in vars(damaged).items() if isinstance(text, str)}
    fitting = [s for s in near if all(getattr(s, name).startswith(left[name]) for name in left)]
    return fitting if damaged.description or len(near) == 1 else []
