"""DoRothEA's regulons and PROGENy's pathway weights."""

import warnings
from pathlib import Path

import pandas as pd

from radlib.cohorts.sheet import read_sheet
from radlib.datasets.store import Store

REGULONS = "dorothea_hs.rda"
WEIGHTS = "progeny_human_top100_matrix.csv"
MODEL = "progeny.tsv"
TOP_GENES = 100


def make(store: Store, folder: Path) -> None:
    """Keep the regulons of high confidence, and each pathway's most significant genes.

    Parameters
    ----------
    store : Store
        Gives the source files.
    folder : Path
        An empty folder, which gets a CSV file for each.
    """
    import rdata

    file = store.file(REGULONS)
    print(f"Reading {REGULONS}")
    with warnings.catch_warnings(action="ignore"):  # that a tibble is read as a data frame
        regulons = rdata.read_rda(file)["dorothea_hs"]
    regulons = regulons[regulons["confidence"].isin(["A", "B"])]
    regulons.to_csv(folder / "dorothea_hs_AB.csv", index=False)

    if own := store.matching(WEIGHTS):
        store.origins[WEIGHTS] = "a local copy"
        weights = read_sheet(own[0], key=None)
        weights = weights.set_index(weights.columns[0]).select_dtypes("number").fillna(0.0)
    else:
        weights = _weights(store.file(MODEL))
    store.dataset.check_count("pathways", weights.shape[1])
    store.dataset.check_count("weights", int((weights != 0).sum().sum()))
    weights.rename_axis("gene").to_csv(folder / WEIGHTS)


def _weights(file: Path) -> pd.DataFrame:
    """Genes by pathways. OmniPath gives a record's pathway, weight and p-value a row each."""
    try:
        rows = pd.read_csv(file, sep="\t", dtype=str)
        model = rows.pivot(index=["genesymbol", "record_id"], columns="label", values="value")
        model = model.reset_index().astype({"weight": float, "p_value": float})
        model = model.sort_values("p_value", kind="stable")
        model = model.drop_duplicates(["pathway", "genesymbol"])
        top = model.groupby("pathway").head(TOP_GENES)
    except (KeyError, ValueError) as error:
        raise ValueError(f"{file} is not OmniPath's table of PROGENy: {error}") from error
    return top.pivot(index="genesymbol", columns="pathway", values="weight").fillna(0.0)
