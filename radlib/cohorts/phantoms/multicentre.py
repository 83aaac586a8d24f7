"""Six hospitals' raw T2W and diffusion scans of peripheral-zone tumours."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from radlib.cohorts.phantoms.gland import draw_anatomy
from radlib.cohorts.phantoms.prostate import aggression, check_settings, write_patient
from radlib.cohorts.phantoms.scanning import Scanner, scan_dwi
from radlib.cohorts.phantoms.space import triple
from radlib.cohorts.phantoms.writing import Row, write_cohort, write_dwi

# Patients, and tumours of ISUP 1 to 5, in Nketiah et al. 2021, Table 1.
SITES = {
    "A": (17, (5, 8, 4, 1, 1)),
    "B": (15, (1, 9, 7, 0, 0)),
    "C": (21, (10, 11, 1, 4, 1)),
    "D": (16, (3, 7, 9, 0, 1)),
    "E": (8, (6, 1, 1, 1, 1)),
    "F": (10, (5, 0, 4, 0, 2)),
}
# One protocol, as in the paper, on machines that differ. These settings are invented.
SCANNERS = {
    "A": Scanner(gain=4.0, noise=2.5, blur=0.45, bias=0.12),
    "B": Scanner(gain=2.4, noise=3.0, blur=0.40, bias=0.20),
    "C": Scanner(gain=6.5, noise=2.2, blur=0.50, bias=0.10),
    "D": Scanner(gain=3.1, noise=2.8, blur=0.45, bias=0.25),
    "E": Scanner(gain=9.0, noise=2.0, blur=0.55, bias=0.15),
    "F": Scanner(gain=5.0, noise=3.3, blur=0.42, bias=0.18),
}
SCATTER = 0.6  # in grades: tumours of one grade differ, or every model would be perfect
SHIFT_MM, ROTATION_DEGREES = 3.0, 2.0  # the most that a patient moves between scans, on each axis


def multicentre_phantom(*, effect: float = 1.0, seed: int = 0, per_site: int = 21) -> Path:
    """Simulate prostate MRI from six hospitals, with the multicentre paper's sites and grades.

    The whole cohort has 104 tumours in 87 patients. Each hospital has its own scanner, and each
    patient moves a little between the T2W and the diffusion scan. The higher its grade, the more
    heterogeneous a tumour is, and the lower its ADC. Its size does not depend on the grade.

    Parameters
    ----------
    effect : float, default 1.0
        The strength of the link from grade to image. At 0, nothing in the images depends on grade.
    seed : int, default 0
        The seed of the random numbers. The same arguments give the same voxels.
    per_site : int, default 21
        The most patients to keep from each site. The default keeps them all.

    Returns
    -------
    pathlib.Path
        The cohort table, with a row for each tumour. It has the ``site``, the ``isup`` grade, the
        images ``t2w`` and ``dwi``, and the masks ``mask``, ``gland`` and ``zones``.

    References
    ----------
    Nketiah et al., Scientific Reports 2021, 11:2085, doi:10.1038/s41598-021-81272-x, Table 1.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.read_csv(multicentre_phantom(per_site=1))
    >>> table["patient_id"].unique().tolist()
    ['A-01', 'B-01', 'C-01', 'D-01', 'E-01', 'F-01']
    """
    check_settings(patients=per_site, effect=effect, seed=seed)

    def rows(folder: Path) -> Iterator[Row]:
        for site_index, (site, (patients, counts)) in enumerate(SITES.items()):
            site_rng = np.random.default_rng([seed, site_index, 0])
            site_grades = site_rng.permutation(np.repeat(range(1, 6), counts))
            for index in range(min(patients, per_site)):
                # The tumours are dealt out like cards, so the first few patients have two.
                grades = site_grades[index::patients].tolist()
                rng = np.random.default_rng([seed, site_index, index + 1])
                yield from _patient(folder / f"{site}-{index + 1:02}", site, grades, effect, rng)

    settings = {"effect": float(effect), "seed": int(seed), "per_site": int(per_site)}
    return write_cohort("multicentre", settings, rows)


def _patient(
    folder: Path, site: str, grades: list[int], effect: float, rng: np.random.Generator
) -> list[Row]:
    """Write one patient's scans, and give a row for each tumour."""
    scanner = SCANNERS[site]
    scores = [aggression(grade, effect) + rng.normal(0, SCATTER) for grade in grades]
    anatomy = draw_anatomy(rng, scores, ["PZ"] * len(grades))
    shift = SHIFT_MM * rng.uniform(-1, 1, 3)
    rotation = ROTATION_DEGREES * rng.uniform(-1, 1, 3)
    motion = anatomy.pose.motion(triple(shift), triple(rotation))
    dwi = write_dwi(scan_dwi(anatomy, scanner, rng, motion), folder)
    rows = write_patient(folder, anatomy, grades, scanner, rng, site=site)
    return [row | {"dwi": dwi} for row in rows]
