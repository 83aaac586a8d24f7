"""Real scanner files, as other programs read them."""

import shutil
import subprocess

import highdicom
import numpy as np
import pytest
import SimpleITK as sitk

from radlib.imaging.read import read_image, read_mask, read_series
from tests.base_case import voxels
from tests.dicom_writer import ge_diffusion, save


def upright(image):
    return sitk.DICOMOrient(image, "LPS")


def assert_in_the_same_place(ours, theirs):
    for geometry in (sitk.Image.GetOrigin, sitk.Image.GetSpacing, sitk.Image.GetDirection):
        np.testing.assert_allclose(geometry(ours), geometry(theirs), atol=0.01)
    np.testing.assert_allclose(voxels(ours), voxels(theirs), rtol=1e-4)


@pytest.fixture
def dcm2niix(tmp_path, unavailable):
    if not shutil.which("dcm2niix"):
        unavailable("needs dcm2niix")

    def convert(folder):
        command = ["dcm2niix", "-g", "i", "-x", "i", "-f", "scan", "-o", tmp_path, folder]
        subprocess.run(command, check=True, capture_output=True)
        return sitk.ReadImage(tmp_path / "scan.nii")

    return convert


@pytest.mark.parametrize("folder", ["ProstateX-0218/005*", "ProstateX-0218/009*", "QIN*/ADC"])
def test_volumes_are_those_of_dcm2niix(data, dcm2niix, folder):
    (folder,) = data("dicom").glob(folder)
    assert_in_the_same_place(upright(read_image(folder)), upright(dcm2niix(folder)))


@pytest.mark.parametrize(
    ("name", "folder"),
    [("dicom", "ProstateX-0218/008*"), ("awkward", "philips_b_near_zero"), ("awkward", "toshiba*")],
)
def test_diffusion_is_that_of_dcm2niix(data, dcm2niix, tmp_path, name, folder):
    (folder,) = data(name).glob(folder)
    theirs, b_values = dcm2niix(folder), np.loadtxt(tmp_path / "scan.bval")
    ours, order = read_series(folder, "dwi"), np.argsort(b_values, kind="stable").tolist()
    np.testing.assert_allclose(ours.values, b_values[order], rtol=1e-4)
    for volume, at in zip(ours.volumes, order, strict=True):
        assert_in_the_same_place(upright(volume), upright(theirs[:, :, :, at]))


def test_ge_b_values_from_scaled_gradients_are_those_of_dcm2niix(dcm2niix, tmp_path):
    lengths = [0, 1, 0.98, 0.96, 0.8165, 0.57735, 0.33, 0.1, 0.04, 0.02]
    gradients = np.outer(lengths, [0.6, 0, -0.8])
    folder = save(ge_diffusion([0] + [1500] * 9, gradients), tmp_path / "dwi")
    dcm2niix(folder)
    theirs = np.loadtxt(tmp_path / "scan.bval")
    assert len(set(theirs)) == 8
    np.testing.assert_array_equal(read_series(folder).values, np.sort(theirs))


def test_segments_are_those_of_highdicom(data):
    (file,) = data("dicom").glob("QIN*/seg/*")
    theirs = highdicom.seg.segread(file)
    assert len(theirs.segment_numbers) == 4
    for number in theirs.segment_numbers:
        volume = theirs.get_volume(segment_numbers=[number], combine_segments=True, relabel=True)
        ours = read_mask(f"{file}#{number}")
        assert_in_the_same_place(upright(ours), upright(volume.to_simpleitk()))
