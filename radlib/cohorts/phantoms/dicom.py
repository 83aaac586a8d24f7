"""Simulated images and masks as DICOM: a file for each MR slice, and one DICOM-SEG."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import SimpleITK as sitk
from pydicom import Dataset, FileMetaDataset
from pydicom.pixels import pack_bits
from pydicom.tag import Tag
from pydicom.uid import ExplicitVRLittleEndian, MRImageStorage, SegmentationStorage, generate_uid

STUDY_DATE = "20200131"

# Coded concepts that the standard asks for: value, coding scheme and meaning.
TISSUE = ("85756007", "SCT", "Tissue")
SEGMENTATION = ("113076", "DCM", "Segmentation")
SOURCE_IMAGE = ("121322", "DCM", "Source image for image processing operation")


def mr_series(image: sitk.Image, patient: str, number: int, description: str) -> list[Dataset]:
    """Turn an image into a series of MR slices.

    Parameters
    ----------
    image : SimpleITK.Image
        A 3D image of 16-bit integers.
    patient : str
        The patient's id. All series of one patient share a study and a frame of reference.
    number : int
        The series number.
    description : str
        The series description.

    Returns
    -------
    list of pydicom.Dataset
        One dataset for each slice, in the image's order.
    """
    column_step, row_step, thickness = _decimals(image.GetSpacing())
    axes = np.reshape(image.GetDirection(), (3, 3)).T
    series_uid = generate_uid()
    slices = []
    for index, pixels in enumerate(sitk.GetArrayFromImage(image)):
        dataset = _new_file(patient, MRImageStorage)
        dataset.Modality = "MR"
        dataset.SeriesInstanceUID = series_uid
        dataset.SeriesNumber = number
        dataset.SeriesDescription = description
        dataset.ImageOrientationPatient = _decimals(axes[:2].ravel())
        dataset.ImagePositionPatient = _decimals(image.TransformIndexToPhysicalPoint((0, 0, index)))
        dataset.PixelSpacing = [row_step, column_step]
        dataset.SliceThickness = thickness
        dataset.set_pixel_data(pixels, "MONOCHROME2", 16)
        slices.append(dataset)
    return slices


def segmentation(slices: Sequence[Dataset], masks: Mapping[str, np.ndarray]) -> Dataset:
    """Store masks that were drawn on a series as a binary DICOM-SEG.

    The file has one frame for each slice of each segment. Empty frames are left out.

    Parameters
    ----------
    slices : sequence of pydicom.Dataset
        The series, from `mr_series`.
    masks : mapping of str to numpy.ndarray
        Each segment's name, and its boolean (z, y, x) mask on the grid of the series.

    Returns
    -------
    pydicom.Dataset
        The segmentation. Its segments are numbered from 1, in the order of `masks`.
    """
    first = slices[0]
    dataset = _new_file(first.PatientID, SegmentationStorage)
    dataset.update(_segmentation_header(first))
    dataset.update(_dimensions())
    dataset.ReferencedSeriesSequence = [
        _item(
            SeriesInstanceUID=first.SeriesInstanceUID,
            ReferencedInstanceSequence=[_reference_to(source) for source in slices],
        )
    ]
    dataset.SharedFunctionalGroupsSequence = [_shared_geometry(first)]

    segments, frames, planes = [], [], []
    for number, (name, mask) in enumerate(masks.items(), 1):
        segments.append(_segment(number, name))
        for index in np.flatnonzero(mask.any(axis=(1, 2))).tolist():
            frames.append(_frame(number, index, slices[index]))
            planes.append(mask[index])
    dataset.SegmentSequence = segments
    dataset.PerFrameFunctionalGroupsSequence = frames
    dataset.NumberOfFrames = len(frames)
    # The frames form one stream of bits, so a frame need not start on a whole byte.
    dataset.add_new("PixelData", "OB", pack_bits(np.array(planes, np.uint8)))
    return dataset


def _new_file(patient: str, sop_class: str) -> Dataset:
    """Start a file with the attributes of its patient and study."""
    dataset = _item(
        SpecificCharacterSet="ISO_IR 192",
        SOPClassUID=sop_class,
        SOPInstanceUID=generate_uid(),
        PatientID=patient,
        PatientName=f"Phantom^{patient}",
        PatientBirthDate="",
        PatientSex="",
        ReferringPhysicianName="",
        AccessionNumber="",
        StudyID="",
        StudyDate=STUDY_DATE,
        StudyTime="",
        StudyInstanceUID=generate_uid(entropy_srcs=["phantom study", patient]),
        FrameOfReferenceUID=generate_uid(entropy_srcs=["phantom frame", patient]),
    )
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    return dataset


def _segmentation_header(source: Dataset) -> Dataset:
    """Describe the series, its maker and its one-bit pixels."""
    return _item(
        Modality="SEG",
        SeriesInstanceUID=generate_uid(),
        SeriesNumber=300,
        SeriesDescription="Segmentation",
        InstanceNumber=1,
        PositionReferenceIndicator="",
        Manufacturer="radlib",
        ManufacturerModelName="phantom",
        SoftwareVersions="1",
        DeviceSerialNumber="0",
        ContentDate=STUDY_DATE,
        ContentTime="120000",
        ContentLabel="SEGMENTATION",
        ContentDescription="",
        ContentCreatorName="",
        ImageType=["DERIVED", "PRIMARY"],
        SegmentationType="BINARY",
        LossyImageCompression="00",
        PhotometricInterpretation="MONOCHROME2",
        SamplesPerPixel=1,
        PixelRepresentation=0,
        BitsAllocated=1,
        BitsStored=1,
        HighBit=0,
        Rows=source.Rows,
        Columns=source.Columns,
    )


def _dimensions() -> Dataset:
    """Declare that frames are indexed by their segment, and then by their position."""
    uid = generate_uid()
    by_segment = _item(
        DimensionOrganizationUID=uid,
        DimensionIndexPointer=Tag("ReferencedSegmentNumber"),
        FunctionalGroupPointer=Tag("SegmentIdentificationSequence"),
    )
    by_position = _item(
        DimensionOrganizationUID=uid,
        DimensionIndexPointer=Tag("ImagePositionPatient"),
        FunctionalGroupPointer=Tag("PlanePositionSequence"),
    )
    return _item(
        DimensionOrganizationSequence=[_item(DimensionOrganizationUID=uid)],
        DimensionIndexSequence=[by_segment, by_position],
    )


def _shared_geometry(source: Dataset) -> Dataset:
    """Give the voxel size and orientation, which all frames share."""
    voxel = _item(
        PixelSpacing=source.PixelSpacing,
        SliceThickness=source.SliceThickness,
        SpacingBetweenSlices=source.SliceThickness,
    )
    orientation = _item(ImageOrientationPatient=source.ImageOrientationPatient)
    return _item(PixelMeasuresSequence=[voxel], PlaneOrientationSequence=[orientation])


def _segment(number: int, name: str) -> Dataset:
    """Describe one segment."""
    return _item(
        SegmentNumber=number,
        SegmentLabel=name,
        SegmentAlgorithmType="MANUAL",
        SegmentedPropertyCategoryCodeSequence=[_code(TISSUE)],
        SegmentedPropertyTypeCodeSequence=[_code(TISSUE)],
    )


def _frame(segment: int, index: int, source: Dataset) -> Dataset:
    """Say which segment a frame belongs to, where it lies, and which slice it was drawn on."""
    drawn_on = _reference_to(source)
    drawn_on.PurposeOfReferenceCodeSequence = [_code(SOURCE_IMAGE)]
    drawn_on.SpatialLocationsPreserved = "YES"
    derivation = _item(SourceImageSequence=[drawn_on], DerivationCodeSequence=[_code(SEGMENTATION)])
    return _item(
        SegmentIdentificationSequence=[_item(ReferencedSegmentNumber=segment)],
        PlanePositionSequence=[_item(ImagePositionPatient=source.ImagePositionPatient)],
        FrameContentSequence=[_item(DimensionIndexValues=[segment, index + 1])],
        DerivationImageSequence=[derivation],
    )


def _reference_to(source: Dataset) -> Dataset:
    """Refer to another file."""
    return _item(
        ReferencedSOPClassUID=source.SOPClassUID, ReferencedSOPInstanceUID=source.SOPInstanceUID
    )


def _code(concept: tuple[str, str, str]) -> Dataset:
    """Write a coded concept."""
    value, scheme, meaning = concept
    return _item(CodeValue=value, CodingSchemeDesignator=scheme, CodeMeaning=meaning)


def _item(**attributes: Any) -> Dataset:
    """Make a dataset from attributes under their DICOM keywords."""
    dataset = Dataset()
    for keyword, value in attributes.items():
        setattr(dataset, keyword, value)
    return dataset


def _decimals(values: Iterable[float]) -> list[str]:
    """Round numbers as a scanner does, since a DICOM decimal holds only 16 characters."""
    return [f"{value:.6f}" for value in values]
