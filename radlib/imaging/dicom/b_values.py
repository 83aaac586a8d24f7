"""A diffusion image's b-value, wherever its manufacturer records it."""

import math
import re
from collections.abc import Sequence

from pydicom import Dataset

from radlib.imaging.dicom.elements import PrivateElement

PRIVATE_B_VALUES = (
    PrivateElement("SIEMENS", "SIEMENS MR HEADER", 0x0019, 0x0C),
    PrivateElement("GE", "GEMS_PARM_01", 0x0043, 0x39),
    PrivateElement("PHILIPS", "Philips Imaging DD 001", 0x2001, 0x03, "<f"),
    PrivateElement("UIH", "Image Private Header", 0x0065, 0x09, "<d"),  # United Imaging
)
GE_GRADIENT = [PrivateElement("GE", "GEMS_ACQU_01", 0x0019, axis) for axis in (0xBB, 0xBC, 0xBD)]
GE_OFFSET = 1e9  # some GE software adds this to the b-value
SIEMENS_SEQUENCE = re.compile(r"\*?ep_b(\d+)(t|#\d+)?")

# These limits and this rounding are dcm2niix's, so that a series and its conversion agree.
SHORTENED = (0.03, 0.97)  # a vector outside these lengths counts as absent, or as a unit vector
ROUNDING = 5  # s/mm²


def b_value_of(standard: float | None, datasets: Sequence[Dataset], sequence: str) -> float | None:
    """Find the b-value with which a frame was acquired.

    Parameters
    ----------
    standard : float or None
        The standard element, DiffusionBValue, which older scanners do not write.
    datasets : sequence of Dataset
        The parts of the header that may hold the frame's private elements.
    sequence : str
        The SequenceName, which has the b-value in it on Siemens scanners.

    Returns
    -------
    float or None
        The b-value in s/mm², if the header gives one.
    """
    stated = _private_b_value(datasets, sequence) if standard is None else standard
    if not stated:
        return stated
    gradient = [component.number(*datasets) or 0.0 for component in GE_GRADIENT]
    return scaled_b_value(stated, gradient)


def scaled_b_value(stated: float, gradient: Sequence[float]) -> float:
    """Lower a b-value whose gradient vector is shorter than a unit vector.

    In a scan with several shells, GE states the highest b-value in every weighted image, and gives
    the lower shells shorter vectors. The b-value grows with the square of the gradient.

    Parameters
    ----------
    stated : float
        The b-value in the header, in s/mm².
    gradient : sequence of float
        The three components of the gradient vector.

    Returns
    -------
    float
        The b-value that was applied. A lowered one is rounded to a multiple of 5.

    Examples
    --------
    >>> scaled_b_value(1000.0, [0.5, 0, 0])
    250.0
    """
    length = math.hypot(*gradient)
    if stated <= 0 or not SHORTENED[0] < length < SHORTENED[1]:
        return stated
    steps = math.floor(stated * length**2 / ROUNDING + 0.5)
    return float(ROUNDING * max(steps, 1))


def _private_b_value(datasets: Sequence[Dataset], sequence: str) -> float | None:
    """The b-value from where manufacturers kept it before the standard had a place for it."""
    for element in PRIVATE_B_VALUES:
        value = element.number(*datasets)
        if value is not None:
            return value % GE_OFFSET
    match = SIEMENS_SEQUENCE.fullmatch(sequence)
    return float(match[1]) if match else None
