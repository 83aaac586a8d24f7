"""What data_manifest/datasets says of each public dataset."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from radlib.folders import source_folder


@dataclass(frozen=True)
class Dataset:
    """A public dataset, as its manifest describes it.

    Attributes
    ----------
    name : str
        What `radlib fetch` calls it, which is also its folder's name.
    title, size, licence, credit : str
        What the user is shown before the download.
    makes : list of str
        The files and folders that a fetch writes at the top of that folder.
    urls : dict
        Each source file's address, by the file's name.
    checksums : dict
        Each source file's checksum, or None where none is known. A name that has no address is a
        file inside an archive.
    services : dict
        The addresses of services that are queried, such as a bucket of images.
    libraries : list of str
        The optional libraries that the fetch imports.
    unpacked : list of str
        Patterns for the names of further files that a user's own copy may hold.
    counts : dict
        How many tumours, centres or other things the source is known to contain.
    versioned : bool
        False if the source revises its files in place, so that a checksum may go out of date.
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
        """Describe the download for the user to accept.

        Returns
        -------
        str
            The title, size, licence, credit and hosts, on a line each.
        """
        addresses = [*self.urls.values(), *self.services.values()]
        hosts = dict.fromkeys(address.split("/")[2] for address in addresses)
        return (
            f"{self.title}\n  Size:    {self.size}\n  Licence: {self.licence}\n"
            f"  Credit:  {self.credit}\n  From:    {', '.join(hosts)}"
        )

    def checksum_mismatch(self, name: str, file: Path) -> str:
        """Compare a file with the published source file.

        Parameters
        ----------
        name : str
            The source file's name in the manifest.
        file : Path
            The file to compare.

        Returns
        -------
        str
            A clause that gives both checksums. It is blank if they agree, or if none is known.
        """
        import pooch

        if not (known := self.checksums[name]):
            return ""
        algorithm = known.partition(":")[0]
        found = f"{algorithm}:{pooch.file_hash(file, algorithm)}"
        return "" if found == known else f"its checksum is {found}, not {known}"

    def check_count(self, what: str, found: int) -> None:
        """Raise a ValueError unless the files give as many things as the manifest says.

        Parameters
        ----------
        what : str
            A key of `counts`, such as "tumours".
        found : int
            How many the files give.
        """
        if found != self.counts[what]:
            raise ValueError(
                f"{self.name} should have {self.counts[what]} {what}, but the files give {found}."
            )


def dataset_names() -> list[str]:
    """List the datasets that can be fetched.

    Returns
    -------
    list of str
        Their names, in alphabetical order.

    Examples
    --------
    >>> "prostatex2" in dataset_names()
    True
    """
    return sorted(file.stem for file in source_folder().glob("data_manifest/datasets/*.toml"))


def read_dataset(typed: str) -> Dataset:
    """Read a dataset's manifest.

    Parameters
    ----------
    typed : str
        The dataset's name. Letter case does not matter, and an underscore may stand for a hyphen.

    Returns
    -------
    Dataset
        What the manifest says.
    """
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
