"""Simulated RNA counts, from made-up networks whose gene names match no real gene.

Each pathway, factor and signature has a hidden activity in each tumour, which moves its own
genes and no others. Beside the cohort table lie `counts.tsv`, the folder `gene-sets`, and
`activity.csv` with the hidden truth.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from radlib import checksums
from radlib.cohorts.phantoms.prostate import check_settings
from radlib.cohorts.phantoms.writing import Row, write_cohort
from radlib.omics import gene_set_files

GRADE_SHARES = np.array([64, 102, 78, 44, 43]) / 331  # Dinis Fernandes et al. 2023, Table 1
PATHWAYS = [f"Path{number:02}" for number in range(1, 15)]
FACTORS = [f"TF{number:03}" for number in range(1, 119)]
SIGNATURES = ["SigA", "SigB"]
GENES = [f"SIM{number:04}" for number in range(1, 3001)]
SIZES = dict.fromkeys(PATHWAYS, 30) | dict.fromkeys(FACTORS, 12) | dict.fromkeys(SIGNATURES, 20)

# The change in activity from one grade to the next, in standard deviations within a grade.
PLANTED = {
    name: 0.3 * (-1) ** place
    for place, name in enumerate([*PATHWAYS[:4], *FACTORS[:8], SIGNATURES[0]])
}
LINKED = FACTORS[0]


def expression_phantom(
    *, tumours: int = 300, effect: float = 1.0, seed: int = 0, laboratory: int = 0
) -> Path:
    """The cohort table of sequenced tumours. `effect` scales PLANTED; at 0 nothing follows grade.

    Another `laboratory` has other patients, and measures each gene with a bias of its own.
    """
    check_settings(patients=tumours, effect=effect, seed=seed)
    rng = np.random.default_rng([seed, laboratory, 1])
    names = [f"lab{laboratory}-{number:03}" for number in range(1, tumours + 1)]
    grades = pd.Series(rng.choice(5, tumours, p=GRADE_SHARES) + 1, names)
    settings = {"tumours": tumours, "effect": effect, "seed": seed, "laboratory": laboratory}
    return _write(settings, grades, hidden_activity(grades, effect, rng), rng, laboratory)


def paired_phantom(imaged: Path, *, link: float = 0.9, effect: float = 1.0, seed: int = 0) -> Path:
    """The counts of an imaging phantom's patients, whose `truth.csv` gives `isup` and `trait`.

    Within a grade, the factor LINKED has the correlation `link` with the trait.
    """
    check_settings(effect=effect, seed=seed)
    if not -1 <= link <= 1:
        raise ValueError(f"link is a correlation, from -1 to 1, not {link!r}.")
    truth_path = imaged.with_name("truth.csv")
    truth = pd.read_csv(truth_path, index_col="patient_id")
    rng = np.random.default_rng([seed, 0, 2])
    activity = hidden_activity(truth["isup"], effect, rng, truth["trait"], link)
    settings = {"of": checksums.of_path(truth_path), "link": link, "effect": effect, "seed": seed}
    return _write(settings, truth["isup"], activity, rng).with_name("counts.tsv")


def networks() -> pd.DataFrame:
    """Each gene's set and weight. They are the same in every phantom."""
    rng = np.random.default_rng(0)
    owner = np.repeat(list(SIZES), list(SIZES.values()))
    weight = np.where(np.isin(owner, SIGNATURES), 1, rng.choice([1, 1, -1], len(owner)))
    weight = weight * np.where(np.isin(owner, PATHWAYS), rng.uniform(0.4, 1.2, len(owner)), 1)
    genes = rng.permutation(GENES)[: len(owner)]
    return pd.DataFrame({"set": owner, "gene": genes, "weight": weight.round(2)})


def hidden_activity(
    grades: pd.Series,
    effect: float,
    rng: np.random.Generator,
    trait: pd.Series | float = 0.0,
    link: float = 0.0,
) -> pd.DataFrame:
    activity = pd.DataFrame(rng.normal(size=(len(grades), len(SIZES))), grades.index, list(SIZES))
    activity[LINKED] = link * trait + np.sqrt(1 - link**2) * activity[LINKED]
    for name, slope in PLANTED.items():
        activity[name] += effect * slope * (grades - 2.5)
    return activity


def sequence(activity: pd.DataFrame, rng: np.random.Generator, laboratory: int = 0) -> pd.DataFrame:
    """Counts of tumours by genes: log-normal abundances, read at an uneven depth."""
    driver = networks().set_index("gene").reindex(GENES).fillna({"set": LINKED, "weight": 0})
    level = np.random.default_rng(1).normal(0, 1.5, len(GENES))
    bias = np.random.default_rng([2, laboratory]).normal(0, 0.7, len(GENES))
    signal = 0.45 * activity[driver["set"]].to_numpy() * driver["weight"].to_numpy()
    abundance = 2 ** (level + bias + signal + rng.normal(0, 0.4, signal.shape))
    depth = rng.lognormal(np.log(2e6), 0.3, (len(activity), 1))
    counts = rng.poisson(depth * abundance / abundance.sum(axis=1, keepdims=True))
    return pd.DataFrame(counts, activity.index, GENES)


def _write(
    settings: dict,
    grades: pd.Series,
    activity: pd.DataFrame,
    rng: np.random.Generator,
    laboratory: int = 0,
) -> Path:
    def rows(folder: Path) -> Iterator[Row]:
        counts = sequence(activity, rng, laboratory)
        counts.T.to_csv(folder / "counts.tsv", sep="\t", index_label="gene")
        activity.to_csv(folder / "activity.csv", index_label="patient_id")
        _write_networks(folder / "gene-sets")
        for patient, grade in grades.items():
            yield {"case_id": patient, "isup": grade}

    return write_cohort("expression", settings, rows)


def _write_networks(folder: Path) -> None:
    folder.mkdir()
    pairs = networks()
    pathways = pairs[pairs["set"].isin(PATHWAYS)]
    matrix = pathways.pivot(index="gene", columns="set", values="weight").fillna(0)
    matrix.to_csv(folder / gene_set_files.PATHWAYS)
    factors = pairs[pairs["set"].isin(FACTORS)]
    factors.to_csv(folder / gene_set_files.FACTORS, header=["tf", "target", "mor"], index=False)
    members = pairs.loc[pairs["set"].isin(SIGNATURES), ["set", "gene"]]
    members.to_csv(folder / gene_set_files.SIGNATURES, header=["signature", "gene"], index=False)
