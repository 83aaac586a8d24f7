"""Read a notebook's parameters: their defaults in its file, and their values in a running kernel.

A notebook declares its parameters in a cell that is tagged "parameters", as ``name = literal``. The
comment ``# phantom only`` marks one that has no effect on real data.
"""

import ast
import io
import json
import tokenize
from pathlib import Path
from typing import Any

import yaml


def assignments(source: str) -> list[tuple[str, ast.expr]]:
    """List the assignments in a parameters cell.

    Parameters
    ----------
    source : str
        The cell's code.

    Returns
    -------
    list of (str, ast.expr)
        Each name, with the syntax of its value.
    """
    statements = [node for node in ast.parse(source).body if isinstance(node, ast.Assign)]
    return [(ast.unparse(statement.targets[0]), statement.value) for statement in statements]


def defaults(notebook: Path) -> dict[str, Any]:
    """Read the values in a notebook's parameters cell, without running it.

    Parameters
    ----------
    notebook : pathlib.Path
        The notebook's file.

    Returns
    -------
    dict
        The default of each parameter. A tuple becomes a list, as it does in papermill.
    """
    source = parameters_cell(notebook)
    try:
        values = {name: ast.literal_eval(value) for name, value in assignments(source)}
    except (SyntaxError, ValueError) as error:
        raise ValueError(f"{notebook}: write each parameter as `name = literal`.") from error
    return _tuples_as_lists(values)


def parameters_cell(notebook: Path) -> str:
    """Read the code of a notebook's parameters cell.

    Parameters
    ----------
    notebook : pathlib.Path
        The notebook's file.

    Returns
    -------
    str
        The code, or "" if the notebook has no such cell.
    """
    try:
        cells = json.loads(notebook.read_text(encoding="utf-8"))["cells"]
    except (ValueError, KeyError) as error:
        raise ValueError(f"{notebook} is not a notebook: {error}") from error
    tagged = [cell for cell in cells if "parameters" in cell["metadata"].get("tags", [])]
    return "\n".join("".join(cell["source"]) for cell in tagged)


def explanations(source: str) -> dict[str, str]:
    """Read the comment that explains each parameter.

    Parameters
    ----------
    source : str
        The code of the parameters cell.

    Returns
    -------
    dict of str to str
        The comment at the end of each parameter's line. A parameter without one is left out.

    Examples
    --------
    >>> explanations('colour = "#fff"  # the background')
    {'colour': 'the background'}
    """
    comment_on_line = {}
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type == tokenize.COMMENT:
            comment_on_line[token.start[0]] = token.string.removeprefix("#").strip()
    return {
        name: comment_on_line[value.lineno]
        for name, value in assignments(source)
        if value.lineno in comment_on_line
    }


def phantom_only(source: str) -> set[str]:
    """Find the parameters that have no effect on real data.

    Parameters
    ----------
    source : str
        The code of the parameters cell.

    Returns
    -------
    set of str
        The names whose line has the comment ``# phantom only``.
    """
    return {name for name, text in explanations(source).items() if text.startswith("phantom only")}


def current_values(source: str, namespace: dict[str, Any]) -> dict[str, Any]:
    """Take the parameters from the variables of a running notebook.

    Parameters
    ----------
    source : str
        The code of the parameters cell.
    namespace : dict
        The notebook's ``globals()``, just after that cell. papermill's ``-p`` passes a list as
        text, and such a value is replaced here by the list.

    Returns
    -------
    dict
        The value of each parameter. A tuple becomes a list, as it does in papermill.
    """
    # Only the first call sees the parameters alone; later ones see the notebook's variables too.
    if "_parameter_names" not in namespace:
        namespace["_parameter_names"] = [
            name for name, value in namespace.items() if name[0].islower() and _is_literal(value)
        ]
    names = [name for name in namespace["_parameter_names"] if name in namespace]
    for name, default in assignments(source):
        needs_list = name in names and isinstance(default, ast.List)
        if needs_list and not isinstance(namespace[name], list | tuple):
            items = str(namespace[name]).strip("[]")
            namespace[name] = yaml.safe_load(f"[{items}]")
    return _tuples_as_lists({name: namespace[name] for name in names})


def _tuples_as_lists(values: dict[str, Any]) -> dict[str, Any]:
    """Copy values through JSON, so that a tuple and papermill's list compare equal."""
    return json.loads(json.dumps(values))


def _is_literal(value: object) -> bool:
    """Check whether a value consists only of text, numbers and None."""
    if isinstance(value, list | tuple):
        return all(_is_literal(item) for item in value)
    if isinstance(value, dict):
        return all(_is_literal(item) for item in value.values())
    return value is None or isinstance(value, str | int | float)
