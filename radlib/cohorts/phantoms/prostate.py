"""A one-site cohort of graded prostate tumours, with T2W and ADC."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from radlib.cohorts.phantoms.gland import Anatomy, draw_anatomy
from radlib.cohorts.phantoms.scanning import Scanner, scan_dwi, scan_t2w, scanner_adc
from radlib.cohorts.phantoms.writing import Row, write_cohort, write_image
from radlib.imaging.grids import image_like

GRADE_COUNTS = (30, 39, 17, 7, 6)  # ISUP 1 to 5 in Chaddad et al. 2018, Table 1
SCANNER = Scanner()


@dataclass(frozen=True)
class Patient:
    """A simulated patient whose diffusion scan has been made.

    Attributes
    ----------
    number : int
        The patient's place in the cohort, from 1.
    grade : int
        The lesion's ISUP grade.
    anatomy : Anatomy
        The prostate, its lesion and the pelvis about them.
    adc : SimpleITK.Image
        The scanner's ADC map.
    rng : numpy.random.Generator
        The patient's own random numbers, for any further scan.
    """

    number: int
    grade: int
    anatomy: Anatomy
    adc: sitk.Image
    rng: np.random.Generator


def prostate_phantom(*, patients: int = 60, effect: float = 1.0, seed: int = 0) -> Path:
    """Simulate a cohort of prostate MRI, with one graded lesion in each patient.

    The higher its grade, the more heterogeneous a lesion is, and the lower its ADC. Its size does
    not depend on the grade.

    Parameters
    ----------
    patients : int, default 60
        The number of patients.
    effect : float, default 1.0
        The strength of the link from grade to image. At 0, nothing in the images depends on grade.
    seed : int, default 0
        The seed of the random numbers. The same arguments give the same voxels.

    Returns
    -------
    pathlib.Path
        The cohort table. It has each lesion's ``isup`` grade, ``zone`` and position (``x``, ``y``,
        ``z``), the images ``t2w`` and ``adc``, and the masks ``mask``, ``gland`` and ``zones``.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.read_csv(prostate_phantom(patients=2))
    >>> table["t2w"].tolist()
    ['phantom-001/t2w.nii', 'phantom-002/t2w.nii']
    """
    check_settings(patients=patients, effect=effect, seed=seed)

    def rows(folder: Path) -> Iterator[Row]:
        for patient in draw_patients(patients, effect, seed):
            yield from write_patient(
                folder / f"phantom-{patient.number:03}",
                patient.anatomy,
                [patient.grade],
                SCANNER,
                patient.rng,
                adc=patient.adc,
            )

    settings = {"patients": int(patients), "effect": float(effect), "seed": int(seed)}
    return write_cohort("prostate", settings, rows)


def draw_patients(patients: int, effect: float, seed: int) -> Iterator[Patient]:
    """Draw the patients of `prostate_phantom`, without writing any file.

    Parameters
    ----------
    patients : int
        The number of patients.
    effect : float
        The strength of the link from grade to image.
    seed : int
        The seed of the random numbers.

    Yields
    ------
    Patient
        Each patient in turn.
    """
    grades = draw_grades(patients, np.random.default_rng([seed, 0]))
    for number, grade in enumerate(grades, 1):
        rng = np.random.default_rng([seed, number])
        anatomy = draw_anatomy(rng, [aggression(grade, effect)])
        adc = scanner_adc(scan_dwi(anatomy, SCANNER, rng), SCANNER)
        yield Patient(number, grade, anatomy, adc, rng)


def check_settings(*, effect: float, seed: int, patients: int = 1) -> None:
    """Raise a ValueError unless the arguments that every phantom takes make sense.

    Parameters
    ----------
    effect : float
        It must be finite.
    seed : int
        It must be a whole number, 0 or more.
    patients : int, default 1
        It must be a whole number, 1 or more.
    """
    for name, value, least in (("patients", patients, 1), ("seed", seed, 0)):
        if not isinstance(value, Integral) or value < least:
            raise ValueError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    if not isinstance(effect, Real) or not math.isfinite(effect):
        raise ValueError(f"effect must be a finite number, not {effect!r}.")


def draw_grades(
    patients: int, rng: np.random.Generator, counts: Sequence[int] = GRADE_COUNTS
) -> list[int]:
    """Share out grades in fixed proportions, in a random order.

    Parameters
    ----------
    patients : int
        The number of grades to draw.
    rng : numpy.random.Generator
        The source of the order.
    counts : sequence of int, optional
        How common each grade is, from grade 1 up. The default is the JIM paper's cohort.

    Returns
    -------
    list of int
        Grades from 1, as near to the proportions of `counts` as whole patients allow.
    """
    quantiles = (np.arange(patients) + 0.5) / patients * sum(counts)
    grades = 1 + np.searchsorted(np.cumsum(counts), quantiles)
    return rng.permutation(grades).tolist()


def aggression(grade: int, effect: float) -> float:
    """Turn a grade into the score that sets a lesion's appearance.

    Parameters
    ----------
    grade : int
        The ISUP grade.
    effect : float
        The change in the score from one grade to the next.

    Returns
    -------
    float
        The score for `draw_anatomy`. It is 0 for grade 2.
    """
    return effect * (grade - 2)


def write_patient(
    folder: Path,
    anatomy: Anatomy,
    grades: Sequence[int],
    scanner: Scanner,
    rng: np.random.Generator,
    *,
    site: str = "A",
    adc: sitk.Image | None = None,
) -> list[Row]:
    """Scan a patient's T2W image, and write it with its masks.

    Parameters
    ----------
    folder : pathlib.Path
        The patient's own folder. Its name is the patient's id.
    anatomy : Anatomy
        The patient.
    grades : sequence of int
        The ISUP grade of each of the anatomy's lesions.
    scanner : Scanner
        The machine and protocol.
    rng : numpy.random.Generator
        The source of the scan's noise and shading.
    site : str, default "A"
        The name of the hospital.
    adc : SimpleITK.Image, optional
        An ADC map to write too.

    Returns
    -------
    list of dict
        A row of the cohort table for each lesion.
    """
    t2w, truth = scan_t2w(anatomy, scanner, rng)
    scans = {"t2w": write_image(t2w, folder, "t2w")}
    if adc is not None:
        scans["adc"] = write_image(adc, folder, "adc")
    gland = write_image(image_like(truth.zones > 0, t2w), folder, "gland")
    zones = write_image(image_like(truth.zones, t2w), folder, "zones")

    rows = []
    for number, (lesion, grade) in enumerate(zip(anatomy.lesions, grades, strict=True), 1):
        x, y, z = np.round(anatomy.position(lesion), 3)
        mask = write_image(image_like(truth.lesions == number, t2w), folder, f"lesion{number}")
        row: Row = {
            "case_id": f"{folder.name}-{number}",
            "patient_id": folder.name,
            "site": site,
            "zone": lesion.zone,
            "isup": grade,
            "x": x,
            "y": y,
            "z": z,
            **scans,
            "mask": mask,
            "gland": gland,
            "zones": zones,
        }
        rows.append(row)
    return rows
