"""Moving a finished dataset into the data folder, with a receipt for what was put there."""

import json
import os
import shutil
from datetime import date
from pathlib import Path

from radlib import checksums
from radlib.datasets.catalogue import RECEIPT
from radlib.datasets.manifest import Dataset
from radlib.datasets.store import Store


def report_changes(dataset: Dataset, folder: Path) -> None:
    """Print which files have changed or gone since a fetch, and refuse a folder of other origin.

    Parameters
    ----------
    dataset : Dataset
        The dataset that is to be fetched.
    folder : Path
        Its folder, which need not exist.
    """
    if not (folder / RECEIPT).exists():
        _check_free(dataset, folder)
        return
    files = _fetched_files(folder)
    present = [name for name in files if (folder / name).exists()]
    if edited := [name for name in present if checksums.of_path(folder / name) != files[name]]:
        print(
            "These files have changed since the fetch, and were not replaced: "
            f"{_first_few(edited)}. To restore a file, delete it and fetch again."
        )
    if missing := sorted(files.keys() - present):
        print(f"Missing from {folder}: {_first_few(missing)}.")


def is_complete(folder: Path) -> bool:
    """Test whether an earlier fetch has left nothing to do.

    Parameters
    ----------
    folder : Path
        A dataset's folder, which need not exist.

    Returns
    -------
    bool
        True if it has a receipt, and every file on the receipt.
    """
    if not (folder / RECEIPT).exists():
        return False
    return all((folder / name).exists() for name in _fetched_files(folder))


def install(store: Store, draft: Path, folder: Path) -> None:
    """Write a finished dataset's receipt, and move in the files that its folder lacks.

    Parameters
    ----------
    store : Store
        The store that the dataset was made from, with its origins and notes.
    draft : Path
        The temporary folder in which it was made.
    folder : Path
        The dataset's folder. If it does not exist, it appears whole.
    """
    # Deepest first, so that a cohort table never appears before its images.
    files = [path for path in draft.rglob("*") if path.is_file()]
    files.sort(key=lambda file: len(file.parts), reverse=True)
    record = {
        "title": store.dataset.title,
        "licence": store.dataset.licence,
        "credit": store.dataset.credit,
        "date": date.today().isoformat(),
        "sources": store.origins,
        "notes": store.notes,
        "files": {file.relative_to(draft).as_posix(): checksums.of_path(file) for file in files},
    }
    (draft / RECEIPT).write_text(json.dumps(record, indent=1))
    if not folder.exists():
        draft.rename(folder)
        return
    for file in [draft / RECEIPT, *files]:
        target = folder / file.relative_to(draft)
        if not os.path.lexists(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            # `folder` may be a link to another disk, where a move is a copy that can stop halfway.
            partial = target.with_name(f".partial-{target.name}")
            shutil.move(file, partial)
            partial.rename(target)


def _check_free(dataset: Dataset, folder: Path) -> None:
    """Refuse to mix the dataset with files that no fetch put there."""
    if folder.is_file():
        raise FileExistsError(
            f"{folder} is a file, and {dataset.name} needs a folder there. Move the file away, or "
            "choose another --data."
        )
    if taken := [name for name in dataset.makes if os.path.lexists(folder / name)]:
        raise FileExistsError(
            f"{folder} already has {', '.join(taken)}, which `radlib fetch` did not put there. "
            "Nothing was changed. Move them away, or choose another --data."
        )


def _fetched_files(folder: Path) -> dict[str, str]:
    """The checksum of each file on the folder's receipt."""
    try:
        return json.loads((folder / RECEIPT).read_bytes())["files"]
    except (ValueError, KeyError) as error:
        raise ValueError(
            f"{folder / RECEIPT} is damaged. Move {folder} away, and fetch again."
        ) from error


def _first_few(names: list[str]) -> str:
    """A list of names, shortened for a message."""
    more = f" and {len(names) - 5} more" if len(names) > 5 else ""
    return ", ".join(names[:5]) + more
