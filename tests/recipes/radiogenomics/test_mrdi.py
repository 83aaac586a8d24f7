import numpy as np
import pytest
import SimpleITK as sitk
from scipy import integrate, stats

from radlib.imaging import dce
from radlib.imaging.grids import resample_like
from radlib.imaging.read import read_mask, read_series
from radlib.recipes.radiogenomics import mrdi, mrdi_kernels
from radlib.recipes.radiogenomics.mrdi import Status
from tests.recipes.radiogenomics.plain_mrdi import plain_curve, scipy_r2

TIMES = np.arange(45) * 3.4
TRUTH = {"a": 1.5, "mu": 10, "t0": 25, "kep": 0.3, "kappa": 0.3}
UNEVEN = np.array([0, 5, 22, 26, 27, 31, 40, 47, 70, 110, 200, 300.0])
SHAPES = [(1.5, 10, 25, 0.3, 0.3), (1, 3, 21, 6, 2), (2, 60, 3, 0, 0.01), (1, 1, 20, 1, 0.01)]


@pytest.mark.parametrize("times", [TIMES, UNEVEN])
@pytest.mark.parametrize(("a", "mu", "t0", "kep", "kappa"), SHAPES)
def test_the_curve_is_the_integral_of_scipys_distribution(times, a, mu, t0, kep, kappa):
    bolus = stats.recipinvgauss(1 / (kappa * mu), scale=1 / kappa)

    def held(s):
        return integrate.quad(lambda u: bolus.pdf(u) * np.exp(-kep / 60 * (s - u)), 0, s)[0]

    some = slice(None, None, len(times) // 6)
    expected = [a * held(time - t0) if time > t0 else 0 for time in times[some]]
    assert mrdi.curve(times, a, mu, t0, kep, kappa)[some] == pytest.approx(expected, abs=2e-3)


def test_the_derivatives_match_finite_differences():
    def rows(point):
        mrdi_kernels.evaluate(TIMES, point, out := np.empty((6, len(TIMES))))
        return out

    point = np.array([0.4, 2.3, 25.3, 0.6, -1.5])
    slopes = [(rows(point + step)[0] - rows(point - step)[0]) / 2e-5 for step in 1e-5 * np.eye(5)]
    np.testing.assert_allclose(rows(point)[1:], slopes, atol=1e-4)


def test_clean_curves_give_back_all_five_parameters():
    low, high = [0.5, 6, 15, 0.05, 0.05], [3, 25, 40, 1.5, 0.4]
    truth = np.random.default_rng(0).uniform(low, high, (40, 5))
    fit = mrdi.fit(TIMES, [plain_curve(TIMES, *row, step=0.02) for row in truth])
    error = np.abs(np.transpose(list(fit.parameters.values())) / truth - 1)
    assert error.max() < 0.01


def test_fast_wash_out_is_believed_only_when_it_fits_significantly_better():
    lingering = mrdi.fit(TIMES, plain_curve(TIMES, 6, 25, 25, 4, 0.03)).parameters
    assert [lingering["a"], lingering["kep"]] == pytest.approx([6, 4], rel=0.05)
    noisy = np.random.default_rng(0).normal(
        plain_curve(TIMES, 1.5, 10, 25, 0.9, 0.2), 0.1, (300, 45)
    )
    assert np.mean(mrdi.fit(TIMES, noisy).parameters["a"] < 2) > 0.9


def test_noise_leaves_a_kep_and_arrival_but_confuses_t0_with_mu():
    noisy = np.random.default_rng(0).normal(plain_curve(TIMES, **TRUTH), 0.05, (300, len(TIMES)))
    found = mrdi.fit(TIMES, noisy).parameters
    fitted = np.isfinite(found["a"])
    a, mu, t0, kep, kappa = (values[fitted] for values in found.values())
    arrival = t0 + mu + 1 / kappa
    assert fitted.mean() > 0.95
    assert np.median(a) == pytest.approx(1.5, rel=0.02)
    assert np.median(kep) == pytest.approx(0.3, rel=0.05)
    assert np.median(arrival) == pytest.approx(25 + 10 + 1 / 0.3, abs=0.5)
    assert np.corrcoef(t0, mu)[0, 1] < -0.9
    assert stats.iqr(mu) > 3 * stats.iqr(arrival)


def test_a_failed_fit_is_marked_and_has_no_parameters():
    good = plain_curve(TIMES, **TRUTH)
    curves = [good, np.where(TIMES > 99, np.nan, good), 0 * good, -good, good + np.inf, 36 * good]
    fit = mrdi.fit(TIMES, np.reshape(curves, (2, 3, -1)))
    assert fit.status.tolist() == [
        [Status.FITTED, Status.NO_SIGNAL, Status.NO_ENHANCEMENT],
        [Status.NO_ENHANCEMENT, Status.NO_SIGNAL, Status.NOT_CONVERGED],
    ]
    for values in fit.parameters.values():
        assert (np.isfinite(values) == (fit.status == Status.FITTED)).all()


def test_pure_noise_is_rarely_taken_for_enhancement():
    noise = np.random.default_rng(0).normal(0, 0.1, (2000, len(TIMES)))
    assert (mrdi.fit(TIMES, noise).status == Status.FITTED).mean() < 0.005


def test_the_clock_may_start_anywhere():
    observed = plain_curve(TIMES, **TRUTH)
    assert mrdi.fit(TIMES + 36000, observed).parameters["t0"] == pytest.approx(36025, abs=0.5)


@pytest.mark.parametrize(
    ("times", "frames", "message"),
    [
        (TIMES[:5], 5, "10 frames"),
        (TIMES, 44, "45 times"),
        (TIMES[::-1], 45, "rising"),
        (TIMES * 1000, 45, "seconds"),
        (TIMES / 60, 45, "seconds"),
    ],
)
def test_unusable_times_are_refused(times, frames, message):
    with pytest.raises(ValueError, match=message):
        mrdi.fit(times, np.ones(frames))


@pytest.mark.parametrize("patient", ["ProstateX-0000", "ProstateX-0014"])
def test_real_gland_voxels_fit_as_well_as_with_scipy(data, patient):
    folder = data("prostate-mpmri") / patient
    series, gland = read_series(folder / "dce.nii.gz"), read_mask(folder / "gland.nii.gz")
    inside = sitk.GetArrayFromImage(resample_like(gland, series.volumes[0], nearest=True)) > 0
    signal = np.transpose([sitk.GetArrayViewFromImage(frame)[inside] for frame in series.volumes])
    frames = dce.choose_frames(dce.gland_curve(series, gland), series.values)
    curves = dce.relative_enhancement(signal[:: len(signal) // 30], frames.baseline)

    ours = mrdi.fit(series.values, curves).r2
    theirs = [scipy_r2(series.values, observed) for observed in curves]
    assert np.median(ours) == pytest.approx(np.median(theirs), abs=0.01)
    assert np.mean(ours > np.subtract(theirs, 0.01)) >= 0.95
