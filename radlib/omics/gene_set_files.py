"""Reads a folder of gene sets."""

import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd

from radlib.cohorts.patients import plain
from radlib.cohorts.sheet import read_sheet, tidy_header
from radlib.cohorts.table import missing_columns
from radlib.folders import source_folder
from radlib.omics import GeneSets

PATHWAYS = "progeny_human_top100_matrix.csv"  # gene, then a column of weights for each pathway
FACTORS = "dorothea_hs_AB.csv"  # tf, target, mor
SIGNATURES = "signatures.csv"  # signature, gene; without it, the manifest's lists


def signature_cautions(names: Collection[str]) -> str:
    """What a page must say about the manifest's signatures that are among `names`."""
    lists = _manifest()["signatures"]
    return " ".join(lists[name].get("caution", "") for name in lists if name in names).strip()


def _manifest() -> dict[str, Any]:
    path = source_folder() / "data_manifest" / "signatures.toml"
    return tomllib.loads(path.read_text(encoding="utf-8"))


def read_gene_sets(folder: Path) -> GeneSets:
    matrix = read_sheet(folder / PATHWAYS, key=None)
    genes = next((name for name in matrix if tidy_header(name) == "gene"), matrix.columns[0])
    matrix = matrix.set_index(genes)
    weights = [name for name in matrix if pd.to_numeric(matrix[name], "coerce").notna().any()]
    pathways = matrix[weights].melt(var_name="pathway", value_name="weight", ignore_index=False)
    pathways = pathways.reset_index(names="gene")[["pathway", "gene", "weight"]]
    pathways = pathways.dropna(subset="weight").astype({"gene": "str"})
    factors = read_columns(folder / FACTORS, ["tf", "target", "mor"], text=["target"])
    if (folder / SIGNATURES).exists():
        members, aliases = read_columns(folder / SIGNATURES, ["signature", "gene"], ["gene"]), {}
    else:
        manifest = _manifest()
        lists = manifest["signatures"].items()
        members = pd.DataFrame([(name, gene) for name, entry in lists for gene in entry["genes"]])
        aliases = manifest["aliases"]
    return GeneSets(
        _weights(pathways, folder / PATHWAYS),
        _weights(factors, folder / FACTORS),
        _weights(members.assign(weight=1), folder / SIGNATURES),
        aliases,
    )


def read_columns(path: Path, columns: list[str], text: Collection[str]) -> pd.DataFrame:
    """Those columns of a table that must have them. The first, and `text`, are not parsed."""
    table = read_sheet(path, key=columns[0], text=text)
    for problem in missing_columns(table, columns):
        raise ValueError(f"{path}: {problem}")
    return table[columns]


def _weights(rows: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Rows of (set, gene, weight) as a table of genes by sets."""
    rows = rows.set_axis(["set", "gene", "weight"], axis=1)
    tidy = rows.assign(gene=rows.gene.str.upper(), weight=pd.to_numeric(rows.weight, "coerce"))
    if (broken := tidy.isna().any(axis=1)).any():
        cells = ", ".join(map(str, rows[broken].iloc[0]))
        raise ValueError(f"{path} needs a set, a gene and a number here: {cells}.")
    tidy["set"] = tidy.groupby(tidy["set"].map(plain))["set"].transform("first")  # AR is ar
    tidy = tidy[tidy.weight != 0].drop_duplicates()
    if (twice := tidy.duplicated(["set", "gene"])).any():
        name, gene, _ = tidy[twice].iloc[0]
        raise ValueError(f"{path} gives {gene} more than one weight in {name}.")
    table = tidy.pivot(index="gene", columns="set", values="weight")
    return table.fillna(0.0).rename_axis(index=None, columns=None)
