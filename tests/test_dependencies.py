"""pyproject.toml declares what is imported and nothing else, and the lock agrees with it."""

import ast
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from radlib.build.parameters import syntax_of
from radlib.build.reference import public_names
from radlib.folders import PACKAGE

ROOT = PACKAGE.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
REQUIRED = PROJECT["dependencies"]
OPTIONAL = [line for extra, lines in EXTRAS.items() if extra != "dev" for line in lines]
USED_WITHOUT_AN_IMPORT = {
    "ipykernel": "papermill starts it",
    "jupyterlab": "the user starts it",
    "pip": "the gland's model is fetched by running it",
    "pyarrow": "pandas reads and writes Parquet with it",
    "pydata-sphinx-theme": "Sphinx loads it",
    "sphinx-book-theme": "Sphinx loads it",
    "sphinx-mathjax-offline": "Sphinx loads it",
}


def names(requirements):
    return {canonicalize_name(Requirement(line).name) for line in requirements}


def imported_packages():
    """The packages that radlib, the notebooks and the book's extension import."""
    nodes = []
    for file in [*PACKAGE.rglob("*.py"), *ROOT.glob("book/_ext/*.py")]:
        nodes += ast.walk(ast.parse(file.read_text("utf-8")))
    for notebook in [*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("notebooks/[!.]*/*.ipynb")]:
        nodes += syntax_of(notebook)
    modules = set()
    for node in nodes:
        if isinstance(node, ast.Import):
            modules |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            modules.add(node.module.partition(".")[0])
    providers = packages_distributions()
    modules -= {"radlib", *sys.stdlib_module_names}
    return names(providers.get(module, [module])[0] for module in modules)


def test_what_is_declared_is_what_is_imported():
    assert names(REQUIRED + OPTIONAL) == imported_packages() | set(USED_WITHOUT_AN_IMPORT)


def test_each_requirement_is_locked_within_its_bounds():
    lines = (ROOT / "requirements.lock").read_text("utf-8").splitlines()
    locked = [Requirement(line) for line in lines]
    for wanted in map(Requirement, REQUIRED + OPTIONAL + EXTRAS["dev"]):
        if wanted.name not in ("radlib", "pip"):
            pins = [pin for pin in locked if pin.name == canonicalize_name(wanted.name)]
            versions = [exact.version for pin in pins for exact in pin.specifier]
            assert versions, f"{wanted.name} is not in the lock."
            assert all(version in wanted.specifier for version in versions), wanted


@pytest.mark.slow
def test_every_public_name_imports_without_the_extras():
    """Rendering the reference imports them all."""
    always_installed = {"radlib", "packaging", "platformdirs", "requests", "urllib3"}
    absent = names(OPTIONAL + EXTRAS["dev"]) - always_installed
    providers = packages_distributions()
    modules = [module for module, packages in providers.items() if names(packages) <= absent]
    lines = [f"import sys; sys.modules.update(dict.fromkeys({modules}))"]
    lines += [f"from {package} import *" for package in public_names()]
    finished = subprocess.run([sys.executable, "-c", "\n".join(lines)], capture_output=True)
    assert finished.returncode == 0, finished.stderr.decode()
