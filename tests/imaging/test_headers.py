"""Whatever a header holds, a read gives the right image or an error with the cause."""

from io import BytesIO

import numpy as np
import pydicom
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pydicom.dataelem import RawDataElement
from pydicom.tag import Tag

from radlib.imaging.dicom.listing import describe_archive
from radlib.imaging.read import read_image, read_series
from tests.base_case import NOISE, assert_same_image, on_grid, voxels
from tests.dicom_writer import slices

IMAGE = on_grid(NOISE[:3])
DESCRIBING = """StudyDate SeriesDate AcquisitionDate AcquisitionTime AcquisitionDateTime SeriesTime
    TriggerTime InstanceNumber EchoTime SliceThickness SpacingBetweenSlices SequenceName
    SeriesDescription StudyInstanceUID FrameOfReferenceUID Modality PatientID SeriesNumber"""
DECIDING = """ImagePositionPatient ImageOrientationPatient PixelSpacing Rows Columns NumberOfFrames
    BitsAllocated SamplesPerPixel RescaleSlope RescaleIntercept DiffusionBValue"""
GARBLED = st.binary(max_size=12) | st.sampled_from(
    [b"", b"***", b"00000000", b"nan", b"inf", b"-1", b"0", b"1e999", b"1\\2", b"0\\0\\0\\0\\0\\0"]
)
seeded = settings(max_examples=60, derandomize=True, database=None, deadline=None)
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def encoded(dataset):
    stream = BytesIO()
    dataset.save_as(stream, enforce_file_format=True)
    return stream.getvalue()


FILES = [
    encoded(slices(IMAGE, SeriesInstanceUID="1.2", SOPInstanceUID=f"1.2.{at}")[at])
    for at in range(3)
]
LAYOUT = FILES[0].index(b"\x28\0\x02\0")  # from here on, another byte is another sound image


def garbled(file, keyword, value):
    dataset, tag = pydicom.dcmread(BytesIO(file)), Tag(keyword)
    value += b" " * (len(value) % 2)
    kind = pydicom.datadict.dictionary_VR(tag)
    dataset[tag] = RawDataElement(tag, kind, len(value), value, 0, False, True)
    return encoded(dataset)


def folder_of(files, factory):
    folder = factory.mktemp("series")
    for at, file in enumerate(files):
        (folder / f"{at}.dcm").write_bytes(file)
    return folder


def attempt(read, folder):
    try:
        return read(folder)
    except (ValueError, OSError) as error:
        assert str(folder) in str(error) and len(str(error)) > len(str(folder)) + 15
        return None


@seeded
@given(st.sampled_from(DESCRIBING.split()), GARBLED)
def test_an_element_that_only_describes_changes_nothing(tmp_path_factory, keyword, value):
    folder = folder_of([garbled(file, keyword, value) for file in FILES], tmp_path_factory)
    assert_same_image(read_image(folder), IMAGE)
    attempt(read_series, folder)
    assert "3 images" in describe_archive(folder)


@seeded
@given(st.sampled_from(DECIDING.split()), GARBLED, st.sets(st.integers(0, 2), min_size=1))
def test_an_element_that_decides_is_used_or_refused(tmp_path_factory, keyword, value, which):
    files = [garbled(f, keyword, value) if at in which else f for at, f in enumerate(FILES)]
    folder = folder_of(files, tmp_path_factory)
    attempt(read_series, folder)
    if (image := attempt(read_image, folder)) is None:
        return
    expected, spacing = NOISE[:3].astype(float), IMAGE.GetSpacing()
    if value.strip(b" \0") and keyword.startswith("Rescale"):
        change = np.multiply if keyword == "RescaleSlope" else np.add
        expected[list(which)] = change(expected[list(which)], float(value.strip(b" \0")))
    if keyword == "PixelSpacing":
        spacing = (2, 1, 3)
    np.testing.assert_allclose(voxels(image), expected, rtol=1e-6)
    np.testing.assert_allclose(image.GetSpacing(), spacing, rtol=1e-5)


@seeded
@given(st.integers(0, 2), st.integers(0, len(FILES[0]) - 10))
def test_a_file_cut_anywhere_is_refused(tmp_path_factory, which, length):
    files = [file[:length] if at == which else file for at, file in enumerate(FILES)]
    assert attempt(read_image, folder_of(files, tmp_path_factory)) is None


@seeded
@given(st.integers(0, 2), st.integers(128, LAYOUT), st.integers(0, 255))
@example(0, 159, 4)  # the length of the class UID
@example(0, FILES[0].index(b"LO\2\0t2"), 0)  # the type of the description
def test_a_changed_header_byte_never_ends_in_a_traceback(tmp_path_factory, which, at, byte):
    files = list(FILES)
    files[which] = files[which][:at] + bytes([byte]) + files[which][at + 1 :]
    folder = folder_of(files, tmp_path_factory)
    assert "images" in describe_archive(folder)
    if (image := attempt(read_image, folder)) is not None:
        np.testing.assert_array_equal(voxels(image), NOISE[:3])
