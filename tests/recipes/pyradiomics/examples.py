"""Made-up lesions and parameter files. Run as a module, it asks PyRadiomics for their values."""

import json
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import nibabel
import numpy as np
import pydicom
import SimpleITK as sitk
from scipy import ndimage
from scipy.spatial.transform import Rotation

ANSWERS = Path(__file__).with_name("answers.json")
FEW = {"firstorder": ["Mean", "Entropy", "TotalEnergy"], "glcm": ["Contrast", "MCC"]}
AT_DISTANCES = {"glcm": ["Contrast", "MCC"], "gldm": None, "ngtdm": None, "glrlm": ["RunEntropy"]}
WITH_SHAPE = FEW | {"shape": ["MeshVolume", "VoxelVolume", "Maximum2DDiameterRow"]}
FILTERS = {"Original": {}, "LoG": {"sigma": [1, 2.5, 30.0]}, "Wavelet": {}}
ORIGINAL = {"Original": {}}
OTHER_TYPES = {name: {} for name in ("Square", "SquareRoot", "Logarithm", "Exponential")} | {
    "Gradient": {},
    "LBP2D": {"binWidth": 1.0},
}
TO_1_MM = {"resampledPixelSpacing": [1, 1, 1]}


@dataclass(frozen=True)
class Example:
    parameters: dict
    region: str = "ragged"
    pixels: str = "int16"
    image_file: str = "image.nrrd"
    mask_file: str = "mask.nrrd"
    mask_grid: str = "the image's"
    oblique: bool = False


def filtered(images=FILTERS, classes=FEW, **setting):
    return {"setting": setting, "imageType": images, "featureClass": classes}


def with_shape(**setting):
    return filtered(ORIGINAL, WITH_SHAPE, **setting)


EXAMPLES = {
    "defaults": Example({"setting": {"binWidth": 25}}),
    "scattered": Example({"setting": {"binWidth": 3.5, "voxelArrayShift": 300}}, "scattered"),
    "flat": Example({"setting": {"binCount": 8}}, "flat"),
    "one slice": Example({"setting": {"force2D": True, "binCount": 16}}, "slice", "float64"),
    "coronal": Example(
        filtered(
            ORIGINAL,
            {"shape": ["Compactness1"], "ngtdm": None, "glszm": []},
            force2D=True,
            force2Ddimension=1,
        )
    ),
    "z-scored": Example(filtered(normalize=True, binCount=32, **TO_1_MM)),
    "whole numbers": Example(filtered(resampledPixelSpacing=[1.5, 1.5, 2])),
    "single precision": Example(
        filtered(binCount=16, preCrop=True, padDistance=2), pixels="float32"
    ),
    "one slice, resampled": Example(filtered(**TO_1_MM), "slice", "float32"),
    "in-plane": Example(
        filtered(
            {"Wavelet": {"wavelet": "db2", "level": 2, "start_level": 1, "binWidth": 20}},
            normalize=True,
            normalizeScale=100,
            removeOutliers=1.5,
            force2D=True,
            resampledPixelSpacing=[1, 1, 0],
            interpolator="sitkLinear",
        )
    ),
    "on the bins' edges": Example(
        filtered({"Wavelet": {"wavelet": "haar"}}, force2D=True, binWidth=2)
    ),
    "new voxels on old ones": Example(with_shape(resampledPixelSpacing=[2.1, 2.4, 1])),
    "unsigned, resampled": Example(with_shape(**TO_1_MM), pixels="uint8"),
    # Two dimensions
    "2D": Example({"setting": {"binWidth": 25}}, "2D", "uint8", "image.png", "mask.png"),
    "2D, filtered": Example(
        filtered(FILTERS | OTHER_TYPES, resampledPixelSpacing=[0.5, 0.5]),
        "2D",
        image_file="image.nii.gz",
    ),
    "2D, force2D": Example(filtered({"Original": {}, "Wavelet": {}}, force2D=True), "2D"),
    # The mask's own grid
    "cropped mask": Example(with_shape(**TO_1_MM), mask_grid="cropped"),
    "flipped mask": Example(
        filtered(FILTERS, WITH_SHAPE, normalize=True, binCount=16, **TO_1_MM), mask_grid="flipped"
    ),
    "mask with swapped axes": Example(with_shape(**TO_1_MM), mask_grid="swapped"),
    "mask in another format": Example(
        with_shape(resampledPixelSpacing=[1.4, 1.6, 2]), mask_file="mask.nii.gz", oblique=True
    ),
    "coarser mask, resampled": Example(with_shape(**TO_1_MM), mask_grid="coarser"),
    "correctMask": Example(with_shape(correctMask=True), mask_grid="coarser"),
    "geometryTolerance": Example(with_shape(geometryTolerance=1.0), mask_grid="shifted"),
    # The type of the pixels
    "DICOM": Example(with_shape(**TO_1_MM), image_file="dicom", oblique=True),
    "unsigned DICOM": Example(with_shape(**TO_1_MM), pixels="uint16", image_file="dicom"),
    "scaled NIfTI": Example(filtered(binCount=16), image_file="scaled.nii"),
    # Settings
    "other image types": Example(filtered(OTHER_TYPES)),
    "other image types, resampled": Example(
        filtered(
            OTHER_TYPES,
            normalize=True,
            normalizeScale=100,
            gradientUseSpacing=False,
            lbp2DRadius=1.5,
            lbp2DSamples=9,
            lbp2DMethod="ror",
            force2Ddimension=2,
            **TO_1_MM,
        )
    ),
    "re-segmented": Example(with_shape(resegmentRange=[400, 150])),
    "re-segmented by sigma": Example(
        with_shape(resegmentRange=[-1, 1.5], resegmentMode="sigma", resegmentShape=True)
    ),
    "re-segmented by share": Example(with_shape(resegmentRange=[0.4], resegmentMode="relative")),
    "distances": Example(filtered(ORIGINAL, AT_DISTANCES, distances=[1, 2], gldm_a=1)),
    "distance 2, in-plane": Example(
        filtered(ORIGINAL, AT_DISTANCES, distances=[2], force2D=True), "scattered"
    ),
    "over 255 neighbours": Example(
        filtered(ORIGINAL, AT_DISTANCES, distances=[1, 2, 3, 4], gldm_a=20), "block"
    ),
}


