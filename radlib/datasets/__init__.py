"""`radlib fetch`: from a public source to a folder that the book reads.

Each dataset has a manifest in data_manifest/datasets and a module here, whose `make(store, folder)`
turns the source's files into the dataset.
"""

import shutil
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from radlib.datasets import receipt
from radlib.datasets.manifest import Dataset, read_dataset
from radlib.datasets.store import Store


def fetch(
    dataset: str, data: Path, *, local: Sequence[Path] = (), confirm: Callable[[str], bool]
) -> Path:
    """Puts a dataset in `data`, taking from the `local` files and folders what they hold.

    Nothing is downloaded or written until `confirm` accepts the size and licence. No file that is
    already in the dataset's folder is ever replaced.
    """
    wanted = read_dataset(dataset)
    data = data.expanduser().absolute()
    folder = data / wanted.name
    if receipt.is_complete(wanted, folder):
        return folder
    _check_libraries(wanted)
    downloads = data / f".fetching-{wanted.name}"
    store = Store(wanted, downloads, local, confirm)
    if not confirm(f"{wanted.describe()}\nFetch it into {folder}?"):
        raise ValueError("Nothing was fetched.")

    downloads.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=downloads) as scratch:
        draft = Path(scratch, wanted.name)
        draft.mkdir()
        import_module(f"{__name__}.{wanted.name.replace('-', '_')}").make(store, draft)
        receipt.install(store, draft, folder)
    if not any(file.resolve().is_relative_to(downloads.resolve()) for file in store.local):
        shutil.rmtree(downloads)
    print(f"{wanted.name} is in {folder}. `radlib build --data` with {data} now uses it.")
    return folder


def _check_libraries(dataset: Dataset) -> None:
    if missing := [name for name in ("pooch", *dataset.libraries) if not find_spec(name)]:
        raise OSError(
            f"Fetching {dataset.name} needs {' and '.join(missing)}. Install radlib's fetch extra: "
            'in a checkout, `pip install ".[fetch]"`; otherwise, repeat the command that '
            'installed radlib with "radlib[fetch]" for its name.'
        )
