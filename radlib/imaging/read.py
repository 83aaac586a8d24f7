"""Images, series and masks from NIfTI, NRRD, MetaImage and DICOM.

A path may end in `#` and a choice: a folder's series, a segment's name or a label's number.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

import numpy as np
import SimpleITK as sitk

from radlib.imaging.dicom.index import file_headers, list_series
from radlib.imaging.dicom.series import DicomSeries
from radlib.imaging.dicom.stacks import choose_series, sort_frames, values_of
from radlib.imaging.files import beside, checksum, exists, split_choice
from radlib.imaging.formats import (
    NIFTI,
    check_forms,
    is_image_file,
    is_slicer_segmentation,
    nifti_spacing,
    read_file,
)
from radlib.imaging.grids import as_scanned, image_like, place_mask
from radlib.imaging.labels import Names, choose_segments, file_labels, has_segment, listed

Content = Literal["mr", "ct", "pet", "map", "mask"]
MODALITIES: dict[str, Content] = {"MR": "mr", "CT": "ct", "PT": "pet"}  # by DICOM's Modality
SHORTEST_FRAME = 0.5  # s. A shorter RepetitionTime is that of one pulse, not of a whole frame


@dataclass(frozen=True)
class Series:
    """Volumes on one grid, with each one's b-value (s/mm²) or time (s)."""

    volumes: tuple[sitk.Image, ...]
    values: np.ndarray


def read_image(path: Path | str) -> sitk.Image:
    """One 3D grey image, in the order in which it is stored. A 2D image becomes one slice."""
    with _opening(path) as (source, choice):
        return sitk.Image(_image(source, choice, checksum(source)))


def read_spacing(path: Path | str) -> tuple[float, ...]:
    """The two in-plane spacings and then the slices', in mm. Of NIfTI, only the header is read."""
    if not NIFTI.fullmatch(Path(path).name):
        return as_scanned(read_image(path)).GetSpacing()
    with _opening(path) as (source, _):
        return nifti_spacing(source)


def read_series(path: Path | str, kind: str | None = None) -> Series:
    """A diffusion (`kind="dwi"`) or contrast (`"dce"`) series; by default, whichever it is.

    DICOM carries its b-values and times. Other formats take them from the `.bval` file, or from
    `FrameTimesStart` or `RepetitionTime` in the `.json` file, of the same name.
    """
    with _opening(path) as (source, choice):
        series = _series(source, choice, kind, checksum(source))
    return Series(tuple(map(sitk.Image, series.volumes)), series.values.copy())


def read_labels(path: Path | str, like: sitk.Image | None = None) -> sitk.Image:
    """A label image on the grid of `like`, with only the chosen labels if the path has a choice."""
    with _opening(path) as (source, choice):
        return _labels(source, choice, like)[0]


def read_mask(
    path: Path | str, like: sitk.Image | None = None, label: float | None = None
) -> sitk.Image:
    """One region as 0 and 1, on the grid of `like`. Of several labels, one must be chosen."""
    with _opening(path) as (source, choice):
        labels, names = _labels(source, choice if choice or label is None else str(label), like)
        values = sitk.GetArrayViewFromImage(labels)
        if choice and label is not None:
            values = values == label
        found = np.unique(values[values != 0]).tolist()
        if len(found) > 1 and label is None and "|" not in (choice or ""):
            held = {number: names.get(number, ()) for number in found}
            raise ValueError(
                f"It holds the labels {listed(held)}. Choose one by ending the path in "
                f"#{(*held[found[0]], f'{found[0]:g}')[0]}, or join several with |."
            )
        if not found:
            raise ValueError("The mask is empty.")
        return image_like(values != 0, labels)


