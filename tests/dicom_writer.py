"""Writes images as scanners and contouring tools do. Segmentations are highdicom's work."""

import highdicom
import numpy as np
import pydicom
import SimpleITK as sitk
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.uid import ExplicitVRLittleEndian, MRImageStorage, generate_uid


def item(**elements):
    dataset = Dataset()
    dataset.update(elements)
    return dataset


def header(sop_class, patient="P1", date="20200131", **elements):
    dataset = item(
        SOPClassUID=sop_class,
        SOPInstanceUID=generate_uid(),
        SeriesInstanceUID=generate_uid(),
        StudyInstanceUID=generate_uid(entropy_srcs=["study", patient, date]),
        FrameOfReferenceUID=generate_uid(entropy_srcs=["frame", patient, date]),
        PatientID=patient,
        StudyDate=date,
        **dict.fromkeys(["PatientName", "PatientBirthDate", "PatientSex", "StudyTime"], ""),
        **dict.fromkeys(["AccessionNumber", "StudyID", "ReferringPhysicianName"], ""),
    )
    dataset.update(elements)
    dataset.file_meta = pydicom.dataset.FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    return dataset


def decimals(values):
    return [f"{value:.6f}" for value in values]


def slices(image, number=1, description="t2", **elements):
    """One MR dataset for each slice of an image of whole numbers."""
    direction = np.reshape(image.GetDirection(), (3, 3))
    x, y, z = decimals(image.GetSpacing())
    elements = {"SeriesInstanceUID": generate_uid(), "Modality": "MR"} | elements
    made = []
    for at, pixels in enumerate(sitk.GetArrayFromImage(image)):
        dataset = header(
            MRImageStorage, SeriesNumber=number, SeriesDescription=description, **elements
        )
        dataset.ImagePositionPatient = decimals(image.TransformIndexToPhysicalPoint((0, 0, at)))
        dataset.ImageOrientationPatient = decimals(direction.T[:2].ravel())
        dataset.PixelSpacing, dataset.SliceThickness = [y, x], z
        dataset.set_pixel_data(pixels.astype(np.int16), "MONOCHROME2", 16)
        made.append(dataset)
    return made


def save(datasets, folder):
    """In no order, and under names that say nothing."""
    folder.mkdir(parents=True, exist_ok=True)
    start = len(list(folder.iterdir()))
    order = np.random.default_rng(0).permutation(len(datasets))
    for dataset, at in zip(datasets, order, strict=True):
        dataset.save_as(folder / f"IM{start + at:04}", enforce_file_format=True)
    return folder


def segmentation(sources, regions, kind="BINARY"):
    """A DICOM-SEG of the named (z, y, x) arrays, without its empty slices."""
    tissue = codes.SCT.Tissue
    descriptions = [
        highdicom.seg.SegmentDescription(number, name, tissue, tissue, "MANUAL")
        for number, name in enumerate(regions, 1)
    ]
    pixels = np.stack(list(regions.values()), axis=-1)
    return highdicom.seg.Segmentation(
        sources,
        pixels.astype(float if kind == "FRACTIONAL" else np.uint8),
        kind,
        descriptions,
        generate_uid(),
        300,
        generate_uid(),
        1,
        *["test"] * 4,
        series_description="Segmentation",
    )


def structure_set(image, outlines, **elements):
    """An RTSTRUCT of the named lists of outlines, each given as (x, y, z) indices of `image`."""
    dataset = header(pydicom.uid.RTStructureSetStorage, Modality="RTSTRUCT", **elements)
    dataset.StructureSetROISequence, dataset.ROIContourSequence = [], []
    for number, (name, polygons) in enumerate(outlines.items(), 1):
        contours = []
        for polygon in polygons:
            points = [image.TransformContinuousIndexToPhysicalPoint(point) for point in polygon]
            contours.append(
                item(ContourGeometricType="CLOSED_PLANAR", ContourData=decimals(np.ravel(points)))
            )
        frame = dataset.FrameOfReferenceUID
        dataset.StructureSetROISequence.append(
            item(ROINumber=number, ROIName=name, ReferencedFrameOfReferenceUID=frame)
        )
        dataset.ROIContourSequence.append(
            item(ReferencedROINumber=number, ContourSequence=contours)
        )
    return dataset


def ge_diffusion(b_values, gradients, standard=False):
    """A GE series with these stated b-values. A volume's least value is its place in the scan."""
    made = []
    for volume, (b_value, gradient) in enumerate(zip(b_values, gradients, strict=True)):
        image = sitk.GetImageFromArray(np.arange(3 * 8 * 8).reshape(3, 8, 8) + volume)
        for dataset in slices(image, SeriesInstanceUID="1.2.3", Manufacturer="GE MEDICAL SYSTEMS"):
            dataset.InstanceNumber = len(made) + 1
            dataset.ImageType = ["ORIGINAL", "PRIMARY", "OTHER"]
            dataset.PatientPosition, dataset.InPlanePhaseEncodingDirection = "HFS", "COL"
            dataset.ScanningSequence = ["EP", "SE"]
            if standard:
                dataset.DiffusionBValue = b_value
            parameters = dataset.private_block(0x43, "GEMS_PARM_01", create=True)
            parameters.add_new(0x39, "IS", [b_value, 8, 0, 0])
            acquisition = dataset.private_block(0x19, "GEMS_ACQU_01", create=True)
            for offset, component in zip((0xBB, 0xBC, 0xBD), decimals(gradient), strict=True):
                acquisition.add_new(offset, "DS", component)
            made.append(dataset)
    return made


def add_palette(dataset, colours):
    """Gives a dataset a palette of 16 bits from these 8-bit (red, green, blue) colours."""
    dataset.PhotometricInterpretation = "PALETTE COLOR"
    for name, levels in zip(("Red", "Green", "Blue"), np.transpose(colours), strict=True):
        dataset.add_new(f"{name}PaletteColorLookupTableDescriptor", "US", [len(colours), 0, 16])
        dataset.add_new(
            f"{name}PaletteColorLookupTableData", "OW", (levels * 257).astype("<u2").tobytes()
        )
