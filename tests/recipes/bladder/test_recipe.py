from typing import get_args

import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk
from scipy.stats import zscore

from radlib.cohorts.table import read_cohort
from radlib.extract import extract
from radlib.imaging import nyul
from radlib.recipes import bladder
from radlib.recipes.bladder.features import FEATURES
from radlib.recipes.bladder.recipe import NEEDS_TUMOUR_MASK
from radlib.recipes.bladder.settings import Variant

Y, X = np.mgrid[-40:41, -40:41]
RADIUS = np.hypot(Y, X / 1.2)
TUMOUR = np.hypot(Y + 11, X - 6) < 3.5  # front and a little to the patient's left: sector 1
MASKS = {"lumen": RADIUS < 13, "wall": (RADIUS >= 13) & (RADIUS < 16), "tumours": 3 * TUMOUR}
PLANE = np.select([TUMOUR, MASKS["lumen"], MASKS["wall"], RADIUS > 24], [55, 100, 25, 15], 80)
SCAN = PLANE + np.random.default_rng(0).normal(0, 1.5, (8, *PLANE.shape))


@pytest.fixture
def cohort(tmp_path, monkeypatch):
    monkeypatch.setenv("RADLIB_OUT", str(tmp_path))

    def write(columns=("t2w", *MASKS), turns=0, stored="LPS", scan=SCAN):
        folder = tmp_path / f"{len(list(tmp_path.iterdir()))}"
        folder.mkdir()
        arrays = {name: np.stack([m] * len(scan)).astype(np.uint8) for name, m in MASKS.items()}
        for name, values in (arrays | {"t2w": scan}).items():
            image = sitk.GetImageFromArray(np.rot90(values, -turns, (1, 2)))
            image.SetSpacing((1, 1, 4))
            sitk.WriteImage(sitk.DICOMOrient(image, stored), folder / f"{name}.nrrd")
        row = {"case_id": "A", **{name: f"{name}.nrrd" for name in columns}}
        pd.DataFrame([row]).to_csv(folder / "cohort.csv", index=False)
        return read_cohort(folder / "cohort.csv")

    return write


def segment(cohort, **settings):
    return bladder.segment(cohort.cases[0], bladder.Settings(**settings))


@pytest.mark.parametrize("outlines", ["given", "automatic"])
def test_turning_the_scan_by_90_degrees_moves_the_sectors_by_two(cohort, outlines):
    before, after = (segment(cohort(turns=k), outlines=outlines) for k in (0, 1))
    assert set(before.sectors[before.tumours > 0]) == {1}
    assert set(after.sectors[after.tumours > 0]) == {3}
    moved = np.rot90(np.where(before.sectors, (before.sectors + 1) % 8 + 1, 0), -1, (1, 2))
    assert np.mean((after.sectors == moved)[moved > 0]) > 0.97


def test_the_order_in_which_voxels_are_stored_does_not_matter(cohort):
    np.testing.assert_array_equal(segment(cohort(stored="SAR")).sectors, segment(cohort()).sectors)


def test_a_wall_alone_gives_the_lumen_and_a_lumen_alone_a_band(cohort):
    from_wall = segment(cohort(("t2w", "wall", "tumours")))
    np.testing.assert_array_equal(from_wall.shells, segment(cohort()).shells)
    band = segment(cohort(("t2w", "lumen")), wall_mm=6)
    assert np.bincount(band.shells[0, :, 40])[2:].tolist() == [12, 20]


def test_the_tables_of_patients_and_of_sectors(cohort):
    cases = cohort()
    patient, sectors = (extract(cases, "bladder", {"level": k}) for k in ("patient", "sector"))
    assert list(patient)[-15_834:] == list(sectors)[-15_834:] == list(FEATURES)
    assert sectors.sector.tolist() == [1, 2, 3, 4, 5, 6, 7, 8]
    assert sectors.tumour_labels.tolist() == ["3"] + [""] * 7
    assert patient.tumour_ml.item() == pytest.approx(TUMOUR.sum() * 8 * 4 / 1000)
    pooled = np.average(sectors.wall_intensity_mean, weights=sectors.wall_ml)
    assert patient.wall_intensity_mean.item() == pytest.approx(pooled, rel=1e-5)
    assert sectors.wall_intensity_mean.idxmax() == 0  # the tumour is brighter than the wall


