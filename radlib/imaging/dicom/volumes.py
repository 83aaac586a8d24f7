"""Sorted frames as volumes, in their real units."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import SimpleITK as sitk

from radlib.imaging.dicom.lattice import lattice_of
from radlib.imaging.dicom.pixels import grey_values, read_dataset
from radlib.imaging.dicom.series import DAY, DicomSeries
from radlib.imaging.dicom.stacks import Stack
from radlib.imaging.grids import check_size
from radlib.imaging.pictures import NO_POSITION
from radlib.imaging.suv import Moment, suv_factor

FRAME_OF_REFERENCE = "0020|0052"  # the metadata key, as ITK writes it


def read_stacks(
    stacks: Sequence[Stack], series: DicomSeries, *, suv: bool = True
) -> tuple[sitk.Image, ...]:
    """Decode the volumes, and apply each slice's own rescale slope and intercept.

    Parameters
    ----------
    stacks : sequence of list of Frame
        Each volume's frames, as `sort_frames` gives them.
    series : DicomSeries
        The series that they come from, or the first of several.
    suv : bool, default True
        Convert PET to body-weight SUV. A mask that is saved as a PET series needs False.

    Returns
    -------
    tuple of SimpleITK.Image
        One float32 image for each stack.
    """
    first = stacks[0][0]
    shape = (len(stacks), len(stacks[0]), *first.shape)
    check_size(shape[::-1])
    voxels = np.empty(shape, np.float32)
    by_file = defaultdict(list)  # a multi-frame file is decoded once
    for volume, stack in zip(voxels, stacks, strict=True):
        for plane, frame in zip(volume, stack, strict=True):
            by_file[frame.file].append((plane, frame))

    is_planar = first.kind == "planar"
    to_suv = suv and series.modality == "PT" and not series.is_map
    scan_start = _scan_start(stacks) if to_suv else None
    for file, planes in by_file.items():
        dataset = read_dataset(file)
        pixels = grey_values(dataset, planar=is_planar)
        factor = suv_factor(dataset, scan_start) if to_suv else 1.0
        for plane, frame in planes:
            slope, intercept = frame.rescale
            plane[:] = pixels[frame.number] * (factor * slope) + factor * intercept

    lattice = lattice_of(stacks[0])
    volumes = tuple(lattice.image(values) for values in voxels)
    for volume in volumes:
        volume.SetMetaData(FRAME_OF_REFERENCE, series.frame_of_reference)
        if is_planar:
            volume.SetMetaData(NO_POSITION, "yes")
    return volumes


def _scan_start(stacks: Sequence[Stack]) -> Moment | None:
    """When the earliest frame was acquired. Sorted frames count their times on past midnight."""
    timed = [frame for stack in stacks for frame in stack if frame.time is not None]
    if not timed:
        return None
    earliest = min(timed, key=lambda frame: frame.time or 0)
    return Moment(earliest.day, (earliest.time or 0) % DAY)