def read_modality(path: Path | str) -> Content | None:
    """Read from the headers alone what kind of image a path names.

    The intensities are never used. In a DICOM folder the search stops at the first image that
    fits the choice after `#`, so it is quick. If the path fits both an image and a segment, the
    answer is the image's.

    Parameters
    ----------
    path : Path or str
        An image file or a DICOM folder, which may end in `#` and a choice.

    Returns
    -------
    {"mr", "ct", "pet", "map", "mask"} or None
        "map" is a DICOM parametric map, or an image that the scanner marks as a map of ADC, FA or
        a relaxation time. Some scanners do not mark their ADC maps, which are then "mr".
        "mask" is a DICOM-SEG, an RTSTRUCT or a 3D Slicer segmentation. None means that the
        headers name none of these, as in a NIfTI file or a mammogram, or that they cannot be read.

    Examples
    --------
    >>> from pydicom import examples
    >>> read_modality(examples.get_path("ct"))
    'ct'
    """
    source, choice = split_choice(path)
    if is_image_file(source):
        try:
            return "mask" if is_slicer_segmentation(source) else None
        except OSError:  # reading the image will report the cause
            return None
    found: Content | None = None
    for one in _chosen_headers(source, choice):
        if one.segments:
            found = found or "mask"
        elif one.is_map:
            found = "map"  # unless it proves to be an extra in a series of acquired images
        else:
            return MODALITIES.get(one.modality)
    return found


def drawn_on(mask: Path | str, images: Mapping[str, Path | str]) -> list[str]:
    """Find from the headers which of several images a DICOM-SEG or RTSTRUCT was drawn on.

    Parameters
    ----------
    mask : Path or str
        The mask's file or folder, which may end in `#` and a segment's name.
    images : mapping of str to Path or str
        The images' paths, each under a name such as its column's.

    Returns
    -------
    list of str
        The names of the images that are the series to which the mask refers. If none is, the names
        of those in its frame of reference. If none is in that either, the names of those whose
        headers cannot rule them out, such as NIfTI files. Several names mean that the headers do
        not decide. The list is empty if every image comes from another examination.
    """
    with _opening(mask) as (source, choice):
        if is_image_file(source):
            return list(images)
        segments, _ = choose_segments(_held(source, checksum(source)), choice)
    same_series, same_frame, unknown = [], [], []
    for name, path in images.items():
        header = _image_header(path)
        if segments.drawn_on and header.uid == segments.drawn_on:
            same_series.append(name)
        elif not (header.frame_of_reference and segments.frame_of_reference):
            unknown.append(name)
        elif header.frame_of_reference == segments.frame_of_reference:
            same_frame.append(name)
    return same_series or same_frame or unknown


def _image_header(path: Path | str) -> DicomSeries:
    """The header of one file of the chosen DICOM image. It is blank for any other format."""
    source, choice = split_choice(path)
    if not is_image_file(source):
        for one in _chosen_headers(source, choice):
            if not one.segments:
                return one
    return DicomSeries()


def _chosen_headers(source: Path, choice: str | None) -> Iterator[DicomSeries]:
    """The header of each sound DICOM file whose series or segment fits the choice."""
    if not exists(source):
        return
    for one, _ in file_headers(source):
        if one.damage:
            continue
        if choice is None or (has_segment(one, choice) if one.segments else one.matches(choice)):
            yield one


def dicom_files(path: Path | str) -> list[str]:
    """List the DICOM files that `read_image` reads for a path.

    Parameters
    ----------
    path : Path or str
        An image file or a DICOM folder, which may end in ``#`` and a choice.

    Returns
    -------
    list of str
        Each file once, in the order of the slices. The list is empty for any other format.
    """
    with _opening(path) as (source, choice):
        if is_image_file(source):
            return []
        stacks = sort_frames(choose_series(_held(source, checksum(source)), choice))
    return list(dict.fromkeys(frame.file for stack in stacks for frame in stack))


def holds_outlines(path: Path | str) -> bool:
    """Whether this is an RTSTRUCT, which has no grid of its own."""
    with _opening(path) as (source, _):
        held = [] if is_image_file(source) else _held(source, checksum(source))
        return any(series.modality == "RTSTRUCT" for series in held)


