import numpy as np
import pandas as pd
import pingouin as pg
import pytest
from scipy import stats

from radlib.build import run_notebook
from radlib.build.book import build_book
from radlib.build.execute import BuildError
from radlib.cohorts.phantoms.perfusion import perfusion_phantom
from radlib.omics import phantoms as phantom
from radlib.report import recorded
from radlib.report.records import read_record
from tests.studies.cells import run_page, run_twice

pytestmark = pytest.mark.slow

NAME = "radiogenomics_link"
PATIENTS = 20
PAIR = ("MRDI A, median", phantom.LINKED)


def test_the_planted_link_is_found_and_false_ones_stay_at_the_stated_rate():
    names = run_twice(NAME, {"effect": 2, "link_shuffles": 200})
    assert names["found"].Adjusted[PAIR]
    alarms = 200 * names["alarms"]["Tries with a discovery"]["The same grade"]
    assert alarms["Adjusted"] <= stats.binom.ppf(0.99, 200, 0.05) < alarms["Pearson"]
    leading = names["detail"]  # pingouin's
    np.testing.assert_allclose(names["pairs"]["Adjusted r"][leading.index], leading.r, atol=1e-6)
    r, p = names["correlate"](*names["ways"]["Adjusted"])
    assert p[abs(r).argmax()] == pytest.approx(leading.p_val.iloc[0])


def test_in_two_ready_tables_a_link_through_size_is_told_from_a_direct_one(tmp_path, monkeypatch):
    monkeypatch.setenv("RADLIB_OUT", str(tmp_path))
    volume, direct, *noise = np.random.default_rng(0).normal(size=(6, 80))
    ids = pd.Index([f"{number:03}" for number in range(80)], name="Case ID")
    mri = {"Volume": volume, "Bulk": volume + noise[0] / 2, "Flow": direct + noise[1] / 2}
    pd.DataFrame(mri, ids).assign(Flat=1).to_csv(tmp_path / "mri.csv")
    rna = {"Growth": volume + noise[2] / 2, "Vessels": direct + noise[3] / 2}
    pd.DataFrame(rna, ids)[::-1].to_csv(tmp_path / "rna.csv", sep=";", decimal=",")
    ids.to_frame().to_csv(tmp_path / "patients.csv", index=False)
    files = {"cohort": "patients", "imaging_table": "mri", "rna_table": "rna"}
    parameters = {name: str(tmp_path / f"{stem}.csv") for name, stem in files.items()}
    parameters |= {"label": "", "size_column": "Volume", "link_shuffles": 20}

    names = run_twice(NAME, parameters)
    found = names["found"]
    assert found.Pearson["Bulk", "Growth"]
    assert found.index[found.Adjusted].tolist() == [("Flow", "Vessels")]
    plain = pg.corr(mri["Bulk"], rna["Growth"]).r.item()
    assert names["pairs"]["Pearson r"]["Bulk", "Growth"] == pytest.approx(plain)
    assert run_page("radiogenomics")["link"].values["patients"] == 80


@pytest.mark.rederives("radiogenomics_link_breast")
def test_the_record_is_derived_again(tmp_path, data, confirm):
    kept = recorded("radiogenomics_link_breast")
    data("breast-radiogenomics")
    fresh = run_notebook(NAME, kept.parameters | {"link_shuffles": 20}, out=tmp_path, data=data())

    def agrees(kept):
        for name, table in fresh.tables.items():
            if name in ("pairs", "five", "curse"):
                old = kept.tables[name][: len(table)]
                pd.testing.assert_frame_equal(table[old.columns], old, atol=1e-3)
        tables = (
            data(f"breast-radiogenomics/{name}.csv") for name in ("features", "expression_scores")
        )
        mri, rna = (pd.read_csv(path, index_col=0).sort_index() for path in tables)
        p = stats.spearmanr(mri, rna).pvalue[:36, 36:]
        passed = stats.false_discovery_control(p, axis=None) <= 0.05
        assert kept.findings["link_spearman"].ours == passed.sum()

    confirm(agrees)


@pytest.fixture
def own(tmp_path):
    """A user's files: Gleason scores, samples named apart and in another order, one unsequenced."""
    scans = perfusion_phantom(patients=PATIENTS)
    counts = phantom.paired_phantom(scans)
    table = pd.read_csv(scans)
    images = table[["t2w", "dwi", "dce", "gland", "mask"]].map(lambda name: scans.parent / name)
    images.assign(
        case_id=table.case_id,
        sample_id=[f"RNA {number}" for number in table.index],
        Gleason=table.isup.map({1: "3+3", 2: "3+4", 3: "4+3", 4: "4+4", 5: "4+5"}),
    ).to_csv(tmp_path / "lesions.csv", sep=";", index=False)
    matrix = pd.read_csv(counts, sep="\t", index_col=0)[table.patient_id]
    matrix.columns = [f"RNA {number}" for number in table.index]
    matrix.iloc[:, :0:-1].to_csv(tmp_path / "counts.tsv.gz", sep="\t")
    return {
        "cohort": str(tmp_path / "lesions.csv"),
        "expression": str(tmp_path / "counts.tsv.gz"),
        "gene_sets": str(counts.with_name("gene-sets")),
        "label": "Gleason",
    }


def test_ones_own_paired_cohort_runs_through_all_three_analyses(own, tmp_path):
    out = tmp_path / "book"
    fewer = dict.fromkeys(["folds", "outer_folds", "inner_folds"], "3") | {"stride": "5"}
    fewer |= dict.fromkeys(["shuffles", "net_shuffles", "link_shuffles"], "1")
    build_book(only=["radiogenomics"], parameters=own | fewer, out=out, site=False, jobs=1)
    rna, link = (
        read_record(out / "results" / f"radiogenomics_{page}.own.json")
        for page in ("expression", "link")
    )
    assert rna.values["tumours"] == link.values["patients"] == PATIENTS - 1
    assert rna.tables["auc"].notna().all(axis=None)
    assert link.tables["pairs"]["Adjusted r"][PAIR] > 0.5


def test_ones_own_expression_is_never_given_the_phantoms_networks(own, tmp_path):
    with pytest.raises(BuildError, match="'gene-sets' needs a data folder"):
        run_notebook("radiogenomics_expression", own | {"gene_sets": ""}, out=tmp_path)