def test_a_learned_scale_is_saved_and_makes_the_gain_irrelevant(cohort, tmp_path):
    first = extract(cohort(), "bladder")
    (saved,) = (tmp_path / "scales").iterdir()
    assert f"learned from A and saved as {saved}" in first.attrs["notes"][0]
    brighter = cohort(scan=8 * SCAN)
    again = extract(brighter, "bladder", {"scale": str(saved)})
    assert not again.attrs["notes"]
    np.testing.assert_allclose(again[list(FEATURES)], first[list(FEATURES)], atol=1e-4)

    nyul.write_scale(nyul.Scale((1, 99), (0, 50), 1), saved)  # the cache must notice
    assert extract(brighter, "bladder", {"scale": str(saved)}).lumen_intensity_p75.item() < 51


def test_an_automatic_lumen_is_announced(cohort):
    table = extract(cohort(("t2w", "tumours")), "bladder")
    assert "automatically in 1 of 1" in table.attrs["notes"][1]
    assert table.automatic.item() == 1


def test_a_band_without_a_tumour_mask_needs_the_users_word(cohort):
    cases = cohort(("t2w", "lumen"))
    with pytest.raises(ValueError, match=r"bulky tumour.*small_tumours"):
        extract(cases, "bladder")
    assert extract(cases, "bladder", {"small_tumours": "yes"}).tumour_ml.isna().all()
    found = bladder.RECIPE.find(cases.cases[0], bladder.Settings())
    assert (list(found.masks), found.faults) == (["wall"], [NEEDS_TUMOUR_MASK])


def test_a_refused_lumen_is_an_error_or_is_listed(cohort):
    cases = cohort(("t2w", "tumours"), scan=SCAN[:3])
    settings = {"scale": nyul.Scale((1, 99), (0, 100), 1)}
    with pytest.raises(ValueError, match=r"cannot be trusted.*has 3.*radlib check"):
        extract(cases, "bladder", settings)
    assert "has 3" in extract(cases, "bladder", settings | {"list_refused": True}).refused.item()


def test_a_given_lumen_is_measured_in_a_scan_of_few_slices(cohort):
    table = extract(cohort(("t2w", "lumen", "tumours"), scan=SCAN[:3]), "bladder")
    assert table.lumen_ml.item() == pytest.approx((MASKS["lumen"] & ~TUMOUR).sum() * 3 * 4 / 1000)


def test_a_found_lumen_that_is_given_back_gives_the_same_shells(cohort):
    cases, given_back = cohort(("t2w", "tumours")), cohort(("t2w", "tumours", "lumen"))
    found = bladder.RECIPE.find(cases.cases[0], bladder.Settings())
    sitk.WriteImage(found.masks["lumen"], given_back.cases[0].path("lumen"))
    np.testing.assert_array_equal(segment(given_back).shells, segment(cases).shells)
    assert not bladder.RECIPE.find(given_back.cases[0], bladder.Settings()).masks


def test_variants_are_other_segmentations_and_leave_the_main_row_alone(cohort):
    cases, names = cohort(("t2w", "lumen", "tumours")), get_args(Variant)
    rows = extract(cases, "bladder", {"variants": names}).set_index("variant")
    for name, wall_mm in {"main": 4, "thinner": 3, "thicker": 6}.items():
        alone = extract(cases, "bladder", {"wall_mm": wall_mm}).iloc[0]
        assert rows.wall_ml[name] == alone.wall_ml
        if name == "main":
            np.testing.assert_array_equal(rows.loc[name, list(FEATURES)], alone[list(FEATURES)])
    # An ellipse of 13 by 15.6 mm loses or gains about 2/14 of its area with a millimetre.
    change = rows.lumen_ml / rows.lumen_ml["main"] - 1
    assert change[["tighter", "looser"]].tolist() == pytest.approx([-0.14, 0.14], abs=0.04)
    assert change["redrawn"] != 0


@pytest.mark.parametrize(
    ("scan", "message"),
    [(np.where(RADIUS == 0, np.nan, SCAN), "8 voxels .* NaN"), (zscore(SCAN, None), "Much .* neg")],
)
def test_a_broken_scan_is_named(cohort, scan, message):
    with pytest.raises(ValueError, match=f"A: {message}"):
        extract(cohort(scan=scan), "bladder")


@pytest.mark.parametrize(
    "wrong", [{"level": "slice"}, {"outlines": "no"}, {"wall_mm": None}, {"pixel_mm": 0.001}]
)
def test_bad_settings_are_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        bladder.Settings(**wrong)
