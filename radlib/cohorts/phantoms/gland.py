"""One patient's prostate: zones, nodules, urethra and lesions, set in the pelvis."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import SimpleITK as sitk
from scipy.spatial import KDTree
from scipy.special import expit

from radlib.cohorts.phantoms.pelvis import pelvis
from radlib.cohorts.phantoms.space import Pose, Triple, ellipse, mottle, triple, warp
from radlib.cohorts.phantoms.tissues import Maps, Tissue

ZONES = {"PZ": 1, "TZ": 2}
NODULES = 110


@dataclass(frozen=True)
class Lesion:
    """A tumour in the prostate.

    Attributes
    ----------
    centre : tuple of float
        Its centre in the body's coordinates. `Anatomy.position` gives the scanner's.
    radii : tuple of float
        Its half-axes in mm: along the capsule, across it, and up.
    zone : str
        "PZ" for the peripheral zone, or "TZ" for the transition zone.
    t2 : float
        Its mean pseudo-T2, in ms.
    adc : float
        Its mean ADC, in 1e-6 mm²/s.
    heterogeneity : float
        The standard deviation of its texture, as a share of its T2 and of its ADC.
    """

    centre: Triple
    radii: Triple
    zone: str
    t2: float
    adc: float
    heterogeneity: float


@dataclass(frozen=True)
class Anatomy:
    """A patient's prostate and pelvis, which can be sampled on any grid.

    Use ``dataclasses.replace`` to make a variant of a patient.

    Attributes
    ----------
    seed : int
        It chooses the shapes and textures of the tissues.
    pose : Pose
        Where the patient lies in the scanner.
    radii : tuple of float
        The gland's half-axes in mm: left, back and up.
    hyperplasia : float
        The transition zone's width, as a share of the gland's.
    lesions : tuple of Lesion
        The tumours.
    """

    seed: int
    pose: Pose
    radii: Triple
    hyperplasia: float
    lesions: tuple[Lesion, ...] = ()

    def position(self, lesion: Lesion) -> Triple:
        """Give a lesion's centre as a cohort table would.

        Parameters
        ----------
        lesion : Lesion
            One of the patient's lesions.

        Returns
        -------
        tuple of float
            Its centre in the scanner's LPS millimetres.
        """
        return self.pose.in_scanner(lesion.centre)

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
        bent = self._bend(points)
        maps = pelvis(bent, self.radii, self.seed)
        inside = ellipse(bent[0], bent[1], *self.radii[:2]) < 2  # a cheap first cut
        inside[inside] = self._capsule(bent[:, inside]) < 1
        gland = self._gland(bent[:, inside])
        for number, lesion in enumerate(self.lesions, 1):
            _paint_lesion(gland, points[:, inside], lesion, number, self.seed)
        for name, values in vars(gland).items():
            getattr(maps, name)[inside] = values
        return maps

    def _bend(self, points: np.ndarray) -> np.ndarray:
        """Apply this patient's own smooth distortion."""
        return warp(points, 1.5, [self.seed, 10])

    def _in_radii(self, points: np.ndarray) -> list[np.ndarray]:
        """Express each coordinate as a share of the gland's half-axis."""
        return [coordinate / radius for coordinate, radius in zip(points, self.radii, strict=True)]

    def _capsule(self, points: np.ndarray) -> np.ndarray:
        """Evaluate the gland's shape, which is under 1 inside it and 1 on its capsule."""
        x, y, z = self._in_radii(points)
        # The gland is broad at the back and the base, and the rectum makes a groove behind it.
        behind = y > 0
        taper = 1 + 0.13 * np.clip(y, -1, 1) + 0.12 * np.clip(z, -1, 1)
        groove = 1 + np.where(behind, 0.13, 0) / (1 + 14 * x * x)
        rear_corners = 1 - np.where(behind, 0.25, 0) * np.abs(x).clip(0, 1)
        return (x / taper) ** 2 + (y * groove) ** 2 * rear_corners + z * z

    def _transition(self, points: np.ndarray) -> np.ndarray:
        """Evaluate the transition zone's shape: under 1 in two lobes at the front and the base."""
        x, y, z = self._in_radii(points)
        size = self.hyperplasia
        lobes = ellipse(np.abs(x) - 0.2 * size, y + 0.92 - size, 0.8 * size, size + 0.04)
        return lobes + ((z - 0.25) / 1.05) ** 2

    def _gland(self, points: np.ndarray) -> Maps:
        """Draw the zones and their textures, at points that lie inside the gland."""
        x, y, z = points
        depth = self.radii[1]
        capsule, transition = self._capsule(points), self._transition(points)
        stroma = (y < -0.66 * depth + 0.2 * np.abs(z) - 0.035 * x * x) & (capsule > 0.35)
        urethra = ellipse(x, y - 1.5 + 0.45 * np.maximum(z, 0) - 0.7 * np.abs(x), 1.9, 1.2)

        labels = np.full(x.shape, Tissue.PERIPHERAL_ZONE, np.uint8)
        labels[transition < 1.08] = Tissue.CAPSULE  # the surgical pseudocapsule
        labels[transition < 0.92] = Tissue.TRANSITION_ZONE
        labels[capsule > 0.91] = Tissue.CAPSULE
        labels[stroma | (urethra < 2.6)] = Tissue.STROMA
        labels[urethra < 1] = Tissue.URETHRA
        maps = Maps.of(labels)
        central = (transition < 1) | stroma | (urethra < 2.6)
        maps.zones[:] = np.where(central, ZONES["TZ"], ZONES["PZ"])

        # Ducts fan out from the urethra, so the peripheral zone is streaked along its radii.
        fan = np.stack([15 * np.arctan2(x, y + 4), np.hypot(x, y + 4), z])
        streaks = np.maximum(mottle(fan, (0.6, 3, 3), [self.seed, 11]) - 0.3, 0)
        patches = mottle(points, 2.5, [self.seed, 12])
        grain = mottle(points, (0.6, 0.6, 1.5), [self.seed, 13])
        variation = 0.04 * grain
        peripheral = labels == Tissue.PERIPHERAL_ZONE
        variation[peripheral] += 0.05 * patches[peripheral] - 0.16 * streaks[peripheral] + 0.03
        nodular = labels == Tissue.TRANSITION_ZONE
        variation[nodular] += self._nodules(points[:, nodular]) + 0.05 * grain[nodular]
        maps.t2[:] *= 1 + variation
        maps.adc[:] *= 1 + 0.6 * variation
        return maps

    def _nodules(self, points: np.ndarray) -> np.ndarray:
        """Give the change in T2 from round nodules, bright or dark, each in a dark rim."""
        rng = np.random.default_rng([self.seed, 14])
        centres = rng.uniform(-0.8, 0.8, (NODULES, 3)) * self.radii
        sizes = rng.uniform(3, 5.5, NODULES)
        brightness = rng.uniform(-0.15, 0.6, NODULES)  # stromal nodules are dark, glandular bright
        distance, nearest = KDTree(centres).query(points.T)
        relative_radius = distance / sizes[nearest]
        core = brightness[nearest] * expit(12 * (0.85 - relative_radius))
        rim = 0.22 * np.exp(-40 * (relative_radius - 1) ** 2)
        return core - rim


