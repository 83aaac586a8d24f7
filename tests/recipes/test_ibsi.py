import json
import shutil

import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk

import radlib
from radlib.cohorts.table import read_cohort
from radlib.extract import extract
from radlib.extract.run import run_extraction
from radlib.imaging.filters import responses
from radlib.recipes.ibsi import Settings, describe, measure_region
from radlib.recipes.ibsi_reference import CONFIGURATIONS, compare
from radlib.report import recorded
from radlib.texture.catalogue import FAMILIES


@pytest.fixture(scope="module")
def comparison(data):
    return compare(data("ibsi"))


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("dataset", CONFIGURATIONS)
def test_every_reference_value_is_within_tolerance(comparison, dataset, family):
    assert len(comparison) == 1804
    rows = comparison[(comparison["dataset"] == dataset) & (comparison["family"] == family)]
    assert len(rows) >= 2
    assert rows["within"].all(), rows[~rows["within"]].to_string()


@pytest.mark.rederives("compliance")
def test_the_book_shows_this_comparison(comparison):
    shown = recorded("compliance").tables["summary"]
    assert shown["values"].sum() == len(comparison)
    assert shown["within"].sum() == comparison["within"].sum()
    assert shown["equal"].sum() == (comparison["rounded"] == comparison["value"]).sum()


def test_a_value_off_in_its_third_figure_is_a_miss(data, tmp_path):
    shutil.copytree(data("ibsi") / "digital_phantom", tmp_path / "digital_phantom")
    table = pd.read_csv(data("ibsi") / "reference_values.csv")
    table = table[(table["dataset"] == "digital_phantom") & table["tag"].str.startswith("stat_")]
    table.loc[table["tag"] == "stat_mean", "value"] += 0.01
    table.to_csv(tmp_path / "reference_values.csv")
    assert compare(tmp_path).query("not within")["tag"].tolist() == ["stat_mean"]


def test_the_volume_of_the_digital_phantom(data):
    folder = data("ibsi") / "digital_phantom" / "nifti"
    image, mask = (sitk.ReadImage(folder / f) for f in ("image/phantom.nii.gz", "mask/mask.nii.gz"))
    found = measure_region(image, mask, Settings(highest=4))
    assert (found["volume_mm3"], found["voxels"]) == (592, 74 - 7)  # seven voxels hold a 6


@pytest.fixture
def cohort(tmp_path):
    rng = np.random.default_rng(0)
    mask = np.pad(np.ones((4, 4, 4), np.uint8), 1)
    for name, array in {"t2w": rng.random((6, 6, 6)), "mask": mask}.items():
        sitk.WriteImage(sitk.GetImageFromArray(array), tmp_path / f"{name}.nii")
    adc = sitk.GetImageFromArray(rng.random((3, 3, 3)))
    adc.SetSpacing((2, 2, 2))
    sitk.WriteImage(adc, tmp_path / "adc.nii")
    (tmp_path / "cohort.csv").write_text("case_id,t2w,adc,mask\na,t2w.nii,adc.nii,mask.nii\n")
    return read_cohort(tmp_path / "cohort.csv")


def test_the_recipe_measures_any_cohort(cohort):
    row = extract(cohort, "ibsi", {"bins": "8", "aggregation": "2d_avg"}).iloc[0]
    case = cohort.cases[0]
    expected = radlib.features(case.path("t2w"), case.path("mask"), bins=8, aggregation="2d_avg")
    assert {name: row[f"t2w_{name}"] for name in expected} == pytest.approx(expected)
    assert (row["t2w_voxels"], row["t2w_volume_mm3"]) == (64, 64)


