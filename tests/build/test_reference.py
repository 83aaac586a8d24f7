import re
from importlib import import_module

import pytest

from radlib.build import reference

CODE = """
import numpy as np
import radlib.learn as ml
from radlib.build import copy_source as copy, run_notebook
from radlib.learn import roc
from radlib.learn.forest import Forest
copy(roc.auc_interval(np.ones(3), Forest().fit), ml.Forest)
"""


def test_a_notebook_links_to_the_public_names_that_it_uses_by_any_path(tmp_path, write_notebook):
    write_notebook(tmp_path / "toy.ipynb", "", CODE, "%time 1")
    used = reference.used_by(tmp_path / "toy.ipynb", reference.entries())
    assert used == ["radlib.learn.auc_interval", "radlib.build.copy_source", "radlib.learn.Forest"]


@pytest.mark.parametrize("package", reference.public_names())
def test_the_names_read_from_a_stub_are_those_that_python_finds(package):
    assert sorted(reference.public_names()[package]) == sorted(import_module(package).__all__)


def test_each_public_definition_has_one_entry():
    entries = reference.entries()
    text = "".join(reference.pages(entries).values())
    described = re.findall(r"(?m)^\.\. (?:autofunction|autoclass|py:data):: (\w+)", text)
    assert sorted(described) == sorted(definition.name for definition in entries)
    assert {"Forest", "build_book"} <= set(described)
    assert any(entry.startswith("radlib.report.plots.") for entry in entries.values())