def _paint_lesion(gland: Maps, points: np.ndarray, lesion: Lesion, number: int, seed: int) -> None:
    """Paint a lobulated mass that lies along the capsule, and stops at it."""
    offset = points - np.array(lesion.centre, np.float32)[:, None]
    x, y, z = warp(1.8 * offset, 2.2, [seed, 20, number]) / 1.8
    angle = float(np.arctan2(lesion.centre[0], 1.6 * lesion.centre[1]))
    along = x * np.cos(angle) - y * np.sin(angle)
    across = x * np.sin(angle) + y * np.cos(angle)
    length, width, height = lesion.radii
    relative_radius = np.sqrt(ellipse(along, across, length, width) + (z / height) ** 2)
    relative_radius *= 1 + 0.07 * mottle(points, 1.5, [seed, 21, number])
    share = expit(16 * (1 - relative_radius))  # of tumour in each voxel, so that its edge is soft
    texture = np.exp(lesion.heterogeneity * mottle(points, (0.8, 0.8, 1.5), [seed, 22, number]))
    texture /= np.exp(lesion.heterogeneity**2 / 2)  # mottling leaves the mean as it was
    gland.t2[:] += share * (lesion.t2 * texture - gland.t2)
    gland.adc[:] += share * (lesion.adc * texture - gland.adc)
    gland.labels[relative_radius < 1] = Tissue.LESION
    gland.lesions[relative_radius < 1] = number


