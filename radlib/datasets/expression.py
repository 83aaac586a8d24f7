"""Prostate tumour expression and Gleason scores from cBioPortal: TCGA-PRAD and Ren 2017."""

from itertools import dropwhile
from pathlib import Path

import numpy as np
import pandas as pd

from radlib.cohorts.labels import ordinal
from radlib.datasets.store import Store
from radlib.datasets.unpack import unpack_members

QUICK_XZ = {"method": "xz", "preset": 1}
PRIMARY_TUMOUR = "-01"  # the end of a TCGA barcode
GLEASON = r"([1-5]\+[1-5])"


def make(store: Store, folder: Path) -> None:
    scratch = folder.with_name("unpacked")
    tcga, reviewed, ren = (
        _study(store, name, scratch) for name in ("prad_tcga", "prad_tcga_pub", "prad_eururol_2017")
    )
    counts = _matrix(tcga["data_mrna_seq_v2_rsem.txt"])
    counts = counts.loc[:, counts.columns.str.endswith(PRIMARY_TUMOUR)]
    clinic = _clinical(tcga, "GLEASON_PATTERN_PRIMARY", "GLEASON_PATTERN_SECONDARY", "PATH_T_STAGE")
    table = pd.DataFrame(index=counts.columns.rename("sample_id"))
    scores = clinic["GLEASON_PATTERN_PRIMARY"] + "+" + clinic["GLEASON_PATTERN_SECONDARY"]
    table["clinical_gleason"] = scores.str.extract(GLEASON)[0]
    scores = _clinical(reviewed, "REVIEWED_GLEASON")["REVIEWED_GLEASON"]
    table["reviewed_gleason"] = scores.str.extract(GLEASON)[0]
    for kind in ("clinical", "reviewed"):
        table[f"{kind}_isup"] = ordinal(table, f"{kind}_gleason").astype("Int64")
    table["pathologic_t"] = clinic["PATH_T_STAGE"].str.extract(r"(T\d[a-c]?)")[0]
    _write(store, counts, table, "reviewed_isup", folder / "tcga_prad_rsem.tsv.xz")
    table.to_csv(folder / "tcga_prad_clinical.csv")

    logged = np.log2(_matrix(ren["data_mrna_seq_fpkm.txt"]) + 1)
    logged = logged[logged.max(axis=1) > logged.min(axis=1)]
    z_scores = logged.sub(logged.mean(axis=1), axis=0).div(logged.std(axis=1), axis=0)
    table = pd.DataFrame(index=z_scores.columns.rename("sample_id"))
    table["gleason"] = _clinical(ren, "GLEASON_SCORE")["GLEASON_SCORE"].str.extract(GLEASON)[0]
    table["isup"] = ordinal(table, "gleason").astype("Int64")
    _write(store, z_scores, table, "isup", folder / "ren2017_expression_zscores.tsv.xz")
    table.to_csv(folder / "ren2017_clinical.csv")


def _study(store: Store, study: str, scratch: Path) -> dict[str, Path]:
    """The files that the manifest names in a study's archive, by their own names."""
    names = [name for name in store.dataset.checksums if name.startswith(f"{study}/")]
    archive, packed = f"{study}.tar.gz", [name for name in names if name not in store.own]
    if packed:
        source = store.file(archive)
        unpack_members(source, packed, scratch)
    files = {name: scratch / name if name in packed else store.file(name) for name in names}
    for name, file in files.items():
        if not (fault := store.dataset.fault(name, file)):
            continue
        change = f"{name} is not the version that radlib knows: {fault}."
        if name in packed and archive not in store.own:
            raise ValueError(
                f"{change} cBioPortal revises its files in place. To use this version all the "
                f'same, add --from "{source}".'
            )
        if not store.confirm(f"{change} Use it all the same?"):
            raise ValueError("Nothing was fetched.")
        store.notes.append(change)
    return {Path(name).name: file for name, file in files.items()}


def _matrix(file: Path) -> pd.DataFrame:
    """Genes by samples. A symbol's rows are added up, and rows with gaps are left out."""
    table = pd.read_csv(file, sep="\t").drop(columns="Entrez_Gene_Id", errors="ignore")
    if "Hugo_Symbol" not in table:
        raise ValueError(f"{file} has no column Hugo_Symbol.")
    values = table.dropna().set_index("Hugo_Symbol").astype(float)
    if values.empty or (values < 0).any(axis=None):
        raise ValueError(f"{file} should hold abundances, but is empty or has negative values.")
    return values.groupby(level=0).sum().rename_axis("symbol")


def _clinical(files: dict[str, Path], *columns: str) -> pd.DataFrame:
    """By sample. A study may keep a column with its samples or with its patients."""
    table = _read_clinical(files["data_clinical_sample.txt"])
    if patients := files.get("data_clinical_patient.txt"):
        table = table.merge(_read_clinical(patients), "left", "PATIENT_ID", suffixes=("", "_2"))
    if missing := [column for column in columns if column not in table]:
        study = files["data_clinical_sample.txt"].parent.name
        raise ValueError(f"The clinical tables of {study} have no column {' or '.join(missing)}.")
    return table.set_index("SAMPLE_ID")


def _read_clinical(file: Path) -> pd.DataFrame:
    # Lines of description come first. Later, neither # nor a quotation mark means anything.
    lines = file.read_text("utf-8-sig", errors="replace").strip("\n").split("\n")
    header, *rows = (line.split("\t") for line in dropwhile(lambda line: line[:1] == "#", lines))
    if "PATIENT_ID" not in header:
        raise ValueError(f"{file} has no column PATIENT_ID.")
    return pd.DataFrame([dict(zip(header, row, strict=False)) for row in rows], columns=header)


def _write(store: Store, matrix: pd.DataFrame, table: pd.DataFrame, grade: str, path: Path) -> None:
    if not table[grade].count():
        raise ValueError(f"No sample of {path.name} has a Gleason score in the clinical tables.")
    matrix.round(4).to_csv(path, sep="\t", compression=QUICK_XZ)
    store.note(
        f"{path.name}: {len(matrix):,} genes in {len(table)} tumours, "
        f"{table[grade].count()} of them with {grade}."
    )