def test_a_mask_moves_to_another_grid_only_when_told_to(cohort):
    with pytest.raises(ValueError, match="lattice"):
        extract(cohort, "ibsi", {"images": "t2w,ADC"})
    row = extract(cohort, "ibsi", {"images": "t2w,ADC", "move_mask": "yes"}).iloc[0]
    assert (row["adc_voxels"], row["adc_volume_mm3"]) == (8, 64)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"images": "flair"}, "no column flair"),
        ({"bins": "8", "bin_width": "2"}, "not both"),
        ({"families": "glcm"}, "stat, ih, cm"),
        ({"filters": "sobel"}, "Choose from mean, log"),
        ({"filters": "log:2,log:sigma=2.0"}, "twice"),
        ({"filters": "wavelet:haar:band=LH"}, "LH is for 2 axes"),
        ({"normalise": "zscore,none"}, "one for each of t2w"),
        ({"normalise": "zscore", "round_intensities": "yes"}, "does not go with"),
        ({"normalise": "nyul", "landmarks": "0,100"}, "11 numbers"),
        ({"each_label": "yes", "label": "1"}, "not both"),
    ],
)
def test_bad_settings_are_refused_before_any_work(cohort, settings, message):
    with pytest.raises(ValueError, match=message):
        extract(cohort, "ibsi", settings)


def write_cohort(folder, scans, mask, spacings=None):
    for name, values in scans.items():
        for part, array in {"image": values, "mask": mask}.items():
            image = sitk.GetImageFromArray(array)
            image.SetSpacing((spacings or {}).get(name, (1, 1, 1)))
            sitk.WriteImage(image, folder / f"{name}_{part}.nii")
    rows = [f"{name},{name}_image.nii,{name}_mask.nii\n" for name in scans]
    (folder / "cohort.csv").write_text("".join(["case_id,image,mask\n", *rows]))
    return read_cohort(folder / "cohort.csv")


def run(cohort, **settings):
    return run_extraction(cohort, "ibsi", settings, jobs=1, scheduler=None)


SCAN = np.random.default_rng(0).normal(300, 40, (14, 40, 40))
MASK = np.zeros(SCAN.shape, np.uint8)
MASK[5:9, 2:9, 18:24] = 1


def test_one_thick_scan_puts_the_whole_cohort_in_plane(tmp_path):
    cohort = write_cohort(tmp_path, {"a": SCAN, "b": 2 * SCAN}, MASK, {"b": (0.5, 0.5, 4)})
    done = run(cohort)
    in_plane = radlib.features(SCAN, MASK, bins=32, aggregation="2d_avg")["cm_contrast"]
    assert done.settings["aggregation"] == "2d_avg"
    assert list(done.table["image_cm_contrast"]) == pytest.approx([in_plane] * 2)
    assert run(cohort.where(cohort.table["case_id"] == "a")).settings["aggregation"] == "3d_avg"
    assert run(cohort, spacing="1,1,1").settings["aggregation"] == "3d_avg"


def test_an_unreadable_scan_stops_no_other(tmp_path):
    cohort = write_cohort(tmp_path, {"a": SCAN, "b": 2 * SCAN}, MASK)
    (tmp_path / "a_image.nii").write_text("damaged")
    with pytest.raises(ValueError, match="1 of 2 cases failed:\n  a: "):
        run(cohort, normalise="nyul")


@pytest.mark.parametrize("aggregation", ["2d_avg", "3d_avg"])
@pytest.mark.parametrize(
    "text",
    ["mean:5", "log:1.5", "laws:pool=max:energy=2", "gabor", "wavelet:db2:level=2", "simoncelli"],
)
def test_a_filtered_region_has_the_features_of_the_whole_filtered_scan(text, aggregation):
    families = ("stat", "cm", "dzm", "loc")
    settings = Settings(filters=(text,), families=families, aggregation=aggregation, sigmas=2)
    found = measure_region(*map(sitk.GetImageFromArray, (SCAN, MASK)), settings)
    inside = (MASK > 0) & (abs(SCAN - SCAN[MASK > 0].mean()) <= 2 * SCAN[MASK > 0].std())
    common = {"bins": 32, "aggregation": aggregation, "outline": MASK}
    expected = radlib.features(SCAN, inside, families=families, **common)
    for name, response in responses(SCAN, text, in_plane=aggregation == "2d_avg").items():
        whole = radlib.features(response, inside, families=families[:3], **common)
        expected |= {f"{name}_{feature}": value for feature, value in whole.items()}
    assert found == pytest.approx(expected | {"voxels": inside.sum(), "volume_mm3": MASK.sum()})


