"""Puts a set of new files in the place of the old ones, or leaves the old ones as they were.

No file system renames several files in one step. So each set is staged in a hidden folder::

    .radlib-draft-1a2b3c4d/
        lock        held by the run that is writing, which shows that it is alive
        new/        the new files
        old/        the files that they replace, during the swap
        swapping    the new files' names; it exists only during the swap

Every old file is moved out before any new one is moved in, so the two never lie side by side. If
a move fails, the moves are undone. If the run is killed, the next run to write there undoes them.
"""

import json
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from radlib.outputs.listing import LIST, own_among

STAGE = ".radlib-draft-"
JOURNAL = "swapping"


def swap_lock(folder: Path) -> FileLock:
    """Give the lock that runs wait for, briefly, before they change a folder's files or its list.

    Parameters
    ----------
    folder : Path
        The folder.

    Returns
    -------
    filelock.FileLock
        The lock, not yet taken.
    """
    return FileLock(folder.resolve() / f"{LIST}.lock", is_singleton=True)


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """Make a hidden folder to stage files in, and remove it after the `with` block.

    Parameters
    ----------
    folder : Path
        The output folder.

    Yields
    ------
    Path
        The hidden folder, which holds an empty folder ``new``.
    """
    stage = folder / f"{STAGE}{uuid4().hex[:8]}"
    alive = FileLock(stage / "lock")
    folder.mkdir(parents=True, exist_ok=True)
    with swap_lock(folder):
        clear_abandoned_drafts(folder)
        (stage / "new").mkdir(parents=True)
        alive.acquire()
    try:
        yield stage
    finally:
        with swap_lock(folder):
            alive.release()
            if not (stage / JOURNAL).exists():  # otherwise it still holds old files
                shutil.rmtree(stage, ignore_errors=True)


def swap(stage: Path, new: Collection[str], stale: Collection[str]) -> None:
    """Move the staged files into the output folder. The caller holds its `swap_lock`.

    Parameters
    ----------
    stage : Path
        A folder from `staging`.
    new : collection of str
        The staged files, as paths from ``new``.
    stale : collection of str
        Files to remove from the output folder, as paths from it.
    """
    folder = stage.parent
    if len(new) == 1 and not stale:  # one rename cannot fail half way
        (name,) = new
        _move(stage / "new" / name, folder / name)
        return
    (stage / "names").write_text(json.dumps(list(new)))
    (stage / "names").replace(stage / JOURNAL)
    try:
        for name in [*new, *stale]:
            if (folder / name).is_file():
                _move(folder / name, stage / "old" / name)
        for name in new:
            _move(stage / "new" / name, folder / name)
        (stage / JOURNAL).unlink()
    except BaseException:  # Ctrl-C too
        _undo(stage)
        raise
    _remove_empty_folders(folder, stale)


def clear_abandoned_drafts(folder: Path) -> None:
    """Remove the drafts of runs that were killed, and undo any swap that one left half done.

    Parameters
    ----------
    folder : Path
        The output folder.
    """
    with swap_lock(folder):
        for stage in folder.glob(f"{STAGE}*"):
            try:
                with FileLock(stage / "lock", blocking=False):
                    _undo(stage)
            except (Timeout, PermissionError):  # its run is alive, or is another user's
                continue
            shutil.rmtree(stage, ignore_errors=True)


def _undo(stage: Path) -> None:
    """Reverse the moves of an unfinished swap. It is safe to interrupt this and call it again."""
    if not (stage / JOURNAL).exists():
        return
    folder = stage.parent
    new = json.loads((stage / JOURNAL).read_text())
    moved_in = [folder / name for name in new if not (stage / "new" / name).exists()]
    for file in own_among(moved_in):  # the user may have edited one since the run was killed
        _move(file, stage / "new" / file.relative_to(folder))
    for file in list((stage / "old").rglob("*")):
        home = folder / file.relative_to(stage / "old")
        if not file.is_dir() and not home.exists():
            _move(file, home)
    (stage / JOURNAL).unlink()
    _remove_empty_folders(folder, new)


def _move(file: Path, destination: Path) -> None:
    """Rename a file, making the folders that it needs."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    file.replace(destination)


def _remove_empty_folders(folder: Path, names: Collection[str]) -> None:
    """Remove the subfolders that held these files, if nothing is left in them."""
    for name in names:
        with suppress(OSError):  # at the first folder that is not empty
            for parent in Path(name).parents[:-1]:
                (folder / parent).rmdir()
