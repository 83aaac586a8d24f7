import doctest
import inspect
import pkgutil
import re
from importlib import import_module
from pathlib import Path

import pytest

import radlib.texture


def test_the_manuals_examples_run():
    page = Path(__file__).parents[2] / "book" / "manual" / "api.md"
    text = page.read_text(encoding="utf-8").replace("```", "\n")
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    failed, tried = doctest.DocTestRunner().run(examples)
    assert tried and not failed


MODULES = [m.name for m in pkgutil.walk_packages(radlib.texture.__path__, "radlib.texture.")]


@pytest.mark.parametrize("module", ["radlib.api", *MODULES])
def test_the_docstrings_examples_run(module):
    assert doctest.testmod(import_module(module)).failed == 0


@pytest.mark.parametrize(
    "function", [radlib.features, radlib.feature_maps, radlib.joint_intensity_matrix]
)
def test_help_describes_every_parameter(function):
    entries = re.findall(r"(?m)^(\w[\w, ]*) : ", inspect.getdoc(function))
    described = [name for entry in entries for name in entry.split(", ")]
    assert described == list(inspect.signature(function).parameters)


def test_help_gives_each_familys_number_of_features():
    for function, n_families in ((radlib.features, 11), (radlib.feature_maps, 8)):
        rows = re.findall(r"(?m)^([a-z]+) {2,}(\d+) ", inspect.getdoc(function))
        assert len(rows) == n_families
        for prefix, count in rows:
            assert int(count) == len(radlib.texture.NAMES[prefix])
