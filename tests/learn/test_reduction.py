import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.utils.estimator_checks import check_estimator

from radlib.learn.reduction import MRMR, CorrelationFilter, component_count

RANDOM = np.random.default_rng(0)
Y = np.arange(60) % 2
X = RANDOM.normal(size=(60, 8)) @ RANDOM.normal(size=(8, 30)) + RANDOM.normal(size=(60, 30))
X += np.outer(Y, RANDOM.normal(size=30))


def test_the_filter_applies_the_rule_to_every_pair():
    r, relevance = np.abs(np.corrcoef(X.T)), np.abs(np.corrcoef(X.T, Y)[-1, :-1])
    kept = [i for i in range(30) if not ((r[i] >= 0.6) & (relevance > relevance[i])).any()]
    assert 3 < len(kept) < 27
    assert sorted(CorrelationFilter(0.6).fit(X, Y).chosen_) == kept


def test_the_filter_applies_the_rule_to_hundreds_of_features():
    random = np.random.default_rng(1)
    wide = X[:, random.integers(0, 30, 400)] + random.normal(0, 1.5, (60, 400))
    r, relevance = np.abs(np.corrcoef(wide.T)), np.abs(np.corrcoef(wide.T, Y)[-1, :-1])
    kept = [i for i in range(400) if not ((r[i] >= 0.8) & (relevance > relevance[i])).any()]
    assert sorted(CorrelationFilter(0.8).fit(wide, Y).chosen_) == kept


def test_the_filter_keeps_one_of_two_copies_and_no_constant():
    table = pd.DataFrame({"flat": 0.1, "a": X[:, 0], "copy": -3 * X[:, 0], "label": Y})
    assert CorrelationFilter().fit(table, Y).get_feature_names_out().tolist() == ["a", "label"]


def test_mrmr_follows_its_definition():
    f, r = f_classif(X, Y)[0], np.abs(np.corrcoef(X.T))
    chosen = [f.argmax()]
    while len(chosen) < 12:
        chosen.append(max({*range(30)} - {*chosen}, key=lambda i: f[i] / r[i, chosen].mean()))
    assert chosen != np.argsort(-f)[:12].tolist()
    assert MRMR(12).fit(X, Y).chosen_.tolist() == chosen


@pytest.mark.parametrize("rows", [20, 60])
@pytest.mark.parametrize("share", [0.5, 0.95])
def test_the_count_is_that_of_scikit_learns_pca(rows, share):
    expected = PCA(share).fit(scale(X[:rows])).n_components_
    assert component_count(X[:rows], share) == expected
    assert len(MRMR(share).fit(X[:rows], Y[:rows]).chosen_) == expected


@pytest.mark.parametrize("selector", [CorrelationFilter(), MRMR()])
def test_scikit_learns_estimator_checks(selector):
    check_estimator(selector, on_skip=None)


def test_noise_scores_at_chance_inside_the_folds_and_not_before_them():
    noise = np.random.default_rng(1).normal(size=(60, 600))
    steps = make_pipeline(StandardScaler(), CorrelationFilter(), MRMR(20), LogisticRegression())
    early = steps[:-1].fit_transform(noise, Y)
    assert cross_val_score(steps, noise, Y, scoring="roc_auc").mean() < 0.7
    assert cross_val_score(steps[-1], early, Y, scoring="roc_auc").mean() > 0.9


@pytest.mark.parametrize(
    ("step", "values", "labels", "message"),
    [
        (CorrelationFilter(90), X, Y, "threshold"),
        (MRMR(0), X, Y, "share"),
        (MRMR(), X, 0 * Y, "one class"),
        (MRMR(), 0 * X, Y, "varies"),
        (MRMR(), X + np.nan, Y, "NaN"),
    ],
)
def test_bad_input_is_refused(step, values, labels, message):
    with pytest.raises(ValueError, match=message):
        step.fit(values, labels)
