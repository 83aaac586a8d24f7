import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold
from sklearn.utils.estimator_checks import check_estimator

from radlib.learn.elastic_net import LogisticElasticNetCV


def problem(cases=90, features=12):
    random = np.random.default_rng(0)
    x = random.normal(size=(cases, features)) + random.normal(size=(cases, 1))
    x /= x.std(axis=0)
    return x, 2 * x[:, 0] - x[:, 1] + random.normal(size=cases) > 0.5


def saga(x, y, alpha, l1_ratio):
    strength = 1 / (len(y) * alpha)
    # Weighting every case by C is the same as setting C, which scikit-learn 1.10 deprecates.
    weights = {0: strength, 1: strength}
    peer = LogisticRegression(class_weight=weights, l1_ratio=l1_ratio, solver="saga", tol=1e-8)
    return peer.set_params(random_state=0, max_iter=10**5).fit(x, y)


def test_scikit_learns_estimator_checks():
    check_estimator(LogisticElasticNetCV(cv=3, alphas=5), on_skip=None)


@pytest.mark.parametrize("l1_ratio", [0.1, 0.5, 1])
@pytest.mark.parametrize("shape", [(90, 12), (30, 40)])
def test_the_weights_are_scikit_learns(shape, l1_ratio):
    x, y = problem(*shape)
    ours = LogisticElasticNetCV(l1_ratio).fit(x, y)
    peer = saga(x, y, ours.alpha_, l1_ratio)
    assert ours.coef_.any()
    np.testing.assert_allclose(ours.coef_, peer.coef_, atol=2e-3)
    np.testing.assert_allclose(ours.predict_proba(x), peer.predict_proba(x), atol=2e-3)


def test_the_penalty_has_the_least_held_out_loss():
    x, y = problem()
    ours = LogisticElasticNetCV(cv=3).fit(x, y)
    held_out = np.empty(len(y))
    for train, test in StratifiedKFold(3).split(x, y):
        held_out[test] = saga(x[train], y[train], ours.alpha_, 0.5).predict_proba(x[test])[:, 1]
    assert ours.losses_.min() == pytest.approx(log_loss(y, held_out), abs=1e-4)


def test_stopping_early_finds_the_penalty_of_the_whole_search():
    x, y = problem(90, 40)
    early, whole = (LogisticElasticNetCV(n_iter_no_change=n).fit(x, y) for n in (3, None))
    assert len(early.losses_) < len(whole.losses_) == 20
    assert early.alpha_ == whole.alpha_


def test_the_search_starts_where_nothing_is_kept():
    x, y = problem()
    first, second = LogisticElasticNetCV().fit(x, y).alphas_[:2]
    assert abs(saga(x, y, first, 0.5).coef_).max() < 1e-4 < abs(saga(x, y, second, 0.5).coef_).max()


def test_separable_classes_and_flat_or_repeated_features_are_fitted():
    x, _ = problem(30, 3)
    y = x[:, 0] > 0
    (weights,) = LogisticElasticNetCV().fit(np.c_[x[:, 0], x, np.zeros(30)], y).coef_
    assert weights[0] == pytest.approx(weights[1], rel=0.02)
    assert weights[0] > 1
    assert weights[-1] == 0


def test_a_penalty_with_no_lasso_is_refused():
    with pytest.raises(ValueError, match="l1_ratio"):
        LogisticElasticNetCV(l1_ratio=0).fit(*problem())
