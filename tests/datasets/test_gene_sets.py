import pandas as pd
import pytest

from radlib.datasets import download
from radlib.datasets.gene_sets import REGULONS, WEIGHTS

MODEL = "https://omnipathdb.org/annotations?databases=PROGENy&license=academic"


@pytest.fixture
def weights(sources, data):
    """OmniPath's answer, with a repeated gene and one past the top 100."""
    weights = pd.read_csv(data(f"gene-sets/{WEIGHTS}"), index_col="gene")
    listed = [(gene, name, w, 1e-9) for (gene, name), w in weights.stack().items() if w]
    listed += [(*listed[0][:3], 1e-12), ("WEAK", "WNT", 0.1, 0.04)]
    lines = ["uniprot\tgenesymbol\tentity_type\tsource\tlabel\tvalue\trecord_id"] + [
        f"P{record}\t{gene}\tprotein\tPROGENy\t{label}\t{value}\t{record}"
        for record, (gene, *values) in enumerate(listed)
        for label, value in zip(("pathway", "weight", "p_value"), values, strict=True)
    ]
    sources.files[MODEL] = "\n".join(lines).encode()
    sources.serve("gene-sets", REGULONS, data(f"source-tables/{REGULONS}").read_bytes(), pin=False)
    return weights


@pytest.fixture
def small_regulons(sources, weights):
    import rdata

    regulons = pd.DataFrame({"tf": ["AR"], "confidence": "A", "target": "KLK3", "mor": 1.0})
    rdata.write_rda(
        sources.root / REGULONS, {"dorothea_hs": regulons.astype(object).astype({"mor": float})}
    )
    sources.serve("gene-sets", REGULONS, (sources.root / REGULONS).read_bytes())


@pytest.mark.slow
def test_both_gene_sets_equal_the_recorded_ones(sources, weights, data):
    sources.faults[MODEL] = [502, "cut"]
    folder = sources.fetch("gene-sets")
    pd.testing.assert_frame_equal(pd.read_csv(folder / WEIGHTS, index_col="gene"), weights)
    ours, theirs = (pd.read_csv(f / "dorothea_hs_AB.csv") for f in (folder, data("gene-sets")))
    pd.testing.assert_frame_equal(ours, theirs)


def test_a_local_matrix_stands_in_for_omnipath(sources, small_regulons, data, monkeypatch):
    monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.5)
    sources.faults[MODEL] = [503, 503, 503, "silent"]
    with pytest.raises(OSError, match=r"omnipathdb.org\S* in 4 attempts.*timed out"):
        sources.fetch("gene-sets")
    sources.asked.clear()
    assert (sources.fetch("gene-sets", data(f"gene-sets/{WEIGHTS}")) / WEIGHTS).exists()
    assert not sources.asked


def test_a_model_that_lacks_genes_is_refused(sources, small_regulons):
    sources.files[MODEL] = b"\n".join(sources.files[MODEL].split(b"\n")[:3001])
    with pytest.raises(ValueError, match="should have 1400 weights, but the files give 1000"):
        sources.fetch("gene-sets")
