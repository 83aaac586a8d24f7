"""Which columns of a cohort table name images, of which modality, and which name masks."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from radlib.cohorts.case import Case
from radlib.cohorts.vocabulary import (
    IDENTIFIERS,
    IMAGE_COLUMNS,
    MASK_COLUMNS,
    MODALITIES,
    Modality,
)
from radlib.imaging import read
from radlib.imaging.files import split_choice

IMAGE_FILE = re.compile(r"(?i)\.(nii|nii\.gz|nrrd|nhdr|mha|mhd)(#|$)")
PATH_LIKE = re.compile(r"(?i)[/\\#]|\.(nii|nii\.gz|nrrd|nhdr|mha|mhd|dcm|png|bmp|jpe?g|tiff?)$")
FILES_OPENED = 3  # of each column: one may be damaged, and all would take long


def file_columns(cases: Sequence[Case]) -> list[str]:
    """Find the columns that name files: by a standard name, or by holding a path that is on disk.

    Parameters
    ----------
    cases : sequence of Case
        The rows of a cohort table.

    Returns
    -------
    list of str
        The columns, in the table's order. Their files need not be images.
    """

    def names_a_file(case: Case, column: str) -> bool:
        # A label such as "benign" may be a folder's name too, so a bare word is not enough.
        could_be_path = column in MODALITIES or PATH_LIKE.search(case.cells[column])
        return bool(could_be_path) and case.on_disk(column)

    columns = [column for column in cases[0].cells if column not in IDENTIFIERS] if cases else []
    return [
        column
        for column in columns
        if column in IMAGE_COLUMNS or any(names_a_file(case, column) for case in cases)
    ]


def file_roles(cases: Sequence[Case]) -> tuple[dict[str, Modality | None], tuple[str, ...]]:
    """Sort the columns of files into images and masks.

    A standard name decides first. Under any other name, a file is a mask if its header says so or
    it holds only two values. Files that are not images at all have neither role.

    Parameters
    ----------
    cases : sequence of Case
        The rows of a cohort table.

    Returns
    -------
    images : dict of str to str or None
        Each image column's modality, or None where neither its name nor its files state one.
    masks : tuple of str
        The columns of masks.
    """
    images: dict[str, Modality | None] = {}
    masks = []
    for column in file_columns(cases):
        paths = list(islice((c.path(column) for c in cases if c.on_disk(column)), FILES_OPENED))
        if not any(case.has(column) for case in cases):
            continue
        if column in MASK_COLUMNS:
            masks.append(column)
            continue
        stated = next(filter(None, map(read.read_modality, paths)), None)
        if stated == "mask":
            masks.append(column)
        elif stated or column in IMAGE_COLUMNS or column in MODALITIES:
            images[column] = modality_of(column, stated)
        elif (content := _content_of_column(paths)) == "image":
            images[column] = None
        elif content == "mask":
            masks.append(column)
    return images, tuple(masks)


def modality_of(column: str, stated: Modality | None) -> Modality | None:
    """Settle a modality from a column's name and from what its file states.

    Parameters
    ----------
    column : str
        The column's tidy header.
    stated : str or None
        The modality in the file's header.

    Returns
    -------
    str or None
        The file's own word, except that a map's name is more exact than DICOM's ``MR``.
    """
    named = MODALITIES.get(column)
    return named if stated is None or (named, stated) == ("map", "mr") else stated


def _content_of_column(paths: Sequence[Path]) -> str | None:
    """One image among the files is enough, since a blank scan would pass for a mask."""
    found = None
    for content in map(_content, paths):
        if content == "image":
            return content
        found = found or content
    return found


def _content(path: Path) -> str | None:
    """Whether a file is an "image" or a "mask". None if it is neither."""
    source, choice = split_choice(path)
    if choice and source.is_file():  # only a mask has labels to choose from
        return "mask"
    try:
        image = read.read_image(path)
    except (ValueError, OSError):
        # A damaged scan keeps its role, and fails by name when its case is measured.
        return "image" if IMAGE_FILE.search(source.name) else None
    values = sitk.GetArrayViewFromImage(image)
    at_an_extreme = (values == values.min()) | (values == values.max())
    return "mask" if np.all(at_an_extreme) else "image"
