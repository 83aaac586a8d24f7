"""IBSI's phantoms and reference values for filters."""

import gzip
from pathlib import Path

from radlib.datasets.store import Store

MAP_SUFFIX = "-ValidCRM.nii"


def make(store: Store, folder: Path) -> None:
    """Arrange IBSI's files for filters, with the maps compressed and commas in the table.

    Parameters
    ----------
    store : Store
        Gives the source files.
    folder : Path
        An empty folder, which gets phantoms/, response_maps/ and reference_values.csv.
    """
    for source in store.dataset.urls:
        name, content = Path(source).name, store.file(source).read_bytes()
        if name.endswith(MAP_SUFFIX):
            name = f"response_maps/{name.removesuffix(MAP_SUFFIX)}.nii.gz"
            content = gzip.compress(content, 1, mtime=0)
        elif name.endswith(".csv"):
            content = content.replace(b";", b",")
        elif source.startswith("ibsi_2_digital_phantom/"):
            name = f"phantoms/{name}"
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
