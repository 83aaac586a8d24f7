"""MRDI as one would first write it: a convolution on a fine grid, and scipy's least squares."""

import numpy as np
from scipy.optimize import least_squares

from radlib.recipes.radiogenomics.mrdi import bounds


def plain_curve(times, a, mu, t0, kep, kappa, step=0.25):
    s = np.arange(step / 2, np.ptp(times) + step, step)
    bolus = np.sqrt(kappa / (2 * np.pi * s)) * np.exp(-kappa * (s - mu) ** 2 / (2 * s))
    held = a * step * np.convolve(bolus, np.exp(-kep / 60 * s))[: len(s)]
    return np.interp(times - t0, np.r_[0, s + step / 2], np.r_[0, held])


def scipy_r2(times, observed):
    def misfit(values):
        return plain_curve(times, *values) - observed

    start = [np.clip(observed.max(), 0.1, 10), 10, times[0] + 25, 0.3, 0.2]
    found = least_squares(misfit, start, bounds=bounds(times))
    return 1 - np.mean(found.fun**2) / observed.var()