def test_round_off_in_a_flat_response_is_not_texture():
    image, mask = map(sitk.GetImageFromArray, (np.full(SCAN.shape, 123.4), MASK))
    found = measure_region(image, mask, Settings(filters=("gabor", "simoncelli"), families=("cm",)))
    assert found["gabor_cm_contrast"] == found["simoncelli_cm_contrast"] == 0


@pytest.mark.parametrize("filters", [(), ("simoncelli",)])
def test_a_small_lesion_in_a_whole_scan_can_be_resampled_finely(filters):
    image = sitk.Image(512, 512, 30, sitk.sitkUInt8)
    image.SetSpacing((0.5, 0.5, 4))  # 503 million voxels at 0.25 mm
    mask = sitk.Image(image)
    mask[100:110, 200:210, 10:12] = 1
    settings = Settings(spacing=(0.25,) * 3, families=("stat",), filters=filters)
    found = measure_region(image, mask, settings)
    assert found["volume_mm3"] == pytest.approx(5 * 5 * 8, rel=0.15)


def test_z_scoring_removes_gain_and_offset(tmp_path):
    cohort = write_cohort(tmp_path, {"a": SCAN, "b": 7 * SCAN + 50}, MASK)
    expected = (SCAN[MASK > 0].mean() - SCAN.mean()) / SCAN.std()
    assert list(run(cohort, normalise="zscore").table["image_stat_mean"]) == pytest.approx(
        [expected] * 2
    )


def test_a_test_cohort_is_measured_alike_from_the_stored_settings(tmp_path):
    cohort = write_cohort(tmp_path, {"a": SCAN, "b": SCAN**2}, MASK)
    done = run(cohort, normalise="nyul", families="stat")
    medians = done.table["image_stat_median"]
    assert medians[0] == pytest.approx(medians[1], abs=0.2)
    alone = cohort.where(cohort.table["case_id"] == "b")
    stored = json.loads(json.dumps(done.settings))
    assert run(alone, **stored).table["image_stat_median"][0] == medians[1]
    assert abs(run(alone, normalise="nyul").table["image_stat_median"][0] - medians[1]) > 1


def test_n4_flattens_a_smooth_gain(tmp_path):
    gain = np.linspace(0.7, 1.3, 40)
    cohort = write_cohort(
        tmp_path, {"a": (SCAN / 20 + 300) * gain}, np.ones_like(MASK), {"a": (4, 4, 4)}
    )
    before, after = (
        run(cohort, n4=n4, families="stat").table["image_stat_cov"][0] for n4 in ("no", "yes")
    )
    assert after < before / 3


def test_each_image_has_its_own_normalising(cohort):
    table = run(cohort, images="t2w,adc", move_mask="yes", normalise="zscore,none").table
    assert table["t2w_stat_min"][0] < 0 < table["adc_stat_min"][0]


def test_each_label_gets_a_row(tmp_path):
    labels = MASK.copy()
    labels[10:13, 20:25, 5:9] = 7
    table = run(write_cohort(tmp_path, {"a": SCAN}, labels), each_label="yes", perturb_mm=1).table
    assert table[["case_id", "mask_label"]].to_numpy().tolist() == [["a", 1], ["a", 7]]
    assert list(table["image_stat_mean"]) == pytest.approx(
        [SCAN[labels == n].mean() for n in (1, 7)]
    )
    assert table["perturbed_image_voxels"][0] != table["image_voxels"][0]


def test_the_methods_sentence_states_the_settings():
    settings = Settings(images=("t2w",), n4=True, normalise="zscore", spacing=(1, 1), sigmas=3)
    for words in ("t2w had N4 bias correction and z-scoring", "1 × 1 mm", "3 SD", "32 bins"):
        assert words in describe(settings)
