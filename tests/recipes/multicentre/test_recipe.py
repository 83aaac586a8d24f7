from functools import lru_cache

import numpy as np
import pytest
import SimpleITK as sitk

from radlib.cohorts.phantoms.multicentre import multicentre_phantom
from radlib.cohorts.table import read_cohort
from radlib.extract import extract
from radlib.recipes import multicentre
from radlib.recipes.multicentre import preprocessing, recipe
from radlib.recipes.multicentre.features import shuffle_voxels

# Five slices of 1 to 4 in stripes, one voxel of which is an outlier.
STRIPES = np.tile([1.0, 2, 3, 4], (5, 4, 1))
SPIKED = np.where(np.arange(80).reshape(5, 4, 4) == 0, 500, STRIPES)


@pytest.fixture
def cohort(tmp_path):
    def write(text):
        images = {"stripes": STRIPES, "spiked": SPIKED, "mask": np.ones((5, 4, 4), np.uint8)}
        for name, values in images.items():
            sitk.WriteImage(sitk.GetImageFromArray(values), tmp_path / f"{name}.nrrd")
        (tmp_path / "cohort.csv").write_text(text)
        return read_cohort(tmp_path / "cohort.csv")

    return write


def test_features_counted_by_hand(cohort):
    table = extract(
        cohort("case_id,t2w,mask\nA,stripes.nrrd,mask.nrrd"), "multicentre", {"bins": 4}
    )
    row = table.iloc[0]
    assert (row.t2w_stat_p25, row.t2w_stat_median, row.t2w_stat_p75) == (1.75, 2.5, 3.25)
    assert row.t2w_stat_sd == pytest.approx(1.25**0.5)
    # Down a stripe a slice has 4 runs of equal pairs; in the other three directions, 16 of none.
    assert row.t2w_cm_contrast == pytest.approx(3 / 4)
    assert row.t2w_rlm_glnu == pytest.approx((1 + 3 * 4) / 4)
    assert row.t2w_rlm_r_perc == pytest.approx((4 / 16 + 3) / 4)
    assert (row.mask_voxels, row.mask_ml) == (80, 0.08)
    assert len(table.attrs["features"]) == 11 + 29 + 2
    assert "no ADC features" in table.attrs["notes"][-1]
    assert "normalisation is off" in table.attrs["notes"][1]


def test_outliers_go_from_both_images_and_a_missing_map_is_said(cohort):
    text = "case_id,t2w,adc,mask\nA,spiked.nrrd,spiked.nrrd,mask.nrrd\nB,spiked.nrrd,,mask.nrrd"
    table = extract(cohort(text), "multicentre")
    assert (table.t2w_stat_max[0], table.adc_stat_max[0]) == (4, 4000)
    assert np.isnan(table.adc_stat_max[1])
    assert "1 of 2 cases have no diffusion data" in " ".join(table.attrs["notes"])
    assert extract(cohort(text), "multicentre", {"sigmas": 20}).t2w_stat_max[0] == 500


def test_shuffling_keeps_the_histogram_and_the_outside():
    inside = STRIPES < 4
    mixed = shuffle_voxels(STRIPES, inside, 0)
    assert sorted(mixed[inside]) == sorted(STRIPES[inside])
    assert (mixed[~inside] == 4).all() and (mixed != STRIPES).any()


def test_a_position_stands_in_for_a_mask_but_gives_no_volume(cohort):
    table = extract(cohort("case_id,t2w,x,y,z\nA,stripes.nrrd,7.9,0,0"), "multicentre")
    assert table.mask_voxels[0] == 1 and table.t2w_stat_mean[0] == 4
    assert np.isnan(table.mask_ml[0]) and "sphere" in table.attrs["notes"][-1]
    with pytest.raises(ValueError, match=r"mask or a position \(x, y, z\): A"):
        extract(cohort("case_id,t2w\nA,stripes.nrrd"), "multicentre")


def test_a_crop_among_whole_scans_fails_and_is_not_left_on_another_scale(cohort, monkeypatch):
    monkeypatch.setattr(recipe, "require_model", lambda: None)  # a crop is refused before
    whole = read_cohort(multicentre_phantom(per_site=1)).cases[0]
    rows = [f"{name},{whole.path('t2w')},{whole.path('mask')}," for name in "AB"]
    rows = [f"{row}{whole.path('gland')}" for row in rows]
    mixed = cohort("\n".join(["case_id,t2w,mask,gland", *rows, "crop,stripes.nrrd,mask.nrrd,"]))
    with pytest.raises(ValueError, match=r"crop.*cannot be normalised"):
        extract(mixed, "multicentre", {"n4": "off"})


def test_six_scanners_give_the_planted_t2_and_adc():
    cases = read_cohort(multicentre_phantom(per_site=1, effect=0))
    table = extract(cases.where(~cases.table.site.duplicated()), "multicentre")
    assert table.attrs["notes"] == []
    assert len(table.attrs["features"]) == 11 + 11 + 29 + 2
    # Lesions are drawn about 60 ms and 900; blur mixes in some of the brighter gland.
    assert table.t2w_stat_median.between(52, 72).all()
    assert table.adc_stat_median.between(750, 1250).all()


def test_n4_runs_once_for_the_lesions_of_one_scan(cohort, monkeypatch):
    corrected = []

    def double(image):
        corrected.append(image)
        return 2 * image

    monkeypatch.setattr(preprocessing, "correct_bias", double)
    monkeypatch.setattr(preprocessing, "_n4", lru_cache(preprocessing._n4.__wrapped__))
    rows = ["A,stripes.nrrd,mask.nrrd", "B,stripes.nrrd,mask.nrrd", "C,spiked.nrrd,mask.nrrd"]
    cases = cohort("\n".join(["case_id,t2w,mask", *rows])).cases
    settings = multicentre.Settings(n4="on", sigmas=20)
    assert [recipe.measure(case, settings)["t2w_stat_max"] for case in cases] == [8, 8, 1000]
    assert len(corrected) == 2


@pytest.mark.parametrize(
    "wrong", [{"n4": "yes"}, {"normalise": True}, {"adc_from": "t2w"}, {"bins": 1}, {"sigmas": 0}]
)
def test_bad_settings_are_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        multicentre.Settings(**wrong)