@contextmanager
def _opening(path: Path | str) -> Iterator[tuple[Path, str | None]]:
    source, choice = split_choice(path)
    if not exists(source):
        raise FileNotFoundError(f"{path} is missing.")
    try:
        yield source, choice
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


# A patient's lesions share their images, and a recipe may ask for one twice. The last few are
# kept by checksum, and callers get copies, whose voxels SimpleITK shares until they are changed.
@lru_cache(maxsize=6)
def _image(source: Path, choice: str | None, version: str) -> sitk.Image:
    if is_image_file(source):
        volumes = _read_file(source, choice)
    else:
        from radlib.imaging.dicom.volumes import read_stacks

        chosen = choose_series(_held(source, version), choice)
        volumes = read_stacks(sort_frames(chosen), chosen[0].frame_of_reference)
    if len(volumes) != 1:
        raise ValueError(f"It holds {len(volumes)} volumes, where one is needed.")
    return volumes[0]


@lru_cache(maxsize=2)
def _series(source: Path, choice: str | None, kind: str | None, version: str) -> Series:
    if not is_image_file(source):
        from radlib.imaging.dicom.volumes import read_stacks

        chosen = choose_series(_held(source, version), choice, several=True)
        stacks = sort_frames(chosen, first_echo=True)
        values = values_of(stacks, kind)
        return Series(read_stacks(stacks, chosen[0].frame_of_reference), values)
    volumes = _read_file(source, choice)
    values = _sidecar_values(source, kind, len(volumes))
    if values.shape != (len(volumes),) or not np.isfinite(values).all():
        raise ValueError(
            f"It holds {len(volumes)} volumes, but their values are {values.tolist()}."
        )
    return Series(volumes, values)


@lru_cache(maxsize=4)
def _held(source: Path, _version: str) -> list[DicomSeries]:
    held, damage = list_series(source)
    if held:
        return held
    if damage:
        raise OSError(damage[0])
    if source.is_dir():
        raise OSError(f"The folder {source} holds no DICOM images.")
    raise OSError(f"{source} cannot be read as NIfTI, NRRD, MetaImage or DICOM with a position.")


@lru_cache(maxsize=4)
def _layers(source: Path, _version: str) -> tuple[sitk.Image, ...]:
    return read_file(source, layers=True)


def _labels(source: Path, choice: str | None, like: sitk.Image | None) -> tuple[sitk.Image, Names]:
    """The chosen labels, and the names that the file gives its labels."""
    version = checksum(source)
    if is_image_file(source):
        labels, names = file_labels(_layers(source, version), choice)
    elif any(series.segments for series in _held(source, version)):
        from radlib.imaging.dicom.segments import read_segments

        labels, names = read_segments(_held(source, version), choice, like)
    else:
        labels, names = file_labels([_image(source, None, version)], choice)
    if like is None:
        return labels, names
    check_forms(like, labels)
    return place_mask(labels, like), names


def _sidecar_values(source: Path, kind: str | None, count: int) -> np.ndarray:
    b_values, times = beside(source, ".bval"), beside(source, ".json")
    if kind != "dce" and b_values.exists():
        return np.array(b_values.read_text("utf-8-sig").replace(",", " ").split(), float)
    if kind != "dwi" and times.exists():
        match json.loads(times.read_bytes()):
            case {"FrameTimesStart": list(starts)} | {"VolumeTiming": list(starts)}:
                return np.array(list(map(str, starts)), float)
            case {"RepetitionTime": int(step) | float(step)} if step >= SHORTEST_FRAME:
                return np.arange(count) * float(step)
    needs = {
        "dwi": f"its b-values in {b_values.name}",
        "dce": f'its frame times in {times.name}, as {{"FrameTimesStart": [0, 3.5, ...]}}',
    }
    raise ValueError(f"It needs {needs.get(kind or '', ' or '.join(needs.values()))} beside it.")


def _read_file(source: Path, choice: str | None) -> tuple[sitk.Image, ...]:
    if choice is not None:
        raise ValueError("Only a DICOM folder or a mask takes a choice after #.")
    return read_file(source)
