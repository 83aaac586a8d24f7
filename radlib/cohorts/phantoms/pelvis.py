"""The male pelvis around the prostate. Lengths are mm from the gland's centre: left, back, up."""

import numpy as np

from radlib.cohorts.phantoms.space import Triple, ellipse, mottle
from radlib.cohorts.phantoms.tissues import Maps, Tissue
from radlib.cohorts.phantoms.walls import walls

# How strongly each tissue is mottled, as a share of its T2.
MOTTLING = {
    Tissue.FAT: 0.02,
    Tissue.MUSCLE: 0.03,
    Tissue.MARROW: 0.09,
    Tissue.VESSEL: 0.25,
    Tissue.RECTAL_WALL: 0.08,
    Tissue.MUCOSA: 0.17,
    Tissue.BLADDER_WALL: 0.08,
    Tissue.VESICLE: 0.2,
}
# How much a strand of another tissue changes each tissue's T2, in ms.
STRANDS: dict[Tissue, float] = {Tissue.FAT: -22, Tissue.MUSCLE: 13, Tissue.MARROW: -14}


def pelvis(points: np.ndarray, gland: Triple, seed: int) -> Maps:
    """Draw the bones, muscles and organs of a pelvis, and leave room for the prostate.

    Parameters
    ----------
    points : numpy.ndarray
        Positions in the body's coordinates, with (left, back, up) along the first axis.
    gland : tuple of float
        The half-axes of the prostate, in mm. The organs are placed about it.
    seed : int
        It chooses the patient's build and the texture of each tissue.

    Returns
    -------
    Maps
        The truth at each point.
    """
    rng = np.random.default_rng([seed, 0])
    grain = mottle(points, (0.8, 0.8, 2), [seed, 1])
    labels = walls(points * float(rng.uniform(0.95, 1.04)))
    _draw_organs(labels, points, gland, grain, rng)

    maps = Maps.of(labels)
    variation = 1 + _per_tissue(MOTTLING, labels) * grain
    maps.t2[...] *= variation
    maps.adc[...] *= 0.5 + 0.5 * variation
    # Septa in fat, and fat between muscle fibres, run mostly from front to back.
    x, y, z = points
    wavy = np.stack([np.abs(x) + 1.2 * np.sin(0.2 * y + 0.17 * x), y + 9 * np.sign(x), z])
    strands = np.clip(mottle(wavy, (0.5, 3, 4), [seed, 2]) - 0.8, 0, 1.3)
    maps.t2[...] += _per_tissue(STRANDS, labels) * strands
    return maps


def _per_tissue(values: dict[Tissue, float], labels: np.ndarray) -> np.ndarray:
    """Look up each voxel's value. A tissue that has none gets 0."""
    return np.array([values.get(tissue, 0) for tissue in Tissue], np.float32).take(labels)


def _draw_organs(
    labels: np.ndarray,
    points: np.ndarray,
    gland: Triple,
    grain: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Paint the vessels, levator ani, seminal vesicles, rectum and bladder into `labels`."""
    # The organs lie near the midline, and drawing only there saves half the time.
    near = (np.abs(points[0]) < 38) & (np.abs(points[1]) < 60)
    x, y, z = (coordinate[near] for coordinate in points)
    grain = grain[near]
    drawn = labels[near]
    width, depth, height = gland
    calibre, filling, gas = rng.uniform((10, 0.9, -0.3), (13.5, 1.12, 0.4)).tolist()

    # The venous plexus and neurovascular bundles dot the fat around the capsule.
    around = ellipse(x, y + 2, width + 5, depth + 7) + (z / (height + 12)) ** 2 < 1
    drawn[around & (grain > 0.7 + 0.02 * y) & (drawn == Tissue.FAT)] = Tissue.VESSEL

    # The levator ani is a funnel: a sling behind the rectum that closes in below the apex.
    level = np.clip(z, -28, 20)
    half_width = (width + 4 + 0.25 * level) * (1 - 0.006 * np.clip(y, 0, 60))
    half_depth = depth + 2 * calibre - 2 + 0.3 * level
    sling = ellipse(x, np.maximum(y - 8, 0.35 * (y - 8)), half_width, half_depth)
    levator = (sling > 1 + 0.015 * np.maximum(level, -22)) & (sling < 1.2)
    levator &= sling < 0.7 + 0.025 * (y + 36 - 1.3 * np.maximum(z + 8, 0))  # it thins out in front
    drawn[levator] = Tissue.MUSCLE

    # The seminal vesicles lie above and behind the gland, one on each side.
    vesicles = ellipse(np.abs(x) - 13, y - 7 - 0.25 * np.abs(x), 14, 7)
    vesicles += ((z - height - 6) / 9) ** 2
    drawn[vesicles < 1 + 0.15 * grain] = Tissue.VESICLE

    # The rectum curves behind the gland. Its layers are painted from the outside in.
    behind = y - depth - calibre - 1 - 0.006 * np.maximum(z, 0) ** 2 - 0.3 * np.minimum(z + 6, 0)
    rectum = ellipse(x, behind, calibre * (1 - 0.012 * np.clip(behind, -20, 20)), calibre + 1)
    drawn[rectum < 1] = Tissue.RECTAL_WALL
    drawn[rectum < 0.55 + 0.07 * grain] = Tissue.MUCOSA
    drawn[rectum < 0.2 + 0.15 * grain] = Tissue.RECTAL_WALL
    drawn[rectum < gas + 0.004 * level + 0.04 * grain] = Tissue.AIR

    # The bladder rests on the base of the gland.
    bladder = ellipse(x, y + 24, (29 + 0.12 * (y + 24)) * filling, 27)
    bladder += ((z - height - 13) / 26) ** 2
    drawn[bladder < 1] = Tissue.BLADDER_WALL
    drawn[bladder < 0.76 + 0.025 * grain] = Tissue.URINE
    labels[near] = drawn
