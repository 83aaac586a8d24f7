"""Writes a file, or a set of files, whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from radlib import checksums
from radlib.outputs.listing import (
    LIST,
    check_replaceable,
    list_line,
    listed_files,
    own_among,
    read_list,
)
from radlib.outputs.swap import clear_abandoned_drafts, staging, swap, swap_lock

BOOKKEEPING = ".radlib-"  # how the names of lists and locks begin


@contextmanager
def output_files(
    folder: Path, force: bool = False, replaces: Iterable[Path] = ()
) -> Iterator[Path]:
    """Write several files that change together, or not at all.

    Fill the draft folder that this yields, from any process. When the `with` block ends well,
    its files and subfolders take their places in `folder`. If the block raises an exception, or
    any file cannot be put in place, `folder` keeps the files that it had.

    Parameters
    ----------
    folder : Path
        The output folder. It is made if it is missing, and its other files are kept.
    force : bool, default False
        Also replace files that radlib did not write, or that were edited since.
    replaces : iterable of Path, optional
        An earlier run's files in `folder`, to remove in the same step even if no new file has
        their name. Any that the user wrote or edited are kept. It is read when the block ends.

    Yields
    ------
    Path
        An empty draft folder, as an absolute path.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as out:
    ...     with output_files(Path(out)) as draft:
    ...         (draft / "model.json").touch()
    ...         (draft / "report.html").touch()
    ...     sorted(file.name for file in Path(out).glob("[!.]*"))
    ['model.json', 'report.html']
    """
    folder = folder.absolute()
    with staging(folder) as stage:
        draft = stage / "new"
        yield draft
        lines = {}
        for file in sorted(draft.rglob("*")):
            if file.is_file() and not file.name.startswith(BOOKKEEPING):
                name = file.relative_to(draft).as_posix()
                lines[name] = list_line(checksums.of_path(file), name)
        with swap_lock(folder):
            clear_abandoned_drafts(folder)
            check_replaceable([folder / name for name in lines], force)
            earlier = {path.absolute().relative_to(folder).as_posix() for path in replaces}
            unwanted = own_among(folder / name for name in sorted(earlier - set(lines)))
            stale = [file.relative_to(folder).as_posix() for file in unwanted]
            with _listing(folder, lines, superseded=earlier | set(lines)):
                swap(stage, lines, stale)


@contextmanager
def output_file(path: Path, force: bool = False) -> Iterator[Path]:
    """Write one file, whole or not at all, where the user may have a file of their own.

    Parameters
    ----------
    path : Path
        The file to write.
    force : bool, default False
        Replace it even if radlib did not write it, or it was edited since.

    Yields
    ------
    Path
        A draft of the same name, which takes the place of `path` when the block ends well.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as out:
    ...     with output_file(Path(out, "answer.txt")) as draft:
    ...         _ = draft.write_text("42")
    ...     Path(out, "answer.txt").read_text()
    '42'
    """
    check_replaceable([path], force)
    with output_files(path.parent, force) as draft:
        yield draft / path.name


@contextmanager
def output_folder(folder: Path, force: bool = False) -> Iterator[Path]:
    """Write files that take the place of all that radlib had put in a folder.

    This is `output_files` for a folder with one purpose, such as a site. The user's files there
    are kept.

    Parameters
    ----------
    folder : Path
        The output folder.
    force : bool, default False
        Also replace files that radlib did not write, or that were edited since.

    Yields
    ------
    Path
        An empty draft folder.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as out:
    ...     for page in ("old.html", "new.html"):
    ...         with output_folder(Path(out)) as draft:
    ...             (draft / page).touch()
    ...     [file.name for file in Path(out).glob("*.html")]
    ['new.html']
    """
    with output_files(folder, force, replaces=listed_files(folder)) as draft:
        yield draft


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Write one file, whole or not at all, in a place that only radlib uses, such as a cache.

    Parameters
    ----------
    path : Path
        The file to write. Whatever is there is replaced.

    Yields
    ------
    Path
        A draft beside it, which takes the place of `path` when the block ends well.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as cache:
    ...     with whole_file(Path(cache, "entry.json")) as draft:
    ...         draft.touch()
    ...     [file.name for file in Path(cache).iterdir()]
    ['entry.json']
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".partial-{uuid4().hex[:8]}{''.join(path.suffixes[-2:])}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _listing(folder: Path, lines: dict[str, str], superseded: set[str]) -> Iterator[None]:
    """List the new files before a swap, in case it is killed, and unlist the old ones after it."""
    path = folder / LIST
    kept = [line for line, name in read_list(folder).items() if name not in superseded]
    path.touch()
    size_before = path.stat().st_size
    try:
        with path.open("a", encoding="utf-8") as listing:
            listing.writelines(lines.values())
        yield
    except BaseException:
        os.truncate(path, size_before)
        raise
    # The swap is done, and a line too many does no harm.
    with suppress(OSError), whole_file(path) as draft:
        draft.write_text("".join([*kept, *lines.values()]), "utf-8")
