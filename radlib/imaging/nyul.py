"""Nyul-Udupa standardisation, which maps a scan's percentiles onto a scale shared by a cohort.

Voxels darker than 4% of the scan's 99th percentile are left out as air. That percentile is taken
over the whole image, and noise can exceed the threshold. So the result depends on how much air is
in view, and scans should have similar fields of view.
"""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

FORMAT = "radlib intensity scale 1"
PERCENTILES = (1, 10, 20, 30, 40, 50, 60, 70, 80, 90, 99)
TOP = 100.0  # the scale runs from 0, at the first percentile, to this at the last
AIR = 0.04  # of the 99th percentile. Darker voxels are left out of the histogram


@dataclass(frozen=True)
class Scale:
    """A standard scale: the value that each percentile of a scan is mapped to.

    Parameters
    ----------
    percentiles : tuple of float
        Rising percentiles, between 0 and 100.
    landmarks : tuple of float
        The standard value of each, rising between 0 and 100.
    scans : int
        How many scans the scale was learned from.
    """

    percentiles: tuple[float, ...]
    landmarks: tuple[float, ...]
    scans: int

    def __post_init__(self) -> None:
        both = np.array([self.percentiles, self.landmarks], float)
        rising = both.shape[1] > 1 and (np.diff(both) > 0).all()
        if not (rising and both.min() >= 0 and both[0, -1] <= 100 and both[1, -1] <= TOP):
            raise ValueError(
                f"A scale's percentiles {self.percentiles} and landmarks {self.landmarks} "
                "must each rise, between 0 and 100."
            )


def landmarks_of(values: np.ndarray, percentiles: tuple[float, ...] = PERCENTILES) -> np.ndarray:
    """Find the percentiles of a scan's tissue.

    Parameters
    ----------
    values : ndarray
        The scan's intensities, which must be finite.
    percentiles : tuple of float, optional
        The percentiles to find. The default is 1, 10, 20 and so on to 90, and 99.

    Returns
    -------
    ndarray
        The intensity at each percentile, with air left out.
    """
    tissue = values[values > AIR * np.percentile(values, 99)]
    found = np.percentile(tissue, percentiles) if tissue.size else np.zeros(1)
    if not found[-1] > found[0]:
        raise ValueError("The scan is blank or flat, so its intensities cannot be standardised.")
    return found


def learn_scale(scans: Iterable[np.ndarray]) -> Scale:
    """Learn a standard scale from some scans.

    Parameters
    ----------
    scans : iterable of ndarray
        The intensities of each scan. Use training scans only.

    Returns
    -------
    Scale
        The mean of the scans' landmarks, after each scan's are stretched from 0 to 100.

    Examples
    --------
    >>> import numpy as np
    >>> learn_scale([np.linspace(100, 200, 101), np.linspace(500, 900, 101)]).landmarks[::5]
    (0.0, 50.0, 100.0)
    """
    return scale_from_landmarks(map(landmarks_of, scans))


def scale_from_landmarks(landmarks: Iterable[np.ndarray]) -> Scale:
    """Learn a standard scale from landmarks that have already been found.

    Parameters
    ----------
    landmarks : iterable of ndarray
        What `landmarks_of` gave for each scan.

    Returns
    -------
    Scale
        The same scale as `learn_scale` gives.
    """
    found = np.array(list(landmarks))
    if not len(found):
        raise ValueError("A scale needs at least one scan to learn from.")
    stretched = (found - found[:, :1]) / (found[:, -1:] - found[:, :1]) * TOP
    return Scale(PERCENTILES, tuple(stretched.mean(axis=0).round(6).tolist()), len(found))


def standardise(values: np.ndarray, scale: Scale) -> np.ndarray:
    """Map a scan's intensities onto a standard scale.

    The mapping is linear between the landmarks, and its first and last pieces go on beyond them.

    Parameters
    ----------
    values : ndarray
        The scan's intensities, which must be finite.
    scale : Scale
        The standard scale.

    Returns
    -------
    ndarray of float32
        The standardised intensities, in the shape of `values`.

    Examples
    --------
    >>> import numpy as np
    >>> scale = learn_scale([np.linspace(100, 200, 101)])
    >>> float(np.median(standardise(np.linspace(500, 900, 101), scale)))
    50.0
    """
    own, index = np.unique(landmarks_of(values, scale.percentiles), return_inverse=True)
    # In a scan with few grey values two percentiles can coincide. They share their landmarks.
    standard = np.bincount(index, scale.landmarks) / np.bincount(index)
    slopes = np.diff(standard) / np.diff(own)
    mapped = np.interp(values, own, standard)
    mapped += slopes[0] * np.minimum(values - own[0], 0)
    mapped += slopes[-1] * np.maximum(values - own[-1], 0)
    return mapped.astype(np.float32)


def write_scale(scale: Scale, path: Path) -> None:
    """Save a scale as JSON.

    Parameters
    ----------
    scale : Scale
        The scale.
    path : Path
        The file to write.
    """
    path.write_text(json.dumps({"format": FORMAT, **asdict(scale)}) + "\n", encoding="utf-8")


def read_scale(path: Path | str) -> Scale:
    """Read a scale that `write_scale` saved.

    Parameters
    ----------
    path : Path or str
        The file.

    Returns
    -------
    Scale
        The scale.
    """
    content = Path(path).expanduser().read_bytes()
    try:
        stored = json.loads(content)
        if stored["format"] != FORMAT:
            raise ValueError(f"its format is {stored['format']!r}")
        return Scale(tuple(stored["percentiles"]), tuple(stored["landmarks"]), stored["scans"])
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is not a file of the format {FORMAT!r}: {error}") from error
