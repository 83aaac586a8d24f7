"""Finds the bladder's lumen on T2W, and judges whether the result can be trusted.

A *doubt* is a sign that the mask may be wrong in places, so someone should look at it. A *refusal*
means that the mask may not be the lumen at all, so its features would describe something else.

The thresholds were set by eye on 145 bladder scans of FedBCa, without their stages.
"""

from dataclasses import dataclass

import numpy as np

from radlib.recipes.bladder.catheter import find_tube, has_balloon
from radlib.recipes.bladder.contours import Contour, prepare_slice
from radlib.recipes.bladder.morphology import dilate
from radlib.recipes.bladder.tracing import trace_lumen

FEWEST_SLICES = 8  # with fewer, a scan cannot show a bladder closing above and below
LEAST_MM2 = 550  # at its widest. This is the cross-section of a catheter's balloon of 10 ml
TUMOUR_GAP_MM = 10  # a tumour grows from the wall, so it lies no farther than this from the urine
LEAST_EDGE_SHARE = 0.87
LEAST_WALL_SHARE = 0.7
MOST_PATCHY_SHARE = 0.06
MOST_END_AREA = 0.8  # of its first or last slice, as a share of its widest

NO_EDGE = "much of its border follows no edge"
PATCHY = "its inside is patchy"
ABRUPT = "it ends abruptly"


@dataclass(frozen=True)
class Lumen:
    """A mask of the lumen, and how far it can be trusted.

    Attributes
    ----------
    mask : numpy.ndarray
        A boolean (z, y, x) mask.
    doubts : tuple of str
        Reasons to look at the mask.
    refusal : str
        The reason why it must not be measured as it stands, or "" if there is none.
    """

    mask: np.ndarray
    doubts: tuple[str, ...] = ()
    refusal: str = ""

    @property
    def doubtful(self) -> bool:
        """Whether the mask has any doubt, or is refused."""
        return bool(self.doubts or self.refusal)


def find_lumen(
    volume: np.ndarray, spacing: tuple[float, ...], masses: np.ndarray | None = None
) -> Lumen:
    """Find the lumen of the bladder in an axial T2W scan.

    Parameters
    ----------
    volume : numpy.ndarray
        The scan as (z, y, x), in the scanner's own intensities.
    spacing : tuple of float
        The voxel's size in mm, as (x, y, z).
    masses : numpy.ndarray, optional
        A mask of the tumours on the wall. The lumen is sought near them, and excludes them.

    Returns
    -------
    Lumen
        The mask, with any doubts about it and any reason to refuse it.
    """
    brightest = np.float32(np.percentile(volume, 99))
    if not brightest > max(volume.min(), 0):
        raise ValueError("The scan is almost blank, so no lumen can be found in it.")
    volume = volume / brightest
    masses = np.zeros(volume.shape, bool) if masses is None else masses > 0
    pixel = np.array(spacing[1::-1])
    slices = [prepare_slice(volume[z], masses[z], pixel) for z in range(len(volume))]
    mask, contours = trace_lumen(slices, masses, spacing)

    logs = np.stack([image.log for image in slices])
    tube = find_tube(logs, mask, masses, pixel)
    if tube.any():
        # Rays stop at the tube. Painting it out gives the user a better mask to correct.
        for z in np.flatnonzero(tube.any(axis=(1, 2))):
            fluid = np.median(volume[z][dilate(tube[z], 2, pixel) & ~tube[z]])
            slices[z] = prepare_slice(np.where(tube[z], fluid, volume[z]), masses[z], pixel)
        mask, contours = trace_lumen(slices, masses, spacing)

    evidence = _gather_evidence(mask, contours, pixel)
    doubts = _doubts(evidence)
    if len(volume) < FEWEST_SLICES:
        refusal = (
            f"it takes {FEWEST_SLICES} slices to distinguish urine from fat, and the scan has "
            f"{len(volume)}"
        )
    elif tube.any() or has_balloon(logs, mask, pixel):
        refusal = "the bladder holds a catheter, whose balloon would be measured as urine or wall"
    elif evidence.widest_mm2 < LEAST_MM2:
        refusal = "it is no wider than a catheter's balloon, a pocket of urine or a loop of bowel"
    elif PATCHY in doubts and evidence.wall_share < LEAST_WALL_SHARE:
        refusal = "it is patchy and much of it has no wall, so it may be fat"
    elif NO_EDGE in doubts and ABRUPT in doubts:
        refusal = "it has no clear border and does not taper as a bladder does, so it may be fat"
    elif masses.any() and not _is_beside(mask, masses, pixel):
        refusal = f"no tumour lies within {TUMOUR_GAP_MM} mm of it"
    elif masses[[0, -1]].any() and not masses[len(masses) // 2].any():
        refusal = "the scan ends within the tumour, so it may miss the bladder and show only fat"
    elif doubts and not masses.any():
        refusal = f"{doubts[0]}, and no tumour shows where the bladder lies"
    else:
        refusal = ""
    return Lumen(mask, doubts, refusal)


@dataclass(frozen=True)
class _Evidence:
    """The shares of `Contour`, averaged over the slices by area, and two of those areas."""

    edge_share: float
    wall_share: float
    patchy_share: float
    widest_mm2: float
    end_mm2: float  # the larger of the lumen's two ends. An end that the scan cuts off counts 0


def _gather_evidence(
    mask: np.ndarray, contours: dict[int, Contour], pixel: np.ndarray
) -> _Evidence:
    """Pool what the contours of all slices say about the lumen."""
    areas = mask.sum(axis=(1, 2)) * pixel.prod()
    shares = [(each.edge_share, each.wall_share, each.patchy_share) for each in contours.values()]
    edge, wall, patchy = np.average(shares, axis=0, weights=areas[list(contours)])
    ends = [areas[z] for z in (min(contours), max(contours)) if 0 < z < len(mask) - 1]
    return _Evidence(edge, wall, patchy, areas.max(), max(ends, default=0))


def _doubts(evidence: _Evidence) -> tuple[str, ...]:
    """List the signs that the mask may be wrong in places."""
    doubts = []
    if evidence.edge_share < LEAST_EDGE_SHARE:
        doubts.append(NO_EDGE)
    if evidence.patchy_share > MOST_PATCHY_SHARE:
        doubts.append(PATCHY)
    if evidence.end_mm2 > MOST_END_AREA * evidence.widest_mm2:
        doubts.append(ABRUPT)
    return tuple(doubts)


def _is_beside(mask: np.ndarray, masses: np.ndarray, pixel: np.ndarray) -> bool:
    """Say whether a tumour lies near the lumen, when both are seen from above."""
    near_lumen = dilate(mask.max(axis=0), TUMOUR_GAP_MM, pixel)
    return bool(masses[:, near_lumen].any())
