"""What data_manifest/datasets says of each public dataset."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from radlib.folders import source_folder


@dataclass(frozen=True)
class Dataset:
    """`urls` and `checksums` go by a file's name, and a checksum is None where none is known.

    A name with no URL is a file inside an archive. `makes` are the top-level names that a fetch
    writes, `unpacked` are patterns of further file names that a user's own copy may hold, and
    `counts` are what the source is known to contain.
    """

    name: str
    title: str
    size: str
    licence: str
    credit: str
    makes: list[str]
    urls: dict[str, str]
    checksums: dict[str, str | None]
    services: dict[str, str] = field(default_factory=dict)
    libraries: list[str] = field(default_factory=list)
    unpacked: list[str] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    versioned: bool = True

    def describe(self) -> str:
        addresses = [*self.urls.values(), *self.services.values()]
        hosts = dict.fromkeys(address.split("/")[2] for address in addresses)
        return (
            f"{self.title}\n  Size:    {self.size}\n  Licence: {self.licence}\n"
            f"  Credit:  {self.credit}\n  From:    {', '.join(hosts)}"
        )

    def fault(self, name: str, file: Path) -> str:
        """How `file` differs from the source file of that name, if it is known to."""
        import pooch

        if not (known := self.checksums[name]):
            return ""
        algorithm = known.partition(":")[0]
        found = f"{algorithm}:{pooch.file_hash(file, algorithm)}"
        return "" if found == known else f"its checksum is {found}, not {known}"

    def check_count(self, what: str, found: int) -> None:
        if found != self.counts[what]:
            raise ValueError(
                f"{self.name} should have {self.counts[what]} {what}, but the files give {found}."
            )


def dataset_names() -> list[str]:
    return sorted(file.stem for file in source_folder().glob("data_manifest/datasets/*.toml"))


def read_dataset(typed: str) -> Dataset:
    name = typed.strip().lower().replace("_", "-")
    if name not in dataset_names():
        raise ValueError(
            f"There is no dataset {typed!r} to fetch. Choose from {', '.join(dataset_names())}."
        )
    manifest = source_folder() / "data_manifest" / "datasets" / f"{name}.toml"
    entry = tomllib.loads(manifest.read_text(encoding="utf-8"))
    urls: dict[str, str] = {}
    checksums = entry.pop("members", {})
    for source in entry.pop("sources"):
        urls |= {file: source["url"].format(file=file) for file in source["files"]}
        checksums |= source["files"]
    known = {file: checksum or None for file, checksum in checksums.items()}
    return Dataset(name=name, urls=urls, checksums=known, **entry)
