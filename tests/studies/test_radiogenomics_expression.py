import numpy as np
import pandas as pd
import pytest
from scipy import stats

from radlib.build import run_notebook
from radlib.omics.phantoms import PLANTED, expression_phantom
from radlib.report import paper, recorded
from tests.studies.cells import run_page, run_twice

pytestmark = pytest.mark.slow

NAME = "radiogenomics_expression"
QUICK = {"tumours": 160, "outer_folds": 3, "inner_folds": 3, "net_shuffles": 2}


def test_the_planted_activities_are_chosen_and_carry_to_another_laboratory():
    papers_list = 'set(published["table3"].query("kind == @kind")["name"])'
    names = run_twice(NAME, QUICK | {"effect": 2}, (papers_list, "set(PLANTED) & set(scores)"))
    factors = names["findings"]["factors_shared"]  # as if the paper had listed the planted eight
    assert factors.ours >= 6
    assert factors.p < 0.001
    planted = names["odds"].filter(PLANTED, axis=0)
    assert len(planted) == 12
    assert planted.chosen.sum() >= 10
    kept = planted[planted.chosen]
    assert ((kept.ratio > 1) == (kept.index.map(PLANTED) > 0)).all()
    assert (names["auc"].low[["Pathways", "Factors"]] > 0.5).all()
    assert (names["external_auc"].low > 0.5).tolist() == [True, True]
    assert (names["shuffled"]["Shuffled, best"] < names["shuffled"]["True labels"]).all()


def test_ones_own_tpm_reference_and_model_find_nothing_where_nothing_is(tmp_path, monkeypatch):
    monkeypatch.setenv("RADLIB_OUT", str(tmp_path))
    table = expression_phantom(tumours=60, effect=0)
    counts = pd.read_csv(table.with_name("counts.tsv"), sep="\t", index_col=0)
    tpm = 1e6 * counts / counts.sum()
    tpm.to_csv(tmp_path / "tpm.csv")
    fixed = pd.DataFrame({"mean": tpm.iloc[:, 0] + 1, "sd": tpm.iloc[:, 1] + 1})
    fixed.to_csv(tmp_path / "reference.csv")
    own = {"cohort": table, "gene_sets": table.with_name("gene-sets"), "units": "tpm"}
    own |= {"expression": tmp_path / "tpm.csv", "reference": tmp_path / "reference.csv"}
    bayes = "from sklearn.naive_bayes import GaussianNB\nmodel = GaussianNB()"
    names = run_twice(
        NAME, QUICK | {k: str(x) for k, x in own.items()}, ("model = elastic_net()", bayes)
    )

    assert (names["auc"].low < 0.5).all()
    z = (tpm.iloc[:, 5] - fixed["mean"]) / fixed["sd"]
    quantiles = pd.Series(stats.norm.ppf(z.rank() / (len(z) + 1)), z.index)
    signs = names["sets"].factors["TF001"]
    by_hand = (quantiles * signs).sum() / np.sqrt(signs.abs().sum())
    assert names["factors"]["TF001"].iloc[5] == pytest.approx(by_hand, abs=1e-3)
    assert run_page("radiogenomics")["rna"].cohort == "own"


@pytest.mark.rederives("radiogenomics_expression")
def test_the_record_is_derived_again(tmp_path, data, confirm):
    kept = recorded(NAME)
    data("expression/tcga_prad_htseq_counts.tsv.xz")
    fewer = {"net_repeats": 1, "net_shuffles": 0}
    fresh = run_notebook(NAME, kept.parameters | fewer, out=tmp_path, data=data())

    def agrees(kept):
        for name in ("coverage", "auc", "outside_auc"):
            pd.testing.assert_frame_equal(fresh.tables[name], kept.tables[name], atol=2e-3)
        np.testing.assert_allclose(fresh.tables["odds"].alone, kept.tables["odds"].alone, atol=1e-4)
        one_repeat = [
            record.tables["variants"].drop("Main analysis", level="Variant")["Also in the paper"]
            for record in (fresh, kept)
        ]
        pd.testing.assert_series_equal(*one_repeat)
        assert fresh.values["scores"] == 138
        claims = [claim for claim in paper("radiogenomics").claims if claim.record == NAME]
        assert all(np.isfinite(kept.findings[claim.id].ours) for claim in claims)

    confirm(agrees)


def test_scoring_the_factors_once_hardly_changes_their_recorded_auc():
    """The shuffles use factors that were scored once, which is fair only while this holds."""
    assert max(abs(end) for end in recorded(NAME).values["leak"]) < 0.02
