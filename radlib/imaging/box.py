"""The centre of a mask, and whether a position agrees with a mask."""

from collections.abc import Sequence

import numpy as np
import SimpleITK as sitk

from radlib.imaging.grids import points_of

NEAR_MM = 5  # a position may lie this far outside its mask


def mask_centre(mask: sitk.Image) -> tuple[float, ...]:
    """The centroid of a mask, in scanner coordinates."""
    index = np.argwhere(sitk.GetArrayViewFromImage(mask)).mean(axis=0)[::-1]
    return mask.TransformContinuousIndexToPhysicalPoint(index.tolist())


def check_position(position: Sequence[float], mask: sitk.Image) -> None:
    """Refuses a position that does not point at the lesion that `mask` outlines."""
    points, half_voxel = points_of(mask), np.linalg.norm(mask.GetSpacing()) / 2

    def gap(point: np.ndarray) -> float:
        return max(0.0, np.linalg.norm(points - point, axis=1).min() - half_voxel)

    given = np.asarray(position)
    if not len(points) or not gap(given):
        return
    # Near the scanner's axis a mirrored position is still close, but its mirror image fits.
    mirrored = gap(given * (-1, -1, 1))
    if gap(given) <= NEAR_MM and mirrored:
        return
    cause = "It may be another lesion's, or be given in voxels."
    if mirrored <= NEAR_MM:
        cause = "It looks like RAS, as in 3D Slicer: change the signs of x and y."
    raise ValueError(
        f"The position {given.round(1).tolist()} lies {gap(given):.1f} mm outside the mask, whose "
        f"centre is {points.mean(axis=0).round(1).tolist()} in LPS millimetres. {cause}"
    )
