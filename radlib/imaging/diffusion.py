"""The apparent diffusion coefficient: its fit to several b-values, and its unit."""

import numpy as np
import SimpleITK as sitk

from radlib.imaging.grids import image_like, with_header
from radlib.imaging.read import Series

NOMINAL_ZERO = 10  # s/mm². Scanners write up to this for an image without diffusion weighting
SHELL_WIDTH = 0.05  # b-values within this share of one another were asked for as one
TISSUE_ADC = (250, 4500)  # the median of any map, from dense tumour to urine, in 1e-6 mm²/s
# What turns each unit in use into 1e-6 mm²/s: itself, 1e-3 mm²/s, mm²/s, 1e-9 mm²/s and m²/s.
ADC_FACTORS = (1, 1e3, 1e6, 1e-3, 1e12)


def shells(b_values: np.ndarray) -> np.ndarray:
    """The b-value that was asked for, for each that the scanner wrote.

    >>> shells(np.array([5, 995, 1000, 1005, 50])).tolist()
    [0.0, 1000.0, 1000.0, 1000.0, 50.0]
    """
    nominal = np.where(b_values <= NOMINAL_ZERO, 0.0, b_values)
    rising = np.unique(nominal)
    firsts = rising[np.diff(rising, prepend=-np.inf) > SHELL_WIDTH * rising]
    shell = np.searchsorted(firsts, nominal, side="right") - 1
    return np.array([np.median(nominal[shell == at]) for at in shell])


def fit_adc(dwi: Series) -> sitk.Image:
    """ADC in 1e-6 mm²/s: the least-squares slope of log signal against b.

    Flowing blood adds signal at b = 0, which would pass for faster diffusion, so b = 0 is left
    out if two other shells remain. As on a scanner's map, a voxel is 0 where the slope is
    negative or a signal is not positive.
    """
    b = shells(dwi.values)
    used = np.flatnonzero(b > 0 if len(set(b) - {0}) > 1 else b >= 0)
    if len(set(b)) < 2:
        raise ValueError(f"ADC needs two different b-values; the series has {dwi.values.tolist()}.")
    signal = np.stack([sitk.GetArrayViewFromImage(dwi.volumes[at]) for at in used], dtype=float)
    fitted = (np.isfinite(signal) & (signal > 0)).all(axis=0)
    centred = b[used] - b[used].mean()
    adc = np.zeros(fitted.shape, np.float32)
    adc[fitted] = -1e6 * centred @ np.log(signal[:, fitted]) / (centred @ centred)
    return image_like(np.maximum(adc, 0), dwi.volumes[0])


def in_adc_unit(adc: sitk.Image) -> sitk.Image:
    """An ADC map in 1e-6 mm²/s. Files do not give their unit, but only one fits living tissue."""
    values = sitk.GetArrayViewFromImage(adc)
    positive = values[np.isfinite(values) & (values > 0)]
    if not positive.size:
        raise ValueError("The ADC map has no positive value.")
    median = float(np.median(positive[positive > 0.05 * np.percentile(positive, 90)]))
    for factor in ADC_FACTORS:
        if TISSUE_ADC[0] <= median * factor <= TISSUE_ADC[1]:
            if factor == 1:
                return adc
            # Rounded, so that 0.875 in single precision falls in the bin of 875.
            scaled = (values * np.float64(factor)).round(3)
            return with_header(image_like(scaled, adc), adc)
    raise ValueError(
        f"The ADC map's unit is not known: its median is {median:.4g}, where tissue has about 1000 "
        "in 1e-6 mm²/s, 1 in 1e-3 mm²/s and 0.001 in mm²/s. Save it in one of those units."
    )


def lowest_b(dwi: Series) -> sitk.Image:
    """The least diffusion-weighted image, which looks most like T2W."""
    return dwi.volumes[int(np.argmin(dwi.values))]
