"""Where, when and how each frame of a file was taken, wherever its maker wrote that down."""

import math
import re
import struct
from contextlib import suppress
from datetime import date

import numpy as np
from pydicom import Dataset

from radlib.imaging.dicom.series import Frame

# Private elements as (group, creator, element, whether it is a binary float).
Private = tuple[int, str, int, bool]
B_VALUES = (
    (0x0019, "SIEMENS MR HEADER", 0x0C, False),
    (0x0043, "GEMS_PARM_01", 0x39, False),
    (0x2001, "Philips Imaging DD 001", 0x03, True),
)
PHILIPS_SCALE = (0x2005, "Philips MR Imaging DD 001", 0x0E, True)
GE_OFFSET = 1e9  # added to the b-value by some GE software

# A frame's kind is the first of these whose pattern matches a word of its image type.
KINDS = {
    "mosaic": "MOSAIC|VFRAME",
    "localiser": "LOCALIZER|PROJECTION IMAGE",
    "map": r"E?ADC(_\w+)?|EXP|FA|CALC_BVALUE|P|PHASE( MAP)?|R|REAL|I|IMAGINARY",
    "derived": "DERIVED",
}


def frames_of(header: Dataset, file: str) -> list[Frame]:
    """None for a report or a screenshot, which have no place in the patient."""
    shared = header.get("SharedFunctionalGroupsSequence", [])
    mapping = header.get("RealWorldValueMappingSequence", [])[:1]
    frames = []
    for number, own in enumerate(header.get("PerFrameFunctionalGroupsSequence") or [()]):
        items = [e for group in (own, *shared) for e in group if e.VR == "SQ" and e.value]
        places = [*(e.value[0] for e in items if not e.is_private), header, *mapping]
        private = [*(e.value[0] for e in items if e.is_private), header]
        if frame := _frame(places, private, file, number):
            frames.append(frame)
    if frames and len(frames) != (stored := int(header.get("NumberOfFrames") or 1)):
        raise ValueError(f"it holds {stored} frames, but gives a position to {len(frames)}.")
    return frames


def _frame(places: list[Dataset], private: list[Dataset], file: str, number: int) -> Frame | None:
    def needed(keyword: str, count: int = 1) -> tuple[float, ...]:
        """An element that decides a voxel's place or value. It may be absent, but not garbled."""
        values = (place.get(keyword) for place in places)
        if (value := next((value for value in values if value not in (None, "")), None)) is None:
            return ()
        numbers = tuple(map(float, np.atleast_1d(value)))
        if len(numbers) != count or not all(map(math.isfinite, numbers)):
            raise ValueError(f"its {keyword} is {value}.")
        return numbers

    def text(*keywords: str) -> str:
        return next(filter(None, (text_of(p, k) for k in keywords for p in places if k in p)), "")

    def optional(*keywords: str) -> float | None:
        with suppress(ValueError):
            return value if math.isfinite(value := float(text(*keywords))) else None
        return None

    rows, position = needed("Rows"), needed("ImagePositionPatient", 3)
    if not (rows and position and (orientation := needed("ImageOrientationPatient", 6))):
        return None
    axes, pixel = np.reshape(orientation, (2, 3)), needed("PixelSpacing", 2)
    if not np.abs(axes @ axes.T - np.eye(2)).max() < 0.01:
        raise ValueError(f"its ImageOrientationPatient, {orientation}, is no pair of unit axes.")
    if not pixel or min(pixel) <= 0:
        raise ValueError(f"its PixelSpacing is {pixel or 'missing'}.")
    words = re.findall(r"\w[\w ]*", text("FrameType", "ImageType").upper())
    kinds = (kind for kind, word in KINDS.items() if any(re.fullmatch(word, w) for w in words))
    kind = next(kinds, "original")

    rescale = (*(needed("RescaleSlope") or [1.0]), *(needed("RescaleIntercept") or [0.0]))
    if rescale == (1, 0) and (slope := needed("RealWorldValueSlope")):
        rescale = (*slope, *(needed("RealWorldValueIntercept") or [0.0]))
    if not rescale[0]:
        raise ValueError("its RescaleSlope is 0.")
    # Philips scales each series to fill its bits, and says by how much. A map has its own unit.
    if kind != "map" and (scale := _private(private, PHILIPS_SCALE)):
        rescale = (1 / scale, rescale[1] / (rescale[0] * scale))

    stamp = text("FrameAcquisitionDateTime")
    if _clock(stamp[8:]) is None:
        stamp = f"{text('AcquisitionDate').replace('.', ''):8.8}{text('AcquisitionTime')}"
    if _clock(stamp[8:]) is None:
        stamp = text("AcquisitionDateTime")
    b_value, trigger = needed("DiffusionBValue"), optional("TriggerTime")
    return Frame(
        file=file,
        number=number,
        shape=(int(rows[0]), int(needed("Columns")[0])),
        position=position,
        orientation=orientation,
        spacing=(
            *pixel[::-1],
            abs(optional("SpacingBetweenSlices") or optional("SliceThickness") or 1.0),
        ),
        rescale=(rescale[0], rescale[1]),
        kind=kind,
        b_value=b_value[0] if b_value else _private_b_value(private, text("SequenceName")),
        echo=optional("EffectiveEchoTime", "EchoTime"),
        day=day_of(stamp[:8]),
        clock=_clock(stamp[8:]),
        trigger=None if trigger is None else trigger / 1000,
        instance=optional("InstanceNumber"),
        segment=optional("ReferencedSegmentNumber"),
    )


def day_of(text: str) -> int | None:
    with suppress(ValueError):
        return date.fromisoformat(text.replace(".", "")).toordinal()
    return None


def _clock(text: str) -> float | None:
    time = re.fullmatch(r"([0-2]\d):?([0-5]\d):?([0-6]\d(?:\.\d*)?)(?:[+-]\d{4})?", text)
    return int(time[1]) * 3600 + int(time[2]) * 60 + float(time[3]) if time else None


def _private(places: list[Dataset], where: Private) -> float | None:
    group, creator, element, binary = where
    for place in places:
        with suppress(KeyError):
            value = place.get_private_item(group, element, creator).value
            if value in (None, "", b""):
                continue
            if isinstance(value, bytes):  # an anonymiser has dropped the element's type
                text = value.strip(b"\0").split(b"\\")[0]
                value = struct.unpack("<f", value)[0] if binary else text
            if not math.isfinite(number := float(np.atleast_1d(value)[0])):
                raise ValueError(f"its element {element:02X} of {creator} is {number}.")
            return number
    return None


def _private_b_value(places: list[Dataset], sequence: str) -> float | None:
    """Where makers kept the b-value before the standard had a place for it."""
    for where in B_VALUES:
        if (value := _private(places, where)) is not None:
            return value % GE_OFFSET
    named = re.fullmatch(r"\*?ep_b(\d+)(t|#\d+)?", sequence)
    return float(named[1]) if named else None


def text_of(item: Dataset, keyword: str) -> str:
    """An element that only describes. What an anonymiser has garbled counts as blank."""
    with suppress(Exception):
        return "" if item.get(keyword) is None else str(item.get(keyword)).strip()
    return ""
