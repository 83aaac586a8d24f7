"""NIfTI, NRRD and MetaImage files as volumes, in the order in which they are stored."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

from radlib.imaging.files import data_files, exists
from radlib.imaging.grids import FORMS, QFORM_ROUNDING, check_size, slice_axis, with_header

NIFTI = re.compile(r"(?i).*\.(nii|hdr|img)(\.gz)?")
MILLIMETRES = {1: 1000.0, 3: 0.001}  # in NIfTI's metre and micron
COLOUR = (
    "It is a colour or vector image, with several values a voxel. Texture needs one grey value."
)
COMPRESSED = re.compile(rb"(?im)^(CompressedData *= *True|encoding: *gz)")
HEADER_END = re.compile(rb"(?i)ElementDataFile *= *LOCAL\r?\n|\r?\n\r?\n")


def is_image_file(source: Path) -> bool:
    """Whether this is a format read here. Anything else may be DICOM."""
    return (
        exists(source)
        and source.is_file()
        and bool(
            NIFTI.fullmatch(source.name)
            or sitk.ImageFileReader.GetImageIOFromFileName(str(source)) not in ("GDCMImageIO", "")
        )
    )


def is_slicer_segmentation(source: Path) -> bool:
    """Find out from an image file's header whether 3D Slicer saved it as a segmentation.

    Parameters
    ----------
    source : Path
        A file for which `is_image_file` holds.

    Returns
    -------
    bool
        True if the header describes a segment.
    """
    if NIFTI.fullmatch(source.name):
        return False
    with _reading(source):
        return any(key.startswith("Segment0_") for key in _open_by_itk(source).GetMetaDataKeys())


def read_file(source: Path, *, layers: bool = False) -> tuple[sitk.Image, ...]:
    """The file's volumes or, with `layers`, those of a 3D Slicer segmentation."""
    with _reading(source):
        return _read_nifti(source) if NIFTI.fullmatch(source.name) else _read_by_itk(source, layers)


def nifti_spacing(source: Path) -> tuple[float, ...]:
    """From the header alone, with the slices' spacing last."""
    with _reading(source):
        header = _open_nifti(source).header
        spacing = np.linalg.norm(_placement(header)[0][:, :3], axis=0).round(6).tolist()
    spacing.append(spacing.pop(slice_axis((*header.get_data_shape(), 1, 1)[:3], spacing)))
    return tuple(spacing)


def check_forms(image: sitk.Image, mask: sitk.Image) -> None:
    """Programs disagree on which of a NIfTI file's two forms places it, and draw masks by either.
    So a mask is refused if the forms that were not used would fit it to the image in another way.
    """
    forms = {"image": _forms(image), "mask": _forms(mask)}
    (used, other), (its_used, its_other) = (np.array([*each.values()]) for each in forms.values())
    if _same_place(used, its_used) or (
        _same_place(used, other) and _same_place(its_used, its_other)
    ):
        return
    # From the mask's indices to the image's.
    ours, theirs = (
        np.linalg.pinv(to[:, :3]) @ (start - to * [0, 0, 0, 1])
        for to, start in ((used, its_used), (other, its_other))
    )
    if _same_place(np.rint(theirs), theirs) and not _same_place(ours, theirs):
        name, partner = ("mask", "image") if _same_place(used, other) else ("image", "mask")
        shown = dict(sorted(forms[name].items(), reverse=True))
        shown[partner] = next(iter(forms[partner].values()))
        raise ValueError(
            f"The {name}'s sform and qform differ, and the mask may have been drawn by either. "
            f"Save the {name} again with one of them. In LPS mm:"
            + "".join(
                f"\n  {key}: {(np.round(form, 4) + 0).tolist()}" for key, form in shown.items()
            )
        )


def _forms(image: sitk.Image) -> dict[str, Any]:
    """The sform and the qform, with the one that placed the image first."""
    header = {key: image.GetMetaData(key) for key in image.GetMetaDataKeys()}
    if FORMS in header:
        return json.loads(header[FORMS])
    forms = dict.fromkeys(("qform", "sform"), placed := _affine(image))
    # A user's own SimpleITK has placed a NIfTI file by its qform, unless the sform's code is 1.
    if header.get("sform_code", "0") != "0" and header.get("qform_code", "0") != "0":
        corner = np.array([header[f"qoffset_{axis}"] for axis in "xyz"], float)
        if np.allclose(corner * (-1, -1, 1), placed[:, 3], atol=0.01):
            rows = np.array([header[f"srow_{axis}"].split() for axis in "xyz"], float)
            forms["sform"] = rows * [[-1], [-1], [1]]
    return forms


def _with_forms(image: sitk.Image, sform: np.ndarray, qform: np.ndarray) -> sitk.Image:
    image.SetMetaData(FORMS, json.dumps({"sform": sform.tolist(), "qform": qform.tolist()}))
    return image


def _affine(image: sitk.Image) -> np.ndarray:
    steps = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
    return np.column_stack([steps, image.GetOrigin()])


@contextmanager
def _reading(source: Path) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, OSError, EOFError, zlib.error) as error:
        cause = re.sub(r"(?s).*\(0x\w+\): |.*ERROR: ", "", str(error)).strip().partition("\n")[0]
        raise OSError(f"{source} cannot be read as an image: {cause}") from error


