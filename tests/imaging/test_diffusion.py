import numpy as np
import pytest
import SimpleITK as sitk

from radlib.imaging.diffusion import fit_adc, in_adc_unit, lowest_b
from radlib.imaging.read import Series, read_image, read_series

voxels = sitk.GetArrayFromImage


def series(b_values, signals):
    volumes = (sitk.GetImageFromArray(np.reshape(row, (1, 1, -1)).astype(float)) for row in signals)
    return Series(tuple(volumes), np.array(b_values, float))


def test_b_zero_is_left_out_whatever_the_order():
    dwi = series([800, 0, 100, 400], [np.exp(-0.8), 5, np.exp(-0.1), np.exp(-0.4)])
    assert voxels(fit_adc(dwi)).item() == pytest.approx(1000)
    assert voxels(lowest_b(dwi)).item() == 5


def test_a_voxel_that_cannot_be_fitted_is_zero():
    dwi = series([100, 600], [[200, 200, 100, np.nan], [100, 0, 200, 50]])
    assert voxels(fit_adc(dwi)).ravel() == pytest.approx([1e6 * np.log(2) / 500, 0, 0, 0])


@pytest.mark.parametrize("zero", [0, 0.001, 5])
def test_b_zero_is_fitted_only_where_one_other_shell_is_all_there_is(zero):
    assert voxels(fit_adc(series([zero, 995, 1000, 1005], np.exp([0, -1, -1, -1])))).item() == 1000
    flowing = series([zero, 100, 800], [5, np.exp(-0.1), np.exp(-0.8)])
    assert voxels(fit_adc(flowing)).item() == pytest.approx(1000)


@pytest.mark.parametrize("zero", [0, 0.001, 5])
def test_flowing_blood_does_not_pass_for_diffusion(zero):
    b = np.array([0, 100, 400, 800])
    signal = 0.9 * np.exp(-b * 1e-3) + 0.1 * np.exp(-b * 0.05)  # fitted from b = 0, it gives 1089
    assert round(voxels(fit_adc(series([zero, *b[1:]], signal))).item()) == 1001


@pytest.mark.parametrize("unit", [1e-3, 1e-6, 1e-12])
def test_a_map_saved_in_another_unit_comes_back_exactly(unit):
    whole = np.arange(3000).reshape(3, 10, 100)
    saved = sitk.GetImageFromArray((whole * unit).astype(np.float32))
    np.testing.assert_array_equal(voxels(in_adc_unit(saved)), whole)


def body_in_air():
    """An ADC map in 1e-6 mm²/s, and where its body is."""
    body = np.zeros((6, 40, 40), bool)
    body[:, 10:30, 10:30] = True
    tissue = np.random.default_rng(0).normal(np.linspace(200, 2200, 40), 100, body.shape)
    return np.where(body, tissue, 0), body


NORMALISED = {
    "z-scored": lambda adc, body: (adc - adc.mean()) / adc.std(),
    "by the body": lambda adc, body: (adc - adc[body].mean()) / adc[body].std(),
    "within the body": lambda adc, body: body * (adc - adc[body].mean()) / adc[body].std(),
    "by a dark lesion": lambda adc, body: (adc - 700) / 400,
    "centred": lambda adc, body: body * (adc - adc[body].mean()) * 2,
    "0 to 1": lambda adc, body: adc / adc.max(),
    "saturated bytes": lambda adc, body: adc.clip(0, 255).astype(np.uint8),
}


@pytest.mark.parametrize("name", NORMALISED)
def test_a_normalised_map_has_no_unit(name):
    with pytest.raises(ValueError, match="no unit"):
        in_adc_unit(sitk.GetImageFromArray(NORMALISED[name](*body_in_air())))


@pytest.mark.parametrize(
    ("unit", "noise", "padding"), [(1, 800, 0), (1e-3, 800, 0), (1, 0, -32768), (1e-6, 0, -1e6)]
)
def test_a_fit_to_noise_or_padding_in_the_air_may_be_negative(unit, noise, padding):
    adc, body = body_in_air()
    adc[~body] = np.random.default_rng(1).normal(padding, noise, (~body).sum())
    found = voxels(in_adc_unit(sitk.GetImageFromArray(adc * unit)))
    np.testing.assert_allclose(found, adc, atol=0.001)


def test_every_prostatex_map_is_accepted_and_refused_once_z_scored(data):
    paths = [*data("prostate-mpmri").glob("*/adc.nii.gz"), *data("dicom").glob("ProstateX*/*ADC")]
    paths += data("prostate-crops").glob("*/adc.nii.gz")
    paths += data("prostate-slices").glob("images/*_adc.nii.gz")
    assert len(paths) == 7 + 1 + 20 + 316
    for path in paths:
        stored = voxels(read_image(path)).astype(float)
        np.testing.assert_allclose(voxels(in_adc_unit(sitk.GetImageFromArray(stored))), stored)
        with pytest.raises(ValueError, match="unit"):
            in_adc_unit(sitk.GetImageFromArray((stored - stored.mean()) / stored.std()))


def test_a_real_map_that_is_mostly_noise_is_not_given_a_unit(data):
    # Its gland has a median of 278, and most of the rest is close to 0.
    with pytest.raises(ValueError, match="unit is not known"):
        in_adc_unit(read_image(data("dicom") / "QIN-PROSTATE-001/ADC"))


def test_one_shell_is_refused():
    with pytest.raises(ValueError, match=r"two different b-values.*\[995.0, 1000.0, 1005.0\]"):
        fit_adc(series([995, 1000, 1005], [3, 2, 1]))


def test_real_fits_are_within_six_per_cent_of_the_scanners(data):
    homes = sorted(data("prostate-mpmri").glob("ProstateX-*"))
    assert len(homes) == 7
    for home in homes:
        ours = voxels(fit_adc(read_series(home / "dwi.nii.gz")))
        theirs = voxels(read_image(home / "adc.nii.gz"))
        assert np.median(np.abs(ours[theirs > 0] / theirs[theirs > 0] - 1)) < 0.06
