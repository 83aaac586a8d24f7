"""Stores a simulated cohort once, as the files that a real one would be."""

import json
import shutil
import uuid
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import pandas as pd
import SimpleITK as sitk

from radlib import checksums
from radlib.cohorts.table import Cohort
from radlib.folders import out_folder
from radlib.imaging.read import Series

Row = dict[str, object]
MARKER = "simulated-by-radlib.txt"  # it travels with a copy of the phantom's folder
MARKER_TEXT = "radlib simulated the patients in this folder. None of them is a real person.\n"


def write_cohort(
    name: str, settings: Mapping[str, object], rows: Callable[[Path], Iterable[Row]]
) -> Path:
    """Write a phantom under the output folder, unless it is already there.

    The phantom's folder is named by a checksum of its settings and of the code that makes it. It
    is filled under a private name and then renamed in one step. So nobody sees half a cohort, and
    several processes may ask for the same phantom at once.

    Parameters
    ----------
    name : str
        The kind of phantom.
    settings : mapping
        Every value that changes what `rows` writes.
    rows : callable
        It takes a folder, writes the images there, and yields the rows of the table. A cell that
        names one of those files is a ``Path``.

    Returns
    -------
    pathlib.Path
        The phantom's ``cohort.csv``.
    """
    code = checksums.of_code(__name__, text=f"import {rows.__module__}")
    key = checksums.of_value([name, dict(settings), code, checksums.versions()])
    folder = out_folder().resolve() / "phantoms" / key[:16]
    if not folder.exists():
        draft = folder.with_name(f".draft-{uuid.uuid4().hex}")
        draft.mkdir(parents=True)
        try:
            table = pd.DataFrame([_with_relative_paths(row, draft) for row in rows(draft)])
            table.to_csv(draft / "cohort.csv", index=False, lineterminator="\n")
            (draft / MARKER).write_text(MARKER_TEXT, encoding="utf-8")
            draft.rename(folder)
        except OSError:
            if not folder.exists():  # otherwise another process finished the same cohort first
                raise
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return folder / "cohort.csv"


def is_phantom(cohort: Cohort) -> bool:
    """Say whether a cohort is one that `write_cohort` wrote, wherever it has been copied since.

    Parameters
    ----------
    cohort : Cohort
        Any cohort.

    Returns
    -------
    bool
        True if its table, or an image of its first case, lies in a phantom's folder.
    """
    files = [cohort.path] if cohort.path else []
    for case in cohort.cases[:1]:
        files += [case.path(column) for column in case.image_columns if case.has(column)]
    folders = {folder for file in files for folder in file.resolve().parents}
    return any((folder / MARKER).exists() for folder in folders)


def _with_relative_paths(row: Row, folder: Path) -> Row:
    """Write the row's paths from `folder`, so that the cohort can be moved."""
    return {
        column: cell.relative_to(folder).as_posix() if isinstance(cell, Path) else cell
        for column, cell in row.items()
    }


def write_image(image: sitk.Image, folder: Path, name: str) -> Path:
    """Write an image as NIfTI.

    Masks are compressed. Scans are not, since noise takes long to compress and shrinks little.

    Parameters
    ----------
    image : SimpleITK.Image
        A scan, or a mask of 8-bit integers.
    folder : pathlib.Path
        The folder, which is made if need be.
    name : str
        The file's name, without its suffix.

    Returns
    -------
    pathlib.Path
        The file.
    """
    folder.mkdir(parents=True, exist_ok=True)
    suffix = ".nii.gz" if image.GetPixelID() == sitk.sitkUInt8 else ".nii"
    path = folder / f"{name}{suffix}"
    sitk.WriteImage(image, path)
    return path


def write_dwi(dwi: Series, folder: Path) -> Path:
    """Write a diffusion series as a 4D image, with its b-values beside it.

    Parameters
    ----------
    dwi : Series
        The volumes and their b-values.
    folder : pathlib.Path
        The patient's folder.

    Returns
    -------
    pathlib.Path
        The image file.
    """
    path = write_image(sitk.JoinSeries(dwi.volumes), folder, "dwi")
    path.with_suffix(".bval").write_text(" ".join(f"{b:g}" for b in dwi.values) + "\n")
    return path


def write_dce(dce: Series, folder: Path) -> Path:
    """Write a contrast-enhanced series as a 4D image, with its frame times beside it.

    Parameters
    ----------
    dce : Series
        The frames and their times in seconds.
    folder : pathlib.Path
        The patient's folder.

    Returns
    -------
    pathlib.Path
        The image file.
    """
    path = write_image(sitk.JoinSeries(dce.volumes), folder, "dce")
    path.with_suffix(".json").write_text(json.dumps({"FrameTimesStart": dce.values.tolist()}))
    return path
