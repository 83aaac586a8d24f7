r"""PET in standardised uptake values (SUV), whatever unit the scanner stored.

The body-weight SUV is the concentration of activity in a voxel, divided by the concentration that
the injected dose would have if it were spread evenly through the body:

.. math:: \mathrm{SUV} = \frac{c \, W}{D \, 2^{-t / T}}

Here :math:`c` is in Bq/ml, :math:`W` is the weight in grams, :math:`D` is the dose in Bq, and
:math:`T` is the radionuclide's half-life. :math:`t` runs from the injection to the time to which
the scanner has corrected the image for decay.

The rules follow Vácha, Hofheinz, Braune, Löck and Zwanenburg, "Comprehensive Manual for SUV
Computation and Digital Reference Objects for its Verification", first version,
https://github.com/oncoray/suv_computation.
"""

import math
from statistics import fmean
from typing import NamedTuple

from pydicom import Dataset
from pydicom.tag import Tag

from radlib.imaging.dicom.elements import PrivateElement, parse_day, parse_time, text_of
from radlib.imaging.dicom.series import DAY

PHILIPS_SUV_SCALE = PrivateElement("PHILIPS", "Philips PET Private Group", 0x7053, 0x00)
PHILIPS_ACTIVITY_SCALE = PrivateElement("PHILIPS", "Philips PET Private Group", 0x7053, 0x09)
# The date and time to which the scanner corrected the image for decay.
DECAY_REFERENCES = (
    PrivateElement("GE", "GEMS_PETD_01", 0x0009, 0x0D),
    PrivateElement("SIEMENS", "SIEMENS MED PT", 0x0071, 0x22),
)

# A scan outside these limits has a wrong injection time, and would get a wrong SUV.
EARLIEST_START = -600  # s from the injection. A dynamic scan starts just before it
LATEST_START = 5  # half-lives from the injection
LARGEST_OFFSET = 3600  # s between the earliest slice and a credible reference time for decay


class Moment(NamedTuple):
    """A time whose date may be unknown.

    Attributes
    ----------
    day : int or None
        The date's ordinal.
    time : float
        The seconds since midnight.
    """

    day: int | None
    time: float


def suv_factor(header: Dataset, scan_start: Moment | None) -> float:
    """Find the number that turns one PET slice's rescaled values into body-weight SUV.

    Parameters
    ----------
    header : Dataset
        The slice's DICOM header.
    scan_start : Moment or None
        The earliest acquisition time in the slice's series, if the headers give one.

    Returns
    -------
    float
        The factor, to be applied after the rescale slope and intercept.

    Raises
    ------
    ValueError
        If the header lacks something that the conversion needs. The message names the element.

    Examples
    --------
    A patient of 70 kg was given 350 MBq, so an even spread would have 5,000 Bq/ml.

    >>> header, tracer = Dataset(), Dataset()
    >>> header.Units, header.DecayCorrection, header.PatientWeight = "BQML", "ADMIN", 70
    >>> tracer.RadionuclideTotalDose = 350e6
    >>> header.RadiopharmaceuticalInformationSequence = [tracer]
    >>> 5000 * suv_factor(header, None)
    1.0
    """
    corrections = text_of(header, "CorrectedImage")
    if corrections and "ATTN" not in corrections:
        raise _unusable(header, "CorrectedImage", "so it is not corrected for attenuation")
    match text_of(header, "Units"):
        case "BQML":
            return _activity_factor(header, scan_start)
        case "GML":
            return _body_mass_factor(header)
        case "CM2ML":
            return 1000 * _weight(header) / _body_surface(header)
        case "CNTS":
            return _counts_factor(header, scan_start)
    raise _unusable(header, "Units", "where BQML, GML, CM2ML or Philips's CNTS is needed")


def _counts_factor(header: Dataset, scan_start: Moment | None) -> float:
    """The factor for counts, which only Philips's private scale factors can convert."""
    to_suv = PHILIPS_SUV_SCALE.number(header) or 0
    if to_suv > 0 and text_of(header, "SUVType") in ("", "BW"):
        return to_suv
    to_activity = PHILIPS_ACTIVITY_SCALE.number(header) or 0
    if to_activity > 0:
        return to_activity * _activity_factor(header, scan_start)
    reason = "and it has neither of Philips's scale factors, (7053,1000) and (7053,1009)"
    raise _unusable(header, "Units", reason)


