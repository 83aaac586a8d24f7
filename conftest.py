"""Fixtures for the tests, and for the examples in radlib's docstrings."""

import os
from pathlib import Path

import pytest

pytest_plugins = ["tests.rederiving"]

# Taken out of the environment, so that only a test that asks for `data` meets real data.
DATA = os.environ.get("RADLIB_DATA") and Path(os.environ["RADLIB_DATA"]).resolve()


def pytest_collection_modifyitems(items):
    """Start with the files that have slow tests, so that no worker is left with one at the end."""
    slow_files = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in slow_files)


@pytest.fixture(scope="session", autouse=True)
def isolated_folders(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("RADLIB_DATA", raising=False)
        patch.delenv("RADLIB_SOURCE", raising=False)
        patch.setenv("RADLIB_OUT", str(tmp_path_factory.mktemp("out")))
        yield


@pytest.fixture(scope="session")
def unavailable():
    """Skips a test that lacks something, except in CI, where nothing may skip."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture(scope="session")
def data(unavailable):
    """`data("ibsi")` is that dataset's folder; `data()` is the folder of them all."""

    def find(name=""):
        if not DATA or not (DATA / name).exists():
            unavailable(f"needs real data: set RADLIB_DATA to a folder that holds {name or 'it'}")
        return (DATA / name).resolve()

    return find


@pytest.fixture(autouse=True)
def examples_run_in_an_empty_folder(request):
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
