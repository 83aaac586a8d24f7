"""Laying the executed notebooks over the book's prose, as the source that Jupyter Book renders."""

import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import nbformat
import yaml

from radlib.build import handouts, reference
from radlib.build.jobs import Folders, main_page
from radlib.build.launch import COLAB_FOLDER, Repository, find_repository
from radlib.build.links import Links
from radlib.build.parameters import code_cells, has_tag, read_notebook, with_values
from radlib.build.stamps import Stamp, executed_path, read_stamps
from radlib.datasets.catalogue import public_cohorts
from radlib.report.plans import Plan, read_plans

EXTRA = "_extra"  # its files are laid over the finished site
PAGE_SUFFIXES = (".md", ".ipynb", ".rst")
NOT_RUN = (
    "**This chapter was not run in this build**, so it shows its code and no results. "
    "To run it, use `radlib build` without `--only`."
)
FOLDED_SOLUTION = {"code_prompt_show": "Show the solution", "code_prompt_hide": "Solution"}


def stage(book: Path, folders: Folders) -> None:
    """Gather everything that Jupyter Book renders into one new folder.

    Parameters
    ----------
    book : pathlib.Path
        The folder to make.
    folders : Folders
        The build's folders.
    """
    strays = shutil.ignore_patterns("__pycache__", "_build", ".ipynb_checkpoints", "results")
    shutil.copytree(folders.source / "book", book, ignore=strays, copy_function=shutil.copyfile)
    plans = read_plans(folders.source)
    _add_data(book / EXTRA, list(plans.values()), folders)

    links = Links(folders.source, plans.values())
    repository = find_repository(folders.source)
    for file in folders.source.glob("book/**/*.md"):
        if (staged := book / file.relative_to(folders.source / "book")).exists():
            staged.write_text(links.for_site(file.read_text("utf-8"), file), "utf-8")

    entries = reference.entries()
    runs: dict[str, tuple[Plan, Stamp | None]]
    runs = {main_page(plan, folders.source): (plan, None) for plan in plans.values()}
    runs |= {page: (plans[run.notebook], run) for page, run in read_stamps(folders.out).items()}
    for page, (plan, stamp) in runs.items():
        download = _as_run(plan, _without_example(plan, stamp, folders), folders)
        _link_from_afar(download, plan, links, repository)
        _write(handouts.as_download(download), book / EXTRA / "_sources" / f"{page}.ipynb")
        used = reference.used_by(plan.notebook, entries)
        notebook = _as_page(plan, stamp, used, folders)
        _link_within_site(notebook, plan, links)
        _write(notebook, book / f"{page}.ipynb")

    if repository:
        _add_launch_buttons(book, plans.values(), links, repository, folders.source)
    _add_reference(book, reference.pages(entries))
    _list_every_page(book)


def _add_reference(book: Path, pages: dict[str, str]) -> None:
    """Write the reference's pages, and add what they need to Sphinx's settings."""
    for page, text in pages.items():
        (book / page).parent.mkdir(parents=True, exist_ok=True)
        (book / f"{page}.rst").write_text(text, encoding="utf-8")
    with _sphinx_settings(book) as sphinx:
        sphinx["extra_extensions"] = [*sphinx.get("extra_extensions", []), *reference.EXTENSIONS]
        sphinx["config"] = reference.SETTINGS | sphinx.get("config", {})


def _add_launch_buttons(
    book: Path, plans: Iterable[Plan], links: Links, repository: Repository, source: Path
) -> None:
    """Write the notebooks for Colab, and give Sphinx the addresses for each page's buttons.

    Both services get the notebook with its default parameters, since they have no data folder.
    """
    addresses = {}
    for plan in plans:
        page = main_page(plan, source)
        notebook = handouts.without_outputs(plan.notebook)
        _link_from_afar(notebook, plan, links, repository)
        handouts.as_download(notebook, repository.install_command)
        _write(notebook, book / EXTRA / COLAB_FOLDER / f"{page}.ipynb")
        path = plan.notebook.relative_to(source).as_posix()
        addresses[page] = repository.launch_links(path, page)
    with _sphinx_settings(book) as sphinx:
        context = sphinx.setdefault("config", {}).setdefault("html_context", {})
        context["launch_links"] = addresses


@contextmanager
def _sphinx_settings(book: Path) -> Iterator[dict[str, Any]]:
    """Open Sphinx's part of the staged book's settings for editing."""
    file = book / "_config.yml"
    settings = yaml.safe_load(file.read_text(encoding="utf-8"))
    yield settings.setdefault("sphinx", {})
    file.write_text(yaml.safe_dump(settings), encoding="utf-8")


