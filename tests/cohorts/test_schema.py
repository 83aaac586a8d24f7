"""The roles that every command needs: ids, images with their modalities, and masks."""

import numpy as np
import pandas as pd
import pytest

from radlib.cohorts.labels import ordinal
from radlib.cohorts.table import read_cohort
from tests.base_case import NOISE, REGION, on_grid, voxels, written
from tests.dicom_writer import save, slices, structure_set


def cohort_of(folder, text, **options):
    (folder / "cohort.csv").write_text(text)
    return read_cohort(folder / "cohort.csv", **options)


def series(image, number, modality):
    files = slices(image, number)
    for file in files:
        file.Modality = modality
    return files


def test_a_file_is_an_image_or_a_mask_by_what_it_holds_and_not_by_its_header(tmp_path):
    written(NOISE, tmp_path / "scan.nii")
    written(255 * REGION, tmp_path / "mask.nii")
    written(REGION + (NOISE.mean() < NOISE), tmp_path / "labels.nii")
    (tmp_path / "reports").mkdir()
    (tmp_path / "reports/a.txt").write_text("Seen on Monday")
    cells = {
        "thyroid_t1": "scan.nii",
        "tumour_segment_scan": "scan.nii",
        "ring": "mask.nii",
        "reader2": "mask.nii",
        "second": "labels.nii#2",
        "report": "reports/a.txt",
    }
    schema = cohort_of(tmp_path, f"case_id,{','.join(cells)}\na,{','.join(cells.values())}").schema
    assert schema.images == {"thyroid_t1": None, "tumour_segment_scan": None}
    assert schema.masks == ("ring", "reader2", "second")


def test_a_modality_comes_from_a_whole_name_or_from_dicom(tmp_path):
    written(NOISE - 1000.0, tmp_path / "scan.nii")
    save(series(on_grid(NOISE), 1, "CT"), tmp_path / "exam/ct")
    save(series(on_grid(NOISE), 2, "MR"), tmp_path / "exam/mr")
    header = "case_id,T2W,ct,suv,adc800,image,baseline,t1_map"
    text = f"{header}\na,scan.nii,scan.nii,scan.nii,scan.nii,scan.nii,exam/ct,exam/mr"
    assert cohort_of(tmp_path, text).schema.images == {
        "t2w": "mr",
        "ct": "ct",
        "suv": "pet",
        "adc800": None,
        "image": None,
        "baseline": "ct",
        "t1_map": "map",
    }


def test_only_the_standard_column_is_converted_as_adc(tmp_path):
    written(np.full(NOISE.shape, 0.9) + NOISE / 1e4, tmp_path / "map.nii")
    (case,) = cohort_of(tmp_path, "case_id,adc,adc_zscore\na,map.nii,map.nii").cases
    assert voxels(case.image("adc")) == pytest.approx(1000 * voxels(case.image("adc_zscore")))


@pytest.mark.parametrize("header", ["ct,pet", "t1,flair", "first,second"])
@pytest.mark.parametrize("order", ["exam#1,exam#2", "exam#2,exam#1"])
def test_an_rtstruct_is_drawn_on_the_series_that_it_refers_to(tmp_path, header, order):
    drawn_on, other = on_grid(NOISE), on_grid(NOISE[:, :5, :5])
    own = slices(drawn_on, 1)
    contour = [(0.5, 0.5, 2), (3.5, 0.5, 2), (3.5, 2.5, 2), (0.5, 2.5, 2)]
    structures = structure_set(drawn_on, {"Lesion": [contour]})
    refer_to(structures, own[0])
    save([*own, *slices(other, 2), structures], tmp_path / "exam")
    (case,) = cohort_of(tmp_path, f"case_id,{header},mask\na,{order},exam#Lesion").cases
    mask = case.mask("mask")
    assert (mask.GetSize(), voxels(mask).sum()) == (drawn_on.GetSize(), 6)


def refer_to(structures, image):
    from pydicom import Dataset

    frame, study, referred = Dataset(), Dataset(), Dataset()
    referred.SeriesInstanceUID = image.SeriesInstanceUID
    study.RTReferencedSeriesSequence = [referred]
    frame.RTReferencedStudySequence = [study]
    frame.FrameOfReferenceUID = image.FrameOfReferenceUID
    structures.ReferencedFrameOfReferenceSequence = [frame]


@pytest.mark.parametrize(
    ("header", "option"), [("ID", "id"), ("", ""), ("", "column_1"), ("Unnamed: 0", "Unnamed: 0")]
)
def test_ids_under_another_header_need_one_option(tmp_path, header, option):
    text = f"{header},age\n007,61\n8,70\n"
    with pytest.raises(ValueError, match="--case HEADER"):
        cohort_of(tmp_path, text)
    assert cohort_of(tmp_path, text, case=option).table.case_id.tolist() == ["007", "8"]


def test_a_site_column_may_be_another_kind_of_site(tmp_path):
    text = "case_id,site,centre\na,larynx,Leeds\nb,tongue,Oslo\n"
    cohort = cohort_of(tmp_path, text, site="Centre")
    assert cohort.table[["site", "other_site"]].iloc[0].tolist() == ["Leeds", "larynx"]
    assert "site" not in cohort_of(tmp_path, text, site="none").table
    with pytest.raises(ValueError, match="no column clinic"):
        cohort_of(tmp_path, text, site="clinic")


def test_known_patients_are_never_ignored(tmp_path):
    cohort = cohort_of(tmp_path, "case_id,patient_id\na,P\nb,P\n", patient="none")
    assert cohort.table.patient_id.tolist() == ["P", "P"]


def test_a_pyradiomics_batch_file_has_its_rows_numbered(tmp_path):
    written(NOISE, tmp_path / "scan.nii")
    written(REGION, tmp_path / "mask.nii")
    cohort = cohort_of(tmp_path, "Image,Mask,Label\nscan.nii,mask.nii,1\nscan.nii,mask.nii,2\n")
    assert cohort.table[["case_id", "patient_id"]].to_numpy().tolist() == [["1", "1"], ["2", "1"]]
    assert cohort.schema.mask_label == "label"


def test_a_dataframe_reads_as_its_csv_file_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(NOISE, tmp_path / "scan.nii")
    frame = pd.DataFrame(
        {"T2W": [tmp_path / "scan.nii", None], "PSA": [4.5, np.nan], "Done": [True, False]},
        pd.Index([7, 8], name="Case ID"),
    )
    frame.to_csv("cohort.csv")
    saved = read_cohort("cohort.csv")
    for same in (frame, frame.reset_index(), frame.rename_axis(None)):
        pd.testing.assert_frame_equal(read_cohort(same).table, saved.table)
        assert read_cohort(same).schema.images == {"t2w": "mr"}


def test_a_dash_beside_plus_signs_is_a_result(tmp_path):
    table = cohort_of(tmp_path, "case_id,er,psa\na,-,-\nb,+,4\nc,–,5\nd,NA,6\n").table
    np.testing.assert_array_equal(ordinal(table, "er=+"), [0, 1, 0, np.nan])
    np.testing.assert_array_equal(table.psa, [np.nan, 4, 5, 6])
