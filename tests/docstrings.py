"""Checks radlib's docstrings with numpydoc: `python -m tests.docstrings [FILE_OR_FOLDER]...`.

ruff checks that a docstring is there, and its layout. This checks it against the code: every
parameter is described, a function that returns something says what, and every name in an
`__all__` has an example. numpydoc's own command reads only the text of a file, and so knows
neither a dataclass's parameters nor which names a package exports.
"""

import inspect
import sys
from collections.abc import Iterator
from enum import Enum
from importlib import import_module
from pathlib import Path

from numpydoc.docscrape import get_doc_object
from numpydoc.validate import validate

from radlib.folders import PACKAGE

# https://numpydoc.readthedocs.io/en/latest/validation.html explains each code.
SECTIONS = {"GL06", "GL07", "GL08", "SS01"}
PARAMETERS = {"PR01", "PR02", "PR03", "PR04", "PR07", "PR10"}
RESULTS = {"RT01", "RT03", "YD01"}
EXAMPLE = {"EX01"}


def modules_in(path):
    """The modules in a file or a folder. A command's docstring is its `--help`, so cli is out."""
    files = sorted(path.rglob("*.py")) if path.is_dir() else [path.with_suffix(".py")]
    for file in files:
        parts = file.resolve().relative_to(PACKAGE.parent).with_suffix("").parts
        if parts[1] != "cli":
            yield import_module(".".join(parts).removesuffix(".__init__"))


def as_written(value):
    """The function or class behind any decorator, such as numba's. None for any other value."""
    value = inspect.unwrap(value) if callable(value) else value
    return value if inspect.isfunction(value) or inspect.isclass(value) else None


def public_definitions(owner, module_name):
    """What a module or a class defines under a name with no leading underscore."""
    for name, value in vars(owner).items():
        definition = as_written(getattr(value, "__func__", value))
        if definition and definition.__module__ == module_name and not name.startswith("_"):
            if definition.__name__ == name:  # and so it is no alias
                yield definition
            if inspect.isclass(definition):
                yield from public_definitions(definition, module_name)


def named_parameters(kind):
    if issubclass(kind, BaseException | Enum) and "__init__" not in vars(kind):
        return set()  # the signature is Python's own
    parameters = inspect.signature(kind).parameters.values()
    return {each.name for each in parameters if not str(each).startswith("*")}


def faults_of(definition, checks):
    docstring = get_doc_object(definition, config={"show_class_members": False})
    if inspect.isclass(definition) and not docstring["Parameters"]:
        # A class that holds a result may describe its fields as attributes, in any order.
        described = {name for entry in docstring["Attributes"] for name in entry.name.split(", ")}
        if named_parameters(definition) <= described:
            checks = checks - PARAMETERS
    if inspect.get_annotations(definition).get("return") == Iterator[None]:
        checks = checks - RESULTS  # a context manager that gives no value
    report = validate(docstring)
    place = f"{Path(report['file']).relative_to(PACKAGE.parent)}:{report['file_line']}"
    errors = [(code, message) for code, message in report["errors"] if code in checks]
    return [f"{place}: {code} {definition.__name__}: {message}" for code, message in errors]


def faults_in(module):
    faults = []
    for definition in public_definitions(module, module.__name__):
        faults += faults_of(definition, SECTIONS | PARAMETERS | RESULTS)
    for name in getattr(module, "__all__", []):
        if definition := as_written(getattr(module, name)):
            faults += faults_of(definition, EXAMPLE | {"GL08"})
    return faults


if __name__ == "__main__":
    paths = [Path(argument) for argument in sys.argv[1:]] or [PACKAGE]
    found = {fault for path in paths for module in modules_in(path) for fault in faults_in(module)}
    sys.exit("\n".join(sorted(found)) or None)
