import numpy as np
import pytest
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from radlib.learn.logistic import SelectedLogisticCV


@pytest.mark.parametrize("effect", [0, 0.8])
def test_it_finds_the_model_of_scikit_learns_search(effect):
    random = np.random.default_rng(0)
    y = np.arange(80) % 3 == 0
    X = random.normal(size=(80, 15)) + np.outer(y, effect * (np.arange(15) < 4))
    ks, Cs = [1, 4, 10], [0.05, 1.0]
    # Weighting every case by C is the same as setting C, which scikit-learn 1.10 deprecates.
    weights = [{False: C, True: C} for C in Cs]
    grid = {"selectkbest__k": ks, "logisticregression__class_weight": weights}
    pipeline = make_pipeline(SelectKBest(), LogisticRegression(tol=1e-9))
    theirs = GridSearchCV(pipeline, grid, cv=3, scoring="neg_log_loss").fit(X, y)
    ours = SelectedLogisticCV(ks, Cs, cv=3).fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-5)


def test_a_feature_is_ranked_by_what_it_adds_to_the_fixed_columns():
    random = np.random.default_rng(0)
    size, grain, noise = random.normal(size=(3, 400))
    y = 2 * size + grain > 0
    X = np.column_stack([size, size + 0.3 * noise, grain])
    assert SelectedLogisticCV(ks=[1], n_fixed=1).fit(X, y).selected_.tolist() == [0, 2]
    assert SelectedLogisticCV(ks=[1]).fit(X[:, 1:], y).selected_.tolist() == [0]


@pytest.mark.filterwarnings("ignore")
def test_it_passes_the_estimator_checks():
    results = check_estimator(SelectedLogisticCV(ks=(2,), Cs=(1.0,), cv=2), on_fail=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []
