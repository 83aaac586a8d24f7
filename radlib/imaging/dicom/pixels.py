"""The pixels of one DICOM file, whatever its compression."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pydicom
import SimpleITK as sitk
from pydicom import Dataset, uid

from radlib.imaging.dicom.headers import reading_dicom

# The share of an ultrasound image that may be in colour, as its logo and markers usually are.
MOST_ANNOTATION = 0.25


def read_dataset(file: str) -> Dataset:
    """Read a whole DICOM file, without yet decoding its pixels.

    Parameters
    ----------
    file : str
        The file. It may lack the preamble and the file meta information.

    Returns
    -------
    Dataset
        The file's elements, with a transfer syntax.
    """
    with reading_dicom(file):
        dataset = pydicom.dcmread(file, force=True)
        if "TransferSyntaxUID" not in dataset.file_meta:
            is_implicit, _ = dataset.original_encoding
            syntax = uid.ImplicitVRLittleEndian if is_implicit else uid.ExplicitVRLittleEndian
            dataset.file_meta.TransferSyntaxUID = syntax
    return dataset


def stored_values(dataset: Dataset) -> np.ndarray:
    """Decode the frames of a file that stores one value for each pixel.

    Parameters
    ----------
    dataset : Dataset
        A file from `read_dataset`.

    Returns
    -------
    ndarray of shape (frames, rows, columns)
        The values as they are stored: not rescaled, not inverted for display, and not looked up in
        a palette.
    """
    with reading_dicom(str(dataset.filename)):
        values = _decode_by_itk(dataset) if _needs_itk(dataset) else dataset.pixel_array
        frames = int(dataset.get("NumberOfFrames") or 1)
        return values.reshape(frames, dataset.Rows, dataset.Columns)


def grey_values(dataset: Dataset, *, planar: bool) -> np.ndarray:
    """Decode the frames of a grey image, and refuse a colour image.

    Parameters
    ----------
    dataset : Dataset
        A file from `read_dataset`.
    planar : bool
        Whether it is a 2D image with no position. Ultrasound scanners store grey images as RGB or
        with a palette, so these are accepted if they look grey.

    Returns
    -------
    ndarray of shape (frames, rows, columns)
        The grey values, not yet rescaled. The coloured annotation of an ultrasound image is NaN,
        so that a region which overlaps it is refused.
    """
    file = str(dataset.filename)
    with reading_dicom(file):
        has_palette = dataset.PhotometricInterpretation == "PALETTE COLOR"
        is_monochrome = dataset.SamplesPerPixel == 1 and not has_palette
    if is_monochrome:
        return stored_values(dataset)
    if planar:
        colours = _palette_colours(dataset) if has_palette else _rgb_colours(dataset)
        is_coloured = np.ptp(colours, axis=-1) > 0
        allowed = MOST_ANNOTATION if dataset.Modality == "US" else 0
        if is_coloured.mean() <= allowed:
            return np.where(is_coloured, np.nan, colours[..., 0])
    raise ValueError(f"{Path(file).name} is a colour image. Texture needs one grey value a voxel.")


def _rgb_colours(dataset: Dataset) -> np.ndarray:
    """The red, green and blue of each frame's pixels."""
    with reading_dicom(str(dataset.filename)):
        return dataset.pixel_array.reshape(-1, dataset.Rows, dataset.Columns, 3)


def _palette_colours(dataset: Dataset) -> np.ndarray:
    """As `_rgb_colours`, from a palette. They get 8 bits, like those of an RGB image."""
    indices = stored_values(dataset)
    with reading_dicom(str(dataset.filename)):
        colours = pydicom.pixels.apply_color_lut(indices, dataset)[..., :3]
    return colours >> 8 if colours.max() > 255 else colours


def _needs_itk(dataset: Dataset) -> bool:
    """Whether pydicom lacks a decoder. It decodes JPEG with Pillow, which stops at 8 bits."""
    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax in uid.JPEGTransferSyntaxes and dataset.BitsAllocated > 8:
        return True
    return not pydicom.pixels.get_decoder(syntax).is_available


def _decode_by_itk(dataset: Dataset) -> np.ndarray:
    """Decode with SimpleITK. It gets only the pixels, since it would rescale and invert them."""
    bare = dataset[0x00280002:0x00280104]  # from SamplesPerPixel to PixelRepresentation
    bare.add(dataset["PixelData"])
    bare.file_meta = dataset.file_meta
    bare.PhotometricInterpretation = "MONOCHROME2"
    bare.SOPClassUID = uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage
    bare.SOPInstanceUID = "1.2"
    with TemporaryDirectory() as folder:
        file = Path(folder, "bare.dcm")
        bare.save_as(file, enforce_file_format=True)
        return sitk.GetArrayFromImage(sitk.ReadImage(file, imageIO="GDCMImageIO"))
