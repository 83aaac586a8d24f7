"""One examination of PROSTATEx-2, for the lessons."""

from pathlib import Path

from radlib.datasets import prostatex2
from radlib.datasets.store import Store


def make(store: Store, folder: Path) -> None:
    """Make the PROSTATEx-2 dataset for the patient ProstateX-0000 alone.

    Parameters
    ----------
    store : Store
        Gives the source files.
    folder : Path
        An empty folder, which gets cohort.csv and the images.
    """
    prostatex2.make(store, folder, only="ProstateX-0000")
