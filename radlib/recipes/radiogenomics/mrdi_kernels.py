"""The MRDI model with its derivatives, and a least-squares search, compiled by numba.

A lesion has thousands of curves, and each fit evaluates the model dozens of times. Two things make
that fast.

**The convolution is carried from frame to frame.** Wash-out is exponential, so the level at one
frame is the level at the frame before, decayed, plus what arrived in between::

    level(now) = exp(-rate (now - before)) level(before) + arrivals from before to now

Only that short interval has to be integrated. Gauss-Legendre quadrature does so in u = sqrt(s),
where the bolus is smooth. The derivatives obey the same recurrence, so one pass gives the curve
and its exact Jacobian J.

**The whole search is compiled.** It is the Levenberg-Marquardt method. With residuals r, the
gradient of half the sum of squares is -J'r, and J'J approximates its Hessian. Each step solves
``Hessian @ step = -gradient``, with the Hessian's diagonal enlarged by a damping factor. Damping
falls after a step that helps, and rises after one that does not.

A point of the search is (log A, log mu, t0, kep, log kappa). The logarithms keep those three
positive.
"""

import math
from functools import partial

import numpy as np

from radlib import jit

LOGGED = [0, 1, 4]  # the coordinates that are logarithms
NODES, WEIGHTS = np.polynomial.legendre.leggauss(3)
PANEL = 0.5  # the widest stretch of sqrt(seconds) that one set of nodes covers
NEGLIGIBLE = 20  # the bolus is ignored where it is below exp(-20) of its scale
TOLERANCE = 1e-5  # a step that removes less than this share of the residual ends the search
MOST_STEPS = 200

compiled = partial(jit.compiled, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})


@compiled
def evaluate(times: np.ndarray, point: np.ndarray, out: np.ndarray) -> None:
    """Compute the model's curve and its Jacobian.

    Parameters
    ----------
    times : numpy.ndarray
        The time of each frame, in seconds.
    point : numpy.ndarray
        The five coordinates of a point of the search.
    out : numpy.ndarray
        An array of 6 rows, with a column for each frame. The curve is written into the first row,
        and its derivative by each coordinate into the others.
    """
    mu = math.exp(point[1])
    t0 = point[2]
    rate = point[3] / 60  # kep, per second
    kappa = math.exp(point[4])
    scale = math.exp(point[0]) * math.sqrt(kappa / (2 * math.pi))
    level = d_log_mu = d_rate = d_log_kappa = 0.0  # the curve, and its partial derivatives
    before = root_before = 0.0  # the previous frame's time since t0, and its square root
    for frame in range(times.size):
        now = times[frame] - t0
        d_t0 = 0.0
        if now > 0:
            root = math.sqrt(now)
            decay = math.exp(-rate * (now - before))
            d_rate = decay * (d_rate - (now - before) * level)
            level *= decay
            d_log_mu *= decay
            d_log_kappa *= decay
            bolus_has_passed = before > mu and kappa * (before - mu) ** 2 >= 2 * NEGLIGIBLE * before
            if not bolus_has_passed:
                panels = 1 + int((root - root_before) / PANEL)
                half_width = (root - root_before) / (2 * panels)
                for panel in range(panels):
                    for node in range(NODES.size):
                        s = (root_before + half_width * (2 * panel + 1 + NODES[node])) ** 2
                        exponent_per_mu = kappa * (s - mu) / s  # how fast the exponent falls
                        exponent = exponent_per_mu * (s - mu) / 2
                        arrived = math.exp(-exponent - rate * (now - s))
                        arrived *= 2 * scale * half_width * WEIGHTS[node]
                        level += arrived
                        d_log_mu += arrived * exponent_per_mu * mu
                        d_rate -= arrived * (now - s)
                        d_log_kappa += arrived * (0.5 - exponent)
                d_t0 = -scale / root * math.exp(-kappa * (now - mu) ** 2 / (2 * now))
            d_t0 += rate * level
            before, root_before = now, root
        out[0, frame] = level
        out[1, frame] = level  # the curve is proportional to A, so this is its derivative by log A
        out[2, frame] = d_log_mu
        out[3, frame] = d_t0
        out[4, frame] = d_rate / 60
        out[5, frame] = d_log_kappa


@compiled
def _residual(model: np.ndarray, observed: np.ndarray) -> float:
    """Give the sum of squared residuals."""
    total = 0.0
    for frame in range(observed.size):
        total += (observed[frame] - model[0, frame]) ** 2
    return total


@compiled
def _normal_equations(model: np.ndarray, observed: np.ndarray, system: np.ndarray) -> None:
    """Write the Hessian J'J into the first five columns, and minus the gradient into the sixth."""
    for i in range(5):
        for j in range(i + 1):
            total = 0.0
            for frame in range(observed.size):
                total += model[1 + i, frame] * model[1 + j, frame]
            system[i, j] = system[j, i] = total
        total = 0.0
        for frame in range(observed.size):
            total += model[1 + i, frame] * (observed[frame] - model[0, frame])
        system[i, 5] = total


@compiled
def _solve(system: np.ndarray) -> None:
    """Leave the step in the sixth column, by Gauss-Jordan elimination. Damping spares pivoting."""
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
    """Move `point` downhill. Give the sum of squared residuals, and whether it converged."""
    model = np.empty((6, times.size))
    system = np.empty((5, 6))
    trial = np.empty(5)
    evaluate(times, point, model)
    residual = _residual(model, observed)
    _normal_equations(model, observed, system)
    damped = np.empty((5, 6))
    damping = 0.01
    for _ in range(MOST_STEPS):
        for i in range(5):
            # A coordinate stays on its bound for as long as the way downhill leads outside.
            gradient = -system[i, 5]
            at_bound = (point[i] <= low[i] and gradient > 0) or (
                point[i] >= high[i] and gradient < 0
            )
            for j in range(6):
                damped[i, j] = 0.0 if at_bound else system[i, j]
            damped[i, i] = (1 + damping) * system[i, i] + 1e-12
        _solve(damped)
        for i in range(5):
            trial[i] = min(max(point[i] + damped[i, 5], low[i]), high[i])
        evaluate(times, trial, model)
        improvement = residual - _residual(model, observed)
        if improvement > 0:
            for i in range(5):
                point[i] = trial[i]
            residual -= improvement
            if improvement < TOLERANCE * residual + 1e-14 and damping < 1:
                return residual, True
            _normal_equations(model, observed, system)
            damping /= 3
        else:
            damping *= 4
            if damping > 1e6:  # not even a tiny step helps
                return residual, True
    return residual, False


def refine_all(
    times: np.ndarray, curves: np.ndarray, points: np.ndarray, low: np.ndarray, high: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Run the search for each of many curves.

    Parameters
    ----------
    times : numpy.ndarray
        The time of each frame, in seconds.
    curves : numpy.ndarray
        A row of relative enhancement for each curve.
    points : numpy.ndarray
        A starting point for each curve. Each is replaced by the point at which its search ends.
    low, high : numpy.ndarray
        The bounds of the five coordinates.

    Returns
    -------
    residuals : numpy.ndarray
        Each curve's sum of squared residuals.
    converged : numpy.ndarray
        Whether each search converged.
    """
    points.clip(low, high, out=points)
    residuals, converged = np.empty(len(curves)), np.empty(len(curves), bool)
    for row, observed in enumerate(np.ascontiguousarray(curves)):
        residuals[row], converged[row] = _refine(times, observed, points[row], low, high)
    return residuals, converged
