"""The reference pages, which Sphinx fills from docstrings.

Each package that has an ``__all__`` gets one page. This module only lists the names on it, which
it reads from the files, since importing them all takes seconds. autosummary makes the table,
autodoc and napoleon make the entries, and viewcode adds the source.
"""

import ast
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

from radlib.build.parameters import syntax_of
from radlib.folders import PACKAGE

FOLDER = "reference"
SHOWN_WHOLE = ("imaging", "recipes", "texture")  # all that lies between a scan and its features
EXTENSIONS = [
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "sphinx.ext.viewcode",
    "radlib.build.extension",
]
SETTINGS = {
    "add_module_names": False,
    "autodoc_default_options": {"members": True, "member-order": "bysource"},
    "autodoc_inherit_docstrings": False,
    "autodoc_preserve_defaults": True,
    "autodoc_typehints": "none",  # the docstrings give the types, in words
    "autosummary_generate": False,  # a page for each name would double the time to render
    "default_role": "literal",
    # Drawing the book's contents beside a module's source takes longer than the rest of the page.
    "html_sidebars": {"_modules/**": ["navbar-logo.html", "search-button-field.html"]},
    # napoleon's own style for attributes drops the underscore of `coef_`, and garbles `low, high`.
    "napoleon_custom_sections": [["Attributes", "params_style"]],
    "napoleon_google_docstring": False,
    "napoleon_use_param": False,
    "napoleon_use_rtype": False,
    "toc_object_entries_show_parents": "hide",
}


@dataclass(frozen=True)
class Definition:
    """The place where a function, a class or a constant is defined.

    Parameters
    ----------
    module : str
        The module whose file holds the definition.
    name : str
        Its name there.
    kind : {"function", "class", "data"}
        Which of autodoc's directives describes it.
    """

    module: str
    name: str
    kind: str


def public_names() -> dict[str, list[str]]:
    """Read the ``__all__`` of every package that has one, from its stub if it is lazy.

    Returns
    -------
    dict of str to list of str
        The public names of each package. A package comes before those inside it.
    """
    found = {}
    for file in PACKAGE.rglob("__init__.py"):
        package = _dotted(file.parent)
        for statement in _tree(_file_of(package) or file).body:
            if isinstance(statement, ast.Assign) and _assigned(statement) == ["__all__"]:
                found[package] = ast.literal_eval(statement.value)
    return dict(sorted(found.items()))


def entries() -> dict[Definition, str]:
    """Choose where each public definition is described. Some are public in two packages.

    Returns
    -------
    dict of Definition to str
        The full name of each one's entry, such as ``"radlib.learn.Forest"``.
    """
    found: dict[Definition, str] = {}
    for package, names in _names_by_page().items():
        for name in names:
            if definition := _definition_of(package, name):
                found.setdefault(definition, f"{package}.{name}")
    return found


def pages(known: Mapping[Definition, str]) -> dict[str, str]:
    """Write the reStructuredText of the reference.

    Parameters
    ----------
    known : mapping of Definition to str
        The result of `entries`.

    Returns
    -------
    dict of str to str
        The text of each page, by its place in the site, such as ``"reference/learn"``.
    """
    texts = {}
    for package, names in _names_by_page().items():
        if names:
            inner = package.split(".")[1:] or ["api"]
            place = "/".join([FOLDER, *inner])
            texts[place] = _page(place, package, names, known)
    return texts


