import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.decomposition import PCA

from radlib import omics

GENES = [f"G{number}" for number in range(200)]


@pytest.fixture
def logs():
    values = np.random.default_rng(0).normal(6, 2, (30, len(GENES)))
    return pd.DataFrame(values, [f"{number:03}" for number in range(30, 0, -1)], GENES)


@pytest.fixture
def targets():
    signs = np.random.default_rng(1).choice([0, 0, 0, 1, -1], (80, 5))
    return pd.DataFrame(signs, GENES[100:20:-1], list("VWXYZ"))


@pytest.fixture
def members():
    return pd.DataFrame({"B": [1] * 6 + [0] * 4, "A": [0] * 5 + [1] * 5}, GENES[:10])


def test_progeny_matches_the_r_packages_test_file(data):
    def read(name):
        return pd.read_csv(data(f"gene-sets/progeny_test_{name}.csv"), index_col=0)

    expression, weights, expected = read("input").T, read("weights"), read("expected")
    scores = omics.pathway_activity(expression, weights[weights.index.isin(expression.columns)])
    ours = omics.standardise(scores).loc[expected.index, expected.columns]
    assert expected.shape == (8, 14)
    np.testing.assert_allclose(ours, expected, atol=1e-10)


def test_viper_by_hand():
    z = pd.DataFrame([[2, 1, 1, -0.5, -1.5]], columns=list("ABCDE"))
    signs = pd.DataFrame({"factor": [-1, 1, 1]}, list("EAB"))
    ranks = np.array([1, 5, 3.5])  # B ties with C
    assert omics.factor_activity(z, signs).factor[0] == pytest.approx(
        stats.norm.ppf(ranks / 6) @ signs.factor / 3**0.5
    )


def test_viper_equals_decouplers(logs, targets):
    decoupler = pytest.importorskip("decoupler")
    z = omics.standardise(logs).round(1)  # with ties
    signs = targets.reindex(GENES, fill_value=0).to_numpy(float)
    theirs, _ = decoupler.mt.viper.func(z.to_numpy(), signs, pleiotropy=False)
    np.testing.assert_allclose(omics.factor_activity(z, targets), theirs, rtol=0, atol=1e-12)


def test_ssgsea_is_the_running_sum_of_barbie_et_al(logs, members):
    scores = omics.enrichment(logs, members)
    for tumour in logs.index[[0, 2, 11]]:
        ranks = logs.loc[tumour].rank().sort_values(ascending=False)
        inside = ranks.index.isin(members.index[members.A == 1])
        steps = inside * ranks**0.25
        running = steps.cumsum() / steps.sum() - (~inside).cumsum() / (~inside).sum()
        assert scores.loc[tumour, "A ssGSEA"] == pytest.approx(running.sum())


def test_geometric_mean_by_hand():
    logs = omics.log_expression(pd.DataFrame({"A": [1], "B": [7], "C": [999]}), "tpm")
    score = omics.geometric_mean(logs, pd.DataFrame({"S": [1, 1]}, ["A", "B"]))
    assert score.iloc[0, 0] == pytest.approx(np.sqrt(2 * 8))


@pytest.mark.parametrize("seed", range(4))
def test_the_first_component_rises_with_its_genes(logs, members, seed):
    z = omics.standardise(logs.add(np.random.default_rng(seed).normal(0, 3, 30), axis=0))
    ours = omics.first_component(z, members)["B PCA"]
    np.testing.assert_allclose(ours.abs(), abs(PCA(1).fit_transform(z[GENES[:6]])[:, 0]))
    assert ours.corr(z[GENES[:6]].mean(axis=1)) > 0.9


def test_against_a_reference_a_tumour_scores_the_same_alone_as_in_company(logs, targets):
    reference = omics.reference_of(logs[:20])
    alone, together = (
        omics.factor_activity(omics.standardise_against(rows, reference), targets)
        for rows in (logs[-1:], logs)
    )
    pd.testing.assert_frame_equal(alone, together[-1:])


def test_a_cohorts_own_reference_gives_the_z_scores_of_its_linear_values(logs):
    ours = omics.standardise_against(logs, omics.reference_of(logs)[::-1])
    np.testing.assert_allclose(ours[GENES], stats.zscore(2**logs, ddof=1))


def test_a_reference_under_other_names_is_refused(logs):
    with pytest.raises(ValueError, match=r"share only 0 genes.*ENSG0"):
        omics.standardise_against(logs, omics.reference_of(logs.add_prefix("ENS")))


def test_a_constant_gene_is_left_out(logs, targets):
    z, without = map(omics.standardise, (logs.assign(G50=0.1), logs.drop(columns="G50")))
    pd.testing.assert_frame_equal(
        omics.factor_activity(z, targets), omics.factor_activity(without, targets.drop("G50"))
    )
    with pytest.raises(ValueError, match="No gene of F varies"):
        omics.factor_activity(z, pd.DataFrame({"F": [1]}, ["G50"]))


def test_counts_become_log_counts_per_million():
    counts = pd.DataFrame([[300, 100, 200, 400]], columns=["a ", "B", "A", None])
    assert omics.log_expression(counts).iloc[0].to_dict() == pytest.approx(
        {"A": np.log2(500_001), "B": np.log2(100_001)}
    )


@pytest.mark.parametrize(
    ("rows", "units", "message"),
    [
        ([[3.2, 11.5]], "counts", r'3\.2 to 11\.5.*"log"'),
        ([[-1, 500]], "tpm", '"log"'),
        ([[0, 500]], "log", '"counts" or "tpm"'),
        ([[2e6, 500]], "tpm", "2,000,500"),
        ([[100, np.nan]], "counts", "for B in 0"),
        ([[100, 1], [0, 0]], "counts", "No gene is expressed in 1"),
        ([[100, 1]], "rpkm", "rpkm"),
    ],
)
def test_values_that_cannot_be_of_their_units_are_refused(rows, units, message):
    with pytest.raises(ValueError, match=message):
        omics.log_expression(pd.DataFrame(rows, columns=["A", "B"]), units)
