"""Where the book's source, the public data and the output are."""

import os
from pathlib import Path

PACKAGE = Path(__file__).parent
SOURCE_PARTS = ("book", "data_manifest", "notebooks")


def source_folder() -> Path:
    """Find the folder that holds ``book``, ``data_manifest`` and ``notebooks``.

    Returns
    -------
    pathlib.Path
        The folder that the environment variable ``RADLIB_SOURCE`` names. Without that, it is the
        copy that came with the installed package, or the checkout that radlib runs from.

    Examples
    --------
    >>> (source_folder() / "notebooks").is_dir()
    True
    """
    if chosen := os.environ.get("RADLIB_SOURCE"):
        return Path(chosen)
    return shipped_folder()


def checked_source(source: Path | None) -> Path:
    """Check that a folder which the user chose is a copy of the book's source.

    Parameters
    ----------
    source : pathlib.Path or None
        The folder. None means the one that `source_folder` finds.

    Returns
    -------
    pathlib.Path
        The folder's absolute path.
    """
    source = (source or source_folder()).resolve()
    if missing := [part for part in SOURCE_PARTS if not (source / part).is_dir()]:
        raise FileNotFoundError(
            f"{source} is not a copy of the book, because it has no folder named "
            f"{' or '.join(missing)}. Make a copy with `radlib init DIR`, and give it as --source."
        )
    return source


def shipped_folder() -> Path:
    """Find the book and the project's files that came with this copy of radlib.

    Returns
    -------
    pathlib.Path
        The folder inside the installed package, or the checkout that radlib runs from.
    """
    packaged = PACKAGE / "_source"
    return packaged if packaged.is_dir() else PACKAGE.parent


def data_folder() -> Path | None:
    """Find the folder of public datasets, which ``radlib fetch`` fills.

    Returns
    -------
    pathlib.Path or None
        The folder that the environment variable ``RADLIB_DATA`` names, or None if it is not set.

    Examples
    --------
    >>> folder = data_folder()
    >>> has_ibsi_data = folder is not None and (folder / "ibsi").is_dir()
    """
    chosen = os.environ.get("RADLIB_DATA")
    return Path(chosen) if chosen else None


def out_folder() -> Path:
    """Find the folder for all that a notebook writes: records, phantoms and finished cases.

    Returns
    -------
    pathlib.Path
        The folder that the environment variable ``RADLIB_OUT`` names. Without that, it is
        ``build`` in the current folder.

    Examples
    --------
    >>> (out_folder() / "ledger.csv").name
    'ledger.csv'
    """
    return Path(os.environ.get("RADLIB_OUT") or "build")
