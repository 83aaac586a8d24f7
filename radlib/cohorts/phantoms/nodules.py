"""Small T2W crops of nodules, with every trap that a study of one's own must avoid."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from radlib.cohorts.phantoms.prostate import check_settings
from radlib.cohorts.phantoms.writing import Row, write_cohort, write_image

# Each site's share of invasive nodules, its scanner's gain and noise, and its pixel in mm.
SITES = {
    "North": (0.25, 1.0, 4.0, 0.7),
    "South": (0.55, 3.2, 7.0, 0.8),
    "East": (0.40, 0.4, 5.0, 0.6),
    "West": (0.45, 2.0, 6.0, 0.75),
}
SLICES, SLICE_MM, WIDTH_MM = 7, 4.0, 40.0


def nodule_phantom(
    *,
    patients: int = 150,
    effect: float = 1.0,
    seed: int = 0,
    sites: tuple[str, ...] = ("North", "South", "East"),
) -> Path:
    """Simulate small T2W crops of nodules, with the traps that a study must avoid.

    Invasive nodules are larger, come with a higher blood marker, and are commoner at some sites,
    whose scanners differ. Every fifth patient has two nodules, and a few have no marker. Age
    predicts nothing. The only thing that radiomics can add is texture: invasive nodules have a
    finer grain.

    Parameters
    ----------
    patients : int, default 150
        The number of patients.
    effect : float, default 1.0
        How much finer the grain of invasive nodules is. At 0, radiomics has nothing to add.
    seed : int, default 0
        The seed of the random numbers. The same arguments give the same voxels.
    sites : tuple of str, default ("North", "South", "East")
        Any of "North", "South", "East" and "West". They take patients in turn. The default leaves
        "West" for an external test.

    Returns
    -------
    pathlib.Path
        The cohort table, with a row for each nodule. Its outcome is ``invasive``, its clinical
        columns are ``age`` and ``marker``, and its files are ``t2w`` and ``mask``.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.read_csv(nodule_phantom(patients=5))
    >>> len(table), table["patient_id"].nunique()
    (6, 5)
    """
    check_settings(patients=patients, effect=effect, seed=seed)
    if not sites or not set(sites) <= set(SITES):
        raise ValueError(f"sites must be some of {', '.join(SITES)}, not {sites!r}.")

    def rows(folder: Path) -> Iterator[Row]:
        for index in range(patients):
            site = sites[index % len(sites)]
            yield from _patient(folder / "images", index, site, effect, seed)

    settings = {"patients": int(patients), "effect": float(effect), "seed": int(seed)}
    return write_cohort("nodules", settings | {"sites": list(sites)}, rows)


def _patient(folder: Path, index: int, site: str, effect: float, seed: int) -> Iterator[Row]:
    """Write one patient's images, and yield a row for each nodule."""
    rng = np.random.default_rng([seed, list(SITES).index(site), index])
    patient = f"{site}-{seed}-{index + 1:04}"
    invasive_share = SITES[site][0]
    invasive = int(rng.random() < invasive_share)
    grain = 1.3 * np.exp(rng.normal(-0.6 * effect * invasive, 0.2))
    marker = round(np.exp(rng.normal(1.5 + 0.3 * invasive, 0.6)), 1)
    marker_is_missing = index % 23 == 0
    age = rng.integers(45, 85)
    nodules = 2 if index % 5 == 4 else 1
    for number in range(1, nodules + 1):
        radius = np.clip(np.exp(rng.normal(2.05 + 0.15 * invasive, 0.22)), 4, 14)
        image, mask = _scan(radius, grain, site, rng)
        case = f"{patient}-{number}"
        yield {
            "case_id": case,
            "patient_id": patient,
            "site": site,
            "invasive": invasive,
            "age": age,
            "marker": "" if marker_is_missing else marker,
            "t2w": write_image(image, folder, f"{case}_t2w"),
            "mask": write_image(mask, folder, f"{case}_mask"),
        }


def _scan(
    radius: float, grain: float, site: str, rng: np.random.Generator
) -> tuple[sitk.Image, sitk.Image]:
    """Simulate one nodule on a site's scanner. Give its image and its mask."""
    _, gain, noise, pixel = SITES[site]
    shape = np.array([SLICES, *[round(WIDTH_MM / pixel)] * 2])
    spacing = np.array([SLICE_MM, pixel, pixel])

    def mottle(mm: float) -> np.ndarray:
        field = ndimage.gaussian_filter(rng.normal(size=shape), mm / spacing, mode="wrap")
        return field / field.std()

    offsets = (np.indices(tuple(shape)).T - (shape - 1) / 2) * spacing
    inside = radius * (1 + 0.1 * mottle(5)) > np.linalg.norm(offsets, axis=-1).T
    tissue = np.where(inside, 150 + 20 * mottle(grain), 100 + 15 * mottle(3))
    values = gain * (tissue + rng.normal(0, noise, shape))
    image = sitk.GetImageFromArray(values.astype(np.float32))
    mask = sitk.GetImageFromArray(inside.astype(np.uint8))
    for each in (image, mask):
        each.SetSpacing(spacing[::-1].tolist())
    return image, mask
