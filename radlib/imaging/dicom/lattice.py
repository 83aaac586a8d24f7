"""Where frames lie. Images and segments alike must fit one lattice of evenly spaced slices."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from radlib.imaging.dicom.series import Frame

SAME_PLACE = 0.02  # mm
OFF_SLICE = 0.1  # of the distance between slices


@dataclass(frozen=True)
class Lattice:
    lowest: Frame
    step: float  # mm
    slices: np.ndarray  # of each frame

    @property
    def shape(self) -> tuple[int, int, int]:
        return int(self.slices.max()) + 1, *self.lowest.shape

    def image(self, values: np.ndarray) -> sitk.Image:
        volume = sitk.GetImageFromArray(values)
        volume.SetOrigin(self.lowest.position)
        volume.SetSpacing((*self.lowest.spacing[:2], float(self.step)))
        volume.SetDirection(axes_of(self.lowest).T.ravel().tolist())
        return volume


def plane_of(frame: Frame) -> tuple[float, ...]:
    """What the frames of one stack have in common."""
    return *frame.shape, *frame.orientation, *frame.spacing[:2]


def axes_of(frame: Frame) -> np.ndarray:
    """Rows are the directions of x, y and the slices."""
    along, down = np.reshape(frame.orientation, (2, 3))
    axes = np.array([along, down, np.cross(along, down)])
    return axes / np.linalg.norm(axes, axis=1, keepdims=True)


def lattice_of(frames: Sequence[Frame], steps: Sequence[float] = ()) -> Lattice:
    """Slices may be absent only if `steps` gives the spacings to try, in mm."""
    planes = np.array([plane_of(frame) for frame in frames])
    if (odd := np.abs(planes - planes[0]).max(axis=1) > 1e-3).any():
        raise ValueError(
            "The slices differ in size, spacing or orientation: compare "
            f"{Path(frames[0].file).name} with {Path(frames[odd.argmax()].file).name}."
        )
    places = np.array([frame.position for frame in frames]) @ axes_of(frames[0]).T
    if (slip := np.ptp(places[:, :2], axis=0).max()) > 0.25 * min(frames[0].spacing[:2]):
        raise ValueError(f"The slices are sheared by {slip:.2f} mm, as by a tilted gantry.")
    depths, lowest = places[:, 2], frames[places[:, 2].argmin()]
    rising = np.sort(depths)
    rising = rising[np.diff(rising, prepend=-np.inf) > SAME_PLACE]
    gaps = np.diff(rising)
    for step in steps or [gaps.mean() if gaps.size else lowest.spacing[2]]:
        slices = (depths - rising[0]) / step
        if np.abs(slices - np.rint(slices)).max() < OFF_SLICE:
            return Lattice(lowest, step, np.rint(slices).astype(int))
    if steps:
        apart = " or ".join(f"{step:g}" for step in steps)
        raise ValueError(f"The frames do not lie on slices {apart} mm apart.")
    at = gaps.argmax()
    raise ValueError(
        f"A slice is missing or out of place: there is a gap of {gaps[at]:.2f} mm between the "
        f"slices at {rising[at]:.2f} and {rising[at + 1]:.2f} mm, "
        f"where others are {gaps.min():.2f} mm apart."
    )