def draw_anatomy(
    rng: np.random.Generator, aggression: Sequence[float], zones: Sequence[str] | None = None
) -> Anatomy:
    """Draw a random patient with a prostate and its tumours, ready to be scanned.

    Parameters
    ----------
    rng : numpy.random.Generator
        The source of random numbers.
    aggression : sequence of float
        One score for each lesion. It is 0 for a tumour of ISUP grade 2, and rises by about 1 with
        each grade. A higher score makes the lesion more heterogeneous and lowers its ADC a little.
        It changes nothing else, not even the random draws.
    zones : sequence of {"PZ", "TZ"}, optional
        The zone of each lesion, peripheral or transition. By default the zones are drawn at random.

    Returns
    -------
    Anatomy
        The patient, to pass to `scan_t2w`.

    Examples
    --------
    >>> mild = draw_anatomy(np.random.default_rng(0), aggression=[-1], zones=["PZ"])
    >>> severe = draw_anatomy(np.random.default_rng(0), aggression=[2], zones=["PZ"])
    >>> severe.lesions[0].adc < mild.lesions[0].adc
    True
    >>> severe.lesions[0].radii == mild.lesions[0].radii
    True
    """
    anatomy = Anatomy(
        seed=int(rng.integers(2**63)),
        pose=Pose(triple(rng.normal((0, 20, -10), (4, 8, 15))), float(rng.uniform(0, 12))),
        radii=triple(rng.uniform((21, 16.5, 16.5), (25, 20, 19.5))),
        hyperplasia=float(rng.uniform(0.6, 0.74)),
    )
    if zones is None:
        zones = ["PZ" if rng.random() < 0.65 else "TZ" for _ in aggression]
    for score, zone in zip(aggression, zones, strict=True):
        # Tumours of one grade differ, so no feature can distinguish the grades without error.
        lesion = Lesion(
            centre=_lesion_centre(anatomy, zone, rng),
            radii=triple(rng.uniform(0.88, 1.12) * rng.uniform((9, 6.5, 7), (11, 8, 9))),
            zone=zone,
            t2=float(rng.normal(60, 3)),
            adc=float(rng.normal(900, 70) - 120 * np.tanh(score / 2)),
            heterogeneity=float(0.02 + 0.36 * expit(1.5 * (score + rng.normal(0, 0.35)) - 0.3)),
        )
        anatomy = replace(anatomy, lesions=(*anatomy.lesions, lesion))
    return anatomy


def _lesion_centre(anatomy: Anatomy, zone: str, rng: np.random.Generator) -> Triple:
    """Choose a point well inside the zone, as far as can be from earlier lesions."""
    if zone not in ZONES:
        raise ValueError(f"A lesion's zone must be one of {list(ZONES)}, not {zone!r}.")
    points = (rng.uniform(-1, 1, (3000, 3)) * anatomy.radii * (1, 1, 0.4)).T
    bent = anatomy._bend(points)
    transition = anatomy._transition(bent)
    in_zone = {"PZ": (transition > 1.25) & (bent[1] > 0), "TZ": transition < 0.7}
    clear_of_capsule = anatomy._capsule(bent) < 0.62
    clear_of_urethra = np.abs(bent[0]) > 6
    places = points.T[in_zone[zone] & clear_of_capsule & clear_of_urethra]
    if not anatomy.lesions:
        return triple(places[0])
    clearance, _ = KDTree([lesion.centre for lesion in anatomy.lesions]).query(places)
    return triple(places[clearance.argmax()])
