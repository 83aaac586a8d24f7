"""Series and frames as their headers describe them, and the choices that name them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import NamedTuple

DAY = 86_400  # s


class Frame(NamedTuple):
    """One 2D image in a DICOM file, which is usually one slice of a volume.

    Attributes
    ----------
    file : str
        The file that holds it.
    number : int
        Its index among the file's frames.
    shape : tuple of int
        Its rows and columns.
    position : tuple of float
        The centre of its first pixel, in LPS millimetres.
    orientation : tuple of float
        The direction along a row, followed by the direction down a column.
    spacing : tuple of float
        The x, y and slice spacing that the header declares, in mm.
    rescale : tuple of float
        The slope and intercept that turn stored values into real ones.
    kind : str
        "original", "derived", "map", "localiser" or "mosaic". A "planar" frame, such as a
        mammogram, has no position in the patient, and is placed at the origin.
    b_value : float or None
        The diffusion weighting in s/mm².
    echo : float or None
        The echo time in ms.
    day : int or None
        The ordinal of the date on which it was acquired.
    time : float or None
        When it was acquired, in seconds since midnight.
    trigger : float or None
        The trigger time in seconds.
    instance : float or None
        The file's InstanceNumber.
    segment : float or None
        In a DICOM-SEG, the number of the segment that it shows.
    """

    file: str
    number: int
    shape: tuple[int, int]
    position: tuple[float, ...]
    orientation: tuple[float, ...]
    spacing: tuple[float, ...]
    rescale: tuple[float, float]
    kind: str
    b_value: float | None
    echo: float | None
    day: int | None
    time: float | None
    trigger: float | None
    instance: float | None
    segment: float | None


@dataclass(eq=False)
class DicomSeries:
    """An image series, or one DICOM-SEG or RTSTRUCT file. What a header lacks is left blank.

    Attributes
    ----------
    uid, study, frame_of_reference : str
        The UIDs of the series, its examination and its coordinate system.
    patient : str
        The PatientID.
    date : str
        The examination's date, such as "20200131".
    time, number, description, modality : str
        The SeriesTime, SeriesNumber, SeriesDescription and Modality.
    is_map : bool
        Whether the headers mark it as a map of a physical quantity, such as ADC.
    drawn_on : str
        The UID of the series to which its segments refer.
    segments : dict
        Each segment's names, by its number. An image series has none.
    files : list of str
        Its files, in no particular order.
    frames : list of Frame
        The frames of all its files.
    damage : list of str
        A sentence for each unreadable file that may belong to it.
    """

    uid: str = ""
    patient: str = ""
    study: str = ""
    date: str = ""
    time: str = ""
    number: str = ""
    description: str = ""
    modality: str = ""
    is_map: bool = False
    frame_of_reference: str = ""
    drawn_on: str = ""
    segments: dict[float, tuple[str, ...]] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)
    damage: list[str] = field(default_factory=list)

    def matches(self, choice: str) -> bool:
        """Test whether a choice names this series.

        Parameters
        ----------
        choice : str
            A number, a description, a UID, or a range of numbers such as "10-54". It may have
            wildcards and alternatives, as `is_chosen` describes.

        Returns
        -------
        bool
            True if any alternative fits.
        """
        if is_chosen(choice, (self.number, self.description, self.uid)):
            return True
        if not self.number.isdecimal():
            return False
        for part in parts_of(choice):
            span = re.fullmatch(r"(\d+)-(\d+)", part)
            if span and int(span[1]) <= int(self.number) <= int(span[2]):
                return True
        return False

    def __str__(self) -> str:
        segments = ", ".join(names[0] for names in self.segments.values())
        content = f"{self.modality} of {segments}" if segments else f"{len(self.frames)} images"
        return f"#{self.number} {self.description} ({content}, {self.date or 'no date'})"


def parts_of(choice: str) -> list[str]:
    """Split a choice into its alternatives.

    Parameters
    ----------
    choice : str
        The text after a path's ``#``, in which ``|`` separates alternatives.

    Returns
    -------
    list of str
        The alternatives, without the spaces around them.
    """
    return [part.strip() for part in choice.split("|")]


def is_chosen(choice: str, names: Iterable[str]) -> bool:
    """Test whether a choice fits any of the names that a series or segment goes by.

    Parameters
    ----------
    choice : str
        Letter case is ignored, ``*`` stands for any text, and ``|`` separates alternatives.
    names : iterable of str
        The names. A blank one fits nothing.

    Returns
    -------
    bool
        True if an alternative matches the whole of a name.
    """
    # A bracket is ordinary text in a description, such as "ADC [mm2/s]".
    patterns = [part.lower().replace("[", "[[]") for part in parts_of(choice)]
    return any(fnmatchcase(name.lower(), pattern) for name in names if name for pattern in patterns)
