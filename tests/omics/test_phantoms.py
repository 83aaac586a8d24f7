import numpy as np
import pandas as pd
import pytest

from radlib import omics
from radlib.cohorts.table import read_cohort
from radlib.omics import own_tumours
from radlib.omics import phantoms as phantom
from radlib.omics.gene_set_files import read_gene_sets


@pytest.fixture(scope="module")
def home():
    return phantom.expression_phantom(tumours=60).parent


@pytest.fixture(scope="module")
def sets(home):
    return read_gene_sets(home / "gene-sets")


def test_the_138_scores_recover_the_hidden_activities(home, sets):
    logs = own_tumours(read_cohort(home / "cohort.csv"), home / "counts.tsv", "isup").expression
    scores = omics.activity_table(logs, sets.within(logs.columns))
    truth = pd.read_csv(home / "activity.csv", index_col=0)
    assert scores.shape == (60, 138)
    assert min(scores[name].corr(truth[name.split()[0]]) for name in scores) > 0.85


def test_real_genes_are_never_scored_with_the_made_up_networks(sets, data):
    real = read_gene_sets(data("gene-sets"))
    with pytest.raises(ValueError, match="Only 0 of"):
        sets.within(real.pathways.index.union(real.factors.index))
    with pytest.raises(ValueError, match="Only 0 of"):
        real.within(pd.Index(phantom.GENES))


@pytest.mark.parametrize("effect", [0, 1])
def test_only_what_is_planted_follows_grade(effect):
    grades = pd.Series(np.arange(5000) % 5 + 1)
    r = phantom.hidden_activity(grades, effect, np.random.default_rng(0)).corrwith(grades)
    assert set(r.index[r.abs() > 0.1]) == (set(phantom.PLANTED) if effect else set())


def test_a_link_is_a_correlation(tmp_path):
    with pytest.raises(ValueError, match=r"not 1\.5"):
        phantom.paired_phantom(tmp_path / "cohort.csv", link=1.5)
