import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

from radlib.build import run_notebook
from radlib.cohorts.phantoms import prostate_phantom
from radlib.report import Findings, paper, recorded
from tests.studies.cells import run_page, run_twice

pytestmark = pytest.mark.slow

QUICK = {"trees": 50, "splits": 10, "shuffles": 3, "levels": [32], "patients": 48}


def test_the_planted_effect_is_found():
    names = run_twice("jim", QUICK)
    tests, auc, shuffled = names["tests"], names["auc"], names["shuffled"]
    assert (tests.kruskal_holm.filter(like="jim_") < 0.05).any()
    assert tests.rho["t2w_cm_inv_diff_mom"] < 0  # mottled lesions are less homogeneous
    for task in ("G1", "G3"):
        assert auc.value[task, "GLCM + JIM"] > 0.7
        assert auc.low[task, "Mask volume"] < 0.5
        assert shuffled["Shuffled, best"][task] < shuffled["True labels"][task]


def test_another_model_on_a_small_cohort_of_ones_own_reaches_the_findings_page(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("RADLIB_OUT", str(tmp_path))
    phantom = prostate_phantom(patients=18, effect=0)
    images = pd.read_csv(phantom)[["t2w", "adc", "mask"]].map(lambda name: phantom.parent / name)
    images.assign(
        case_id=range(18),
        patient_id=[0, 0, 1, 1, *range(2, 16)],
        Gleason=["3+3", "4+5", "4+4", "3+4", "", *["3+3"] * 6, *["4+3"] * 7],
    ).to_csv(tmp_path / "own.csv", sep=";", index=False)
    chosen = {"label": "Gleason", "cuts": [3, 4], "lesion": "highest", "seed": 3}
    forest = "model = make_pipeline(Forest(n_estimators=trees, random_state=seed))"
    bayes = "from sklearn.naive_bayes import GaussianNB\nmodel = GaussianNB()"
    names = run_twice(
        "jim", QUICK | chosen | {"cohort": str(tmp_path / "own.csv")}, (forest, bayes)
    )

    assert isinstance(names["model"], GaussianNB)
    record = Findings("jim", own=True).record("jim")
    assert record.cohort == "own"
    assert record.tables["sizes"].patients.to_dict() == {"G1": 6, "G2": 7, "G3": 2}
    assert record.tables["tests"].kruskal_holm.min() > 0.05  # nothing was planted
    assert record.tables["auc"].loc[["G1", "G2"]].notna().all(axis=None)
    assert record.tables["auc"].loc["G3"].isna().all(axis=None)
    assert set(run_page("jim")["page"].rows.verdict) <= {"new", "untested", "does not check out"}


@pytest.mark.rederives("jim")
def test_the_recorded_tests_and_first_splits_are_derived_again(tmp_path, data, confirm):
    kept = recorded("jim")
    fewer = {"splits": 2, "shuffles": 1}
    fresh = run_notebook("jim", kept.parameters | fewer, out=tmp_path, data=data())

    def agrees(kept):
        for name in ("sizes", "tests", "histogram", "agreement"):
            pd.testing.assert_frame_equal(fresh.tables[name], kept.tables[name], rtol=1e-5)
        np.testing.assert_allclose(fresh.tables["singles"], kept.tables["singles"][:2], atol=0.02)
        assert all(np.isfinite(fresh.findings[claim.id].ours) for claim in paper("jim").claims)

    confirm(agrees)


@pytest.mark.rederives("readings")
def test_the_recorded_readings_are_derived_again(data, tmp_path, monkeypatch, confirm):
    kept = recorded("readings")
    monkeypatch.setenv("RADLIB_DATA", str(data()))
    monkeypatch.setenv("RADLIB_OUT", str(tmp_path))
    fewer = kept.parameters | {"trees": 5, "splits": 2}
    names = run_twice("readings", fewer)

    def agrees(kept):
        for name, columns in (("results", ["any", "five"]), ("search", slice(None))):
            fresh, old = (
                table.loc[:, columns].astype(float) for table in (names[name], kept.tables[name])
            )
            np.testing.assert_allclose(fresh, old, rtol=1e-5)

    confirm(agrees)