def _open_by_itk(source: Path) -> sitk.ImageFileReader:
    """A reader that has read the header, and not yet the voxels."""
    reader = sitk.ImageFileReader()
    reader.SetFileName(str(source))
    reader.ReadImageInformation()
    return reader


def _read_by_itk(source: Path, layers: bool) -> tuple[sitk.Image, ...]:
    reader = _open_by_itk(source)
    components = reader.GetNumberOfComponents()
    check_size(reader.GetSize() if components == 1 else (*reader.GetSize(), components))
    layered = layers and reader.HasMetaDataKey("Segment0_Layer")
    if (components > 1 and not layered) or reader.GetDimension() > 4:
        raise ValueError(COLOUR)
    if reader.GetImageIOFromFileName(str(source)) in ("MetaImageIO", "NrrdImageIO"):
        _check_streams(source)
    image = reader.Execute()
    if components > 1:
        parts = (sitk.VectorIndexSelectionCast(image, at) for at in range(components))
        volumes = [with_header(part, image) for part in parts]
    elif image.GetDimension() == 4:
        volumes = [image[:, :, :, index] for index in range(image.GetSize()[3])]
    else:
        volumes = [sitk.JoinSeries([image]) if image.GetDimension() == 2 else image]
    return tuple(_with_forms(volume, _affine(volume), _affine(volume)) for volume in volumes)


def _check_streams(source: Path) -> None:
    """ITK stops before the checksum at the end of a compressed stream, or ignores it."""
    with source.open("rb") as stream:
        start = stream.read(2**22)
    end = HEADER_END.search(start)
    if not COMPRESSED.search(start[: end.end() if end else None]):
        return
    detached = data_files(source)
    for file in detached or [source]:
        inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # zlib or gzip
        with file.open("rb") as stream:
            stream.seek(end.end() if end and not detached else 0)
            try:
                while not inflater.eof and (chunk := stream.read(2**16)):
                    inflater.decompress(chunk)
            except zlib.error as error:
                raise OSError(f"its data are damaged, and fail their checksum: {error}") from error
        if not inflater.eof:
            raise OSError("its data are damaged or cut short.")


def _open_nifti(source: Path) -> Any:
    import nibabel

    try:
        return nibabel.load(source, mmap=False)
    except (nibabel.filebasedimages.ImageFileError, nibabel.spatialimages.HeaderDataError) as error:
        raise OSError(error) from error


def _read_nifti(source: Path) -> tuple[sitk.Image, ...]:
    """By nibabel, since ITK reads NaN, and the end of a cut-off file, as 0."""
    stored = _open_nifti(source)
    data = stored.dataobj
    check_size(data.shape)
    if data.dtype.kind not in "iuf" or any(size > 1 for size in data.shape[4:]):
        raise ValueError(COLOUR)
    opener: Any = gzip.open if data.file_like.lower().endswith(".gz") else open
    with opener(data.file_like, "rb") as stream:
        layout = (data.shape, data.dtype, data.offset, data.slope, data.inter)
        values = np.asarray(type(data)(stream, layout, mmap=False))
        while stream.read(2**20):  # gzip tests its checksum at the very end
            pass
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    affine, other = _placement(stored.header)
    spacing = np.linalg.norm(affine[:, :3], axis=0)
    direction = affine[:, :3] / spacing
    if not np.abs(direction.T @ direction - np.eye(3)).max() < 0.01:
        raise ValueError(
            f"Its axes are sheared, as by a tilted gantry: {affine.round(3).tolist()}."
        )
    declared = stored.header["pixdim"][1:4].astype(float)  # free of the rotation's round-off
    spacing = np.where(np.abs(declared / spacing - 1) < 1e-4, declared, spacing)
    volumes = []
    for volume in values.T.reshape(-1, *(*data.shape, 1, 1)[2::-1]):
        image = sitk.GetImageFromArray(volume, isVector=False)
        image.SetOrigin(affine[:, 3].tolist())
        image.SetSpacing(spacing.tolist())
        image.SetDirection(direction.ravel().tolist())
        volumes.append(_with_forms(image, affine, other))
    return tuple(volumes)


def _placement(header: Any) -> tuple[np.ndarray, np.ndarray]:
    """From indices to LPS mm: by the form that counts, which is the sform, and by the other."""
    forms = [name for name in ("sform", "qform") if header.get(f"{name}_code", 0) > 0]
    unit = MILLIMETRES.get(int(header.get("xyzt_units", 0)) % 8, 1.0)
    affines = [getattr(header, f"get_{name}")()[:3] * [[-unit], [-unit], [unit]] for name in forms]
    affines = affines or [np.eye(3, 4) * [*(*header.get_zooms(), 1, 1)[:3], 0] * unit]
    if not (np.isfinite(affines[0]).all() and affines[0][:, :3].any(axis=0).all()):
        raise ValueError(f"Its header gives its voxels no size or place: {affines[0].tolist()}.")
    return affines[0] + 0, affines[-1] + 0


def _same_place(first: np.ndarray, second: np.ndarray) -> bool:
    """Give or take a qform's rounding, which is coarse near a half turn."""
    spacing = np.linalg.norm(first[:, :3], axis=0)
    return bool(
        (np.abs(first - second) <= [*(QFORM_ROUNDING * spacing), 0.1 * spacing.min()]).all()
    )
