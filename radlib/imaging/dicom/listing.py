"""An archive as `radlib series` prints it."""

import re
from collections import defaultdict
from pathlib import Path

from radlib.imaging.dicom.index import Track, index_archive
from radlib.imaging.dicom.series import DicomSeries

MANY = 4  # series of one name, from which they are listed as one


def describe_archive(folder: Path, track: Track = iter) -> str:
    """Each patient's series and segments, and then the damaged files."""
    held, damage = index_archive(folder, track)
    patients = defaultdict(list)
    for series in held:
        patients[series.patient].append(series)
    lines = []
    for patient, own in patients.items():
        lines += [patient or "(no PatientID)", *(f"  {line}" for line in _lines(own))]
    return "\n".join([*lines, *damage])


def _lines(held: list[DicomSeries]) -> list[str]:
    """A line a series, or one for all of a dynamic scan that is stored as a series a frame."""
    groups = defaultdict(list)
    for series in held:
        name = re.sub(r"\d+([.,]\d+)?", "*", series.description)
        alone = series.files[0] if series.segments else ""
        groups[series.study, name, len(series.frames), alone].append(series)
    lines = {series: str(series) for series in held}
    for (study, name, count, _), group in groups.items():
        if len(group) < MANY:
            continue
        first, last = group[0], group[-1]
        span = f"{first.number}-{last.number}"
        if sum(series.study == study and series.matches(span) for series in held) != len(group):
            span = f"{first.number}, {group[1].number} ... {last.number}"
        if len({series.description for series in group}) == 1:
            name = first.description
        lines |= dict.fromkeys(group, "")
        size = f"{len(group)} series of {count} images"
        lines[first] = f"#{span} {name} ({size}, {first.date or 'no date'})"
    return list(filter(None, lines.values()))
