"""Grids, poses and random fields: where a voxel lies in a simulated patient."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

Triple = tuple[float, float, float]
TILE = 128  # cells along each side of the repeating block of noise
CELLS_PER_GRAIN = 2
FIRST_VOXEL_AND_NEIGHBOURS = ((0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1))


@dataclass(frozen=True)
class Pose:
    """Where a patient lies in the scanner.

    The body has its own coordinates, in mm from the organ's centre: left, back and up.

    Parameters
    ----------
    centre : tuple of float
        The organ's centre, in the scanner's LPS coordinates.
    tilt : float, default 0
        The body's rotation about its left-right axis, in degrees. The slices follow it.
    """

    centre: Triple
    tilt: float = 0

    @property
    def axes(self) -> np.ndarray:
        """The body's three axes in the scanner's coordinates, as the columns of a matrix."""
        cos, sin = np.cos(np.radians(self.tilt)), np.sin(np.radians(self.tilt))
        return np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]])

    def in_scanner(self, point: Triple | np.ndarray) -> Triple:
        """Turn a point of the body into the scanner's coordinates.

        Parameters
        ----------
        point : tuple of float or numpy.ndarray
            A point in the body's coordinates.

        Returns
        -------
        tuple of float
            The same point in LPS millimetres.
        """
        return triple(self.centre + self.axes @ point)

    def grid(
        self, size: tuple[int, int, int], spacing: Triple, middle: Triple = (0, 0, 0)
    ) -> sitk.Image:
        """Plan an axial scan of the body.

        Parameters
        ----------
        size : tuple of int
            The number of columns, rows and slices.
        spacing : tuple of float
            The voxel's size in mm, in the same order.
        middle : tuple of float, default (0, 0, 0)
            The centre of the scan, in the body's coordinates.

        Returns
        -------
        SimpleITK.Image
            An empty image with that geometry.
        """
        grid = sitk.Image(size, sitk.sitkUInt8)
        grid.SetSpacing(spacing)
        grid.SetDirection(self.axes.ravel().tolist())
        half_extent = (np.array(size) - 1) / 2 * spacing
        grid.SetOrigin(self.in_scanner(middle - half_extent))
        return grid

    def motion(self, shift: Triple, degrees: Triple = (0, 0, 0)) -> sitk.Transform:
        """Describe a rigid movement of the patient between two scans.

        Parameters
        ----------
        shift : tuple of float
            The translation in mm.
        degrees : tuple of float, default (0, 0, 0)
            The rotation about each axis, through the organ's centre.

        Returns
        -------
        SimpleITK.Transform
            It takes a point of the moved scan to the same tissue at rest.
        """
        return sitk.Euler3DTransform(self.centre, *np.radians(degrees), shift)

    def points(self, grid: sitk.Image, motion: sitk.Transform | None = None) -> np.ndarray:
        """Give the body's coordinates of every voxel of a scan.

        Parameters
        ----------
        grid : SimpleITK.Image
            The scan. Only its geometry is used.
        motion : SimpleITK.Transform, optional
            The patient's movement before that scan, from `motion`.

        Returns
        -------
        numpy.ndarray
            Millimetres, indexed (axis, slice, row, column).
        """
        corners = [
            grid.TransformIndexToPhysicalPoint(index) for index in FIRST_VOXEL_AND_NEIGHBOURS
        ]
        if motion is not None:
            corners = [motion.TransformPoint(corner) for corner in corners]
        first, *neighbours = (np.array(corners) - self.centre) @ self.axes
        offsets = []
        for neighbour, count in zip(neighbours, grid.GetSize(), strict=True):
            step = neighbour - first
            offsets.append(np.outer(step, np.arange(count)).astype(np.float32))
        across, down, up = offsets
        up += first[:, None]
        return up[:, :, None, None] + down[:, None, :, None] + across[:, None, None, :]


def triple(values: np.ndarray) -> Triple:
    """Turn three numbers into a tuple of plain floats.

    Parameters
    ----------
    values : numpy.ndarray
        Three numbers.

    Returns
    -------
    tuple of float
        The same numbers.
    """
    x, y, z = map(float, values)
    return x, y, z


def mottle(points: np.ndarray, grain: float | Triple, seed: int | list[int]) -> np.ndarray:
    """Sample smooth noise that is fixed to the body, so that every sequence sees the same pattern.

    Parameters
    ----------
    points : numpy.ndarray
        Positions in the body's coordinates, with (left, back, up) along the first axis.
    grain : float or tuple of float
        The standard deviation in mm of the Gaussian that smooths the noise, for all axes or each.
    seed : int or list of int
        It chooses the pattern.

    Returns
    -------
    numpy.ndarray
        A value for each point. The values have mean 0 and standard deviation 1.
    """
    # One block of noise repeats through all space, and the seed picks where in it the body lies.
    starts = np.random.default_rng(seed).uniform(64 * TILE, 65 * TILE, 3)
    cell = np.zeros(points.shape[1:], np.int32)
    for coordinate, size, start in zip(points, np.broadcast_to(grain, 3), starts, strict=True):
        index = (coordinate * float(CELLS_PER_GRAIN / size) + float(start)).astype(np.int32)
        cell *= TILE
        cell += index & (TILE - 1)  # the remainder, since TILE is a power of two
    return _tile().take(cell)


@cache
def _tile() -> np.ndarray:
    """Make the block of smooth noise, whose opposite faces join without a seam."""
    white = np.random.default_rng(0).standard_normal((TILE,) * 3, np.float32)
    smooth = ndimage.gaussian_filter(white, CELLS_PER_GRAIN, mode="wrap")
    return (smooth / smooth.std()).ravel()


def warp(points: np.ndarray, millimetres: float, seed: int | list[int]) -> np.ndarray:
    """Bend the axial plane smoothly, so that no organ is an ellipse and no patient is symmetric.

    Parameters
    ----------
    points : numpy.ndarray
        Positions in the body's coordinates, with (left, back, up) along the first axis.
    millimetres : float
        The amplitude of the larger of the two waves that displace each axis.
    seed : int or list of int
        It chooses the directions and phases of the waves.

    Returns
    -------
    numpy.ndarray
        The displaced points.
    """
    rng = np.random.default_rng(seed)
    x, y, z = points
    bent = points.copy()
    for axis in (0, 1):
        for wavelength, share in ((70, 1), (26, 0.35)):
            angle, phase = rng.uniform(0, 2 * np.pi, 2).tolist()
            direction = np.array([np.cos(angle), np.sin(angle), rng.uniform(-1, 1)])
            kx, ky, kz = (2 * np.pi / wavelength * direction).tolist()
            bent[axis] += millimetres * share * np.sin(kx * x + ky * y + kz * z + phase)
    return bent


def ellipse(
    u: np.ndarray, v: np.ndarray, half_u: float | np.ndarray, half_v: float | np.ndarray
) -> np.ndarray:
    """Evaluate the equation of an ellipse.

    Parameters
    ----------
    u, v : numpy.ndarray
        Offsets from the ellipse's centre, along its two axes.
    half_u, half_v : float or numpy.ndarray
        Its half-axes.

    Returns
    -------
    numpy.ndarray
        0 at the centre, under 1 inside the ellipse, and over 1 outside it.
    """
    return (u / half_u) ** 2 + (v / half_v) ** 2