def _body_mass_factor(header: Dataset) -> float:
    """The factor for an SUV that may be relative to the lean or the ideal body mass."""
    if text_of(header, "SUVType") in ("", "BW"):
        return 1.0
    male, female = _reference_masses(header)
    # No formula exists for the sex "other", so the manual takes the mean.
    masses = {"M": male, "F": female, "O": fmean([male, female])}
    sex = text_of(header, "PatientSex")
    if sex not in masses:
        raise _unusable(header, "PatientSex", "where its SUVType needs M, F or O")
    if masses[sex] <= 0:
        raise _unusable(header, "SUVType", "whose formula gives this patient no mass")
    return _weight(header) / masses[sex]


def _reference_masses(header: Dataset) -> tuple[float, float]:
    """The mass in kg that the header's SUVType gives a man, and a woman."""
    weight, height = _weight(header), _height(header)
    james_term = (weight / height) ** 2
    body_mass_index = weight / (height / 100) ** 2
    match text_of(header, "SUVType"):
        case "LBM":
            return 1.10 * weight - 120 * james_term, 1.07 * weight - 148 * james_term
        case "LBMJAMES128":
            return 1.10 * weight - 128 * james_term, 1.07 * weight - 148 * james_term
        case "LBMJANMA":
            male = 9270 * weight / (6680 + 216 * body_mass_index)
            female = 9270 * weight / (8780 + 244 * body_mass_index)
            return male, female
        case "IBW":
            return 48.0 + 1.06 * (height - 152), 45.5 + 0.91 * (height - 152)
    raise _unusable(header, "SUVType", "where BW, LBM, LBMJAMES128, LBMJANMA or IBW is needed")


def _body_surface(header: Dataset) -> float:
    """The body surface area in cm², by Du Bois's formula."""
    return 71.84 * _height(header) ** 0.725 * _weight(header) ** 0.425


def _weight(header: Dataset) -> float:
    """The weight in kg. Nobody weighs over 1,000 kg, so such a number was typed in grams."""
    weight = _positive(header, "PatientWeight")
    return weight / 1000 if weight > 1000 else weight


def _height(header: Dataset) -> float:
    """The height in cm. The standard asks for metres, but centimetres are often typed."""
    height = _positive(header, "PatientSize")
    return height if height > 3 else 100 * height


def _dose(tracer: Dataset) -> float:
    """The injected dose in Bq. Scanners write either Bq or MBq, and no dose lies between them."""
    dose = _positive(tracer, "RadionuclideTotalDose")
    if 1e4 <= dose < 1e6:
        reason = "which is too little in Bq and too much in MBq"
        raise _unusable(tracer, "RadionuclideTotalDose", reason)
    return dose * 1e6 if dose < 1e4 else dose


def _activity_factor(header: Dataset, scan_start: Moment | None) -> float:
    """The factor for Bq/ml: the weight, over the dose that was left at the image's time."""
    tracers = header.get("RadiopharmaceuticalInformationSequence")
    if not tracers:
        raise _unusable(header, "RadiopharmaceuticalInformationSequence")
    tracer = tracers[0]
    undecayed = 1000 * _weight(header) / _dose(tracer)
    correction = text_of(header, "DecayCorrection")
    if correction == "ADMIN":
        return undecayed
    if correction not in ("START", "NONE"):
        raise _unusable(header, "DecayCorrection", "where START, ADMIN or NONE is needed")
    if scan_start is None:
        raise _unusable(header, "AcquisitionTime")
    half_life = _positive(tracer, "RadionuclideHalfLife")
    elapsed = _uptake_time(tracer, scan_start, half_life)
    if correction == "START":
        elapsed += _reference_time(header, scan_start, half_life)
    else:
        elapsed += _acquisition_time(header, scan_start) + _mean_activity_time(header, half_life)
    return undecayed * 2 ** (elapsed / half_life)


def _uptake_time(tracer: Dataset, scan_start: Moment, half_life: float) -> float:
    """The seconds from the injection to the start of the scan."""
    injection, keyword = _injection(tracer)
    longest = LATEST_START * half_life
    if longest < DAY + EARLIEST_START:
        # The times of day are enough. That is safer, as anonymisers shift some dates and not all.
        uptake = (scan_start.time - injection.time - EARLIEST_START) % DAY + EARLIEST_START
    elif injection.day is None:
        reason = "and a long-lived radionuclide needs the date of its injection"
        raise _unusable(tracer, "RadiopharmaceuticalStartDateTime", reason)
    elif scan_start.day is None:
        raise _unusable(Dataset(), "AcquisitionDate")
    else:
        uptake = (scan_start.day - injection.day) * DAY + scan_start.time - injection.time
    if not EARLIEST_START <= uptake <= longest:
        reason = f"which is after the scan began, or over {LATEST_START} half-lives before"
        raise _unusable(tracer, keyword, reason)
    return uptake


