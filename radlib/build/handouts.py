"""Notebooks as people take them away: the site's downloads, and the copy that `init` makes."""

import shutil
from importlib.metadata import version
from pathlib import Path
from typing import Any

import nbformat

from radlib.build.parameters import has_tag, read_notebook
from radlib.folders import SOURCE_PARTS, source_folder

INSTALL = """\
**To run this notebook** you need Python 3.11 or later, and radlib {version}. In a copy of radlib's
source, run `pip install ".[lab]"`, then open this file with `jupyter lab`. It needs no data, and
its links lead to pages of the book."""
IGNORED = """\
# What is made from patients' scans, and the tables that list them, stay out of version control.
build/
.ipynb_checkpoints/
__pycache__/
.radlib-written
*.csv
*.tsv
*.xlsx
*.parquet
*.provenance.json
*.nii
*.nii.gz
*.nrrd
*.mha
*.dcm
/*.ipynb
/archive/
/trial/
/check/
/checks/
/study/
/maps/
/data/
/expression/
"""


def without_outputs(path: Path) -> Any:
    """A source notebook, less whatever was saved in it by someone who ran it."""
    notebook = read_notebook(path)
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    return notebook


def drop_solutions(notebook: Any) -> None:
    for place, cell in enumerate(notebook.cells):
        if has_tag(cell, "solution"):
            blank = nbformat.v4.new_code_cell("# Your answer")
            notebook.cells[place] = _with_id(blank, notebook, f"answer-{place}")


def add_note(notebook: Any, name: str, markdown: str, place: int = 1) -> None:
    notebook.cells.insert(place, _with_id(nbformat.v4.new_markdown_cell(markdown), notebook, name))


def as_download(notebook: Any) -> Any:
    drop_solutions(notebook)
    add_note(notebook, "install", INSTALL.format(version=version("radlib")))
    return notebook


def _with_id(cell: Any, notebook: Any, name: str) -> Any:
    """A random id would make each build's site differ. Older notebooks may have none."""
    cell.id = name
    if notebook.nbformat_minor < 5:
        del cell["id"]
    return cell


def copy_source(folder: Path, student: bool = False) -> None:
    """Copies the notebooks, the book and the manifests out, for editing."""
    if taken := [part for part in SOURCE_PARTS if (folder / part).exists()]:
        raise FileExistsError(f"{folder} already has {', '.join(taken)}. Nothing was copied.")

    def copy(old: str, new: str) -> None:
        if not old.endswith(".ipynb"):
            shutil.copyfile(old, new)
            return
        notebook = without_outputs(Path(old))
        if student:
            drop_solutions(notebook)
        nbformat.write(notebook, new)

    leftovers = shutil.ignore_patterns("__pycache__", ".ipynb_checkpoints", "build", "_build")
    for part in SOURCE_PARTS:
        shutil.copytree(source_folder() / part, folder / part, ignore=leftovers, copy_function=copy)
    with (folder / ".gitignore").open("a", encoding="utf-8") as ignored:
        ignored.write("\n" * bool(ignored.tell()) + IGNORED)
