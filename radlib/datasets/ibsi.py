"""The IBSI phantoms and their reference values."""

import shutil
from pathlib import Path

import pandas as pd

from radlib.datasets.store import Store

PHANTOMS = {
    "ibsi_1_digital_phantom": "digital_phantom",
    "ibsi_1_ct_radiomics_phantom": "ct_phantom",
}
VALUES = "ibsi_1_reference_values_"
FAMILIES = {
    "Diagnostics": "diagnostics",
    "Morphology": "morphology",
    "Local intensity": "local_intensity",
    "Statistics": "statistics",
    "Intensity histogram": "intensity_histogram",
    "Intensity volume histogram": "ivh",
    "Co-occurrence matrix": "glcm",
    "Run length matrix": "glrlm",
    "Size zone matrix": "glszm",
    "Distance zone matrix": "gldzm",
    "Neighbourhood grey tone difference matrix": "ngtdm",
    "Neighbouring grey level dependence matrix": "ngldm",
}


def make(store: Store, folder: Path) -> None:
    """Copy IBSI's phantoms, and join its tables of reference values.

    Parameters
    ----------
    store : Store
        Gives the source files.
    folder : Path
        An empty folder, which gets a folder for each phantom, and reference_values.csv.
    """
    tables = []
    for name in store.dataset.urls:
        if name.startswith(VALUES):
            dataset = Path(name).stem.removeprefix(VALUES)
            tables.append(_reference_values(store.file(name), dataset))
        else:
            phantom, within = name.split("/", 1)
            target = folder / PHANTOMS[phantom] / within
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(store.file(name), target)
    pd.concat(tables).to_csv(folder / "reference_values.csv", index=False)


def _reference_values(file: Path, dataset: str) -> pd.DataFrame:
    """One of IBSI's tables under our headers. Its numbers stay as IBSI printed them."""
    sheet = pd.read_csv(file, dtype=str).dropna(subset="tag")
    # A cell such as "Run length matrix (2D, averaged)" holds the family and the aggregation.
    parts = sheet["family"].str.extract(
        r"^(?P<family>Diagnostics|.*?(?= \(|$))[ (-]*(?P<aggregation>[^)]*)"
    )
    columns = {
        "dataset": dataset,
        "family": parts["family"].replace(FAMILIES),
        "feature": sheet["feature"],
        "aggregation": parts["aggregation"].str.replace(",", ""),
        "tag": sheet["tag"],
        "value": sheet["reference value"],
        "tolerance": sheet["tolerance"],
        "consensus": sheet["consensus"].str.replace("≥ ", ">="),
    }
    return pd.DataFrame(columns)
