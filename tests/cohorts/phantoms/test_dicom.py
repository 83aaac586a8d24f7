"""The example's DICOM-SEG, as highdicom reads it and as radlib does."""

import highdicom
import numpy as np
import pytest
import SimpleITK as sitk

from radlib.cohorts.phantoms.dicom import mr_series, segmentation
from radlib.cohorts.phantoms.space import Pose
from radlib.imaging.grids import image_like
from radlib.imaging.read import read_image, read_mask

# A frame of 7 x 9 pixels does not fill whole bytes. The segments overlap, and miss some slices.
GRID = Pose((3, -20, 11), tilt=10).grid((9, 7, 5), (0.8, 0.6, 3.5))
RNG = np.random.default_rng(0)
MASKS = {"Läsion 1": RNG.random((5, 7, 9)) < 0.3, "Prostata": RNG.random((5, 7, 9)) < 0.7}
MASKS["Läsion 1"][[0, 2, 4]] = False


@pytest.fixture
def slices(tmp_path):
    image = image_like(np.arange(5 * 7 * 9, dtype=np.int16).reshape(5, 7, 9), GRID)
    series = mr_series(image, "001", 3, "t2")
    (tmp_path / "t2").mkdir()
    for number, dataset in enumerate(series):
        dataset.save_as(tmp_path / "t2" / f"{number}.dcm", enforce_file_format=True)
    segmentation(series, MASKS).save_as(tmp_path / "seg.dcm", enforce_file_format=True)
    return series


def test_highdicom_finds_each_segment_on_the_slices_that_it_refers_to(slices, tmp_path):
    read = highdicom.seg.segread(tmp_path / "seg.dcm")
    assert [read.get_segment_numbers(segment_label=name) for name in MASKS] == [[1], [2]]
    masks = read.get_pixels_by_source_instance([each.SOPInstanceUID for each in slices])
    np.testing.assert_array_equal(masks, np.stack(list(MASKS.values()), axis=-1))


def test_highdicom_places_the_segments_where_they_were_drawn(slices, tmp_path):
    volume = highdicom.seg.segread(tmp_path / "seg.dcm").get_volume()
    found = volume.map_indices_to_reference(np.argwhere(volume.array[..., 0]))
    indices = np.argwhere(MASKS["Läsion 1"])[:, ::-1].tolist()
    drawn = [GRID.TransformIndexToPhysicalPoint(index) for index in indices]
    np.testing.assert_allclose(np.sort(found, axis=0), np.sort(drawn, axis=0), atol=1e-4)


@pytest.mark.parametrize("name", MASKS)
def test_radlib_reads_each_segment_by_its_name(slices, tmp_path, name):
    mask = read_mask(f"{tmp_path / 'seg.dcm'}#{name}", read_image(tmp_path / "t2"))
    np.testing.assert_array_equal(sitk.GetArrayFromImage(mask), MASKS[name])