def _injection(tracer: Dataset) -> tuple[Moment, str]:
    """When the tracer was injected, and the element that says so."""
    dated, undated = "RadiopharmaceuticalStartDateTime", "RadiopharmaceuticalStartTime"
    stamp = text_of(tracer, dated)
    time_with_date = parse_time(stamp[8:])
    time_alone = parse_time(text_of(tracer, undated))
    if time_with_date is None:
        if time_alone is None:
            raise _unusable(tracer, undated, f"and its {dated} gives no time either")
        return Moment(parse_day(stamp[:8]), time_alone), undated
    if time_alone is not None and abs(time_alone - time_with_date) > 60:
        raise _unusable(tracer, undated, f"but its {dated} is {stamp}")
    return Moment(parse_day(stamp[:8]), time_with_date), dated


def _reference_time(header: Dataset, scan_start: Moment, half_life: float) -> float:
    """The time to which the scanner corrected for decay, in seconds from the scan's start."""
    for element in DECAY_REFERENCES:
        time = parse_time(str(element.value(header) or "").strip()[8:])
        if time is not None and abs(_seconds_from(scan_start, time)) <= LARGEST_OFFSET:
            return _seconds_from(scan_start, time)

    # The standard makes it the SeriesTime, but later processing may overwrite that with its own.
    time = parse_time(text_of(header, "SeriesTime"))
    day = parse_day(text_of(header, "SeriesDate"))
    if time is not None:
        offset = _seconds_from(scan_start, time)
        if day is not None and scan_start.day is not None:
            offset = (day - scan_start.day) * DAY + time - scan_start.time
        if -LARGEST_OFFSET <= offset < 1:
            return offset

    # FrameReferenceTime runs from the reference time to a point in the slice's acquisition.
    # For GE that point is the start, and for others it is when the activity was at its mean.
    frame_time = _acquisition_time(header, scan_start)
    if not text_of(header, "Manufacturer").upper().startswith("GE"):
        frame_time += _mean_activity_time(header, half_life)
    return frame_time - _number(header, "FrameReferenceTime") / 1000


def _acquisition_time(header: Dataset, scan_start: Moment) -> float:
    """When this slice's acquisition began, in seconds from the scan's start."""
    text = text_of(header, "AcquisitionTime") or text_of(header, "AcquisitionDateTime")[8:]
    time = parse_time(text)
    if time is None:
        raise _unusable(header, "AcquisitionTime")
    return _seconds_from(scan_start, time)


def _mean_activity_time(header: Dataset, half_life: float) -> float:
    """How many seconds into the slice's acquisition the decaying activity equals its mean."""
    decay_constant = math.log(2) / half_life
    decay = decay_constant * _positive(header, "ActualFrameDuration") / 1000
    mean_activity = -math.expm1(-decay) / decay
    return -math.log(mean_activity) / decay_constant


def _seconds_from(start: Moment, time: float) -> float:
    """The seconds from `start` to a time of day, which is taken to lie within 12 hours of it."""
    return (time - start.time + DAY / 2) % DAY - DAY / 2


def _number(dataset: Dataset, keyword: str) -> float:
    """An element that must be a finite number."""
    try:
        number = float(text_of(dataset, keyword))
    except ValueError:
        raise _unusable(dataset, keyword) from None
    if not math.isfinite(number):
        raise _unusable(dataset, keyword)
    return number


def _positive(dataset: Dataset, keyword: str) -> float:
    """An element that must be a positive number."""
    number = _number(dataset, keyword)
    if number <= 0:
        raise _unusable(dataset, keyword)
    return number


def _unusable(dataset: Dataset, keyword: str, reason: str = "") -> ValueError:
    """The error for an element that prevents the conversion."""
    fault = f"its {keyword} {Tag(keyword)} is {text_of(dataset, keyword) or 'missing'}"
    if reason:
        fault += f", {reason}"
    return ValueError(
        f"The PET series cannot be converted to SUV: {fault}. "
        "Correct its headers, or convert it to SUV yourself and save it as NIfTI."
    )
