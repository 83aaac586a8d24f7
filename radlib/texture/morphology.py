"""Morphology, or shape, whose features have the prefix ``morph``.

The features describe a region's size and shape in mm, and how intensity is distributed over it.
Volume, area and diameter come from the surface mesh of `radlib.texture.mesh`. The principal axes
come from the covariance of the voxels' centres: an axis is 4 standard deviations long. Three voxels
of 2 mm in a line have their centres at -2, 0 and 2 mm, whose sample standard deviation is 2 mm:

>>> import radlib
>>> names = ["morph_vol_approx", "morph_pca_maj_axis"]
>>> radlib.features([[[1, 1, 1]]], spacing=(2, 2, 2), families=names)
{'morph_vol_approx': 24.0, 'morph_pca_maj_axis': 8.0}

The covariance needs no list of coordinates. Along a row of voxels only x varies, so the kernel
keeps three sums for each row, and multiplies them by its y and z afterwards. The costly features
(the convex hull, the diameter and the spatial autocorrelation) are computed only if they are asked
for.
"""

import math
from collections.abc import Collection

import numpy as np
from scipy.spatial import ConvexHull
from scipy.special import elliprg

from radlib.texture import mesh
from radlib.texture.autocorrelation import moran_and_geary
from radlib.texture.checks import Spacing
from radlib.texture.kernel import add, kernel, unsigned


def measure(
    morphological_mask: np.ndarray,
    inside: np.ndarray,
    values: np.ndarray,
    spacing: Spacing,
    names: Collection[str],
) -> dict[str, float]:
    """Compute the morphological features.

    Parameters
    ----------
    morphological_mask : ndarray of bool
        The region before any re-segmentation, cropped to its (z, y, x) bounding box. It gives the
        shape.
    inside : ndarray of bool
        The voxels of that box that re-segmentation kept. They give the intensities.
    values : ndarray of float64
        The intensities of those voxels.
    spacing : tuple of float
        The voxel size in mm along z, y and x.
    names : collection of str
        The features that are wanted.

    Returns
    -------
    dict of str to float
        The wanted features by name, together with all those that cost little.
    """
    volume, area = mesh.volume_and_area(morphological_mask, spacing)
    sphericity = (36 * math.pi * volume**2) ** (1 / 3) / area
    n_voxels, centroid, covariance = _moments(morphological_mask, spacing)
    variances = np.linalg.eigvalsh(covariance)[::-1]
    variances[variances < 1e-12 * variances[0]] = 0  # a slice's third axis is rounding
    a, b, c = (2 * np.sqrt(variances)).tolist()  # the ellipsoid's semi-axes, the longest first
    box_shape = morphological_mask.shape
    depth, height, width = (n * size for n, size in zip(box_shape, spacing, strict=True))
    # This is the sum of IBSI's series. The ellipsoid's true area is 4 pi R_G(a²b², a²c², b²c²),
    # which does not give IBSI's reference value.
    ellipsoid_area = 4 * math.pi * b * float(elliprg(a * a, b * b, c * c))
    features = {
        "volume": volume,
        "vol_approx": n_voxels * math.prod(spacing),
        "area_mesh": area,
        "av": area / volume,
        "comp_1": volume / math.sqrt(math.pi * area**3),
        "comp_2": sphericity**3,
        "sph_dispr": 1 / sphericity,
        "sphericity": sphericity,
        "asphericity": 1 / sphericity - 1,
        "pca_maj_axis": 2 * a,
        "pca_min_axis": 2 * b,
        "pca_least_axis": 2 * c,
        "pca_elongation": _ratio(b, a),
        "pca_flatness": _ratio(c, a),
        "vol_dens_aabb": volume / (depth * height * width),
        "area_dens_aabb": area / (2 * (depth * height + height * width + width * depth)),
        "vol_dens_aee": _ratio(volume, 4 / 3 * math.pi * a * b * c),
        "area_dens_aee": _ratio(area, ellipsoid_area),
        "integ_int": volume * float(values.sum()) / values.size,
    }
    if "morph_com" in names:
        features["com"] = math.dist(centroid, _centre_of_mass(inside, values, spacing))
    needs_hull = "morph_vol_dens_conv_hull" in names or "morph_area_dens_conv_hull" in names
    if needs_hull or "morph_diam" in names:
        points = mesh.hull_points(morphological_mask)
    if needs_hull:
        hull = ConvexHull(points * np.divide(spacing, 2))
        features["vol_dens_conv_hull"] = volume / hull.volume
        features["area_dens_conv_hull"] = area / hull.area
        points = points[hull.vertices]
    if "morph_diam" in names:
        features["diam"] = mesh.diameter(points, spacing)
    if "morph_moran_i" in names or "morph_geary_c" in names:
        features["moran_i"], features["geary_c"] = moran_and_geary(inside, values, spacing)
    return {f"morph_{tag}": float(value) for tag, value in features.items()}


def _ratio(numerator: float, denominator: float) -> float:
    """Divide, and give NaN if the denominator is 0."""
    return numerator / denominator if denominator else math.nan


def _moments(mask: np.ndarray, spacing: Spacing) -> tuple[float, np.ndarray, np.ndarray]:
    """Find the number of voxels, and the mean and sample covariance of their centres in mm."""
    sums = np.zeros((4, 4))
    _add_moments(mask, np.empty(0), sums)
    n_voxels = sums[3, 3]
    coordinate_sums = sums[3, :3] * spacing
    product_sums = sums[:3, :3] * np.outer(spacing, spacing)
    centroid = coordinate_sums / n_voxels
    covariance = (product_sums - np.outer(coordinate_sums, centroid)) / max(n_voxels - 1, 1)
    return n_voxels, centroid, covariance


def _centre_of_mass(inside: np.ndarray, values: np.ndarray, spacing: Spacing) -> np.ndarray:
    """Find the mean of the voxels' centres in mm, weighted by intensity."""
    sums = np.zeros((4, 4))
    magnitude = np.abs(values).sum()
    weights = values if magnitude else np.empty(0)  # a region of zeros is flat like any other
    _add_moments(inside, weights, sums)
    total_weight = sums[3, 3]
    if abs(total_weight) <= 1e-12 * magnitude:  # as after z-scoring within the region
        return np.full(3, math.nan)
    return sums[3, :3] * spacing / total_weight


@kernel
def _add_moments(inside: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    """Sum the weighted outer products of (z, y, x, 1) with itself, from the box's centre.

    If `weights` is empty, each voxel has the weight 1.
    """
    depth, rows, columns = inside.shape
    n_done = 0
    for k in range(depth):
        for j in range(rows):
            total = sum_x = sum_xx = 0.0
            for i in range(columns):
                if inside[k, j, i]:
                    weight = weights[unsigned(n_done)] if weights.size else 1.0
                    x = i - (columns - 1) / 2
                    total += weight
                    sum_x += weight * x
                    sum_xx += weight * x * x
                    n_done += 1
            z = k - (depth - 1) / 2
            y = j - (rows - 1) / 2
            add(sums[0], (total * z * z, total * z * y, sum_x * z, total * z))
            add(sums[1], (total * y * z, total * y * y, sum_x * y, total * y))
            add(sums[2], (sum_x * z, sum_x * y, sum_xx, sum_x))
            add(sums[3], (total * z, total * y, sum_x, total))
