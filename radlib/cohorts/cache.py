"""Finished cases on disk, each with a record of the cells and files that it was made from."""

import json
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from radlib import checksums
from radlib.cohorts.case import Case
from radlib.folders import out_folder
from radlib.imaging.files import checksum, exists
from radlib.outputs import whole_file

LOADED = checksums.read_source()

# For each column that a job read: its "cell", and its "sha256" if the cell names a file.
Inputs = dict[str, dict[str, str]]


@dataclass(frozen=True)
class Cache:
    """A folder that holds one job's result for each case. Make it with `cache_for`.

    Attributes
    ----------
    folder : Path
        Where the results are kept.
    kind : type
        The dataclass that the job returns. Each field is a NumPy array or a value that JSON can
        hold. Nothing is pickled, so opening a cache cannot run code.
    """

    folder: Path
    kind: type

    def run(self, job: Callable[[Case], Any], case: Case) -> tuple[Any, Inputs, bool]:
        """Run a job on a case, unless its result is kept and its inputs are unchanged.

        Parameters
        ----------
        job : callable
            Takes the case and returns an instance of `kind`.
        case : Case
            The case.

        Returns
        -------
        value : object
            The job's result.
        inputs : dict
            The cell, and the checksum of any file, of each column that the job read.
        reused : bool
            Whether the result came from the cache.
        """
        identity = {name: value for name, value in vars(case).items() if name != "cells"}
        entry = self.folder / f"{checksums.of_value(identity)[:32]}.npz"
        if kept := self._load(entry):
            value, inputs = kept
            if all(_fingerprint(case, column) == before for column, before in inputs.items()):
                return value, inputs, True
        cells = _WatchedCells(case)
        value = job(replace(case, cells=cells))
        _save(entry, value, cells.inputs)
        return value, cells.inputs, False

    def _load(self, entry: Path) -> tuple[Any, Inputs] | None:
        """The value and inputs in an entry, or None if it is missing or damaged in any way."""
        try:
            with entry.open("rb") as stream, np.load(stream) as saved:
                if saved.zip.testzip():
                    return None
                arrays = dict(saved)
            plain, inputs = json.loads(zlib.decompress(arrays.pop("_json").tobytes()))
            return self.kind(**plain, **arrays), inputs
        except Exception:
            return None


def cache_for(name: str, kind: type, modules: Sequence[str], settings: Any = None) -> Cache:
    """Give the cache of one job with one choice of settings.

    The folder is another one after any change to the settings, to a file that they name, to the
    job's code or to the numerical libraries.

    Parameters
    ----------
    name : str
        The start of the folder's name.
    kind : type
        The dataclass that the job returns.
    modules : sequence of str
        The modules of radlib that hold the job's code. All that they import counts too.
    settings : dataclass, optional
        The job's settings.

    Returns
    -------
    Cache
        A cache under ``cache`` in the output folder, which is ``$RADLIB_OUT`` or ``build``.
    """
    values = {} if settings is None else asdict(settings)
    paths = [value for value in values.values() if isinstance(value, str | Path) and exists(value)]
    key = [
        values,
        [checksum(path) for path in paths if Path(path).is_file()],
        # The source on disk may have been edited since this process loaded it. Both count.
        checksums.of_code(*modules, __name__),
        checksums.of_code(*modules, __name__, source=LOADED),
        checksums.versions(*checksums.IMAGE_PACKAGES),
    ]
    return Cache(out_folder().absolute() / "cache" / f"{name}-{checksums.of_value(key)[:24]}", kind)


class _WatchedCells(Mapping[str, str]):
    """Notes each cell that a job reads, so that correcting a label repeats no extraction."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.inputs: Inputs = {}

    def __getitem__(self, column: str) -> str:
        if column not in self.inputs:
            self.inputs[column] = _fingerprint(self.case, column)
        return self.case.cells[column]

    def __iter__(self) -> Iterator[str]:
        return iter(self.case.cells)

    def __len__(self) -> int:
        return len(self.case.cells)


def _fingerprint(case: Case, column: str) -> dict[str, str]:
    """A cell's text, and the checksum of the file that it names."""
    if not case.has(column):
        return {}
    if not case.on_disk(column):
        return {"cell": case.text(column)}
    return {"cell": case.text(column), "sha256": checksum(case.path(column))}


def _save(entry: Path, value: Any, inputs: Inputs) -> None:
    """Write an entry. Where nothing can be written, the run goes on without a cache."""
    fields = vars(value)
    arrays: dict[str, Any] = {
        name: field for name, field in fields.items() if isinstance(field, np.ndarray)
    }
    plain = {name: field for name, field in fields.items() if name not in arrays}
    compressed = zlib.compress(json.dumps([plain, inputs]).encode(), 1)
    with suppress(OSError), whole_file(entry) as draft:
        np.savez(draft, _json=np.frombuffer(compressed, np.uint8), **arrays)
