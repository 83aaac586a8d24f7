"""One examination of PROSTATEx-2, for the lessons."""

from pathlib import Path

from radlib.datasets import prostatex2
from radlib.datasets.store import Store


def make(store: Store, folder: Path) -> None:
    prostatex2.make(store, folder, only="ProstateX-0000")
