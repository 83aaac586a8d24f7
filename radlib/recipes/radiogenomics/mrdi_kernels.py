"""The MRDI model with its derivatives, and a Levenberg-Marquardt search, compiled by numba.

A point of the search is (log A, log mu, t0, kep, log kappa).
"""

import math
from functools import partial

import numpy as np

from radlib import jit

LOGGED = [0, 1, 4]
NODES, WEIGHTS = np.polynomial.legendre.leggauss(3)
PANEL = 0.5  # the widest stretch of sqrt(seconds) that one set of nodes covers
NEGLIGIBLE = 20  # the bolus is ignored where it is below exp(-20) of its scale
TOLERANCE = 1e-5  # a step that gains less than this share of the residual ends the search
MOST_STEPS = 200

compiled = partial(jit.compiled, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})


@compiled
def evaluate(times: np.ndarray, point: np.ndarray, out: np.ndarray) -> None:
    """Writes the curve into out[0], and its derivative by each coordinate into out[1:].

    The convolution is carried from frame to frame: what was there decays, and what arrived
    meanwhile is added by Gauss-Legendre quadrature in u = sqrt(s), where the bolus is smooth.
    """
    mu, t0, rate, kappa = math.exp(point[1]), point[2], point[3] / 60, math.exp(point[4])
    scale = math.exp(point[0]) * math.sqrt(kappa / (2 * math.pi))
    level = by_mu = by_rate = by_kappa = before = root_before = 0.0
    for frame in range(times.size):
        now = times[frame] - t0
        by_t0 = 0.0
        if now > 0:
            root = math.sqrt(now)
            decay = math.exp(-rate * (now - before))
            by_rate = decay * (by_rate - (now - before) * level)
            level, by_mu, by_kappa = decay * level, decay * by_mu, decay * by_kappa
            if before <= mu or kappa * (before - mu) ** 2 < 2 * NEGLIGIBLE * before:
                panels = 1 + int((root - root_before) / PANEL)
                half = (root - root_before) / (2 * panels)
                for panel in range(panels):
                    for node in range(NODES.size):
                        s = (root_before + half * (2 * panel + 1 + NODES[node])) ** 2
                        pull = kappa * (s - mu) / s
                        exponent = pull * (s - mu) / 2
                        arrived = math.exp(-exponent - rate * (now - s))
                        arrived *= 2 * scale * half * WEIGHTS[node]
                        level += arrived
                        by_mu += arrived * pull * mu
                        by_rate -= arrived * (now - s)
                        by_kappa += arrived * (0.5 - exponent)
                by_t0 = -scale / root * math.exp(-kappa * (now - mu) ** 2 / (2 * now))
            by_t0 += rate * level
            before, root_before = now, root
        out[0, frame] = out[1, frame] = level
        out[2, frame], out[3, frame] = by_mu, by_t0
        out[4, frame], out[5, frame] = by_rate / 60, by_kappa


@compiled
def _residual(rows: np.ndarray, observed: np.ndarray) -> float:
    total = 0.0
    for frame in range(observed.size):
        total += (observed[frame] - rows[0, frame]) ** 2
    return total


@compiled
def _normal_equations(rows: np.ndarray, observed: np.ndarray, system: np.ndarray) -> None:
    """J'J in the first five columns, and J'r in the sixth."""
    for i in range(5):
        for j in range(i + 1):
            total = 0.0
            for frame in range(observed.size):
                total += rows[1 + i, frame] * rows[1 + j, frame]
            system[i, j] = system[j, i] = total
        total = 0.0
        for frame in range(observed.size):
            total += rows[1 + i, frame] * (observed[frame] - rows[0, frame])
        system[i, 5] = total


@compiled
def _solve(system: np.ndarray) -> None:
    """Leaves the solution in the sixth column. A damped system needs no pivoting."""
    for i in range(5):
        for row in range(5):
            if row != i:
                factor = system[row, i] / system[i, i]
                for column in range(i, 6):
                    system[row, column] -= factor * system[i, column]
    for i in range(5):
        system[i, 5] /= system[i, i]


@compiled
def _refine(
    times: np.ndarray, observed: np.ndarray, point: np.ndarray, low: np.ndarray, high: np.ndarray
) -> tuple[float, bool]:
    """Moves `point` downhill. Gives the sum of squared residuals, and whether it came to rest."""
    rows, system, trial = np.empty((6, times.size)), np.empty((5, 6)), np.empty(5)
    evaluate(times, point, rows)
    residual = _residual(rows, observed)
    _normal_equations(rows, observed, system)
    damped = np.empty((5, 6))
    damping = 0.01
    for _ in range(MOST_STEPS):
        for i in range(5):
            slope = system[i, 5]
            held = (point[i] <= low[i] and slope < 0) or (point[i] >= high[i] and slope > 0)
            for j in range(6):
                damped[i, j] = 0.0 if held else system[i, j]
            damped[i, i] = (1 + damping) * system[i, i] + 1e-12
        _solve(damped)
        for i in range(5):
            trial[i] = min(max(point[i] + damped[i, 5], low[i]), high[i])
        evaluate(times, trial, rows)
        gain = residual - _residual(rows, observed)
        if gain > 0:
            for i in range(5):
                point[i] = trial[i]
            residual -= gain
            if gain < TOLERANCE * residual + 1e-14 and damping < 1:
                return residual, True
            _normal_equations(rows, observed, system)
            damping /= 3
        else:
            damping *= 4
            if damping > 1e6:  # not even a tiny step helps
                return residual, True
    return residual, False


def refine_all(
    times: np.ndarray, curves: np.ndarray, points: np.ndarray, low: np.ndarray, high: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Refines each row of `points` in place, and gives the residuals and which converged."""
    points.clip(low, high, out=points)
    residuals, converged = np.empty(len(curves)), np.empty(len(curves), bool)
    for row, observed in enumerate(np.ascontiguousarray(curves)):
        residuals[row], converged[row] = _refine(times, observed, points[row], low, high)
    return residuals, converged