def used_by(notebook: Path, known: Mapping[Definition, str]) -> list[str]:
    """Find the entries for what a notebook uses of radlib.

    Parameters
    ----------
    notebook : pathlib.Path
        The notebook's file.
    known : mapping of Definition to str
        The result of `entries`.

    Returns
    -------
    list of str
        The full name of each entry, in the alphabetical order of the short names.
    """
    nodes = syntax_of(notebook)
    imported: dict[str, str] = {}  # the dotted name that each name in the notebook stands for
    for node in nodes:
        if isinstance(node, ast.Import):
            imported |= {alias.asname or alias.name: alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                imported[alias.asname or alias.name] = f"{node.module}.{alias.name}"

    used = set()
    for node in nodes:
        if isinstance(node, ast.Name | ast.Attribute):
            first, dot, rest = ast.unparse(node).partition(".")
            module, _, name = f"{imported.get(first, '')}{dot}{rest}".rpartition(".")
            definition = _definition_of(module, name)
            if definition and definition in known:
                used.add(known[definition])
    return sorted(used, key=lambda entry: (entry.rpartition(".")[2].lower(), entry))


def modules_shown_whole() -> dict[str, Path]:
    """List the modules whose source is on the site, whether or not they hold a public name.

    Returns
    -------
    dict of str to pathlib.Path
        The file of each module, by its dotted name.
    """
    modules = {}
    for package in SHOWN_WHOLE:
        for file in (PACKAGE / package).rglob("[!.]*.py"):
            is_lazy_package = file.with_suffix(".pyi").exists()  # which holds no code
            if not is_lazy_package:
                modules[_dotted(file.with_suffix("")).removesuffix(".__init__")] = file
    return dict(sorted(modules.items()))


def _names_by_page() -> dict[str, list[str]]:
    """List each package's public names, and the definitions of each module that is one of them."""
    found = public_names()
    for package, names in list(found.items()):
        for module in (f"{package}.{name}" for name in names if not _definition_of(package, name)):
            if module not in found and (file := _file_of(module)):
                defined = [getattr(statement, "name", "_") for statement in _tree(file).body]
                found[module] = [name for name in defined if not name.startswith("_")]
    return dict(sorted(found.items()))


def _page(place: str, package: str, names: list[str], known: Mapping[Definition, str]) -> str:
    """Write a package's page: its docstring, a table of its names, and their entries."""
    rows, described, constants = [], [], []
    for name in names:
        definition = _definition_of(package, name)
        if definition is None:  # a subpackage or a module, which has its own page
            rows.append(name)
        elif known[definition] != f"{package}.{name}":  # its entry is on another page
            rows.append(f"~{known[definition]}")
        elif definition.kind == "data":
            constants.append(_constant(place, definition))
        else:
            rows.append(name)
            described.append(f".. auto{definition.kind}:: {name}")

    blocks = [_heading(package, "="), f".. automodule:: {package}\n   :no-members:"]
    if rows:
        table = textwrap.indent("\n".join(rows), "   ")
        blocks.append(f".. autosummary::\n   :nosignatures:\n\n{table}")
    sections = {
        "Functions and classes": described,
        "Constants": constants,
        "Source code": _links_to_source(place, package),
    }
    for title, section in sections.items():
        if section:
            blocks += [_heading(title, "-"), *section]
    return "\n\n".join(blocks) + "\n"


def _constant(place: str, definition: Definition) -> str:
    """Point to a constant's source. autodoc would give the docstring of its type."""
    link = _link_to_module(place, definition.module)
    return f".. py:data:: {definition.name}\n\n   It is defined in {link}."


def _link_to_module(place: str, module: str) -> str:
    address = "../" * place.count("/") + f"_modules/{module.replace('.', '/')}.html"
    return f"`{module.removeprefix('radlib.')} <{address}>`__"


def _links_to_source(place: str, package: str) -> list[str]:
    """Link to a package's modules, each with its docstring's first line."""
    if package == "radlib":
        return []
    links = []
    for module, file in modules_shown_whole().items():
        if f"{module}.".startswith(f"{package}."):
            summary = (ast.get_docstring(_tree(file)) or "").partition("\n")[0]
            links.append(f"- {_link_to_module(place, module)}: {summary}")
    return ["\n".join(links)] if links else []


def _heading(title: str, underline: str) -> str:
    return f"{title}\n{underline * len(title)}"


def _dotted(path: Path) -> str:
    """Turn a path inside the package into a module's name."""
    return ".".join(path.relative_to(PACKAGE.parent).parts)


def _definition_of(module: str, name: str) -> Definition | None:
    """Follow ``from module import name`` through any further imports to a definition in radlib."""
    file = _file_of(module)
    if file is None:
        return None
    for statement in _tree(file).body:
        if isinstance(statement, ast.FunctionDef) and statement.name == name:
            return Definition(module, name, "function")
        if isinstance(statement, ast.ClassDef) and statement.name == name:
            return Definition(module, name, "class")
        if name in _assigned(statement):
            return Definition(module, name, "data")
        if isinstance(statement, ast.ImportFrom):
            written = "." * statement.level + (statement.module or "")
            origin = resolve_name(written, _dotted(file.parent))
            for alias in statement.names:
                if (alias.asname or alias.name) == name and origin != module:
                    return _definition_of(origin, alias.name)
    return None


def _assigned(statement: ast.stmt) -> list[str]:
    """List the names that a statement assigns to."""
    if isinstance(statement, ast.AnnAssign):
        return [ast.unparse(statement.target)]
    targets = statement.targets if isinstance(statement, ast.Assign) else []
    nodes = [node for target in targets for node in ast.walk(target)]  # `a, b = ...` has two
    return [node.id for node in nodes if isinstance(node, ast.Name)]


def _file_of(module: str) -> Path | None:
    """Find the file of one of radlib's modules. For a lazy package, that is its stub."""
    first, *parts = module.split(".")
    if first != "radlib" or not all(part.isidentifier() for part in parts):
        return None
    stem = PACKAGE.joinpath(*parts)
    files = (stem / "__init__.pyi", stem / "__init__.py", stem.with_suffix(".py"))
    return next((file for file in files if file.is_file()), None)


@cache
def _tree(file: Path) -> ast.Module:
    return ast.parse(file.read_text(encoding="utf-8"))
