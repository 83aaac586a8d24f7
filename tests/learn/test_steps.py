import numpy as np
import pandas as pd
import pytest

from radlib.learn.steps import DropRedundant, DropUnreliable, RemoveSiteShift, ScaleAndImpute, icc


def test_icc_by_hand():
    # Means 1.5, 3.5 and 7: the mean squares are 15.5 between patients and 1 within.
    first, second = np.array([[1.0, 3, 6, np.nan], [2, 4, 8, 5]])[..., None]
    assert icc(first, second).item() == pytest.approx((15.5 - 1) / (15.5 + 1))


def test_fragile_flat_and_missing_features_go_but_fixed_columns_stay():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        random.normal(size=(40, 5)), columns=["age", "good", "fragile", "flat", "rare"]
    )
    X["flat"] = 1
    X.loc[:20, ["age", "rare"]] = np.nan
    redrawn = X.iloc[:, 1:].assign(fragile=random.normal(size=40))
    assert list(DropUnreliable(1).fit_transform(X, perturbed=redrawn)) == ["age", "good"]
    with pytest.raises(ValueError, match="None of the 2 features is usable"):
        DropUnreliable().fit(X[["flat", "rare"]])


def test_new_cases_get_the_training_median_and_quartiles():
    scale = ScaleAndImpute().fit(pd.DataFrame({"x": [1, 2, 3, 4, 50, np.nan]}))
    scaled = scale.transform(pd.DataFrame({"x": [np.nan, 5]}))
    assert scaled.x.tolist() == pytest.approx([0, np.arcsinh(1)])


def test_a_scanners_shift_goes_and_a_sites_share_of_disease_stays():
    sites, y = np.repeat(["A", "B"], 20), np.r_[np.arange(20) < 4, np.arange(20) < 16]
    X = pd.DataFrame({"x": 3.0 * y + 10 * (sites == "B")}, sites)
    step = RemoveSiteShift().fit(X, y)
    np.testing.assert_allclose(step.transform(X).x, 3 * y + 5)
    assert step.transform(pd.DataFrame({"x": [7.0]}, ["new"])).x.item() == 7


def test_redundant_features_go_as_a_plain_loop_would_drop_them():
    random = np.random.default_rng(0)
    X = random.normal(size=(30, 150))[:, random.integers(0, 150, 600)]
    X += random.normal(0, 0.3, X.shape)
    alike, kept = np.abs(np.corrcoef(X.T)) > 0.9, []
    for column in range(600):
        kept += [column] * (not alike[column, kept].any())
    assert DropRedundant().fit(pd.DataFrame(X)).kept_.tolist() == kept
