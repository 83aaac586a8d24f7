"""Moving a finished dataset into the data folder, with a record of what was put there."""

import json
import os
import shutil
from datetime import date
from pathlib import Path

from radlib import checksums
from radlib.datasets.manifest import Dataset
from radlib.datasets.store import Store

RECEIPT = "fetched.json"


def is_complete(dataset: Dataset, folder: Path) -> bool:
    """Whether an earlier fetch left nothing to do. Refuses to mix with files of another origin."""
    if not (folder / RECEIPT).exists():
        if folder.is_file():
            raise FileExistsError(f"{folder} is a file, and {dataset.name} needs a folder there.")
        if taken := [name for name in dataset.makes if os.path.lexists(folder / name)]:
            raise FileExistsError(
                f"{folder} already has {', '.join(taken)}, which `radlib fetch` did not put there. "
                "Nothing was changed. Move them away, or choose another --data."
            )
        return False
    try:
        files = json.loads((folder / RECEIPT).read_bytes())["files"]
    except (ValueError, KeyError) as error:
        raise ValueError(f"{folder / RECEIPT} is damaged. Move {folder} away first.") from error
    present = [name for name in files if (folder / name).exists()]
    if edited := [name for name in present if checksums.of_path(folder / name) != files[name]]:
        print(
            f"Changed since the fetch, and left alone: {_some(edited)}. "
            "To restore a file, delete it and fetch again."
        )
    if missing := sorted(files.keys() - present):
        print(f"Missing from {folder}: {_some(missing)}.")
    else:
        print(f"{dataset.name} is already in {folder}.")
    return not missing


def install(store: Store, draft: Path, folder: Path) -> None:
    """Moves in the files that `folder` lacks."""
    # Deepest first, so that a cohort table never appears before its images.
    files = sorted(filter(Path.is_file, draft.rglob("*")), key=lambda file: -len(file.parts))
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
            Path(shutil.move(file, target.with_name(f".partial-{target.name}"))).rename(target)


def _some(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if names[5:] else "")
