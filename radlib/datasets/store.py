"""A dataset's source files: the user's own copies where they are right, else downloads."""

from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from glob import glob
from pathlib import Path

from radlib.datasets.download import download
from radlib.datasets.manifest import Dataset


class Store:
    """`local` lists the user's files. `origins` and `notes` go on the dataset's receipt."""

    def __init__(
        self, dataset: Dataset, downloads: Path, given: Sequence[Path], confirm: Callable
    ) -> None:
        self.dataset, self.downloads, self.confirm = dataset, downloads, confirm
        self.local: list[Path] = []
        self.own: dict[str, Path] = {}
        self.origins: dict[str, str] = {}
        self.notes: list[str] = []
        for path in given:
            self._take(path.expanduser().absolute())

    def note(self, text: str) -> None:
        print(text)
        self.notes.append(text)

    def file(self, name: str) -> Path:
        """A source file by its name in the manifest, checked against its checksum."""
        if name in self.own:
            self.origins[name] = "a local copy"
            return self.own[name]
        self.origins[name] = url = self.dataset.urls[name]
        print(f"Getting {name}")
        return download(url, self.downloads / name, self.dataset.checksums[name], progress=True)

    def matching(self, pattern: str) -> list[Path]:
        return [file for file in self.local if fnmatch(file.name.lower(), pattern.lower())]

    def _take(self, path: Path) -> None:
        """Notes the source files that a user's file or folder holds, and refuses one with none."""
        if not path.exists():
            raise FileNotFoundError(f"{path} is missing.")
        within = sorted(glob("**", root_dir=path, recursive=True))  # noqa: PTH207 (none hidden)
        files = list(filter(Path.is_file, [path, *(path / name for name in within)]))
        self.local += files
        useful = not {file for p in self.dataset.unpacked for file in self.matching(p)}.isdisjoint(
            files
        )
        for name, checksum in self.dataset.checksums.items():
            # A checksum recognises a file that has been moved or renamed.
            for file in (file for file in files if file == path or file.name == Path(name).name):
                fault, named = self.dataset.fault(name, file), file.match(name)
                if (checksum and not fault) or (named and not (fault and self.dataset.versioned)):
                    self.own[name] = file  # the user is asked about a revised one when it is read
                elif named and file == path:
                    raise ValueError(
                        f"{path} is not the published {name}: {fault}. "
                        "It may be cut short. Leave out --from to download it afresh."
                    )
                elif named:
                    self.note(f"{file} is not used: {fault}.")
                useful |= named or self.own.get(name) == file
        if not useful:
            names = [*self.dataset.unpacked, *self.dataset.checksums][:6]
            raise ValueError(
                f"{path} holds nothing of {self.dataset.name}, which is made from files such as: "
                f"{', '.join(names)}."
            )
