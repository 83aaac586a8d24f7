"""Filters that pass a band of frequencies: Laplacian of Gaussian, Gabor and Simoncelli."""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy import fft, ndimage

from radlib.imaging.filters.base import (
    IN_PLANE,
    SCIPY_MODES,
    Axes,
    Filter,
    Level,
    Padding,
    Positive,
)

Riesz = Annotated[str, Field(pattern="^([0-4]{2,3})?$")]  # the order along x, y and z
GABOR_CUTOFF = 4  # standard deviations
SIMONCELLI_PERIODS = 3  # of its slowest wave. Its kernel has no end, but is faint beyond
PERIODIC_MARGIN = 96  # voxels, which take in the whole of IBSI's scan


class LoG(Filter, frozen=True):
    """`sigma` is in mm, and the kernel ends at `cutoff` sigmas."""

    sigma: Positive = 2
    cutoff: Positive = 4
    riesz: Riesz = ""

    def per_axis(self) -> Sequence[str]:
        return self.riesz

    def radius(self, spacing: np.ndarray) -> np.ndarray:
        return np.floor(self.cutoff * self.sigma / spacing + 0.5)

    def responses(
        self, values: np.ndarray, spacing: np.ndarray, axes: Axes
    ) -> dict[str, np.ndarray]:
        if self.sigma < spacing[list(axes)].max() / 2 * (1 - 1e-6):
            raise ValueError(
                f"A sigma of {self.sigma:g} mm is under half a voxel of "
                f"{spacing[list(axes)].max():g} mm, too narrow to sample. Set a finer spacing."
            )
        reach, mode = self.reach(spacing, axes), SCIPY_MODES[self.padding]
        response = np.zeros(values.shape)
        for bent in axes:
            term = values
            for axis in axes:
                term = ndimage.gaussian_filter1d(
                    term,
                    self.sigma / spacing[axis],
                    axis,
                    order=2 * (axis == bent),
                    mode=mode,
                    radius=reach[axis],
                )
            # IBSI differentiates per voxel. If its sides differ, the finest is the unit.
            response += term * (spacing[list(axes)].min() / spacing[bent]) ** 2
        if self.riesz:
            response = _passed(response, axes, partial(_riesz_gain, riesz=self.riesz))
        return {"": response}

    def margin(self, spacing: np.ndarray, axes: Axes) -> np.ndarray:
        return super().margin(spacing, axes) * (3 if self.riesz else 1)  # Riesz has long tails


class Gabor(Filter, frozen=True):
    """The modulus of the response to a wave under a Gaussian. Lengths are in mm.

    With an `angle` in degrees, the wave runs that way within slices. Without, the response is
    averaged over `directions`, and in 3D over the three planes too.
    """

    wavelength: Positive = 4
    sigma: Positive = 2
    gamma: Positive = 1
    angle: Annotated[float, Field(allow_inf_nan=False)] | None = None
    directions: Annotated[int, Field(ge=1, le=64)] = 4

    def radius(self, spacing: np.ndarray) -> np.ndarray:
        return GABOR_CUTOFF * self.sigma / min(self.gamma, 1) / spacing

    def responses(
        self, values: np.ndarray, spacing: np.ndarray, axes: Axes
    ) -> dict[str, np.ndarray]:
        # A half turn gives the conjugate kernel, and so the same modulus.
        angles = np.arange(self.directions) * np.pi / self.directions
        planes: list[Axes] = [IN_PLANE] if axes == IN_PLANE else [IN_PLANE, (0, 1), (0, 2)]
        if self.angle is not None:
            angles, planes = np.radians([self.angle]), [IN_PLANE]
        total = sum(self._summed(values, spacing, plane, angles) for plane in planes)
        return {"": np.divide(total, len(planes) * len(angles))}

    def _summed(
        self, values: np.ndarray, spacing: np.ndarray, plane: Axes, angles: np.ndarray
    ) -> np.ndarray:
        reach = self.reach(spacing, plane)
        places = np.ix_(*(np.arange(-n, n + 1) * mm for n, mm in zip(reach, spacing, strict=True)))
        y, x = (places[axis] for axis in plane)
        padded = self.padded(values, reach, reach)
        size = [fft.next_fast_len(padded.shape[axis]) for axis in plane]
        spectrum = fft.fftn(padded, size, plane)
        kept = tuple(slice(2 * n, end) for n, end in zip(reach, padded.shape, strict=True))
        total = np.zeros(values.shape)
        for cos, sin in zip(np.cos(angles), np.sin(angles), strict=True):
            along, across = x * cos + y * sin, y * cos - x * sin
            fading = (along**2 + (self.gamma * across) ** 2) / (2 * self.sigma**2)
            kernel = np.exp(2j * np.pi * along / self.wavelength - fading)
            product = spectrum * fft.fftn(kernel, size, plane)
            total += np.abs(fft.ifftn(product, axes=plane, overwrite_x=True)[kept])
        return total


