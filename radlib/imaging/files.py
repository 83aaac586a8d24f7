"""The files behind a path such as ``exam#t2_tse_tra`` or ``zones.nii.gz#2``, and their checksum."""

import os
import re
import time
from functools import lru_cache
from pathlib import Path

from radlib import checksums

SIDECARS = (".bval", ".json", ".hdr", ".hdr.gz", ".img", ".img.gz", ".raw", ".raw.gz", ".zraw")
# How many bytes of a MetaImage or NRRD file may be header. A detached one may list many files.
HEADER_BYTES = {".mhd": 2**20, ".nhdr": 2**20, ".mha": 2**14, ".nrrd": 2**14}
DATA_FILE = re.compile(r"(?im)^(?:ElementDataFile *=|data ?file:) *(.+?)\s*$")
NUMBERED_FILES = re.compile(r"(.*)%\d*d(\S*)(?: +-?\d+)*")  # such as "slice%03d.raw 1 40 1"

# File times are coarse, so a file that is younger than this may change again without showing it.
SETTLED_SECONDS = 3  # where the file system counts whole seconds
SETTLED_FINE = 0.05  # where it counts fractions


def split_choice(path: Path | str) -> tuple[Path, str | None]:
    """Separate a path from the choice at its end.

    A ``#`` that is part of an existing file's name is left alone.

    Parameters
    ----------
    path : Path or str
        A path that may end in ``#`` and a series, segment or label.

    Returns
    -------
    source : Path
        The file or folder. If it does not exist, this is the whole of `path`.
    choice : str or None
        The text after the ``#``, if there is any.
    """
    text = str(path)
    if exists(text):
        return Path(text), None
    for mark in re.finditer("#", text):
        source, choice = text[: mark.start()], text[mark.end() :]
        if exists(source):
            return Path(source), choice.strip() or None
    return Path(text), None


def exists(path: Path | str) -> bool:
    """Test whether a file or folder exists.

    Parameters
    ----------
    path : Path or str
        Any text. `Path.exists` would raise an error for a cell that is too long to be a name.

    Returns
    -------
    bool
        True if it exists.
    """
    return os.path.exists(path)  # noqa: PTH110


def beside(path: Path, suffix: str) -> Path:
    """Name an image's companion file, such as dwi.bval for dwi.nii.gz.

    Parameters
    ----------
    path : Path
        The image file.
    suffix : str
        The companion's suffix, with its dot.

    Returns
    -------
    Path
        The companion's path, whether or not it exists.
    """
    uncompressed = re.sub(r"(?i)\.gz$", "", path.name)
    return path.with_name(uncompressed).with_suffix(suffix)


def walk(folder: Path) -> list[str]:
    """List the files under a folder, apart from hidden ones. Links are followed.

    Parameters
    ----------
    folder : Path
        The folder, which is searched with its subfolders.

    Returns
    -------
    list of str
        The paths in a fixed order. They are text, since an archive may have a million.
    """
    found = []
    visited = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        real_parent = os.path.realpath(parent)
        if real_parent in visited:  # a link that leads back
            folders.clear()
            continue
        visited.add(real_parent)
        folders.sort()
        found += [f"{parent}{os.sep}{name}" for name in sorted(names) if not name.startswith(".")]
    return [path for path in found if os.path.isfile(path)]  # noqa: PTH113


def stamp(file: Path | str) -> list[int] | None:
    """Get numbers that change whenever a file does, without reading it.

    Parameters
    ----------
    file : Path or str
        An existing file.

    Returns
    -------
    list of int or None
        Its inode, size and times. None if it changed so recently that these cannot be trusted.
    """
    stat = os.stat(file)  # noqa: PTH116
    has_fine_times = stat.st_ctime_ns % 10**7 != 0
    settled = SETTLED_FINE if has_fine_times else SETTLED_SECONDS
    now = time.time()
    if abs(now - stat.st_ctime) < settled or abs(now - stat.st_mtime) < settled:
        return None
    return [stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]


def files_of(path: Path) -> list[Path]:
    """List the files that an image's values depend on.

    Parameters
    ----------
    path : Path
        An image file or a DICOM folder, without a choice.

    Returns
    -------
    list of Path
        A folder's files, or a file followed by its sidecars and data files.
    """
    if path.is_dir():
        return sorted(Path(file) for file in walk(path))
    companions = [beside(path, suffix) for suffix in SIDECARS]
    if path.suffix.isupper():
        companions += [beside(path, suffix.upper()) for suffix in SIDECARS]
    companions += data_files(path)
    return [path, *(file for file in companions if file != path and exists(file))]


def data_files(path: Path) -> list[Path]:
    """List the files in which a MetaImage or NRRD header says that its voxels lie.

    Parameters
    ----------
    path : Path
        Any image file.

    Returns
    -------
    list of Path
        The one file, the listed files, or those that fit a numbered pattern. The list is empty if
        the voxels are in `path` itself.
    """
    if path.suffix.lower() not in HEADER_BYTES:
        return []
    with path.open("rb") as stream:
        header = os.fsdecode(stream.read(HEADER_BYTES[path.suffix.lower()]))
    field = DATA_FILE.search(header)
    if not field or field[1].upper() == "LOCAL":
        return []
    if field[1].split()[0] == "LIST":
        names = header[field.end() :].strip().splitlines()
        return [path.parent / name.strip() for name in names]
    if pattern := NUMBERED_FILES.fullmatch(field[1]):
        return sorted(path.parent.glob(f"{pattern[1]}[0-9]*{pattern[2]}"))
    return [path.parent / field[1]]


def checksum(path: Path | str) -> str:
    """Compute a checksum of all the files behind a path.

    Parameters
    ----------
    path : Path or str
        An image file or a DICOM folder. A choice after ``#`` makes no difference.

    Returns
    -------
    str
        The SHA-256 of the one file, or of the checksums of the several files.
    """
    source, _ = split_choice(path)
    files = tuple(files_of(source))
    stamps = [stamp(file) for file in files]
    return _checksum(files) if None in stamps else _cached_checksum(files, str(stamps))


def _checksum(files: tuple[Path, ...]) -> str:
    """One checksum for the files."""
    digests = [checksums.of_path(file) for file in files]
    return digests[0] if len(digests) == 1 else checksums.of_value(digests)


@lru_cache(maxsize=16)
def _cached_checksum(files: tuple[Path, ...], _stamps: str) -> str:
    """As `_checksum`, until a file's stamp changes."""
    return _checksum(files)
