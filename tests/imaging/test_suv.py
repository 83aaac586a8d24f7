"""PET in body-weight SUV. The expected values are worked by hand, or are the phantoms' own."""

import numpy as np
import pydicom
import pytest

from radlib.imaging.read import read_image, read_mask, read_series
from tests.base_case import NOISE, REGION, on_grid, voxels
from tests.dicom_writer import item, save, slices

# 80 kg and 320 MBq. The scan starts one half-life later, so 2,000 Bq/ml is an SUV of 1.
TRACER = {
    "RadionuclideTotalDose": 320e6,
    "RadionuclideHalfLife": 3600,
    "RadiopharmaceuticalStartTime": "100000",
}
SCAN = {
    "SOPClassUID": pydicom.uid.PositronEmissionTomographyImageStorage,
    "Modality": "PT",
    "Units": "BQML",
    "DecayCorrection": "START",
    "PatientWeight": 80,
    "SeriesDate": "20200131",
    "SeriesTime": "110000",
    "AcquisitionDate": "20200131",
    "AcquisitionTime": "110000",
}
SLIM = {"Units": "GML", "PatientSize": 2.0}  # a body mass index of 20
LONG_LIVED = {"RadionuclideHalfLife": 49 * 3600}
DATED = "RadiopharmaceuticalStartDateTime"


def pet(values=NOISE[:2], **changes):
    """A series with these changes to SCAN and TRACER. None removes an element."""
    elements = {
        name: value for name, value in (SCAN | TRACER | changes).items() if value is not None
    }
    tracer = {name: elements.pop(name) for name in list(elements) if name.startswith("Radio")}
    return slices(
        on_grid(values), RadiopharmaceuticalInformationSequence=[item(**tracer)], **elements
    )


def assert_factor(made, folder, factor):
    np.testing.assert_allclose(
        voxels(read_image(save(made, folder))), NOISE[:2] * factor, rtol=1e-4
    )


@pytest.mark.parametrize(
    ("changes", "factor"),
    [
        ({}, 1 / 2000),
        ({"RescaleSlope": 4}, 4 / 2000),
        ({"DecayCorrection": "ADMIN", "RadiopharmaceuticalStartTime": None}, 1 / 4000),
        ({"RadionuclideTotalDose": 320, "PatientWeight": 80_000}, 1 / 2000),
        ({"AcquisitionTime": "112000"}, 1 / 2000),  # the first bed positions were cropped
        ({DATED: "19990505100000"}, 1 / 2000),  # an anonymiser has shifted the other dates
        ({DATED: "20200129100000", **LONG_LIVED}, 1 / 2000),
        ({"RadiopharmaceuticalStartTime": "110100"}, 2 ** (-1 / 60) / 4000),  # a dynamic scan
        # Over one half-life, the mean activity is 0.5 / ln(2) of that at the start.
        ({"DecayCorrection": "NONE", "ActualFrameDuration": 3_600_000}, 2 * np.log(2) / 2000),
        ({"RealWorldValueMappingSequence": [item(RealWorldValueSlope=1 / 2000)]}, 1 / 2000),
        ({"Units": "GML", "PatientWeight": None}, 1),
        ({**SLIM, "SUVType": "LBM", "PatientSex": "M"}, 80 / 68.8),
        ({**SLIM, "SUVType": "LBMJAMES128", "PatientSex": "F"}, 80 / 61.92),
        ({**SLIM, "SUVType": "LBMJANMA", "PatientSex": "M"}, 11_000 / 9270),
        ({**SLIM, "SUVType": "LBMJANMA", "PatientSex": "F"}, 13_660 / 9270),
        ({**SLIM, "SUVType": "IBW", "PatientSex": "F", "PatientSize": 162}, 80 / 54.6),
        ({"SOPClassUID": pydicom.uid.ParametricMapStorage}, 1),
    ],
)
def test_each_convention_gives_body_weight_suv(tmp_path, changes, factor):
    assert_factor(pet(**changes), tmp_path, factor)


@pytest.mark.parametrize("overwritten", [{"SeriesTime": "150000"}, {"SeriesDate": "20200203"}])
@pytest.mark.parametrize(("maker", "reference_ms"), [("GE", 600_000), ("SIEMENS", 630_000)])
def test_an_overwritten_series_time_is_worked_out_again(tmp_path, overwritten, maker, reference_ms):
    frame = {"ActualFrameDuration": 60_000, "FrameReferenceTime": reference_ms}
    made = pet(Manufacturer=maker, AcquisitionTime="111000", **frame, **overwritten)
    assert_factor(made, tmp_path, 1 / 2000)