def write_example(name, folder):
    """Write an example's image and mask, and return their paths."""
    example = EXAMPLES[name]
    image, mask = (_placed(array, example) for array in _arrays(example))
    image_path, mask_path = Path(folder, example.image_file), Path(folder, example.mask_file)
    if example.image_file == "dicom":
        _write_dicom(image, image_path)
    else:
        sitk.WriteImage(image, image_path)
    if example.image_file == "scaled.nii":
        stored = nibabel.load(image_path, mmap=False)
        scaled = nibabel.Nifti1Image(np.asarray(stored.dataobj).copy(), None, stored.header)
        scaled.header.set_slope_inter(1.37, -20.5)
        nibabel.save(scaled, image_path)
    sitk.WriteImage(_regridded(mask, example.mask_grid), mask_path)
    return str(image_path), str(mask_path)


def _arrays(example):
    rng = np.random.default_rng(0)
    smooth, blobs = (ndimage.gaussian_filter(rng.normal(size=(7, 19, 22)), 1) for _ in range(2))
    values = 900 * smooth + rng.normal(50, 20, smooth.shape)
    inside = np.zeros(smooth.shape, np.uint8)
    if example.region == "scattered":  # lone voxels, and slices that have a gap between them
        inside[1:6:2, 3:15, 4:18] = rng.random((3, 12, 14)) < 0.3
    elif example.region == "block":
        inside[1:, 3:15, 4:18] = 1
    else:
        inside[1:6, 3:15, 8:] = blobs[1:6, 3:15, 8:] > 0
    if example.region == "slice":
        inside[np.arange(7) != 3] = 0
    if example.region == "flat":
        values[inside > 0] = 130
    if example.region == "2D":
        values, inside = values[3], inside[3]
    if example.pixels.startswith("uint"):
        values = values.clip(0, 255)
    if example.mask_grid in ("coarser", "shifted") or example.oblique or example.region == "2D":
        inside[..., -3:] = 0  # PyRadiomics refuses a region that passes the image's edge at all
    return values.astype(example.pixels), inside


def _placed(array, example):
    image = sitk.GetImageFromArray(array)
    image.SetSpacing((0.7, 0.8, 3)[: array.ndim])
    if example.oblique:
        image.SetOrigin((-61.237, 40.913, 17.351))
        image.SetDirection(Rotation.from_rotvec((0.2, -0.05, 0.1)).as_matrix().ravel().tolist())
    elif array.ndim == 3:
        image.SetDirection((-1, 0, 0, 0, 1, 0, 0, 0, -1))  # not the order in which it was scanned
    return image


def _regridded(mask, grid):
    if grid == "cropped":
        return mask[5:, 2:17, 1:6]
    if grid == "flipped":
        return sitk.Flip(mask, (True, True, False))
    if grid == "swapped":
        return sitk.PermuteAxes(mask, (1, 0, 2))
    if grid == "coarser":
        return mask[::2, ::2, :]
    if grid == "shifted":  # by over half a voxel, so the tolerance and correctMask disagree
        mask.SetOrigin((0.5, 0, 0))
    return mask


def _write_dicom(image, folder):
    """An MR series. Signed pixels are stored as unsigned ones with an intercept, as in CT."""
    folder.mkdir()
    values = sitk.GetArrayFromImage(image)
    intercept = -1024 if values.dtype.kind == "i" else 0
    direction = np.reshape(image.GetDirection(), (3, 3))
    for index, plane in enumerate(values):
        file = pydicom.Dataset()
        file.SOPClassUID, file.Modality = pydicom.uid.MRImageStorage, "MR"
        file.StudyInstanceUID, file.SeriesInstanceUID = "1.2.3", "1.2.3.4"
        file.set_pixel_data((plane - intercept).astype(np.uint16), "MONOCHROME2", 12)
        file.RescaleSlope, file.RescaleIntercept = 1, intercept
        file.PixelSpacing = list(image.GetSpacing()[1::-1])
        position = image.TransformIndexToPhysicalPoint((0, 0, index))
        file.ImagePositionPatient = np.round(position, 6).tolist()
        file.ImageOrientationPatient = direction.T[:2].ravel().round(8).tolist()
        file.save_as(folder / f"{index}.dcm", enforce_file_format=True)


if __name__ == "__main__":
    from tests.benchmarks.peers import PYRADIOMICS, ask

    lines = []
    for name, example in EXAMPLES.items():
        with TemporaryDirectory() as folder:
            request = {"files": [write_example(name, folder)], "parameters": example.parameters}
            (row,), _ = ask(PYRADIOMICS, "pyradiomics_cohort", **request)
        rounded = {column: float(f"{value:.9g}") for column, value in row.items()}
        lines.append(f"{json.dumps(name)}: {json.dumps(rounded)}")
    ANSWERS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
