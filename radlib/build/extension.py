"""A Sphinx extension for the few things that the reference needs and no setting gives."""

import inspect
import re
from enum import EnumType
from typing import Any

from sphinx.pycode import ModuleAnalyzer

from radlib.build.reference import entries, modules_shown_whole

BACK_LINK = re.compile(r'(reference/(\w+)\.html#)radlib\.([\w.]+)"')


def _add_source_pages(app: Any, environment: Any) -> None:
    """Give every module of the recipes and the core a page of source code.

    viewcode makes a page only for a module that holds a documented name. Most of a recipe's steps
    are not public, yet a reader must be able to check them against the paper. A constant's module
    gets a page too. viewcode's list of modules has no public interface.
    """
    with_constants = [each.module for each in entries() if each.kind == "data"]
    for module in {*modules_shown_whole(), *with_constants}:
        source = ModuleAnalyzer.for_module(module).code
        environment._viewcode_modules.setdefault(module, (source, {}, {}, module))


def _correct_back_links(app: Any, page: str, template: str, context: Any, tree: Any) -> None:
    """Lead each link from a source page to its name's own entry.

    viewcode assumes that one package exports all of a module's names. That fails for a module such
    as learn/roc.py, since `radlib` exports `delong` and `radlib.learn` exports the rest.
    """
    documented = app.env.get_domain("py").objects

    def corrected(link: re.Match[str]) -> str:
        address, package, name = link.groups()
        in_package = f"radlib.{package}.{name}"
        return f'{address}{in_package}"' if in_package in documented else link[0]

    if page.startswith("_modules/") and "body" in context:
        context["body"] = BACK_LINK.sub(corrected, context["body"])


def _skip_foreign(app: Any, what: str, name: str, member: Any, skip: bool, options: Any) -> bool:
    """Leave out the members that scikit-learn, pydantic and NamedTuple add to radlib's classes."""
    is_foreign = inspect.isfunction(member) and not member.__module__.startswith("radlib")
    is_tuple_field = (inspect.getdoc(member) or "").startswith("Alias for field number")
    return skip or is_foreign or is_tuple_field or name == "model_config"


def _hide_enum_signature(
    app: Any, what: str, name: str, member: Any, *unused: Any
) -> tuple[str, None] | None:
    """Leave out the arguments of an enumeration, which are Python's and not radlib's."""
    return ("", None) if isinstance(member, EnumType) else None


def setup(app: Any) -> dict[str, bool]:
    """Register the extension.

    Parameters
    ----------
    app : sphinx.application.Sphinx
        The running Sphinx.

    Returns
    -------
    dict
        What Sphinx needs to know about the extension.
    """
    app.connect("env-updated", _add_source_pages)
    app.connect("html-page-context", _correct_back_links)
    app.connect("autodoc-skip-member", _skip_foreign)
    app.connect("autodoc-process-signature", _hide_enum_signature)
    return {"parallel_read_safe": True}
