"""The pixels of sorted frames, as volumes."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pydicom
import SimpleITK as sitk

from radlib.imaging.dicom.headers import reading
from radlib.imaging.dicom.lattice import lattice_of
from radlib.imaging.dicom.stacks import Stack
from radlib.imaging.grids import check_size

FRAME_OF_REFERENCE = "0020|0052"


def read_stacks(stacks: Sequence[Stack], frame_of_reference: str) -> tuple[sitk.Image, ...]:
    """The volumes, with each slice's own rescale slope and intercept applied."""
    shape = (len(stacks), len(stacks[0]), *stacks[0][0].shape)
    check_size(shape[::-1])
    voxels = np.empty(shape, np.float32)
    in_file = defaultdict(list)
    for volume, stack in zip(voxels, stacks, strict=True):
        for plane, frame in zip(volume, stack, strict=True):
            in_file[frame.file].append((plane, frame))
    for file, wanted in in_file.items():
        pixels = read_pixels(file)
        for plane, frame in wanted:
            plane[:] = pixels[frame.number] * frame.rescale[0] + frame.rescale[1]
    volumes = tuple(map(lattice_of(stacks[0]).image, voxels))
    for volume in volumes:
        volume.SetMetaData(FRAME_OF_REFERENCE, frame_of_reference)
    return volumes


def read_pixels(file: str) -> np.ndarray:
    """A file's frames as they are stored: not rescaled, and not inverted for display."""
    with reading(file):
        dataset = pydicom.dcmread(file, force=True)
        if "TransferSyntaxUID" not in dataset.file_meta:
            implicit, uid = dataset.original_encoding[0], pydicom.uid
            syntax = uid.ImplicitVRLittleEndian if implicit else uid.ExplicitVRLittleEndian
            dataset.file_meta.TransferSyntaxUID = syntax
        if dataset.SamplesPerPixel == 1 and dataset.PhotometricInterpretation != "PALETTE COLOR":
            decodable = pydicom.pixels.get_decoder(dataset.file_meta.TransferSyntaxUID).is_available
            pixels = dataset.pixel_array if decodable else _decoded_by_itk(dataset)
            count = int(dataset.get("NumberOfFrames") or 1)
            return pixels.reshape(count, dataset.Rows, dataset.Columns)
    raise ValueError(f"{Path(file).name} is a colour image. Texture needs one grey value a voxel.")


def _decoded_by_itk(dataset: Any) -> np.ndarray:
    """SimpleITK has the JPEG decoders that pydicom lacks. It is given the bare pixels, since it
    would rescale and invert them by rules of its own."""
    bare = dataset[0x00280002:0x00280104]
    bare.add(dataset["PixelData"])
    bare.file_meta, bare.PhotometricInterpretation = dataset.file_meta, "MONOCHROME2"
    bare.SOPClassUID, bare.SOPInstanceUID = "1.2.840.10008.5.1.4.1.1.7.3", "1.2"  # a plain stack
    with TemporaryDirectory() as folder:
        bare.save_as(Path(folder, "bare.dcm"), enforce_file_format=True)
        return sitk.GetArrayFromImage(
            sitk.ReadImage(Path(folder, "bare.dcm"), imageIO="GDCMImageIO")
        )
