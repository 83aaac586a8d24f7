"""Notebooks as people take them away: the site's downloads, and the copy that `init` makes."""

import shutil
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import nbformat

from radlib.build.exercises import blank_answer, read_checks
from radlib.build.parameters import has_tag, read_notebook
from radlib.folders import PACKAGE, SOURCE_PARTS, checked_source, shipped_folder
from radlib.outputs import lock_folder, output_files

INSTALL = """\
**To run this notebook** you need Python 3.11 or later, and radlib {version}. In a copy of radlib's
source, run `pip install ".[lab]"`. Then start `jupyter lab` and open this file. Links in the output
of a cell open only in a whole copy of the book, which `radlib init` makes."""
INSTALL_ON_COLAB = """\
**To run this notebook on Colab**, first run the next cell, which installs radlib {version}. If
Colab then asks you to restart the session, do so, and continue from the cell after it."""
PROJECT_FILES = ("pyproject.toml", "requirements.lock", "LICENSE")
STUDENT_README = """\
# A course in radiomics

This folder holds the course's notebooks, and the Python package radlib that they use. You need
Python 3.11 or later. Open a terminal in this folder, and make a virtual environment:

| Windows | macOS and Linux |
|---|---|
| `py -m venv .venv` | `python3 -m venv .venv` |
| `.venv\\Scripts\\activate` | `source .venv/bin/activate` |

Then install radlib and start JupyterLab. Only the installation needs a network.

```bash
python -m pip install --constraint requirements.lock ".[lab]"
jupyter lab
```

The lessons are in `notebooks/methods`, in the order of the course. To come back another day, open
a terminal in this folder, activate the environment again, and run `jupyter lab`.

Each exercise has a cell for your answer. If the next cell calls `check_answer`, run it to see
whether your number is right.
"""
IGNORED = """\
# What is made from patients' scans, and the tables that list them, stay out of version control.
build/
!/radlib/build/
.ipynb_checkpoints/
__pycache__/
.radlib-*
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
    """Read a source notebook, less whatever was saved in it by someone who ran it.

    Parameters
    ----------
    path : pathlib.Path
        The notebook's file.

    Returns
    -------
    nbformat.NotebookNode
        The notebook.
    """
    notebook = read_notebook(path)
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    return notebook


def _drop_solutions(notebook: Any) -> None:
    """Put a cell for the student's answer in the place of each solution."""
    for place, cell in enumerate(notebook.cells):
        if has_tag(cell, "solution"):
            is_last = place + 1 == len(notebook.cells)
            checks = [] if is_last else read_checks(notebook.cells[place + 1])
            blank = nbformat.v4.new_code_cell(blank_answer(checks))
            notebook.cells[place] = _with_id(blank, notebook, f"answer-{place}")


def add_note(notebook: Any, name: str, markdown: str, place: int = 1) -> None:
    """Insert a Markdown cell.

    Parameters
    ----------
    notebook : nbformat.NotebookNode
        The notebook, which is changed in place.
    name : str
        The cell's id.
    markdown : str
        The cell's text.
    place : int, default 1
        Its position. By default it follows the title.
    """
    notebook.cells.insert(place, _with_id(nbformat.v4.new_markdown_cell(markdown), notebook, name))


def as_download(notebook: Any, install_command: str = "") -> Any:
    """Take the solutions out of a notebook, and say in it how to run it.

    Parameters
    ----------
    notebook : nbformat.NotebookNode
        The notebook, which is changed in place.
    install_command : str, optional
        The code of a cell that installs radlib, for a notebook that will run on Colab.

    Returns
    -------
    nbformat.NotebookNode
        The same notebook.
    """
    _drop_solutions(notebook)
    note = INSTALL_ON_COLAB if install_command else INSTALL
    add_note(notebook, "install", note.format(version=version("radlib")))
    if install_command:
        cell = nbformat.v4.new_code_cell(install_command)
        notebook.cells.insert(2, _with_id(cell, notebook, "install-radlib"))
    return notebook


def _with_id(cell: Any, notebook: Any, name: str) -> Any:
    """Give a cell a fixed id, since a random one would make each build's site differ."""
    cell.id = name
    if notebook.nbformat_minor < 5:  # this format has no ids
        del cell["id"]
    return cell


def copy_source(folder: Path, student: bool = False, source: Path | None = None) -> None:
    """Copy the notebooks, the book's pages and the manifests into a folder, for editing.

    This is ``radlib init``. It also adds rules to ``.gitignore`` that keep scans and tables of
    patients out of version control. To build the copy, give it to `build_book` as `source`.

    Parameters
    ----------
    folder : pathlib.Path
        The folder to copy into. It must not hold an earlier copy.
    student : bool, default False
        Whether to leave out the exercises' solutions. The copy then also gets radlib's code and a
        README, so that students can install radlib from it and never receive the original.
    source : pathlib.Path, optional
        An earlier copy that you have edited. By default radlib's own book is copied.

    Examples
    --------
    >>> from pathlib import Path
    >>> copy_source(Path("my-book"), student=True)
    >>> Path("my-book/notebooks/methods/02_images.ipynb").exists()
    True
    """
    source = checked_source(source)
    names = [*SOURCE_PARTS, "radlib", "README.md", *PROJECT_FILES] if student else SOURCE_PARTS
    for copied in (PACKAGE, *(source / part for part in SOURCE_PARTS)):
        if folder.resolve().is_relative_to(copied.resolve()):
            raise ValueError(
                f"{folder} is inside {copied}, which is copied. Choose another folder."
            )
    with lock_folder(folder):
        if taken := [name for name in names if (folder / name).exists()]:
            raise FileExistsError(
                f"{folder} already has {', '.join(taken)}, so nothing was copied. "
                "Choose a new or empty folder."
            )
        _ignore_patients(folder / ".gitignore")
        leftovers = shutil.ignore_patterns("__pycache__", ".ipynb_checkpoints", "build", "_build")
        copy = partial(_copy_file, student=student)
        with output_files(folder) as draft:
            for part in SOURCE_PARTS:
                shutil.copytree(source / part, draft / part, ignore=leftovers, copy_function=copy)
            if student:
                _add_package(draft)


def _add_package(folder: Path) -> None:
    """Make a student's copy a project that pip can install, with no solution in its code."""
    # An installed radlib keeps the original notebooks in _source.
    left_out = shutil.ignore_patterns("__pycache__", ".*", "_source", "assignment", "assignment.py")
    shutil.copytree(PACKAGE, folder / "radlib", ignore=left_out, copy_function=shutil.copyfile)
    for name in PROJECT_FILES:
        shutil.copyfile(shipped_folder() / name, folder / name)
    (folder / "README.md").write_text(STUDENT_README, encoding="utf-8")


def _copy_file(old: str, new: str, student: bool) -> None:
    """Copy a file. A notebook loses its outputs, and for a student its solutions."""
    if not old.endswith(".ipynb"):
        shutil.copyfile(old, new)
        return
    notebook = without_outputs(Path(old))
    if student:
        _drop_solutions(notebook)
    nbformat.write(notebook, new)


def _ignore_patients(gitignore: Path) -> None:
    """Add to the user's rules, if there are any."""
    with gitignore.open("a", encoding="utf-8") as rules:
        if rules.tell():  # the last rule may lack its line break
            rules.write("\n")
        rules.write(IGNORED)
