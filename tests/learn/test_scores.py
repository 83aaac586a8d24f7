import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from radlib.learn.roc import delong
from radlib.learn.scores import auc_within, calibration, frozen_interval, net_benefit


def test_knowing_the_site_earns_nothing():
    y, site = [1, 0, 0, 0, 0, 1, 1, 1, 1, 0], np.repeat([0, 1], 5)
    assert auc_within(y, site) == pytest.approx(roc_auc_score(y, site))
    assert auc_within(y, site, site) == 0.5
    assert np.isnan(auc_within(site, y, site))


def test_the_difference_has_delongs_error_and_repeated_lesions_do_not_shrink_it():
    random = np.random.default_rng(0)
    y, patients = np.arange(200) % 2, np.arange(200)
    first, second = random.normal(size=(2, 200)) + np.outer([1.5, 0.5], y)
    gain, test = frozen_interval(y, first, patients, baseline=second), delong(y, first, second)
    assert gain.value / (gain.high - gain.value) * stats.t.ppf(0.975, 99) == pytest.approx(test.z)
    *thrice, baseline = (np.tile(part, 3) for part in (y, first, patients, second))
    assert frozen_interval(*thrice, baseline=baseline) == pytest.approx(gain)


def test_one_class_is_undefined():
    assert np.isnan(frozen_interval([1, 1, 1], [1, 2, 3], [1, 2, 3])).all()


def test_overconfident_risks_have_the_slope_that_was_planted():
    random = np.random.default_rng(0)
    odds = random.normal(size=20_000)
    found = calibration(random.random(20_000) < expit(odds), expit(2 * odds))
    assert found["slope"] == pytest.approx(0.5, abs=0.03)


def test_net_benefit_by_hand():
    benefit = net_benefit([1, 1, 0, 0], [0.9, 0.6, 0.3, 0.1], np.array([0.2, 0.7]))
    assert benefit.tolist() == [2 / 4 - 1 / 4 * 0.2 / 0.8, 1 / 4]
