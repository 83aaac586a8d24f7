"""Texture and perfusion maps of a region."""

import numpy as np

from radlib.api import feature_maps
from radlib.recipes.radiogenomics import mrdi
from radlib.recipes.radiogenomics.feature_names import IMAGES, TEXTURES
from radlib.recipes.radiogenomics.scans import Scans
from radlib.recipes.radiogenomics.settings import Settings


def compute_maps(scans: Scans, settings: Settings) -> dict[str, np.ndarray]:
    """Compute the texture maps of the four images, and fit the perfusion model at each pixel.

    Parameters
    ----------
    scans : Scans
        A case's images about a region, from `gather_scans`.
    settings : Settings
        The window, the stride and the number of grey levels.

    Returns
    -------
    dict of str to numpy.ndarray
        The 181 ``MAPS``, then ``mrdi_r2`` and ``mrdi_status``, which describe each fit. Each is a
        (z, y, x) array that is NaN outside the region.

    Examples
    --------
    >>> from radlib.cohorts import read_cohort
    >>> from radlib.cohorts.phantoms import perfusion_phantom
    >>> from radlib.recipes.radiogenomics import gather_scans
    >>> case = read_cohort(perfusion_phantom(patients=1)).cases[0]
    >>> scans = gather_scans(case, case.mask("mask"), Settings())
    >>> maps = compute_maps(scans, Settings())
    >>> len(maps), maps["t2w_cm_contrast"].shape == scans.inside.shape
    (183, True)
    """
    maps = {}
    for name, image in scans.images.items():
        if missed := np.count_nonzero(~np.isfinite(image[scans.inside])):
            raise ValueError(f"{missed} pixels of the region have no {IMAGES[name]} value.")
        maps[name] = np.where(scans.inside, image, np.nan)
        textures = feature_maps(
            image,
            scans.inside,
            window=settings.window,
            stride=settings.stride,
            bins=settings.bins,
            quantise="window",
            aggregation="2d_comb",
            families=TEXTURES,
        )
        maps |= {f"{name}_{texture}": values for texture, values in textures.items()}
    fit = mrdi.fit(scans.times, scans.enhancement[scans.inside])
    for name, values in (fit.parameters | {"r2": fit.r2, "status": fit.status}).items():
        maps[f"mrdi_{name}"] = np.full(scans.inside.shape, np.nan)
        maps[f"mrdi_{name}"][scans.inside] = values
    return maps