def _link_within_site(notebook: Any, plan: Plan, links: Links) -> None:
    """Convert the links in a page's prose and outputs."""
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = links.for_site(cell.source, plan.notebook)
        for output in cell.get("outputs", []):
            formats = output.get("data", {})
            if "text/markdown" in formats:
                formats["text/markdown"] = links.for_site(formats["text/markdown"], plan.notebook)
            if "text/html" in formats:
                formats["text/html"] = links.html_for_site(formats["text/html"], plan.notebook)


def _link_from_afar(notebook: Any, plan: Plan, links: Links, repository: Repository | None) -> None:
    """Convert the links in the prose of a notebook that will be opened on its own."""
    online = repository.files if repository else None
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = links.for_download(cell.source, plan.notebook, online)


def _without_example(plan: Plan, stamp: Stamp | None, folders: Folders) -> Stamp | None:
    """Drop the public examination from a lesson's run, so that its download needs no data."""
    if stamp is None or plan.runs or "showcase" not in stamp.parameters:
        return stamp
    if stamp.parameters["showcase"] not in public_cohorts(folders.source):
        return stamp  # the user's own cohort, which their download should name too
    parameters = {name: value for name, value in stamp.parameters.items() if name != "showcase"}
    return replace(stamp, parameters=parameters)


def _write(notebook: Any, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)


def _add_data(extra: Path, plans: list[Plan], folders: Folders) -> None:
    """Copy the files that the ledger links to. A record of a user's cohort is not among them."""
    planned = {f"{run.record}.json" for plan in plans for run in plan.public_runs}
    files = {
        "manifests": (folders.source / "data_manifest" / "papers").glob("*.toml"),
        "records": [
            *(folders.source / "book" / "results").glob("*.json"),
            *(path for path in folders.out.glob("results/*") if path.name in planned),
        ],
        "": folders.out.glob("ledger.csv"),
    }
    for folder, paths in files.items():
        (extra / folder).mkdir(parents=True, exist_ok=True)
        for path in paths:
            shutil.copyfile(path, extra / folder / path.name)


def _as_run(plan: Plan, stamp: Stamp | None, folders: Folders) -> Any:
    """Read the source notebook, and put a run's values in its parameters cell."""
    notebook = handouts.without_outputs(plan.notebook)
    if stamp is None:
        return notebook
    for cell in code_cells(notebook):
        if has_tag(cell, "parameters"):
            cell.source = with_values(cell.source, stamp.parameters)
    if suffix := stamp.page.removeprefix(main_page(plan, folders.source))[1:]:
        title, _, rest = notebook.cells[0].source.partition("\n")
        which = "your" if suffix == "own" else f"the {suffix}"
        notebook.cells[0].source = f"{title} ({which} run)\n{rest}"
    return notebook


def _as_page(plan: Plan, stamp: Stamp | None, used: list[str], folders: Folders) -> Any:
    """Join the source's prose to a run's outputs, and add links to the reference."""
    notebook = _as_run(plan, stamp, folders)
    if stamp is None:
        handouts.add_note(notebook, "not-run", NOT_RUN)
    else:
        executed = read_notebook(executed_path(stamp.page, folders.out))
        for cell, result in zip(code_cells(notebook), code_cells(executed), strict=True):
            cell.outputs, cell.execution_count = result.outputs, result.execution_count
    # A check is of use only in a notebook that runs.
    notebook.cells = [cell for cell in notebook.cells if not has_tag(cell, "check")]
    for cell in notebook.cells:
        if has_tag(cell, "solution"):
            cell.metadata.tags.append("hide-cell")
            cell.metadata.mystnb = FOLDED_SOLUTION
    shows_code = any(not cell.metadata.get("tags") for cell in code_cells(notebook))
    if used and shows_code:
        links = ", ".join(f"{{py:obj}}`~{entry}`" for entry in used)
        note = f"{{.used-here}}\nFrom radlib, this page uses {links}."
        handouts.add_note(notebook, "reference", note, len(notebook.cells))
    return notebook


def _list_every_page(book: Path) -> None:
    """Add the pages that the contents lack: the reference, and a chapter's further runs."""
    contents = book / "_toc.yml"
    text = contents.read_text(encoding="utf-8")
    listed = set(re.findall(r"(?:file|root): *(\S+)", text))
    further_runs, references = [], []
    for path in book.rglob("*"):
        page = path.relative_to(book).with_suffix("").as_posix()
        if path.suffix not in PAGE_SUFFIXES or page in listed or page.startswith(f"{EXTRA}/"):
            continue
        if page.startswith(f"{reference.FOLDER}/"):
            references.append(page)
        else:
            further_runs.append(page)
    toc = yaml.safe_load(text)
    for caption, pages in {"Also in this build": further_runs, "Reference": references}.items():
        if pages:
            chapters = [{"file": page} for page in sorted(pages)]
            toc.setdefault("parts", []).append({"caption": caption, "chapters": chapters})
    contents.write_text(yaml.safe_dump(toc), encoding="utf-8")
