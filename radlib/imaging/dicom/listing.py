"""An archive as `radlib series` prints it."""

import re
from collections import defaultdict
from pathlib import Path

from radlib.imaging.dicom.index import index_archive
from radlib.imaging.dicom.series import DicomSeries

SMALLEST_GROUP = 4  # so many series of one name are listed on one line


def describe_archive(folder: Path) -> str:
    """Describe each patient's series and segments, and then the damaged files.

    Parameters
    ----------
    folder : Path
        A folder of DICOM files, in any arrangement.

    Returns
    -------
    str
        A line for each patient, followed by an indented line for each series.
    """
    found, damage = index_archive(folder)
    patients = defaultdict(list)
    for series in found:
        patients[series.patient].append(series)
    lines = []
    for patient, own_series in patients.items():
        lines.append(patient or "(no PatientID)")
        lines += [f"  {line}" for line in _series_lines(own_series)]
    return "\n".join([*lines, *damage])


def _series_lines(found: list[DicomSeries]) -> list[str]:
    """A line for each series, or one for a dynamic scan that has a series for each time point."""
    lines = {series: str(series) for series in found}
    groups = defaultdict(list)
    for series in found:
        if not series.segments:
            groups[series.study, _without_numbers(series), len(series.frames)].append(series)
    for group in groups.values():
        if len(group) >= SMALLEST_GROUP:
            lines[group[0]] = _group_line(group, found)
            for series in group[1:]:
                del lines[series]
    return list(lines.values())


def _without_numbers(series: DicomSeries) -> str:
    """The description with a wildcard for each number, which may be a time point."""
    return re.sub(r"\d+([.,]\d+)?", "*", series.description)


def _group_line(group: list[DicomSeries], found: list[DicomSeries]) -> str:
    """One line for several series. It shows a range of numbers if that chooses just these."""
    first, second, *_, last = group
    numbers = f"{first.number}-{last.number}"
    in_range = [one for one in found if one.study == first.study and one.matches(numbers)]
    if len(in_range) != len(group):
        numbers = f"{first.number}, {second.number} ... {last.number}"
    descriptions = {series.description for series in group}
    name = first.description if len(descriptions) == 1 else _without_numbers(first)
    size = f"{len(group)} series of {len(first.frames)} images"
    return f"#{numbers} {name} ({size}, {first.date or 'no date'})"
