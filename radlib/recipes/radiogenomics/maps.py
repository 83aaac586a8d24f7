"""Texture and perfusion maps of a region."""

import numpy as np

from radlib.api import feature_maps
from radlib.recipes.radiogenomics import mrdi
from radlib.recipes.radiogenomics.feature_names import IMAGES, TEXTURES
from radlib.recipes.radiogenomics.scans import Scans
from radlib.recipes.radiogenomics.settings import Settings


def compute_maps(scans: Scans, how: Settings) -> dict[str, np.ndarray]:
    """The 181 MAPS, then `mrdi_r2` and `mrdi_status`. All are NaN outside the region."""
    maps = {}
    for name, image in scans.images.items():
        if missed := np.count_nonzero(~np.isfinite(image[scans.inside])):
            raise ValueError(f"{missed} pixels of the region have no {IMAGES[name]} value.")
        maps[name] = np.where(scans.inside, image, np.nan)
        textures = feature_maps(
            image,
            scans.inside,
            window=how.window,
            stride=how.stride,
            bins=how.bins,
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
