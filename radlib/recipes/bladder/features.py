"""The bladder study's 15,834 features: 14 statistics of 377 maps, in each of three shells.

The maps are the intensity itself, 16 maps of local binary patterns (LBP), and 360 maps of
co-occurrence (GLCM) features in small windows. A feature's name gives its shell, its map and its
statistic. So ``wall_glcm_contrast_w3_b5_r3_a360_median`` is the median in the wall of GLCM
contrast, in a window of 3 pixels, with 5 bins, at a distance of 3 pixels and an angle of 360°.
"""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from radlib.imaging.nyul import TOP
from radlib.recipes.bladder.shells import LUMEN, OUTER, SHELLS, WALL
from radlib.recipes.bladder.small_windows import corners_of, features_at
from radlib.recipes.bladder.summaries import STATISTICS, summarise
from radlib.texture.lbp import KINDS, local_binary_patterns
from radlib.texture.quantise import grey_levels

CIRCLES = tuple(product((1, 3), (8, 12)))  # radius, neighbours
DIRECTIONS = {45: (-1, 1), 135: (-1, -1), 270: (1, 0), 360: (0, 1)}  # degrees: (y, x)
SIZES, BINS = (3, 5, 7), (5, 10)
WINDOWS = tuple(product(SIZES, BINS, (1, 2, 3), DIRECTIONS))  # size, bins, radius, angle
PROPERTIES = {  # in the order of small_windows.NAMES
    "energy": "energy",
    "maxprob": "maximum probability",
    "contrast": "contrast",
    "idm": "inverse difference moment",
    "correlation": "correlation",
}


def _map_names() -> dict[str, str]:
    """Name each map and describe it in words, in the order in which `maps_at` makes them."""
    names = {"intensity": "intensity"}
    for radius, neighbours in CIRCLES:
        for kind in KINDS:
            words = f"{kind.replace('_', '-')} LBP (radius {radius}, {neighbours} neighbours)"
            names[f"lbp_{kind}_r{radius}_n{neighbours}"] = words
    for size, bins, radius, angle in WINDOWS:
        for name, title in PROPERTIES.items():
            words = f"GLCM {title} ({size}×{size}, {bins} bins, radius {radius}, {angle}°)"
            names[f"glcm_{name}_w{size}_b{bins}_r{radius}_a{angle}"] = words
    return names


MAPS = _map_names()
PARTS = {"_".join(parts): parts for parts in product(SHELLS, MAPS, STATISTICS)}
FEATURES = tuple(PARTS)


def readable(feature: str) -> str:
    """Put the name of a bladder feature into words.

    Parameters
    ----------
    feature : str
        One of ``FEATURES``.

    Returns
    -------
    str
        Its shell, statistic and map, for a table or a figure.

    Examples
    --------
    >>> readable("wall_lbp_uniform_r3_n8_kurtosis")
    'Wall: kurtosis of uniform LBP (radius 3, 8 neighbours)'
    """
    shell, source, statistic = PARTS[feature]
    return f"{shell.capitalize()}: {STATISTICS[statistic]} of {MAPS[source]}"


def maps_at(standard: np.ndarray, inside: np.ndarray) -> Iterator[np.ndarray]:
    """Compute the 377 maps at some voxels of a scan, a few maps at a time to save memory.

    Parameters
    ----------
    standard : numpy.ndarray
        A (z, y, x) scan on the standard scale, which runs from 0 to 100.
    inside : numpy.ndarray
        A boolean mask of the voxels whose values are wanted.

    Yields
    ------
    numpy.ndarray
        A batch of maps, with a row for each map and a column for each voxel of `inside`. The
        batches follow the order of ``MAPS``.

    Examples
    --------
    >>> standard = np.random.default_rng(0).uniform(0, 100, (1, 12, 12))
    >>> inside = np.zeros(standard.shape, bool)
    >>> inside[0, 4:8, 4:8] = True
    >>> np.concatenate(list(maps_at(standard, inside))).shape
    (377, 16)
    """
    yield standard[inside][None]
    for radius, neighbours in CIRCLES:
        codes = local_binary_patterns(standard, inside, radius=radius, neighbours=neighbours)
        yield np.stack([codes[kind][inside] for kind in KINDS])
    centres = np.argwhere(inside)
    corners = {size: corners_of(centres, inside.shape, size) for size in SIZES}
    levels = {
        bins: grey_levels(standard, bins=bins, lowest=0, highest=TOP)[0].astype(np.uint8)
        for bins in BINS
    }
    for size, bins, radius, angle in WINDOWS:
        y, x = DIRECTIONS[angle]
        yield features_at(levels[bins], corners[size], bins, size, (radius * y, radius * x))


def feature_rows(standard: np.ndarray, regions: Sequence[np.ndarray]) -> np.ndarray:
    """Compute all the features of several regions of one scan.

    The maps are made once, and a shell that several of the regions share is summarised once.

    Parameters
    ----------
    standard : numpy.ndarray
        A (z, y, x) scan on the standard scale.
    regions : sequence of numpy.ndarray
        For each region, such as a sector, the labels of its three shells.

    Returns
    -------
    numpy.ndarray
        A row of ``FEATURES`` for each region. The features of an empty shell are NaN.
    """
    inside = np.any(regions, axis=0)
    shells = []  # each shell of each region, as its columns in the maps
    for region in regions:
        labels = region[inside]
        shells += [np.flatnonzero(labels == label) for label in (LUMEN, WALL, OUTER)]
    distinct = {columns.tobytes(): columns for columns in shells}

    summaries: dict[bytes, list[np.ndarray]] = {key: [] for key in distinct}
    for maps in maps_at(standard, inside):
        for key, columns in distinct.items():
            summaries[key].append(summarise(maps, columns))
    features = [np.concatenate(summaries[columns.tobytes()]) for columns in shells]
    return np.reshape(features, (len(regions), -1))
