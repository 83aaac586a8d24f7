"""Simulated MRI of any anatomy: T2W, diffusion and contrast enhancement, each on its own grid."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from radlib.cohorts.phantoms.space import Pose, Triple
from radlib.cohorts.phantoms.tissues import Maps, Tissue, typical
from radlib.imaging.grids import image_like
from radlib.imaging.read import Series

T2W_OFFSET = 20  # ms. Real muscle has about a fifth of fat's signal, not the third that T2 implies
PERFUSED_SHARE, PSEUDO_DIFFUSION = 0.08, 0.05  # blood's signal, and its decay in mm2/s


class Body(Protocol):
    """Any anatomy that can be scanned, such as a prostate's or a bladder's."""

    @property
    def pose(self) -> Pose:
        """Where the patient lies in the scanner."""

    def maps(self, grid: sitk.Image, motion: sitk.Transform | None = None) -> Maps:
        """Give the truth at the centre of each voxel of a scan.

        Parameters
        ----------
        grid : SimpleITK.Image
            The scan. Only its geometry is used.
        motion : SimpleITK.Transform, optional
            The patient's movement before that scan.

        Returns
        -------
        Maps
            The tissues and their properties, as (z, y, x) arrays.
        """


@dataclass(frozen=True)
class Scanner:
    """One site's MRI machine and protocol.

    The simulated T2W signal rises in a straight line with a tissue's T2. So `gain` and `noise` are
    given relative to the signal that 1 ms of T2 adds.

    Parameters
    ----------
    gain : float, default 4.0
        The signal for each ms of T2. It sets the arbitrary unit of the images.
    noise : float, default 2.5
        The standard deviation of the noise in the real and the imaginary channel, in ms of T2.
    blur : float, default 0.45
        The standard deviation of the in-plane point spread function of T2W, in mm.
    bias : float, default 0.12
        The strength of the bias field. The logarithm of the coil's gain varies by about this much,
        60 mm from the centre.
    pixel : float, default 0.8
        The pixel size of T2W, in mm.
    diffusion_pixel : float, default 2.0
        The pixel size of the diffusion images, in mm.
    thickness : float, default 3.5
        The slice thickness, in mm.
    field_of_view : tuple of float, default (134, 134, 49)
        The scan's width, depth and height, in mm.
    middle : tuple of float, default (0, 0, 3)
        The centre of the field of view, as an (x, y, z) offset in LPS millimetres from the organ's
        centre.
    b_values : tuple of float, default (0, 100, 400, 800)
        The diffusion weightings, in s/mm².

    Examples
    --------
    A noisy machine with a strong bias field, and otherwise the default protocol:

    >>> scanner = Scanner(noise=6, bias=0.4)
    >>> scanner.thickness
    3.5
    """

    gain: float = 4.0
    noise: float = 2.5
    blur: float = 0.45
    bias: float = 0.12
    pixel: float = 0.8
    diffusion_pixel: float = 2.0
    thickness: float = 3.5
    field_of_view: Triple = (134, 134, 49)
    middle: Triple = (0, 0, 3)
    b_values: tuple[float, ...] = (0, 100, 400, 800)

    def grid(self, pose: Pose, pixel: float, field_of_view: Triple | None = None) -> sitk.Image:
        """Plan a scan of a patient.

        Parameters
        ----------
        pose : Pose
            Where the patient lies.
        pixel : float
            The pixel size, in mm.
        field_of_view : tuple of float, optional
            The scan's extent in mm, if it is not the scanner's own.

        Returns
        -------
        SimpleITK.Image
            An empty image with the scan's geometry.
        """
        spacing = (pixel, pixel, self.thickness)
        extent = field_of_view or self.field_of_view
        columns, rows, slices = (round(mm / step) for mm, step in zip(extent, spacing, strict=True))
        return pose.grid((columns, rows, slices), spacing, self.middle)


def scan_t2w(body: Body, scanner: Scanner, rng: np.random.Generator) -> tuple[sitk.Image, Maps]:
    """Simulate a T2-weighted scan, with blur, a bias field and Rician noise.

    Parameters
    ----------
    body : Body
        The patient: any anatomy, such as the result of `draw_anatomy`.
    scanner : Scanner
        The machine and protocol.
    rng : numpy.random.Generator
        The source of the noise and the bias field.

    Returns
    -------
    image : SimpleITK.Image
        The scan, as 16-bit integers in the scanner's arbitrary unit.
    truth : Maps
        What was scanned, as (z, y, x) arrays on the same grid. ``truth.labels`` holds each voxel's
        `Tissue`, and ``truth.lesions`` numbers the lesions.

    Examples
    --------
    >>> import numpy as np
    >>> import SimpleITK as sitk
    >>> from radlib.cohorts.phantoms import Scanner, Tissue, draw_anatomy
    >>> rng = np.random.default_rng(0)
    >>> image, truth = scan_t2w(draw_anatomy(rng, aggression=[1]), Scanner(), rng)
    >>> values = sitk.GetArrayFromImage(image)
    >>> fat = values[truth.labels == Tissue.FAT].mean()
    >>> muscle = values[truth.labels == Tissue.MUSCLE].mean()
    >>> bool(fat > 2 * muscle)
    True
    """
    grid = scanner.grid(body.pose, scanner.pixel)
    maps = body.maps(grid)
    signal = _blur(np.maximum(maps.t2 - T2W_OFFSET, 0), grid, scanner.blur)
    signal *= _coil_gain(body.pose, grid, scanner.bias, rng)
    return _record(signal, grid, scanner.noise, scanner.gain, rng), maps


def scan_dwi(
    body: Body, scanner: Scanner, rng: np.random.Generator, motion: sitk.Transform | None = None
) -> Series:
    """Simulate a fat-suppressed diffusion series.

    Perfusion lifts the signal at b = 0 above the exponential through the other b-values.

    Parameters
    ----------
    body : Body
        The patient: any anatomy, such as the result of `draw_anatomy`.
    scanner : Scanner
        The machine and protocol.
    rng : numpy.random.Generator
        The source of the noise and the bias field.
    motion : SimpleITK.Transform, optional
        The patient's movement before this scan.

    Returns
    -------
    Series
        A volume for each of the scanner's b-values.
    """
    grid = scanner.grid(body.pose, scanner.diffusion_pixel)
    maps = body.maps(grid, motion)
    coil_gain = _coil_gain(body.pose, grid, scanner.bias, rng)
    unweighted = maps.t2 * typical("water", maps.labels) * coil_gain
    perfused = np.full(maps.labels.shape, PERFUSED_SHARE, np.float32)
    perfused[maps.labels == Tissue.URINE] = 0
    volumes = []
    for b in scanner.b_values:
        decay = (1 - perfused) * np.exp(-1e-6 * b * maps.adc)
        decay += perfused * float(np.exp(-b * PSEUDO_DIFFUSION))
        signal = _blur(unweighted * decay, grid, scanner.diffusion_pixel / 2)
        volumes.append(_record(signal, grid, scanner.noise / 3, scanner.gain, rng))
    return Series(tuple(volumes), np.array(scanner.b_values, float))


def scanner_adc(dwi: Series, scanner: Scanner) -> sitk.Image:
    """Fit the ADC map that a scanner would export, from the b-values above 0.

    Parameters
    ----------
    dwi : Series
        The diffusion series, from `scan_dwi`.
    scanner : Scanner
        The machine that made it.

    Returns
    -------
    SimpleITK.Image
        ADC in 1e-6 mm²/s. It is 0 where there is too little signal to fit.
    """
    b = dwi.values
    signal = np.stack([sitk.GetArrayFromImage(volume) for volume in dwi.volumes])[b > 0]
    # The least-squares slope of log signal against b is a weighted sum of the log signals.
    centred = b[b > 0] - b[b > 0].mean()
    weights = -1e6 * centred / (centred @ centred)
    adc = (weights[:, None, None, None] * np.log(np.maximum(signal, 1))).sum(axis=0)
    adc[signal[0] < 14 * scanner.gain] = 0
    return image_like(adc.clip(0, 4095).round().astype(np.int16), dwi.volumes[0])


def scan_dce(
    body: Body,
    scanner: Scanner,
    rng: np.random.Generator,
    times: Sequence[float],
    curves: Mapping[Tissue, np.ndarray],
    *,
    lesion_curves: Sequence[np.ndarray] = (),
    motion: sitk.Transform | None = None,
    pixel: float = 1.5,
    field_of_view: Triple | None = None,
) -> Series:
    """Simulate a dynamic contrast-enhanced series of T1-weighted frames.

    A tissue's signal is its baseline times (1 + its curve).

    Parameters
    ----------
    body : Body
        The patient: any anatomy, such as the result of `draw_anatomy`.
    scanner : Scanner
        The machine and protocol.
    rng : numpy.random.Generator
        The source of the noise and the bias field.
    times : sequence of float
        The time of each frame, in seconds.
    curves : mapping of Tissue to numpy.ndarray
        Each tissue's relative enhancement at those times. A tissue without a curve does not
        enhance.
    lesion_curves : sequence of numpy.ndarray, optional
        A curve for the first lesion, the second and so on, in place of ``curves[Tissue.LESION]``.
    motion : SimpleITK.Transform, optional
        The patient's movement before this scan.
    pixel : float, default 1.5
        The pixel size, in mm.
    field_of_view : tuple of float, optional
        The scan's extent in mm, if it is not the scanner's own.

    Returns
    -------
    Series
        A volume for each time.
    """
    # The table has a row for each tissue and then for each lesion, and a column for each frame.
    table = np.zeros((len(Tissue) + len(lesion_curves), len(times)), np.float32)
    for row, curve in (*curves.items(), *enumerate(lesion_curves, len(Tissue))):
        if np.shape(curve) != (len(times),):
            raise ValueError(f"A curve has shape {np.shape(curve)}, for {len(times)} times.")
        table[row] = curve
    grid = scanner.grid(body.pose, pixel, field_of_view)
    maps = body.maps(grid, motion)
    own_curve = (maps.lesions > 0) & (maps.lesions <= len(lesion_curves))
    rows = np.where(own_curve, maps.lesions + len(Tissue) - 1, maps.labels)
    baseline = 60 * typical("t1w", maps.labels) * _coil_gain(body.pose, grid, scanner.bias, rng)
    volumes = []
    for enhancement in table.T:
        signal = _blur(baseline * (1 + enhancement.take(rows)), grid, pixel / 2)
        volumes.append(_record(signal, grid, scanner.noise, scanner.gain, rng))
    return Series(tuple(volumes), np.array(times, float))


def _blur(signal: np.ndarray, grid: sitk.Image, millimetres: float) -> np.ndarray:
    """Mix in neighbouring pixels, and a little of each neighbouring slice."""
    pixels = millimetres / grid.GetSpacing()[0]
    return ndimage.gaussian_filter(signal, (0.42, pixels, pixels), mode="nearest", truncate=3)


def _coil_gain(pose: Pose, grid: sitk.Image, bias: float, rng: np.random.Generator) -> np.ndarray:
    """Draw a bias field: a random gradient, and more gain near the coils in front and behind."""
    x, y, z = pose.points(grid) / 60
    left, back, up, bowl = rng.uniform((-0.6, -1, -0.5, 0.3), (0.6, 1, 0.5, 1)).tolist()
    return np.exp(bias * (left * x + back * y + up * z + bowl * y * y))


def _record(
    signal: np.ndarray, grid: sitk.Image, noise: float, gain: float, rng: np.random.Generator
) -> sitk.Image:
    """Take the magnitude of a complex signal with Gaussian noise, which makes the noise Rician."""
    real, imaginary = noise * rng.standard_normal((2, *signal.shape), np.float32)
    magnitude = gain * np.sqrt((signal + real) ** 2 + imaginary**2)
    return image_like(magnitude.round().clip(0, 2**15 - 1).astype(np.int16), grid)
