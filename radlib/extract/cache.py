"""Finished cases on disk, each with a record of the cells and files that it was made from."""

import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from radlib import checksums
from radlib.cohorts.case import Case
from radlib.extract.rows import Block, as_block
from radlib.folders import out_folder
from radlib.imaging.files import checksum, exists
from radlib.outputs import whole_file
from radlib.recipes.recipe import Recipe

LOADED = checksums.read_source()


@dataclass(frozen=True)
class Measured:
    """A case's rows, and for each column that the recipe looked at, its cell and checksum."""

    rows: Block
    inputs: dict[str, dict[str, str]]


class _WatchedCells(Mapping[str, str]):
    """Notes each cell that a recipe looks at, so that mending a label repeats no extraction."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.seen: dict[str, dict[str, str]] = {}

    def __getitem__(self, column: str) -> str:
        if column not in self.seen:
            self.seen[column] = _fingerprint(self.case, column)
        return self.case.cells[column]

    def __iter__(self) -> Iterator[str]:
        return iter(self.case.cells)

    def __len__(self) -> int:
        return len(self.case.cells)


def _fingerprint(case: Case, column: str) -> dict[str, str]:
    if not case.has(column):
        return {}
    if not case.on_disk(column):
        return {"cell": case.text(column)}
    return {"cell": case.text(column), "sha256": checksum(case.path(column))}


def measure(case: Case, recipe: Recipe, settings: Any) -> Measured:
    cells = _WatchedCells(case)
    result = recipe.measure(replace(case, cells=cells), settings)
    return Measured(as_block(result), cells.seen)


def folder_for(recipe: str, settings: Any) -> Path:
    """Another folder after any change to the settings, a file they name, or code that measures."""
    values = asdict(settings)
    paths = [value for value in values.values() if isinstance(value, str | Path) and exists(value)]
    modules = (f"radlib.recipes.{recipe}", __name__)
    key = [
        values,
        [checksum(path) for path in paths if Path(path).is_file()],
        # The source on disk may have been edited since this process loaded it. Both count.
        checksums.of_code(*modules),
        checksums.of_code(*modules, source=LOADED),
        checksums.versions(*checksums.IMAGE_PACKAGES),
    ]
    return out_folder().absolute() / "cache" / f"{recipe}-{checksums.of_value(key)[:24]}"


def entry_of(case: Case, folder: Path) -> Path:
    return folder / f"{checksums.of_value([case.case_id, case.folder])[:32]}.npz"


def recall(case: Case, entry: Path) -> Measured | None:
    """What was kept for this case, if all that it was made from is unchanged."""
    try:
        with entry.open("rb") as stream, np.load(stream) as saved:
            if saved.zip.testzip():
                return None
            names, others, inputs = json.loads(zlib.decompress(saved["facts"].tobytes()))
            kept = Measured(Block(names, saved["floats"], others), inputs)
    except Exception:  # missing, or damaged in any way
        return None
    unchanged = all(_fingerprint(case, column) == was for column, was in kept.inputs.items())
    return kept if unchanged else None


def keep(measured: Measured, entry: Path) -> None:
    """Where nothing can be written, as in a read-only container, the run goes on without."""
    rows = measured.rows
    facts = zlib.compress(json.dumps([rows.names, rows.others, measured.inputs]).encode(), 1)
    with suppress(OSError), whole_file(entry) as draft:
        np.savez(draft, facts=np.frombuffer(facts, np.uint8), floats=rows.floats)
