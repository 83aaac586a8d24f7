"""The tissues of the pelvis, and what MRI sees of each."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np


class Tissue(IntEnum):
    """The tissues of a simulated pelvis, as the labels of the truth that `scan_t2w` returns.

    Examples
    --------
    >>> labels = np.array([Tissue.FAT, Tissue.MUSCLE, Tissue.FAT])
    >>> (labels == Tissue.FAT).tolist()
    [True, False, True]
    """

    AIR = 0
    FAT = 1
    MUSCLE = 2
    CORTEX = 3
    MARROW = 4
    VESSEL = 5
    RECTAL_WALL = 6
    MUCOSA = 7
    BLADDER_WALL = 8
    URINE = 9
    VESICLE = 10
    CAPSULE = 11
    PERIPHERAL_ZONE = 12
    TRANSITION_ZONE = 13
    STROMA = 14
    URETHRA = 15
    LESION = 16


class Properties(NamedTuple):
    """What MRI sees of one tissue.

    Attributes
    ----------
    t2 : float
        Pseudo-T2 in ms. It is the T2 that the T2W signal would imply, so cortex and air are low.
    adc : float
        The apparent diffusion coefficient, in 1e-6 mm²/s.
    water : float
        The share of the signal that survives fat suppression.
    t1w : float
        The T1-weighted signal before contrast, relative to muscle's.
    """

    t2: float
    adc: float
    water: float
    t1w: float


# Typical values, chosen so that the contrasts look right; no table of measurements.
PROPERTIES = {
    Tissue.AIR: Properties(0, 0, 0, 0),
    Tissue.FAT: Properties(121, 300, 0.06, 2.4),
    Tissue.MUSCLE: Properties(40, 1300, 0.9, 1),
    Tissue.CORTEX: Properties(27, 300, 0.1, 0.3),
    Tissue.MARROW: Properties(98, 400, 0.08, 2),
    Tissue.VESSEL: Properties(70, 1500, 0.4, 0.9),
    Tissue.RECTAL_WALL: Properties(47, 1250, 1, 1),
    Tissue.MUCOSA: Properties(66, 1400, 1, 1),
    Tissue.BLADDER_WALL: Properties(46, 1450, 1, 1),
    Tissue.URINE: Properties(142, 2900, 1, 0.45),
    Tissue.VESICLE: Properties(88, 1750, 1, 0.9),
    Tissue.CAPSULE: Properties(58, 1400, 1, 1),
    Tissue.PERIPHERAL_ZONE: Properties(126, 1750, 1, 0.95),
    Tissue.TRANSITION_ZONE: Properties(80, 1380, 1, 1),
    Tissue.STROMA: Properties(48, 1150, 0.8, 1),
    Tissue.URETHRA: Properties(125, 1900, 1, 0.8),
    Tissue.LESION: Properties(60, 900, 1, 1),
}


def typical(name: str, labels: np.ndarray) -> np.ndarray:
    """Look up one property for every voxel of a map of tissues.

    Parameters
    ----------
    name : str
        A field of `Properties`.
    labels : numpy.ndarray
        The `Tissue` of each voxel.

    Returns
    -------
    numpy.ndarray
        The typical value of that property, in the shape of `labels`.
    """
    values = [getattr(PROPERTIES[tissue], name) for tissue in Tissue]
    return np.array(values, np.float32).take(labels)


@dataclass(frozen=True)
class Maps:
    """The truth at some points of a patient. On a grid, each array is indexed (z, y, x).

    Attributes
    ----------
    labels : numpy.ndarray
        The `Tissue` at each point.
    t2 : numpy.ndarray
        Pseudo-T2 in ms.
    adc : numpy.ndarray
        ADC in 1e-6 mm²/s.
    zones : numpy.ndarray
        1 in the peripheral zone, 2 in the rest of the prostate, and 0 elsewhere. A lesion does not
        hide its zone.
    lesions : numpy.ndarray
        1 in the first lesion, 2 in the second and so on, and 0 elsewhere.
    """

    labels: np.ndarray
    t2: np.ndarray
    adc: np.ndarray
    zones: np.ndarray
    lesions: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray) -> Self:
        """Give each tissue its typical values.

        Parameters
        ----------
        labels : numpy.ndarray
            The `Tissue` at each point.

        Returns
        -------
        Maps
            Maps with no zones or lesions yet.
        """
        t2, adc = typical("t2", labels), typical("adc", labels)
        return cls(labels, t2, adc, np.zeros_like(labels), np.zeros_like(labels))
