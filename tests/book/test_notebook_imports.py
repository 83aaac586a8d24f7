"""Notebooks take from radlib only the names that a package lists in its `__all__`."""

import ast

import nbformat
import pytest

from radlib.build.parameters import syntax_of
from radlib.build.reference import public_names
from radlib.folders import source_folder

SOURCE = source_folder()
NOTEBOOKS = sorted([*SOURCE.glob("notebooks/*.ipynb"), *SOURCE.glob("notebooks/[!.]*/*.ipynb")])
PUBLIC = public_names()


def is_public(package, name):
    return f"{package}.{name}" in PUBLIC or name in PUBLIC.get(package, [])


def private_names(notebook):
    """What it imports from elsewhere, or reaches through a package that it has imported."""
    nodes = syntax_of(notebook)
    imported, used = {}, []
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            for alias in node.names:
                imported[alias.asname or alias.name] = f"{node.module}.{alias.name}"
                used.append((node.module, alias.name))
        elif isinstance(node, ast.Import):
            for alias in node.names:
                imported[alias.asname or alias.name] = alias.name
                used.append(alias.name.rpartition(".")[::2])
    for node in nodes:
        if isinstance(node, ast.Attribute) and not node.attr.startswith("__"):
            first, dot, rest = ast.unparse(node.value).partition(".")
            owner = f"{imported.get(first)}{dot}{rest}"
            if owner in PUBLIC:
                used.append((owner, node.attr))
    ours = [(module, name) for module, name in used if module.partition(".")[0] == "radlib"]
    return sorted({f"{module}.{name}" for module, name in ours if not is_public(module, name)})


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_notebook_uses_only_public_names(path):
    assert private_names(path) == []


def test_private_names_are_found(tmp_path):
    code = """
import radlib, radlib.jit
from radlib import learn
from radlib.learn import Forest, forest
from radlib.learn.roc import delong
radlib.features, radlib.__version__, radlib.learn.Forest, learn.roc
"""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    nbformat.write(notebook, tmp_path / "toy.ipynb")
    private = ["jit", "learn.forest", "learn.roc", "learn.roc.delong"]
    assert private_names(tmp_path / "toy.ipynb") == [f"radlib.{name}" for name in private]
