"""Series and frames as their headers describe them, and the choices that name them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import NamedTuple


class Frame(NamedTuple):
    """One slice. `number` is its place in a multi-frame file, and `spacing` is (x, y, slice)."""

    file: str
    number: int
    shape: tuple[int, int]
    position: tuple[float, ...]
    orientation: tuple[float, ...]
    spacing: tuple[float, ...]
    rescale: tuple[float, float]
    kind: str  # "original", "derived", "map", "localiser" or "mosaic"
    b_value: float | None
    echo: float | None  # ms
    day: int | None
    clock: float | None  # s since midnight
    trigger: float | None  # s
    instance: float | None
    segment: float | None


@dataclass(eq=False)
class DicomSeries:
    """An image series, or one DICOM-SEG or RTSTRUCT file with its segments' names by number."""

    uid: str = ""
    patient: str = ""
    study: str = ""
    date: str = ""
    time: str = ""
    number: str = ""
    description: str = ""
    modality: str = ""
    is_map: bool = False  # whether its values are a physical quantity, such as ADC
    frame_of_reference: str = ""
    drawn_on: str = ""  # the UID of the series that segments refer to
    segments: dict[float, tuple[str, ...]] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)
    damage: list[str] = field(default_factory=list)

    def matches(self, choice: str) -> bool:
        spans = (re.fullmatch(r"(\d+)-(\d+)", part) for part in parts_of(choice))
        return is_chosen(choice, (self.number, self.description, self.uid)) or (
            self.number.isdecimal()
            and any(int(span[1]) <= int(self.number) <= int(span[2]) for span in spans if span)
        )

    def __str__(self) -> str:
        held = ", ".join(names[0] for names in self.segments.values())
        held = f"{self.modality} of {held}" if held else f"{len(self.frames)} images"
        return f"#{self.number} {self.description} ({held}, {self.date or 'no date'})"


def parts_of(choice: str) -> list[str]:
    return [part.strip() for part in choice.split("|")]


def is_chosen(choice: str, names: Iterable[str]) -> bool:
    """Letter case is ignored, `*` stands for any text, and `|` separates alternatives."""
    patterns = [part.lower().replace("[", "[[]") for part in parts_of(choice)]
    return any(fnmatchcase(name.lower(), pattern) for name in names if name for pattern in patterns)
