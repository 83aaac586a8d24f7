"""A cohort of bladders with known walls, and tumours that invade them to known depths."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import SimpleITK as sitk

from radlib.cohorts.phantoms.pelvis import pelvis
from radlib.cohorts.phantoms.prostate import check_settings, draw_grades
from radlib.cohorts.phantoms.scanning import Scanner, scan_t2w
from radlib.cohorts.phantoms.space import Pose, Triple, mottle, triple, warp
from radlib.cohorts.phantoms.tissues import PROPERTIES, Maps, Tissue
from radlib.cohorts.phantoms.writing import Row, write_cohort, write_image
from radlib.imaging.grids import image_like

STAGES = ("Ta", "T1", "T2", "T3", "T4")
SHARES = (14, 7, 9, 14, 6)  # with ten Ta patients set aside, half of fifty are beyond T2
IN_WALL = (0, 0.2, 0.8, 1, 1)  # the share of the wall's thickness that each stage crosses
IN_FAT = (0, 0, 0, 4, 8)  # how far each stage goes on into the fat, in mm
TUMOUR_T2 = 78
SCANNER = Scanner(
    pixel=0.9, thickness=4.5, blur=0.6, field_of_view=(135, 135, 72), middle=(0, 0, 0)
)


@dataclass(frozen=True)
class Tumour:
    """A tumour on the bladder's wall.

    Attributes
    ----------
    direction : tuple of float
        The direction in which it lies, from the bladder's centre.
    radius : float
        Its radius, in mm.
    depth : float
        How far it invades, in mm beyond the wall's inner surface.
    """

    direction: Triple
    radius: float
    depth: float


@dataclass(frozen=True)
class Anatomy:
    """A patient's bladder and pelvis, which can be sampled on any grid.

    Attributes
    ----------
    pose : Pose
        Where the patient lies in the scanner.
    radii : tuple of float
        The half-axes of the lumen in mm. It is an ellipsoid, smoothly bent.
    wall : float
        The thickness of the wall, in mm.
    tumours : tuple of Tumour
        The tumours.
    seed : int
        It chooses the shapes and textures of the tissues.
    """

    pose: Pose
    radii: Triple
    wall: float
    tumours: tuple[Tumour, ...]
    seed: int

    def maps(self, grid: sitk.Image, motion: sitk.Transform | None = None) -> Maps:
        """Give the truth at the centre of each voxel of a scan.

        Parameters
        ----------
        grid : SimpleITK.Image
            The scan. Only its geometry is used.
        motion : SimpleITK.Transform, optional
            The patient's movement before that scan.

        Returns
        -------
        Maps
            The tissues and their properties, as (z, y, x) arrays.
        """
        points = self.pose.points(grid, motion)
        # The pelvis above the prostate: a gland of negative height takes its organs out of view.
        maps = pelvis(points + _column((0, -18, 36)), (20, 24, -70), self.seed)
        grain = mottle(points, (1.1, 1.1, 2), [self.seed, 3])
        bent = warp(points, 2.2, [self.seed, 4])
        scaled = bent / _column(self.radii)
        size = np.linalg.norm(scaled, axis=0) + 1e-6
        # Millimetres outside the inner surface: the ellipsoid's equation over its gradient.
        gradient = np.linalg.norm(scaled / _column(self.radii), axis=0) + 1e-6
        height = (size - 1) * size / gradient

        def paint(region: np.ndarray, tissue: Tissue, mottling: float, t2: float = 0) -> None:
            maps.labels[region] = tissue
            maps.t2[region] = (t2 or PROPERTIES[tissue].t2) * (1 + mottling * grain[region])

        paint(height < self.wall + 3, Tissue.FAT, 0.04)
        paint(height < self.wall, Tissue.BLADDER_WALL, 0.08)
        paint(height < 0, Tissue.URINE, 0.005)
        for number, tumour in enumerate(self.tumours, 1):
            direction = np.array(tumour.direction)
            base = direction / np.linalg.norm(direction / self.radii)  # on the inner surface
            distance = np.linalg.norm(bent - _column(base), axis=0)
            relative_radius = distance / tumour.radius + 0.07 * grain
            if tumour.depth > self.wall:
                # A tumour that has reached the fat sends dark strands into it.
                nearby = relative_radius < 1 + 0.15 * (tumour.depth - self.wall)
                maps.t2[nearby & (maps.labels == Tissue.FAT) & (grain > 0.6)] *= 0.7
            mass = (relative_radius < 1) & (height < tumour.depth) & (maps.lesions == 0)
            paint(mass, Tissue.LESION, 0.1, TUMOUR_T2)
            maps.lesions[mass] = number
        return maps


def _column(vector: Triple | np.ndarray) -> np.ndarray:
    """Shape a vector so that it broadcasts against a grid of points."""
    return np.array(vector, np.float32).reshape(3, 1, 1, 1)


def draw_bladder(rng: np.random.Generator, invasion: float, second: bool = False) -> Anatomy:
    """Draw a random patient with a bladder tumour.

    Parameters
    ----------
    rng : numpy.random.Generator
        The source of random numbers.
    invasion : float
        The tumour's stage, from 0 for Ta to 4 for T4. It sets the depth, and loosely the size.
    second : bool, default False
        Whether to add a second tumour, which is small and superficial.

    Returns
    -------
    Anatomy
        The patient, to pass to `scan_t2w`.
    """
    wall, angle = rng.uniform((3, 0), (5, 2 * np.pi)).tolist()
    depth = wall * np.interp(invasion, range(5), IN_WALL) + np.interp(invasion, range(5), IN_FAT)
    radius = rng.uniform(9, 15) + 1.2 * invasion

    def direction(azimuth: float) -> Triple:
        return float(np.cos(azimuth)), float(np.sin(azimuth)), float(rng.uniform(-0.3, 0.3))

    tumours = [Tumour(direction(angle), float(radius), float(depth))]
    if second:
        tumours.append(Tumour(direction(angle + rng.uniform(2.2, 4)), float(rng.uniform(6, 9)), 0))
    pose = Pose(triple(rng.uniform(-15, 15, 3)), float(rng.uniform(-6, 6)))
    radii = triple(np.array([33, 28, 22]) * rng.uniform(0.9, 1.1) * rng.uniform(0.93, 1.07, 3))
    return Anatomy(pose, radii, wall, tuple(tumours), int(rng.integers(2**31)))


def bladder_phantom(*, patients: int = 50, effect: float = 1.0, seed: int = 0) -> Path:
    """Simulate T2W scans of bladders, whose tumours invade the wall to known depths.

    Parameters
    ----------
    patients : int, default 50
        The number of patients. About a quarter of them have a second, superficial tumour.
    effect : float, default 1.0
        A number from 0 to 1. At 1, a tumour's depth, and loosely its size, follow its stage. At 0
        they follow a stage drawn at random, so nothing in the images depends on the table's
        ``t_stage``.
    seed : int, default 0
        The seed of the random numbers. The same arguments give the same voxels.

    Returns
    -------
    pathlib.Path
        The cohort table, with each patient's ``t_stage``, the image ``t2w``, and the masks
        ``tumours``, ``lumen`` and ``wall``. The file ``tumours.csv`` beside it has each tumour's
        label, stage and depth.

    Examples
    --------
    >>> import pandas as pd
    >>> pd.read_csv(bladder_phantom(patients=2)).columns.tolist()
    ['case_id', 't_stage', 't2w', 'tumours', 'lumen', 'wall']
    """
    check_settings(patients=patients, effect=effect, seed=seed)
    if not 0 <= effect <= 1:
        raise ValueError(f"effect must be from 0 to 1, not {effect!r}.")

    def rows(folder: Path) -> Iterator[Row]:
        cohort_rng = np.random.default_rng([seed, 0])
        stages = np.array(draw_grades(patients, cohort_rng, SHARES)) - 1
        invasions = effect * stages + (1 - effect) * cohort_rng.permutation(stages)
        tumours = []
        for number, (stage, invasion) in enumerate(zip(stages, invasions, strict=True), 1):
            case_id = f"phantom-{number:03}"
            rng = np.random.default_rng([seed, number])
            anatomy = draw_bladder(rng, invasion, second=rng.random() < 0.25)
            files = _write_patient(folder / case_id, anatomy, rng)
            yield {"case_id": case_id, "t_stage": STAGES[stage], **files}
            for label, tumour in enumerate(anatomy.tumours, 1):
                t_stage = STAGES[stage] if label == 1 else "Ta"
                tumours.append((case_id, label, t_stage, tumour.depth, anatomy.wall))
        columns = ["case_id", "label", "t_stage", "depth_mm", "wall_mm"]
        table = pd.DataFrame(tumours, columns=columns).round(2)
        table.to_csv(folder / "tumours.csv", index=False, lineterminator="\n")

    settings = {"patients": int(patients), "effect": float(effect), "seed": int(seed)}
    return write_cohort("bladder", settings, rows)


def _write_patient(folder: Path, anatomy: Anatomy, rng: np.random.Generator) -> dict[str, Path]:
    """Scan a patient with a random gain, and write the image and its three masks."""
    scanner = replace(SCANNER, gain=float(rng.uniform(2, 6)))
    t2w, truth = scan_t2w(anatomy, scanner, rng)
    images = {
        "t2w": t2w,
        "tumours": image_like(truth.lesions, t2w),
        "lumen": image_like(truth.labels == Tissue.URINE, t2w),
        "wall": image_like(truth.labels == Tissue.BLADDER_WALL, t2w),
    }
    return {name: write_image(image, folder, name) for name, image in images.items()}
