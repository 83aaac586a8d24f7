"""PROSTATEx-2: the graded lesions of the challenge's training set, on whole T2W and ADC scans."""

import shutil
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import pydicom
import SimpleITK as sitk
from rich.progress import track

from radlib.datasets import idc
from radlib.datasets.store import Store
from radlib.imaging.dicom.headers import reading_dicom
from radlib.imaging.read import read_image

FINDINGS = "2-Final-with-Ktrans.csv"
DESCRIPTIONS = {"t2w": r"^t2_tse_tra", "adc": r"_ADC$"}


def make(store: Store, folder: Path, only: str | None = None) -> None:
    listed = pd.read_csv(store.file(FINDINGS))
    if only:
        listed = listed[listed["ProxID"] == only]
    table = lesion_table(listed)
    candidates = candidate_series(listed, idc.mr_series("prostatex"))
    own = _own_series(store, candidates)
    (folder / "images").mkdir()
    for patient, lesions in track(table.groupby("patient_id"), "Patients"):
        positions = lesions[["x", "y", "z"]].to_numpy()
        for kind in DESCRIPTIONS:
            repeats = candidates[
                (candidates["PatientID"] == patient) & (candidates["kind"] == kind)
            ]
            image = _covering_scan(store, repeats, own, positions, f"{patient} {kind}")
            sitk.WriteImage(image, folder / lesions[kind].iloc[0])
    table.to_csv(folder / "cohort.csv", index=False)
    store.note(
        f"Lesions: {len(table)}. Patients: {table['patient_id'].nunique()}. The source has no "
        "outlines, so each lesion has a position and no mask."
    )


def lesion_table(listed: pd.DataFrame) -> pd.DataFrame:
    """A row per lesion, from the source's row per lesion and series."""
    found = listed.drop_duplicates(["ProxID", "pos"])
    patient = found["ProxID"]
    case = patient + "-" + found["fid"].astype(str)
    position = found["pos"].str.split(expand=True).astype(float)
    columns = {
        "case_id": case,
        "patient_id": patient,
        "zone": found["zone"],
        "significant": (found["ggg"] >= 2).astype(int),
        "isup": found["ggg"],
        "first_finding": (~patient.duplicated()).astype(int),
        **dict(zip("xyz", position.to_numpy().T, strict=True)),
        **{kind: "images/" + patient + f"_{kind}.nii.gz" for kind in DESCRIPTIONS},
    }
    return pd.DataFrame(columns).sort_values("case_id", ignore_index=True)


def candidate_series(listed: pd.DataFrame, index: pd.DataFrame) -> pd.DataFrame:
    """The index's rows for the series that the findings name, the likeliest first.

    Of a scan's repeats, that is the last one with as many slices as the findings say.
    """
    named = listed.rename(columns={"ProxID": "PatientID", "DCMSerDescr": "SeriesDescription"})
    named = named[["PatientID", "SeriesDescription", "Dim"]].drop_duplicates(
        ["PatientID", "SeriesDescription"]
    )
    wanted = pd.concat(
        named[named["SeriesDescription"].str.contains(pattern)].assign(kind=kind)
        for kind, pattern in DESCRIPTIONS.items()
    )
    found = wanted.merge(index, how="left")
    if len(lost := found[found["SeriesInstanceUID"].isna()]):
        names = lost["PatientID"] + " " + lost["SeriesDescription"]
        raise ValueError(f"The installed idc-index-data lacks these series: {', '.join(names)}.")
    found["fits"] = found["Dim"].str.split("x").str[2].astype(int) == found["instanceCount"]
    return found.sort_values(["PatientID", "fits", "SeriesNumber"], ascending=[True, False, False])


def _own_series(store: Store, candidates: pd.DataFrame) -> dict[str, list[Path]]:
    """The user's files for each series of which they have every slice."""
    slices: dict[str, dict[str, Path]] = defaultdict(dict)
    files = store.matching("*.dcm")
    for file in track(files, "Reading your DICOM files", disable=not files):
        try:
            with reading_dicom(file):
                header = pydicom.dcmread(
                    file,
                    stop_before_pixels=True,
                    specific_tags=["SeriesInstanceUID", "SOPInstanceUID"],
                )
                slices[header.SeriesInstanceUID][header.SOPInstanceUID] = file
        except OSError as error:
            print(error)
    counts = zip(candidates["SeriesInstanceUID"], candidates["instanceCount"], strict=True)
    own = {uid: list(slices[uid].values()) for uid, count in counts if len(slices[uid]) == count}
    if files:
        first = candidates.drop_duplicates(["PatientID", "kind"])["SeriesInstanceUID"]
        store.note(f"Your files hold {first.isin(own).sum()} of the {len(first)} series whole.")
    return own


def _covering_scan(
    store: Store, repeats: pd.DataFrame, own: dict[str, list[Path]], points: np.ndarray, name: str
) -> sitk.Image:
    """The likeliest of a scan's repeats that holds all of the patient's lesions."""
    for series in repeats.itertuples():
        image = _read(store, series, own.get(series.SeriesInstanceUID), name)
        index = np.array([image.TransformPhysicalPointToIndex(p.tolist()) for p in points])
        if ((index >= 0) & (index < image.GetSize())).all():
            store.origins[name] = f"series {series.SeriesNumber}, {series.SeriesInstanceUID}"
            return image
        store.note(f"{name}: series {series.SeriesNumber} misses a lesion, so it is not used.")
    raise ValueError(f"{name}: no series holds the positions {points.round(1).tolist()}.")


def _read(store: Store, series: Any, own: list[Path] | None, name: str) -> sitk.Image:
    files = own or idc.download_series(series, store.dataset.services["images"], store.downloads)
    with TemporaryDirectory(dir=store.downloads) as alone:
        for number, file in enumerate(files):
            shutil.copyfile(file, Path(alone, f"{number}.dcm"))
        try:
            return read_image(alone)
        except (ValueError, OSError) as error:
            cause = str(error).replace(f"{alone}: ", "")
            raise ValueError(f"{name}, from {files[0].parent}: {cause}") from error
