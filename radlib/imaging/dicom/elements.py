"""Single DICOM elements, which may be blank, garbled or private to a manufacturer."""

import math
import re
import struct
from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple

import numpy as np
from pydicom import Dataset

TIME = re.compile(r"([0-2]\d):?([0-5]\d):?([0-6]\d(?:\.\d*)?)(?:[+-]\d{4})?")


class PrivateElement(NamedTuple):
    """An element that one manufacturer defines for itself.

    Attributes
    ----------
    manufacturer : str
        How the Manufacturer element begins, in capitals.
    creator : str
        The name under which the manufacturer reserves a block of the group.
    group : int
        The tag's group.
    offset : int
        The element's place in the block, which is the last two digits of its tag.
    binary_format : str or None
        The `struct` format of a binary number. None for a value that is stored as text.
    """

    manufacturer: str
    creator: str
    group: int
    offset: int
    binary_format: str | None = None

    def value(self, dataset: Dataset) -> Any:
        """Read the element's first value.

        Parameters
        ----------
        dataset : Dataset
            A file's header, or an item of one of its sequences.

        Returns
        -------
        Any
            A number or text. None if the element is absent or blank.
        """
        value = self._stored(dataset)
        if value in (None, "", b""):
            return None
        if not isinstance(value, bytes):
            return np.atleast_1d(value)[0]
        # The file does not give the element's type, as often happens after anonymisation.
        if self.binary_format:
            return struct.unpack(self.binary_format, value)[0]
        return value.strip(b"\0").split(b"\\")[0].decode()

    def number(self, *datasets: Dataset) -> float | None:
        """Read the element as a finite number.

        Parameters
        ----------
        *datasets : Dataset
            Where to look, in order.

        Returns
        -------
        float or None
            The number in the first dataset that has one.
        """
        for dataset in datasets:
            value = self.value(dataset)
            if value is None:
                continue
            if not math.isfinite(float(value)):
                raise ValueError(f"its element {self.offset:02X} of {self.creator} is {value}.")
            return float(value)
        return None

    def _stored(self, dataset: Dataset) -> Any:
        """The value as pydicom gives it."""
        if (self.group, 0x0010) in dataset:
            return self._in_reserved_block(dataset)
        # Some anonymisers keep an element but not its creator. Scanners use the first block.
        element = dataset.get((self.group, 0x1000 + self.offset))
        if element is None:
            return self._in_reserved_block(dataset)
        is_own = text_of(dataset, "Manufacturer").upper().startswith(self.manufacturer)
        return element.value if is_own else None

    def _in_reserved_block(self, dataset: Dataset) -> Any:
        """The value in the block that bears the creator's name."""
        try:
            return dataset.get_private_item(self.group, self.offset, self.creator).value
        except KeyError:
            return None


def text_of(dataset: Dataset, keyword: str) -> str:
    """Read an element as text, without ever failing.

    Parameters
    ----------
    dataset : Dataset
        A file's header, or an item of one of its sequences.
    keyword : str
        The element's name in the standard, such as "SeriesDescription".

    Returns
    -------
    str
        The value. It is blank if the element is absent, or garbled beyond reading.
    """
    with suppress(Exception):
        value = dataset.get(keyword)
        return "" if value is None else str(value).strip()
    return ""


def parse_day(text: str) -> int | None:
    """Convert a DICOM date to a count of days.

    Parameters
    ----------
    text : str
        A date such as "20200131".

    Returns
    -------
    int or None
        The date's ordinal, as `datetime.date` counts it. None if the text is not a date.
    """
    try:
        return date.fromisoformat(text.replace(".", "")).toordinal()
    except ValueError:
        return None


def parse_time(text: str) -> float | None:
    """Convert a DICOM time of day to seconds.

    Parameters
    ----------
    text : str
        A time such as "134501.25". An offset from UTC is ignored.

    Returns
    -------
    float or None
        The seconds since midnight. None if the text is not a time with its seconds.
    """
    match = TIME.fullmatch(text)
    if not match:
        return None
    hours, minutes, seconds = match.groups()
    return int(hours) * 3600 + int(minutes) * 60 + float(seconds)
