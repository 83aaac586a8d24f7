"""Filters that are a kernel along each axis in turn: mean, Laws and wavelets."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import permutations, product
from typing import Annotated

import numpy as np
import pywt
from pydantic import Field, field_validator
from scipy import ndimage

from radlib.imaging.filters.base import SCIPY_MODES, Axes, Filter, Level, Pool, Responses

Kernel = tuple[float, ...]
LAWS = {
    "L3": (1, 2, 1),
    "E3": (-1, 0, 1),
    "S3": (-1, 2, -1),
    "L5": (1, 4, 6, 4, 1),
    "E5": (-1, -2, 0, 2, 1),
    "S5": (-1, 0, 2, 0, -1),
    "W5": (-1, 2, 0, -2, 1),
    "R5": (1, -4, 6, -4, 1),
}


class Mean(Filter, frozen=True):
    """The mean of a square or cube around each voxel.

    Parameters
    ----------
    padding : str, default "mirror"
        What lies beyond the image's edge, as for `Filter`.
    support : int, default 3
        The width of the square or cube, as an odd number of voxels.
    """

    support: Annotated[int, Field(ge=3)] = 3

    @field_validator("support")
    @classmethod
    def _has_a_centre(cls, support: int) -> int:
        if support % 2 == 0:
            raise ValueError("it must be odd, so that the kernel has a centre")
        return support

    def _radius(self, spacing: np.ndarray) -> float:
        return self.support // 2

    def _responses(self, values: np.ndarray, spacing: np.ndarray, axes: Axes) -> Responses:
        mode = SCIPY_MODES[self.padding]
        yield "", ndimage.uniform_filter(values, self.support, np.float64, mode=mode, axes=axes)


class Laws(Filter, frozen=True):
    """Laws' texture kernels, which respond to levels, edges, spots, waves and ripples.

    Parameters
    ----------
    padding : str, default "mirror"
        What lies beyond the image's edge, as for `Filter`.
    kernels : str, optional
        The kernels along x, y and z, as in ``"L5E5S5"``. The default is L5E5, or L5E5E5 in 3D.
    pool : {"none", "mean", "max"}, default "none"
        How to combine the responses to the kernel's right-angle rotations.
    energy : int, optional
        Average the absolute response within this many voxels.
    """

    kernels: str = ""
    pool: Pool = "none"
    energy: Annotated[int, Field(ge=0)] | None = None

    @field_validator("kernels")
    @classmethod
    def _known(cls, kernels: str) -> str:
        if not re.fullmatch(f"({'|'.join(LAWS)}){{2,3}}", kernels.upper()):
            raise ValueError(f"give two or three of {', '.join(LAWS)}, as in L5E5")
        return kernels.upper()

    def _per_axis(self) -> Sequence[str]:
        return re.findall("..", self.kernels)

    def _radius(self, spacing: np.ndarray) -> float:
        return 2 + (self.energy or 0)

    def _responses(self, values: np.ndarray, spacing: np.ndarray, axes: Axes) -> Responses:
        names = self._per_axis() or ["L5", "E5", "E5"][: len(axes)]
        kernels = [tuple(np.divide(LAWS[name], np.linalg.norm(LAWS[name]))) for name in names[::-1]]
        mode = SCIPY_MODES[self.padding]
        response = _Convolver(values, axes, mode).pooled(kernels, self.pool)
        if self.energy is not None:
            response = ndimage.uniform_filter(
                np.abs(response), 2 * self.energy + 1, mode=mode, axes=axes
            )
        yield "", response


class Wavelet(Filter, frozen=True):
    """The undecimated wavelet transform, which splits an image into low and high frequencies.

    Parameters
    ----------
    padding : str, default "mirror"
        What lies beyond the image's edge, as for `Filter`.
    name : str, default "coif1"
        A discrete wavelet of PyWavelets.
    band : str, optional
        Low or high along x, y and z, as in ``"LLH"``. By default, every band is given.
    level : int, default 1
        The level of the decomposition. Each level doubles the size of the details.
    pool : {"none", "mean", "max"}, default "none"
        How to combine the responses to the kernel's right-angle rotations.
    """

    name: str = "coif1"
    band: Annotated[str, Field(pattern="^([LH]{2,3})?$")] = ""
    level: Level = 1
    pool: Pool = "none"

    @field_validator("name")
    @classmethod
    def _known(cls, name: str) -> str:
        if name not in pywt.wavelist(kind="discrete"):
            raise ValueError("give a discrete wavelet of PyWavelets, such as haar, db2 or coif1")
        return name

    def _per_axis(self) -> Sequence[str]:
        return self.band

    def _radius(self, spacing: np.ndarray) -> float:
        return len(_wavelet_kernel(self.name, "L", self.level)) // 2

    def _responses(self, values: np.ndarray, spacing: np.ndarray, axes: Axes) -> Responses:
        convolver = _Convolver(values, axes, SCIPY_MODES[self.padding])
        for band in self._bands(len(axes)):
            kernels = [_wavelet_kernel(self.name, side, self.level) for side in band[::-1]]
            yield "" if self.band else band, convolver.pooled(kernels, self.pool)

    def _bands(self, n_axes: int) -> list[str]:
        if self.band:
            return [self.band]
        if self.pool == "none":
            return ["".join(sides) for sides in product("LH", repeat=n_axes)]
        # Pooled over rotations, LH and HL are one band.
        return ["L" * (n_axes - n_high) + "H" * n_high for n_high in range(n_axes + 1)]


@lru_cache(maxsize=64)
def _wavelet_kernel(name: str, side: str, level: int) -> Kernel:
    """The low-pass kernels of the earlier levels and then this one's, as one kernel."""
    wavelet = pywt.Wavelet(name)
    whole = np.ones(1)
    for step in range(level):
        taps = wavelet.dec_hi if side == "H" and step == level - 1 else wavelet.dec_lo
        spread = np.zeros(len(taps) * 2**step + 1)  # zeros between the taps, and an odd length
        spread[: -1 : 2**step] = taps
        whole = np.convolve(whole, spread)
    return tuple(whole)


