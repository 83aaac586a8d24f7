"""The contours of an RTSTRUCT, filled to make masks.

A voxel belongs to a region if its centre lies inside an odd number of the region's contours, so a
contour within another is a hole.

Some programs, such as rt-utils, draw through the centres of the region's own border voxels, around
a hole as well. Where every vertex lies on a voxel's centre, the voxels on the contours therefore
belong to the region too.
"""

import math

import numpy as np
import SimpleITK as sitk
from pydicom import Dataset

from radlib.imaging.dicom.headers import reading_dicom
from radlib.imaging.dicom.lattice import SLICE_TOLERANCE
from radlib.imaging.dicom.pixels import read_dataset
from radlib.imaging.dicom.series import DicomSeries
from radlib.imaging.grids import describe_grid, image_like, indices_of

CENTRE_TOLERANCE = 0.05  # voxels: how far the rounding of coordinates may move a vertex


def fill_contours(
    series: DicomSeries, numbers: list[float], like: sitk.Image
) -> dict[float, sitk.Image]:
    """Make a mask of each chosen region of an RTSTRUCT.

    Parameters
    ----------
    series : DicomSeries
        The RTSTRUCT.
    numbers : list of float
        The ROINumber of each region to fill.
    like : SimpleITK.Image
        The image that was contoured. Each contour must lie within one of its slices.

    Returns
    -------
    dict
        Each region's mask on the grid of `like`, by its number.
    """
    dataset = read_dataset(series.files[0])
    masks = {}
    for number in numbers:
        with reading_dicom(series.files[0]):
            contours = [indices_of(points, like) for points in _closed_contours(dataset, number)]
        name = series.segments[number][0]
        masks[number] = image_like(_fill(contours, like, name), like)
    return masks


def _closed_contours(dataset: Dataset, number: float) -> list[np.ndarray]:
    """The vertices of each closed contour of one region, in mm."""
    contours = []
    for region in dataset.ROIContourSequence:
        if region.ReferencedROINumber != number:
            continue
        for contour in region.get("ContourSequence", []):
            if not (contour.ContourGeometricType.startswith("CLOSED") and contour.ContourData):
                continue
            coordinates = contour.ContourData
            # In explicit VR, decimal strings past 64 KB have to be stored as untyped bytes.
            if isinstance(coordinates, bytes):
                coordinates = coordinates.rstrip(b"\0 ").decode().split("\\")
            points = np.array(coordinates, float).reshape(-1, 3)
            if not np.isfinite(points).all():
                raise ValueError("its ContourData are not all finite numbers.")
            contours.append(points)
    return contours


def _fill(contours: list[np.ndarray], like: sitk.Image, name: str) -> np.ndarray:
    """A (z, y, x) mask from contours whose vertices are (x, y, z) indices."""
    from skimage.draw import polygon2mask

    inside = np.zeros(like.GetSize()[::-1], bool)
    if not contours:
        return inside
    border = np.zeros_like(inside)
    axis = _normal_axis(contours)
    inside_slices = np.moveaxis(inside.T, axis, 0)
    border_slices = np.moveaxis(border.T, axis, 0)
    in_plane = np.delete(np.vstack(contours), axis, axis=1)
    through_centres = np.abs(in_plane - np.rint(in_plane)).max() < CENTRE_TOLERANCE
    slice_shape = inside_slices.shape[1:]

    seen = set()
    for points in contours:
        index = _slice_index(points, axis, like, name)
        # Rounded, so that the scan's origin does not decide a centre that a contour runs through.
        vertices = np.delete(points, axis, axis=1).round(0 if through_centres else 4)
        # A contour that is stored twice would cancel itself.
        identity = (index, frozenset(tuple(vertex) for vertex in vertices.round(2).tolist()))
        if identity in seen:
            continue
        seen.add(identity)
        inside_slices[index] ^= polygon2mask(slice_shape, vertices)
        if through_centres:
            centres = _centres_on_edges(vertices.astype(int))
            in_image = ((centres >= 0) & (centres < slice_shape)).all(axis=1)
            border_slices[index][tuple(centres[in_image].T)] = True
    return inside | border


def _normal_axis(contours: list[np.ndarray]) -> int:
    """The axis along which the contours are flat. If several are, it is the last of them."""
    extents = np.max([np.ptp(points, axis=0) for points in contours], axis=0).round(1)
    return int(np.flatnonzero(extents == extents.min())[-1])


def _slice_index(points: np.ndarray, axis: int, like: sitk.Image, name: str) -> int:
    """The slice in which a contour lies. A contour between or beyond the slices is an error."""
    index = np.rint(points[:, axis].mean())
    is_in_view = ((points >= -1) & (points <= like.GetSize())).all()
    is_on_slice = np.abs(points[:, axis] - index).max() <= SLICE_TOLERANCE
    if is_in_view and is_on_slice and 0 <= index < like.GetSize()[axis]:
        return int(index)
    start = np.round(like.TransformContinuousIndexToPhysicalPoint(points[0].tolist()), 2)
    raise ValueError(
        f"A contour of {name}, at {start.tolist()} mm, "
        f"does not lie within a slice of the image: {describe_grid(like)}."
    )


def _centres_on_edges(vertices: np.ndarray) -> np.ndarray:
    """The whole-numbered points on the edges of a polygon with whole-numbered vertices."""
    edges = np.roll(vertices, -1, axis=0) - vertices
    points = []
    for vertex, edge in zip(vertices, edges, strict=True):
        steps = math.gcd(*edge) or 1
        points.append(vertex + np.outer(range(steps), edge // steps))
    return np.vstack(points)
