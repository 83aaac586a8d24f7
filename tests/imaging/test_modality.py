"""What the headers alone say: an image's modality, and the image that a mask was drawn on."""

import pydicom
import pytest

from radlib.imaging.read import drawn_on, read_modality
from tests.base_case import NOISE, REGION, on_grid, written
from tests.dicom_writer import item, save, segmentation, slices, structure_set

IMAGE = on_grid(NOISE)
ADC = ["DERIVED", "PRIMARY", "DIFFUSION", "ADC"]
CONTOURS = {"GTV": [[(1, 1, 2), (4, 1, 2), (4, 4, 2)]]}


def test_each_series_and_segment_of_one_folder_has_its_own_modality(tmp_path):
    t2w = slices(IMAGE, 3, "t2")
    made = [*t2w, segmentation(t2w, {"Lesion": REGION}), structure_set(IMAGE, CONTOURS)]
    made += slices(IMAGE, 4, "adc", ImageType=ADC)
    made += slices(IMAGE, 5, "low dose", Modality="CT")
    made += slices(IMAGE, 6, "whole body", Modality="PT")
    made += slices(IMAGE, 7, "ktrans", SOPClassUID=pydicom.uid.ParametricMapStorage)
    made += slices(IMAGE, 8, "spect", Modality="NM")
    made += slices(IMAGE, 9, "dwi", SeriesInstanceUID="1.9", ImageType=ADC) * 3
    made += slices(IMAGE, 9, "dwi", SeriesInstanceUID="1.9")
    save(made, tmp_path)
    expected = {"t2": "mr", "4": "map", "low*": "ct", "6": "pet", "ktrans": "map", "spect": None}
    expected |= {"dwi": "mr", "lesion": "mask", "GTV": "mask", "absent": None}
    assert {choice: read_modality(f"{tmp_path}#{choice}") for choice in expected} == expected


def test_of_other_formats_only_a_slicer_segmentation_says_what_it_is(tmp_path):
    labels = on_grid(REGION)
    labels.SetMetaData("Segment0_Name", "Lesion")
    assert read_modality(f"{written(labels, tmp_path / 'a.nrrd')}#Lesion") == "mask"
    for name in ("b.nrrd", "b.nii.gz"):
        assert read_modality(written(REGION, tmp_path / name)) is None


@pytest.mark.parametrize("name", ["missing.dcm", "cut.dcm", "cut.nrrd", "x" * 5000])
def test_a_file_that_cannot_be_read_has_no_modality(tmp_path, name):
    (tmp_path / "cut.dcm").write_text("DI")
    (tmp_path / "cut.nrrd").write_text("NRRD0004\n")
    assert read_modality(tmp_path / name) is None


def test_real_modalities(data):
    assert read_modality(data("ibsi") / "ct_phantom/dicom/image") == "ct"
    assert read_modality(data("ibsi") / "ct_phantom/dicom/mask") == "mask"
    assert read_modality(data("pet-suv") / "DRO_0_0") == "pet"
    exam = data("dicom") / "ProstateX-0218"
    assert [read_modality(f"{exam}#{number}") for number in (5, 8, 9)] == ["mr", "mr", "map"]


def test_a_mask_was_drawn_on_its_series_or_else_in_its_frame_of_reference(tmp_path):
    contours = structure_set(IMAGE, CONTOURS)
    study = item(RTReferencedSeriesSequence=[item(SeriesInstanceUID="1.6")])
    contours.ReferencedFrameOfReferenceSequence = [item(RTReferencedStudySequence=[study])]
    exam = save([*slices(IMAGE, 5), *slices(IMAGE, 6, SeriesInstanceUID="1.6"), contours], tmp_path)
    images = {
        "referred to": f"{exam}#6",
        "same examination": f"{exam}#5",
        "converted": written(NOISE, tmp_path / "scan.nii"),
        "another patient": save(slices(IMAGE, 7, patient="P2"), tmp_path / "other"),
    }
    for best in ("referred to", "same examination", "converted"):
        assert drawn_on(f"{exam}#GTV", images) == [best]
        del images[best]
    assert drawn_on(f"{exam}#GTV", images) == []