class Simoncelli(Filter, frozen=True):
    """An isotropic band, two octaves wide. Level 1 peaks at waves of four voxels.

    IBSI's reference values come from the Fourier transform of the whole scan, which is periodic
    padding. Of a larger scan, or with any other padding, a margin about the region is enough.
    """

    padding: Padding = "periodic"
    level: Level = 1
    riesz: Riesz = ""

    def per_axis(self) -> Sequence[str]:
        return self.riesz

    def radius(self, spacing: np.ndarray) -> float:
        return SIMONCELLI_PERIODS * 2 ** (self.level + 2)

    def margin(self, spacing: np.ndarray, axes: Axes) -> np.ndarray:
        return super().margin(spacing, axes).clip(max=max(self.radius(spacing), PERIODIC_MARGIN))

    def responses(
        self, values: np.ndarray, spacing: np.ndarray, axes: Axes
    ) -> dict[str, np.ndarray]:
        if self.padding == "periodic":
            # IBSI's reference maps spread an image's frequencies evenly from -1/2 to 1/2.
            even = (fft.ifftshift(np.linspace(-0.5, 0.5, n)) * (n > 1) for n in values.shape)
            grids = np.ix_(*even)
            gain = self._gain([grids[axis] for axis in axes])
            return {"": fft.ifftn(fft.fftn(values, axes=axes) * gain, axes=axes).real}
        reach = self.reach(spacing, axes)
        sizes = [fft.next_fast_len(n, True) for n in values.shape + 2 * reach]
        after = (sizes - reach - values.shape) * (reach > 0)
        response = _passed(self.padded(values, reach, after), axes, self._gain)
        return {"": response[tuple(map(slice, reach, reach + values.shape))]}

    def _gain(self, waves: list[np.ndarray]) -> np.ndarray:
        squared = (_squared_length(waves) * 4 ** (self.level + 1)).clip(1 / 4, 4)
        gain = np.cos(np.pi / 4 * np.log2(squared))
        gain.flat[0] = 0  # the mean is in no band
        return gain * _riesz_gain(waves, self.riesz) if self.riesz else gain


def _passed(
    values: np.ndarray, axes: Axes, gain: Callable[[list[np.ndarray]], np.ndarray]
) -> np.ndarray:
    """`values` with each wave scaled by the `gain` of its cycles per voxel along the `axes`."""
    grids = np.ix_(*map(fft.fftfreq, values.shape[:2]), fft.rfftfreq(values.shape[2]))
    spectrum = fft.rfftn(values, axes=axes) * gain([grids[axis] for axis in axes])
    return fft.irfftn(spectrum, [values.shape[axis] for axis in axes], axes)


def _squared_length(waves: list[np.ndarray]) -> np.ndarray:
    return reduce(np.add, map(np.square, waves))


def _riesz_gain(waves: list[np.ndarray], riesz: str) -> np.ndarray:
    orders = [int(order) for order in riesz[::-1]]
    total = sum(orders)
    weight = math.sqrt(math.factorial(total) / math.prod(map(math.factorial, orders)))
    length = np.sqrt(_squared_length(waves))
    directed = reduce(np.multiply, map(np.power, waves, orders))
    return (-1j) ** total * weight * directed / np.where(length, length, 1) ** total
