"""A cohort of graded prostate tumours with T2W, diffusion and contrast-enhanced series."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from radlib.cohorts.phantoms.gland import draw_anatomy
from radlib.cohorts.phantoms.prostate import aggression, check_settings, draw_grades, write_patient
from radlib.cohorts.phantoms.scanning import Scanner, scan_dce, scan_dwi
from radlib.cohorts.phantoms.tissues import Tissue
from radlib.cohorts.phantoms.writing import Row, write_cohort, write_dce, write_dwi
from radlib.recipes.radiogenomics import mrdi

GRADE_COUNTS = (12, 29, 19, 11, 9)  # both imaging cohorts of Dinis Fernandes et al. 2023, Table 1
TIMES = np.arange(36) * 4.0
SCANNER = Scanner(pixel=0.7, field_of_view=(70, 70, 42), middle=(0, 0, 0))

# A, mu, kep and kappa: typical values, chosen so that the curves look right.
PERFUSION = {
    Tissue.FAT: (0.05, 25, 0.0, 0.1),
    Tissue.MUSCLE: (0.25, 25, 0.0, 0.05),
    Tissue.VESSEL: (2.5, 5, 1.0, 0.8),
    Tissue.RECTAL_WALL: (0.6, 16, 0.05, 0.1),
    Tissue.MUCOSA: (0.9, 14, 0.1, 0.15),
    Tissue.BLADDER_WALL: (0.6, 18, 0.05, 0.1),
    Tissue.VESICLE: (0.5, 20, 0.05, 0.1),
    Tissue.CAPSULE: (0.7, 16, 0.05, 0.1),
    Tissue.PERIPHERAL_ZONE: (0.7, 18, 0.03, 0.08),
    Tissue.TRANSITION_ZONE: (1.1, 13, 0.1, 0.15),
    Tissue.STROMA: (0.5, 20, 0.03, 0.08),
    Tissue.URETHRA: (0.6, 16, 0.05, 0.1),
}


def perfusion_phantom(*, patients: int = 35, effect: float = 1.0, seed: int = 0) -> Path:
    """Simulate prostate MRI with T2W, diffusion and contrast-enhanced series, and one lesion each.

    The higher its grade, the more heterogeneous a lesion is, and the lower its ADC. Its enhancement
    follows the dispersion model (MRDI), with a higher amplitude A and a faster wash-out at higher
    grades. Each patient also has a hidden *trait*, a standard normal number that is independent of
    grade. The trait raises the lesion's A and nothing else.

    Parameters
    ----------
    patients : int, default 35
        The number of patients.
    effect : float, default 1.0
        The strength of the link from grade to image. At 0, nothing in the images depends on grade.
    seed : int, default 0
        The seed of the random numbers. The same arguments give the same voxels.

    Returns
    -------
    pathlib.Path
        The cohort table, with the images ``t2w``, ``dwi`` and ``dce``, and the masks ``mask``,
        ``gland`` and ``zones``. The file ``truth.csv`` beside it has each patient's grade and
        trait, and the five MRDI parameters of the lesion.

    Examples
    --------
    >>> import pandas as pd
    >>> table = perfusion_phantom(patients=1)
    >>> pd.read_csv(table.with_name("truth.csv")).columns.tolist()
    ['patient_id', 'isup', 'trait', 'a', 'mu', 't0', 'kep', 'kappa']
    """
    check_settings(patients=patients, effect=effect, seed=seed)

    def rows(folder: Path) -> Iterator[Row]:
        grades = draw_grades(patients, np.random.default_rng([seed, 0, 1]), GRADE_COUNTS)
        truth = []
        for number, grade in enumerate(grades, 1):
            patient_folder = folder / f"phantom-{seed}-{number:03}"
            rng = np.random.default_rng([seed, number, 1])
            row, planted = _patient(patient_folder, grade, effect, rng)
            truth.append({"patient_id": patient_folder.name, "isup": grade, **planted})
            yield row
        pd.DataFrame(truth).to_csv(folder / "truth.csv", index=False, lineterminator="\n")

    settings = {"patients": int(patients), "effect": float(effect), "seed": int(seed)}
    return write_cohort("perfusion", settings, rows)


def _patient(
    patient_folder: Path, grade: int, effect: float, rng: np.random.Generator
) -> tuple[Row, dict[str, float]]:
    """Write one patient's scans. Give the row of the table, and the values that were planted."""
    trait = rng.normal()
    t0 = rng.uniform(22, 32)
    dose = rng.lognormal(0, 0.05)
    # A scan shows a tumour's grade only roughly.
    score = aggression(grade, effect) + rng.normal(-0.5, 0.8)
    anatomy = draw_anatomy(rng, [score])
    lesion = {
        "a": dose * 1.5 * np.exp(0.25 * trait + 0.06 * score),
        "mu": rng.lognormal(np.log(9), 0.15),
        "t0": t0,
        "kep": rng.lognormal(np.log(0.25) + 0.25 * np.tanh(score / 2), 0.25),
        "kappa": rng.lognormal(np.log(0.3), 0.25),
    }
    curves = {
        tissue: mrdi.curve(TIMES, dose * a, mu, t0, kep, kappa)
        for tissue, (a, mu, kep, kappa) in PERFUSION.items()
    }
    lesion_curve = mrdi.curve(TIMES, **lesion)
    dce = scan_dce(anatomy, SCANNER, rng, TIMES.tolist(), curves, lesion_curves=[lesion_curve])
    (row,) = write_patient(patient_folder, anatomy, [grade], SCANNER, rng)
    row["dwi"] = write_dwi(scan_dwi(anatomy, SCANNER, rng), patient_folder)
    row["dce"] = write_dce(dce, patient_folder)
    return row, {"trait": trait, **lesion}