@pytest.mark.parametrize(
    ("group", "creator", "offset"), [(0x09, "GEMS_PETD_01", 0x0D), (0x71, "SIEMENS MED PT", 0x22)]
)
def test_a_private_reference_time_overrules_the_series_time(tmp_path, group, creator, offset):
    made = pet(SeriesTime="111000", AcquisitionTime="111000")
    for dataset in made:
        dataset.private_block(group, creator, create=True).add_new(offset, "DT", "19990505110000")
    assert_factor(made, tmp_path, 1 / 2000)


@pytest.mark.parametrize(
    ("changes", "element"),
    [
        ({"Units": None}, r"Units \(0054,1001\) is missing"),
        ({"Units": "PROPCNTS"}, "Units .* is PROPCNTS"),
        ({"Units": "CNTS"}, "Philips's scale factors"),
        ({"CorrectedImage": ["DECY", "NORM"]}, "not corrected for attenuation"),
        ({"PatientWeight": None}, r"PatientWeight \(0010,1030\) is missing"),
        ({"PatientWeight": 0}, "PatientWeight .* is 0"),
        ({"RadionuclideTotalDose": None}, "RadionuclideTotalDose"),
        ({"RadionuclideTotalDose": 320_000}, "RadionuclideTotalDose"),
        ({"RadionuclideHalfLife": None}, "RadionuclideHalfLife"),
        ({"DecayCorrection": None}, "DecayCorrection"),
        ({"DecayCorrection": "NONE"}, "ActualFrameDuration"),
        ({"AcquisitionTime": None}, "AcquisitionTime"),
        ({"SeriesTime": None, "ActualFrameDuration": 1000}, "FrameReferenceTime"),
        ({"RadiopharmaceuticalStartTime": None}, "RadiopharmaceuticalStartTime"),
        ({"RadiopharmaceuticalStartTime": "120000"}, "StartTime .* after the scan began"),
        ({"RadiopharmaceuticalStartTime": "000000"}, "StartTime .* 5 half-lives"),
        ({DATED: "20200131090000"}, f"is 100000, but its {DATED} is"),
        (LONG_LIVED, f"{DATED} .* is missing"),
        ({DATED: "19990505100000", **LONG_LIVED}, f"{DATED} .* 5 half-lives"),
        ({"Units": "CM2ML"}, "PatientSize"),
        ({**SLIM, "SUVType": "LBM"}, "PatientSex"),
        ({**SLIM, "SUVType": "BSA"}, "SUVType"),
    ],
)
def test_a_series_that_cannot_be_converted_is_refused_by_element(tmp_path, changes, element):
    with pytest.raises(ValueError, match=f"cannot be converted to SUV: .*{element}"):
        read_image(save(pet(**changes), tmp_path))


def test_every_frame_of_a_dynamic_scan_over_midnight_is_converted(tmp_path):
    common = {"SeriesTime": "235900", "RadiopharmaceuticalStartTime": "225900"}
    made = pet(SeriesInstanceUID="1.2", AcquisitionTime="235900", **common)
    made += pet(
        SeriesInstanceUID="1.2", AcquisitionTime="000100", AcquisitionDate="20200201", **common
    )
    series = read_series(save(made, tmp_path))
    assert series.values.tolist() == [0, 120]
    for volume in series.volumes:
        np.testing.assert_allclose(voxels(volume), NOISE[:2] / 2000, rtol=1e-6)


def test_a_mask_that_is_saved_as_a_pet_series_is_not_converted(tmp_path):
    folder = save(pet(REGION, PatientWeight=None), tmp_path)
    np.testing.assert_array_equal(voxels(read_mask(f"{folder}#1")), REGION)


PHANTOMS = "0_0 1_0 2_0 2_1 2_2 2_3 2_4 2_5 3_0 3_1 3_2 3_3 3_4 4_0 4_1 4_2 5_0"


@pytest.mark.parametrize("number", PHANTOMS.split())
def test_the_reference_phantoms_have_their_uptake(data, number):
    phantom = data("pet-suv") / f"DRO_{number}"
    image = read_image(phantom / "PT")
    suv = voxels(image)[voxels(read_mask(phantom / "mask/DRO_mask.nii.gz", image)) > 0]
    # This phantom stores SUV per body surface in steps of 0.01, each of which is 0.038 SUV.
    tolerance = 0.038 if number == "2_3" else 0.005
    assert [suv.min(), np.median(suv), suv.max()] == pytest.approx([0.2, 1, 4], abs=tolerance)
