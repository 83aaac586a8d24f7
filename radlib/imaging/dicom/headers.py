"""What one DICOM file says: its series, segments and frames, or what is left of them."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import Any

import pydicom
from pydicom import Dataset

from radlib.imaging.dicom.frames import day_of, frames_of, text_of
from radlib.imaging.dicom.series import DicomSeries

SLICES = (pydicom.uid.MRImageStorage, pydicom.uid.CTImageStorage)
# The values of ImageType by which scanners mark a quantitative map.
MAP_TYPES = re.compile(r"\b(E?ADC(_\w+)?|EXP|FA|(T1|T2|T2_STAR|R2|R2_STAR)[ _]MAP)\b")
FACTS = {
    "uid": "SeriesInstanceUID",
    "patient": "PatientID",
    "study": "StudyInstanceUID",
    "time": "SeriesTime",
    "number": "SeriesNumber",
    "description": "SeriesDescription",
    "modality": "Modality",
}


@contextmanager
def reading(file: Path | str) -> Iterator[None]:
    """Turns whatever pydicom raises on a damaged file into one error that names it."""
    try:
        # Archives break the standard's rules for text in many harmless ways.
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:
        raise OSError(f"{file} cannot be read as DICOM: {error}") from error


def read_header(file: str) -> tuple[DicomSeries, str] | None:
    """The file as a series of its own, and its UID. None if it holds no image or segments.

    A damaged file gives its `damage`, and what can still be told of its series.
    """
    declared = file.lower().endswith((".dcm", ".ima"))
    try:
        with reading(file), Path(file).open("rb") as stream:
            start = stream.read(132)
            declared |= start[128:] == b"DICM"
            # Without its preamble, a file starts with the first group of its header.
            if start[128:] != b"DICM" and start[:2] not in (b"\2\0", b"\10\0"):
                if not declared:
                    return None
                raise EOFError("it has no DICOM header.")
            stream.seek(0)
            header = pydicom.dcmread(stream, stop_before_pixels=True, force=True)
            is_slice = header.file_meta.get("MediaStorageSOPClassUID") in SLICES
            series, uid = _series(header, file), text_of(header, "SOPInstanceUID")
            is_whole = series.uid or series.frames or "DirectoryRecordSequence" in header
            if not (is_whole or series.segments) or (is_slice and not header.get("Columns")):
                raise EOFError("its header is cut short.")
            if is_slice and not series.frames and "SECONDARY" not in text_of(header, "ImageType"):
                raise ValueError("it gives its slice no position or orientation.")
    except OSError as error:
        facts = _remains(file)
        if not (declared or any(facts.values())):
            return None
        return DicomSeries(**facts, files=[file], damage=[str(error)]), file
    return (series, uid) if series.frames or series.segments else None


def _remains(file: str) -> dict[str, Any]:
    """The facts in as much of the start of a damaged header as can be read."""
    for last in (0x00200011, 0x0008103E):
        with suppress(OSError), reading(file), Path(file).open("rb") as stream:
            header = pydicom.filereader.read_partial(
                stream, lambda tag, *_, last=last: tag > last, force=True
            )
            facts = {name: text_of(header, keyword) for name, keyword in FACTS.items()}
            # A value whose length is damaged has swallowed what follows it.
            return {
                name: text for name, text in facts.items() if text.isprintable() and not text[64:]
            }
    return {}


def _first(item: Dataset, *sequences: str) -> Dataset:
    for keyword in sequences:
        item = (item.get(keyword) or [Dataset()])[0]
    return item


def _series(header: Dataset, file: str) -> DicomSeries:
    series = DicomSeries(files=[file], frames=frames_of(header, file))
    vars(series).update({name: text_of(header, keyword) for name, keyword in FACTS.items()})
    if day := day_of(text_of(header, "StudyDate")):
        series.date = f"{date.fromordinal(day):%Y%m%d}"
    is_parametric = text_of(header, "SOPClassUID") == pydicom.uid.ParametricMapStorage
    series.is_map = is_parametric or bool(MAP_TYPES.search(text_of(header, "ImageType").upper()))
    series.frame_of_reference = text_of(header, "FrameOfReferenceUID")
    for item in header.get("SegmentSequence", []):
        if item.SegmentNumber:  # 0 is a label map's background
            names = text_of(item, "SegmentLabel"), text_of(item, "SegmentDescription")
            series.segments[int(item.SegmentNumber)] = names
            source = _first(header, "ReferencedSeriesSequence")
    for item in header.get("StructureSetROISequence", []):
        series.segments[int(item.ROINumber)] = (text_of(item, "ROIName"),)
        series.frame_of_reference = text_of(item, "ReferencedFrameOfReferenceUID")
        source = _first(header, "ReferencedFrameOfReferenceSequence", "RTReferencedStudySequence")
        source = _first(source, "RTReferencedSeriesSequence")
    if series.segments:
        series.drawn_on = text_of(source, "SeriesInstanceUID")
    return series
