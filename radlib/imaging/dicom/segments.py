"""DICOM-SEG and RTSTRUCT as label images."""

import math
from collections.abc import Sequence

import numpy as np
import pydicom
import SimpleITK as sitk

from radlib.imaging.dicom.headers import reading
from radlib.imaging.dicom.lattice import OFF_SLICE, axes_of, lattice_of
from radlib.imaging.dicom.series import DicomSeries
from radlib.imaging.dicom.volumes import FRAME_OF_REFERENCE, read_pixels
from radlib.imaging.grids import check_size, describe_grid, image_like, indices_of
from radlib.imaging.labels import Names, choose_segments, join_regions

ON_CENTRE = 0.05  # of a voxel: how far the rounding of coordinates may move a point


def read_segments(
    held: Sequence[DicomSeries], choice: str | None, like: sitk.Image | None
) -> tuple[sitk.Image, Names]:
    """The chosen segments, each labelled with its number, and all the segments' names."""
    series, numbers = choose_segments(held, choice)
    if like is not None and like.HasMetaDataKey(FRAME_OF_REFERENCE):
        frames = {like.GetMetaData(FRAME_OF_REFERENCE), series.frame_of_reference} - {""}
        if len(frames) > 1:
            raise ValueError(
                "The segments were drawn on another examination than the image: their frames "
                f"of reference are {' and '.join(sorted(frames))}."
            )
    if series.modality != "RTSTRUCT":
        regions = _painted(series, numbers, like)
    elif like is None:
        raise ValueError("An RTSTRUCT holds outlines, and needs the image that they were drawn on.")
    else:
        regions = [_outlined(series, number, like) for number in numbers]
    by_number = dict(zip(numbers, regions, strict=True))
    return join_regions(by_number, series.segments, choice), series.segments


def _painted(
    series: DicomSeries, numbers: list[float], like: sitk.Image | None
) -> list[sitk.Image]:
    """A DICOM-SEG may leave out empty slices, and store the others in any order.

    highdicom is not used: it refuses rounded direction cosines, and files that lack a code.
    """
    if not series.frames:
        raise ValueError("The DICOM-SEG gives its frames no positions.")
    first = series.frames[0]
    # Some writers declare the slices' thickness in place of their spacing.
    steps = [first.spacing[2]]
    if like is not None:
        across = np.abs(axes_of(first)[2] @ np.reshape(like.GetDirection(), (3, 3))).argmax()
        spacing = like.GetSpacing()[across]
        steps.insert(0 if abs(steps[0] / spacing - 1) < 0.5 else 1, spacing)
    lattice = lattice_of(series.frames, steps)
    check_size((*lattice.shape[::-1], len(numbers)))
    pixels = read_pixels(first.file)
    with reading(first.file):
        header = pydicom.dcmread(first.file, stop_before_pixels=True, force=True)
        fractional = header.SegmentationType == "FRACTIONAL"
        half = header.MaximumFractionalValue / 2 if fractional else 0.5
    regions = []
    for number in numbers:
        inside = np.zeros(lattice.shape, np.uint8)
        for frame, at in zip(series.frames, lattice.slices, strict=True):
            if header.SegmentationType == "LABELMAP":
                inside[at] |= pixels[frame.number] == number
            elif frame.segment == number:
                inside[at] |= pixels[frame.number] >= half
        regions.append(lattice.image(inside))
    return regions


def _outlined(series: DicomSeries, number: float, like: sitk.Image) -> sitk.Image:
    """The voxels whose centres lie inside an odd number of outlines, so that holes stay holes.

    Some programs, such as rt-utils, draw through the centres of the region's own border voxels,
    around a hole as well. A voxel on such an outline belongs to the region.
    """
    from skimage.draw import polygon2mask

    with reading(series.files[0]):
        outlines = [
            indices_of(np.array(contour.ContourData, float).reshape(-1, 3), like)
            for item in pydicom.dcmread(series.files[0], force=True).ROIContourSequence
            if item.ReferencedROINumber == number
            for contour in item.get("ContourSequence", [])
            if contour.ContourGeometricType.startswith("CLOSED") and contour.ContourData
        ]
    inside, border = np.zeros((2, *like.GetSize()[::-1]), bool)
    if not outlines:
        return image_like(inside, like)
    across = (
        2 - np.max([np.ptp(points, axis=0) for points in outlines], axis=0).round(1)[::-1].argmin()
    )
    flat = np.delete(np.vstack(outlines), across, axis=1)
    on_centres = np.abs(flat - np.rint(flat)).max() < ON_CENTRE
    seen = set()
    for points in outlines:
        at = np.rint(points[:, across].mean())
        if not (
            ((points >= -1) & (points <= like.GetSize())).all()
            and 0 <= at < like.GetSize()[across]
            and np.abs(points[:, across] - at).max() <= OFF_SLICE
        ):
            start = np.round(like.TransformContinuousIndexToPhysicalPoint(points[0].tolist()), 2)
            raise ValueError(
                f"An outline of {series.segments[number][0]}, at {start.tolist()} mm, "
                f"does not lie within a slice of the image: {describe_grid(like)}."
            )
        # Rounded, so that the scan's origin does not decide a centre that an outline runs through.
        corners = np.delete(points, across, axis=1).round(0 if on_centres else 4)
        if (key := (at, frozenset(map(tuple, corners.round(2).tolist())))) in seen:
            continue
        seen.add(key)
        plane, edge = (np.moveaxis(part.T, across, 0)[int(at)] for part in (inside, border))
        plane ^= polygon2mask(plane.shape, corners)
        if on_centres:
            on = _centres_on(corners.astype(int))
            edge[tuple(on[((on >= 0) & (on < edge.shape)).all(axis=1)].T)] = True
    return image_like(inside | border, like)


def _centres_on(corners: np.ndarray) -> np.ndarray:
    """The whole-numbered points on the sides of a polygon with whole-numbered corners."""
    points = []
    for corner, side in zip(corners, np.roll(corners, -1, axis=0) - corners, strict=True):
        steps = math.gcd(*side) or 1
        points.append(corner + np.outer(range(steps), side // steps))
    return np.vstack(points)
