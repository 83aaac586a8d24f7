"""Checksums that tell whether earlier work still holds."""

import ast
import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path, PurePosixPath

from radlib.folders import PACKAGE

NUMERIC_PACKAGES = ("radlib", "numpy", "numba", "scipy", "pandas", "scikit-learn", "SimpleITK")
IMAGE_PACKAGES = ("nibabel", "pydicom", "highdicom", "scikit-image", "PyWavelets")
NOTEBOOK_PACKAGES = ("pingouin", "statsmodels", "decoupler", "gseapy")
DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


def of_value(value: object) -> str:
    """SHA-256 of anything that JSON can write."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def of_path(path: Path) -> str:
    """SHA-256 of a file, or of the names and contents of all files under a folder."""
    if path.is_dir():
        return of_files(path, (file for file in path.rglob("*") if file.is_file()))
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def of_files(root: Path, files: Iterable[Path]) -> str:
    return of_value({file.relative_to(root).as_posix(): of_path(file) for file in files})


def of_radlib() -> str:
    """Changes with any edit to radlib's source, and with the libraries that do its arithmetic."""
    return of_value([read_source(), versions()])


def versions(*more: str) -> dict[str, str]:
    return {name: version(name) for name in (*NUMERIC_PACKAGES, *more)}


def read_source() -> dict[str, str]:
    """The text of radlib's files, by paths such as `radlib/api.py`."""
    files = (file for kind in ("py", "pyi", "toml") for file in PACKAGE.rglob(f"[!.]*.{kind}"))
    named = {f"radlib/{file.relative_to(PACKAGE).as_posix()}": file for file in files}
    return {name: file.read_text("utf-8") for name, file in named.items() if "_source/" not in name}


def of_code(*modules: str, text: str = "", source: Mapping[str, str] | None = None) -> str:
    """SHA-256 of radlib's `modules`, of Python `text`, and of all of radlib that they import.

    Comments, docstrings and layout do not count, and nor do library versions. A module or a TOML
    file that the code names in a string counts as imported, and so does a recipe that `text`
    names. `source` is an earlier `read_source()`.
    """
    source = read_source() if source is None else source
    if unknown := [module for module in modules if not _file_of(module, source)]:
        raise ValueError(f"radlib has no module {unknown[0]}.")
    try:
        code = _parsed(text)
    except SyntaxError:  # such as a notebook's %magic: there is no telling what it uses
        return of_value([text, source])
    named = [*modules, *(f"radlib.recipes.{string}" for string in code.strings)]
    waiting = [_file_of(module, source) for module in named] + _used("", text, source)
    found = {"": code.checksum}
    while waiting:
        if (file := waiting.pop()) in found:
            continue
        if file.endswith(".py"):
            found[file] = _parsed(source[file]).checksum
            waiting += _used(file, source[file], source)
        else:
            found[file] = source[file]
    return of_value(found)


@dataclass(frozen=True)
class _Code:
    checksum: str
    imports: list[tuple[str, str]]  # a module, with dots before it if relative, and a name in it
    strings: list[str]


@cache
def _parsed(text: str) -> _Code:
    tree, imports, strings = ast.parse(text), [], []
    for node in ast.walk(tree):
        if isinstance(node, DOCUMENTED) and ast.get_docstring(node, clean=False) is not None:
            del node.body[0]
        elif isinstance(node, ast.Import):
            imports += [(name.name, "") for name in node.names]
        elif isinstance(node, ast.ImportFrom):
            imports += [("." * node.level + (node.module or ""), name.name) for name in node.names]
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            strings.append(node.value)
    return _Code(of_value(ast.unparse(tree)), imports, strings)


def _used(file: str, text: str, source: Mapping[str, str]) -> list[str]:
    code, path, used = _parsed(text), PurePosixPath(file), []
    for module, name in code.imports:
        used += _homes_of(_absolute(module, path), name, source)
    for string in code.strings:
        if string.startswith("radlib."):
            used.append(_file_of(string, source))
        elif string.endswith(".toml"):
            used += [name for name in source if name.endswith(f"/{string}")]
    return list(filter(None, used))


def _absolute(module: str, importer: PurePosixPath) -> str:
    if level := len(module) - len(module.lstrip(".")):
        return ".".join([*importer.parts[:-level], module[level:]]).rstrip(".")
    return module


def _homes_of(module: str, name: str, source: Mapping[str, str]) -> list[str]:
    """The files that `from module import name` uses, through any stub of lazy imports."""
    if submodule := _file_of(f"{module}.{name}", source):
        module, name = f"{module}.{name}", ""
    stub = PurePosixPath(module.replace(".", "/"), "__init__.pyi")
    if str(stub) not in source:
        return [submodule or _file_of(module, source)]
    # Whoever imports the package itself may use any of its public names.
    public = [entry for entry in _parsed(source[str(stub)]).imports if name in ("", entry[1])]
    return [file for home, n in public for file in _homes_of(_absolute(home, stub), n, source)]


def _file_of(module: str, source: Mapping[str, str]) -> str:
    stem = module.replace(".", "/")
    return next((file for file in (f"{stem}.py", f"{stem}/__init__.py") if file in source), "")
