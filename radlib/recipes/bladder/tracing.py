"""Follows the lumen from its clearest slice, up and down, until the bladder closes."""

import numpy as np
from scipy import ndimage

from radlib.recipes.bladder.contours import Contour, Slice, find_contour
from radlib.recipes.bladder.morphology import depth, dilate

STARTS_TRIED = 4


def trace_lumen(
    slices: list[Slice], masses: np.ndarray, spacing: tuple[float, ...]
) -> tuple[np.ndarray, dict[int, Contour]]:
    """Segment the lumen on every slice that has one.

    Parameters
    ----------
    slices : list of Slice
        The slices of the scan, in order.
    masses : numpy.ndarray
        A boolean (z, y, x) mask of the tumours, which may be empty.
    spacing : tuple of float
        The voxel's size in mm, as (x, y, z).

    Returns
    -------
    mask : numpy.ndarray
        A boolean (z, y, x) mask of the fluid.
    contours : dict of int to Contour
        The contour on each slice that has one, by the slice's index.
    """
    first_index, first = _starting_slice(slices, masses, spacing)
    contours = {first_index: first}
    for step in (-1, 1):
        previous = first
        largest_area = first.inside.sum()
        z = first_index + step
        while 0 <= z < len(slices):
            # A bladder that has begun to close does not open again.
            still_widening = previous.inside.sum() > 0.9 * largest_area
            growth_mm = 1.5 * spacing[2] + 2 if still_widening else 3
            contour = _follow(slices[z], previous, growth_mm)
            if contour is None:
                break
            if not _is_same_lumen(contour, previous, list(contours.values()), masses[z].any()):
                break
            contours[z] = previous = contour
            largest_area = max(largest_area, contour.inside.sum())
            z += step
    return _smoothed_across_slices(slices, contours), contours


def _starting_slice(
    slices: list[Slice], masses: np.ndarray, spacing: tuple[float, ...]
) -> tuple[int, Contour]:
    """Of the largest smooth, bright discs near the tumours, choose the one with the best wall."""
    radii = []
    for image in slices:
        smooth_and_bright = (image.gradient < 0.05) & (image.log > np.log(0.3)) & ~image.masses
        radii.append(depth(smooth_and_bright, image.pixel))
    radius = np.stack(radii)
    score = radius * np.exp([image.log for image in slices])
    if masses.any():
        gap = _distance_to(masses, spacing) - radius
        score *= np.exp(-np.maximum(gap - 5, 0) / 10)
    score[[0, -1]] /= 3  # fresh fluid flowing in makes the first and last slices too bright

    candidates = {}
    anywhere = np.ones(score.shape[1:], bool)
    for z in np.argsort(-score.max(axis=(1, 2)), kind="stable")[:STARTS_TRIED].tolist():
        if contour := find_contour(slices[z], _position_of_maximum(score[z]), anywhere):
            candidates[z] = contour
    if not candidates:
        raise ValueError("No lumen was found in the scan. Give this case a lumen mask.")
    best = max(candidates, key=lambda z: score[z].max() * (0.1 + candidates[z].wall_share) ** 2)
    return best, candidates[best]


def _distance_to(masses: np.ndarray, spacing: tuple[float, ...]) -> np.ndarray:
    """Compute a 3D distance transform from those of the few slices that hold a tumour."""
    squared = np.full(masses.shape, np.inf)
    indices = np.arange(len(masses))[:, None, None]
    for z in np.flatnonzero(masses.any(axis=(1, 2))):
        in_plane = ndimage.distance_transform_edt(~masses[z], spacing[1::-1])
        np.minimum(squared, in_plane**2 + ((indices - z) * spacing[2]) ** 2, out=squared)
    return np.sqrt(squared)


def _position_of_maximum(values: np.ndarray) -> np.ndarray:
    """Give the (y, x) index of a slice's largest value."""
    return np.array(np.unravel_index(values.argmax(), values.shape))


def _follow(image: Slice, previous: Contour, growth_mm: float) -> Contour | None:
    """Segment a slice from where the previous one's fluid goes on, up to `growth_mm` beyond it."""
    like_fluid = (np.abs(image.log - previous.level) < 0.5) & (image.gradient < 0.06)
    radius = depth(previous.inside & like_fluid & ~image.masses, image.pixel)
    if radius.max() < 2.5:
        return None
    allowed = dilate(previous.inside, growth_mm, image.pixel)
    return find_contour(image, _position_of_maximum(radius), allowed)


def _is_same_lumen(
    contour: Contour, previous: Contour, accepted: list[Contour], has_mass: bool
) -> bool:
    """Say whether a new slice's contour continues the lumen, or has run on into fat or bowel."""
    usual_level = np.median([each.level for each in accepted])
    usual_detail = np.median([each.detail for each in accepted])
    largest_area = max(each.inside.sum() for each in accepted)
    area = contour.inside.sum()
    if contour.level < usual_level - 0.55:
        return False
    if has_mass:
        return True
    large_or_smooth = area > 0.5 * largest_area or contour.detail < 1.3 * usual_detail
    if contour.wall_share > 0.85 and large_or_smooth:
        return True
    if 0.85 * previous.inside.sum() < area < 0.35 * largest_area:  # a dome narrows; fat does not
        return False
    # Where the wall slants through a slice it fades. Only fluid as smooth as before may pass then.
    clear_edge = contour.edge_share > 0.8 and contour.patchy_share < 0.12
    most_detail = 2.6 if contour.wall_share > 0.75 or clear_edge else 1.7
    smooth = contour.detail < most_detail * usual_detail and contour.patchy_share < 0.25
    return smooth and contour.edge_share > 0.3 and contour.level > previous.level - 0.25


def _smoothed_across_slices(slices: list[Slice], contours: dict[int, Contour]) -> np.ndarray:
    """Stack the fluid. Fill in what both neighbouring slices have, and cut what neither has."""
    mask = np.zeros((len(slices), *slices[0].log.shape), bool)
    for z, contour in contours.items():
        image = slices[z]
        neighbours = [contours[index].inside for index in (z - 1, z + 1) if index in contours]
        mask[z] = contour.fluid
        if len(neighbours) == 2:
            below, above = neighbours
            mask[z] |= below & above & ~image.hidden & (image.log > contour.level - 0.5)
            mask[z] &= dilate(below | above, 2, image.pixel)
        elif neighbours:
            mask[z] &= dilate(neighbours[0], 3.5, image.pixel)
    return mask