class _Convolver:
    """Convolves one image with a kernel along each axis, reusing the last call's first passes."""

    def __init__(self, values: np.ndarray, axes: Axes, mode: str) -> None:
        self.axes = axes
        self.mode = mode
        self.passes: dict[tuple[Kernel, ...], np.ndarray] = {(): values}

    def pooled(self, kernels: list[Kernel], pool: Pool) -> np.ndarray:
        """The response, or its mean or maximum over the right-angle rotations."""
        if pool == "none":
            return self.convolved(tuple(kernels))
        rotations = sorted(set(_rotations(kernels)))
        combine = np.maximum if pool == "max" else np.add
        total = self.convolved(rotations[0])
        for rotation in rotations[1:]:
            combine(total, self.convolved(rotation), out=total)
        if pool == "mean":
            total /= len(rotations)
        return total

    def convolved(self, kernels: tuple[Kernel, ...]) -> np.ndarray:
        """The image after each kernel in turn. Passes that these kernels do not share are freed."""
        self.passes = {
            done: image for done, image in self.passes.items() if done == kernels[: len(done)]
        }
        for count in range(len(self.passes), len(kernels) + 1):
            before = self.passes[kernels[: count - 1]]
            self.passes[kernels[:count]] = ndimage.convolve1d(
                before, kernels[count - 1], self.axes[count - 1], np.float64, mode=self.mode
            )
        return self.passes.pop(kernels)


def _rotations(kernels: list[Kernel]) -> Iterator[tuple[Kernel, ...]]:
    """The 4 rotations of a square, or the 24 of a cube: swaps and flips that do not mirror."""
    n = len(kernels)
    for order, signs in product(permutations(range(n)), product((1, -1), repeat=n)):
        if np.linalg.det(np.eye(n)[list(order)] * signs) > 0:
            yield tuple(kernels[k][::sign] for k, sign in zip(order, signs, strict=True))
