"""Magnetic resonance dispersion imaging (MRDI): a perfusion model that needs no arterial input.

A bolus injected at t0 spreads on its way through the vessels, leaks out, and washes back:

    C(t) = A sqrt(kappa / (2 pi s)) exp(-kappa (s - mu)^2 / (2 s)) * exp(-kep t),  s = t - t0

where * is convolution. The bolus has area 1, so A is the level that C would reach with no
wash-out. mu and t0 are in seconds, kappa is per second, and kep is per minute.
"""

from dataclasses import dataclass
from enum import IntEnum
from itertools import product

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from radlib.recipes.radiogenomics import mrdi_kernels

PARAMETERS = ("a", "mu", "t0", "kep", "kappa")
FEWEST_FRAMES = 10
ENHANCES_AT = 0.001  # the p-value at which a fit counts as better than a flat line
BATCH = 2048


class Status(IntEnum):
    FITTED = 0
    NO_SIGNAL = 1  # the curve is not finite
    NO_ENHANCEMENT = 2  # the model does no better than a flat line
    NOT_CONVERGED = 3  # out of steps, or A ran to its limit


@dataclass(frozen=True)
class Fit:
    """Arrays with one value a curve. Parameters are NaN unless `status` is FITTED.

    `r2` is the share of the curve's variance that the fit explains, good or bad.
    """

    parameters: dict[str, np.ndarray]
    r2: np.ndarray
    status: np.ndarray


def bounds(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and highest values that a fit may take, in the order of PARAMETERS."""
    return np.array([1e-3, 1, times[0], 0, 0.01]), np.array([50, 100, times[-1], 6, 2])


def curve(times: ArrayLike, a: float, mu: float, t0: float, kep: float, kappa: float) -> np.ndarray:
    """The model at `times`, in seconds."""
    times = _checked(times)
    if min(a, mu, kappa) <= 0:
        raise ValueError(f"a, mu and kappa must be positive, not {a}, {mu} and {kappa}.")
    rows = np.empty((6, len(times)))
    mrdi_kernels.evaluate(times, _to_search(np.array([a, mu, t0, kep, kappa], float)), rows)
    return rows[0]


def fit(times: ArrayLike, curves: ArrayLike) -> Fit:
    """Bounded least squares for each curve of relative enhancement; time is the last axis."""
    times, curves = _checked(times), np.asarray(curves, float)
    if curves.shape[-1:] != times.shape or len(times) < FEWEST_FRAMES:
        raise ValueError(
            f"MRDI needs {FEWEST_FRAMES} frames or more, each with a time. There are "
            f"{len(times)} times, and curves of shape {curves.shape}."
        )
    if not 20 <= np.ptp(times) <= 3600:
        raise ValueError(f"Frame times run from {times[0]:g} to {times[-1]:g}. Are they seconds?")
    usable = np.isfinite(curves).all(axis=-1)
    found, residual, converged = _search(times, curves[usable])

    total = len(times) * curves[usable].var(axis=-1)
    r2 = 1 - residual / np.where(total > 1e-20, total, np.nan)
    extra, spare = len(PARAMETERS) - 1, len(times) - len(PARAMETERS)
    enhances = r2 > stats.beta.isf(ENHANCES_AT, extra / 2, spare / 2)  # the F-test, in terms of R2
    converged &= found[:, 0] < 0.999 * bounds(times)[1][0]
    status = np.select([~enhances, ~converged], [Status.NO_ENHANCEMENT, Status.NOT_CONVERGED])
    found[status != Status.FITTED] = np.nan

    def spread(values: np.ndarray, elsewhere: float) -> np.ndarray:
        out = np.full(usable.shape, elsewhere, values.dtype)
        out[usable] = values
        return out

    return Fit(
        {name: spread(values, np.nan) for name, values in zip(PARAMETERS, found.T, strict=True)},
        spread(r2, np.nan),
        spread(status, Status.NO_SIGNAL),
    )


def _search(times: np.ndarray, curves: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The parameters, the sums of squared residuals, and which searches converged.

    A falling curve has two readings: a brief bolus and slow wash-out, or a lingering bolus, fast
    wash-out and a far larger A. The first is taken unless the second fits significantly better.
    """
    starts, shapes = _shapes(times)
    lingering = starts[:, 3] / 60 > np.exp(starts[:, 4]) / 4  # the bolus's tail decays at kappa / 2
    found, match = _nearest(curves, starts[~lingering], shapes[~lingering])
    rival, rival_match = _nearest(curves, starts[lingering], shapes[lingering])
    low, high = map(_to_search, bounds(times))
    residual, converged = mrdi_kernels.refine_all(times, curves, found, low, high)

    doubtful = np.flatnonzero(rival_match > match)
    rival = rival[doubtful]
    rival_residual, settled = mrdi_kernels.refine_all(times, curves[doubtful], rival, low, high)
    spare = len(times) - len(PARAMETERS)
    wins = residual[doubtful] > rival_residual * (1 + stats.f.isf(0.05, 1, spare) / spare)
    for kept, other in ((found, rival), (residual, rival_residual), (converged, settled)):
        kept[doubtful[wins]] = other[wins]
    found[:, mrdi_kernels.LOGGED] = np.exp(found[:, mrdi_kernels.LOGGED])
    return found, residual, converged


def _shapes(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points to start a search from, and their curves."""
    arrivals = np.quantile(times, np.linspace(0, 0.7, 15))
    grid = product([1], (4, 12, 36), arrivals, (0, 0.3, 0.8, 2), (0.03, 0.15, 0.8))
    starts = _to_search(np.array(list(grid), float))
    rows = np.empty((len(starts), 6, len(times)))
    for start, out in zip(starts, rows, strict=True):
        mrdi_kernels.evaluate(times, start, out)
    visible = rows[:, 0].max(axis=1) > 0.02
    return starts[visible], rows[visible, 0]


def _nearest(
    curves: np.ndarray, starts: np.ndarray, shapes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each curve, the start whose shape matches best, with A to suit, and how well it does."""
    lengths = np.linalg.norm(shapes, axis=1)
    best, match = np.empty(len(curves), int), np.empty(len(curves))
    for first in range(0, len(curves), BATCH):
        batch = slice(first, first + BATCH)
        overlap = curves[batch] @ (shapes.T / lengths)
        best[batch], match[batch] = overlap.argmax(axis=1), overlap.max(axis=1)
    points = starts[best]
    points[:, 0] = np.log(match.clip(1e-9) / lengths[best])
    return points, match


def _to_search(parameters: np.ndarray) -> np.ndarray:
    searched = parameters.astype(float)
    searched[..., mrdi_kernels.LOGGED] = np.log(searched[..., mrdi_kernels.LOGGED])
    return searched


def _checked(times: ArrayLike) -> np.ndarray:
    times = np.array(times, float)
    if times.ndim != 1 or not np.isfinite(times).all() or (np.diff(times) <= 0).any():
        raise ValueError(f"Frame times must be finite and rising, not {times}.")

    return times
