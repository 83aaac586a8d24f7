"""Runs the report's notebook, and makes one page of the cells that it tags `report`."""

import logging
import os
from collections.abc import Iterator, Mapping
from html import escape
from pathlib import Path
from typing import Annotated, Any
from unittest.mock import patch

import nbformat
import papermill
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from pydantic import Field

from radlib.folders import source_folder
from radlib.outputs import check_replaceable, output_file
from radlib.recipes.settings import checked

FILES = ("report.html", "report.ipynb", "model.json", "metrics.csv", "gains.csv", "predictions.csv")
BAD_INPUT = {kind.__name__ for kind in OSError.__subclasses__()}
BAD_INPUT |= {"OSError", "ValueError", "TooFewCasesError"}
KERNEL = [
    # A library's complaints may name a patient's file, so they stay out of the notebook.
    "--IPKernelApp.capture_fd_output=False",
    "--log-level=CRITICAL",
    # Otherwise a quarter of the time that imports take goes on looking for garbage.
    "--IPKernelApp.exec_lines=import gc; gc.set_threshold(100_000)",
]
STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 50em; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.6em; overflow-wrap: anywhere } h2 { font-size: 1.2em; break-after: avoid }
img { max-width: 100%; display: block; break-after: avoid }
table { border-collapse: collapse; font-size: .92em; margin-bottom: 1em; break-inside: avoid }
th, td { text-align: left; vertical-align: top; padding: .15em 1.2em .15em 0 }
th { border-bottom: 1px solid #888 } .legend-text { font-size: .9em; color: #444; margin: .4em 0 }
.legend-text:has(+ .table-scroll) { break-after: avoid; margin-top: 1.2em }
@page { margin: 16mm }
@media print { body { font-size: 10.5pt; margin: 0; max-width: none } table { font-size: 8.5pt }
  .table-scroll { overflow: visible !important } }
"""


@checked
class Design:
    """The notebook's parameters that `--set` may change. Its own defaults hold otherwise."""

    folds: Annotated[int, Field(ge=3, le=10)] | None = None
    repeats: Annotated[int, Field(ge=1, le=100)] | None = None
    shuffles: Annotated[int, Field(ge=1, le=10_000)] | None = None
    min_icc: Annotated[float, Field(ge=0, lt=1)] | None = None
    seed: Annotated[int, Field(ge=0)] | None = None


def run_study(parameters: Mapping[str, Any], out: Path, force: bool = False) -> str:
    """Writes FILES in `out`, and returns the report's answer."""
    if out.is_file():
        raise ValueError(f"{out} is a file. A study needs a folder to write in.")
    check_replaceable([out / name for name in FILES], force)
    notebook = _execute({**parameters, "out": str(out), "force": force})
    for name, text in (
        ("report.ipynb", nbformat.writes(notebook)),
        ("report.html", page(notebook)),
    ):
        with output_file(out / name, force) as draft:
            draft.write_text(text, "utf-8")
    answer = BeautifulSoup("".join(_html(*tagged(notebook, "answer"))), "html.parser")
    return "\n".join(" ".join(part.text.split()) for part in answer.find_all(["p", "li"]))


def tagged(notebook: Any, tag: str) -> list[Any]:
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", ())]


def page(notebook: Any) -> str:
    head = (
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>Radiomics study</title>'
        f'<meta name="viewport" content="width=device-width"><style>{STYLE}</style>'
    )
    return "\n".join(
        [head, *(part for c in tagged(notebook, "report") for part in _html(c)), "</html>"]
    )


def _html(cell: Any) -> Iterator[str]:
    markdown = MarkdownIt().render
    if cell.cell_type == "markdown":
        yield markdown(cell.source)
    for data in (output.get("data", {}) for output in cell.get("outputs", ())):
        if "image/png" in data:
            alt, picture = escape(data["text/plain"]), data["image/png"]
            yield f'<img alt="{alt}" src="data:image/png;base64,{picture}">'
        else:
            yield data.get("text/html") or markdown(data.get("text/markdown", ""))


def _execute(parameters: Mapping[str, Any]) -> Any:
    logging.getLogger("papermill").setLevel(logging.ERROR)
    # This environment's kernel, and figures that come back as outputs.
    with patch.dict(os.environ, JUPYTER_PREFER_ENV_PATH="1", MPLBACKEND="agg"):
        try:
            return papermill.execute_notebook(
                source_folder() / "notebooks" / "own" / "report.ipynb",
                None,
                dict(parameters),
                kernel_name="python3",
                progress_bar=False,
                request_save_on_cell_execute=False,
                start_timeout=300,
                extra_arguments=KERNEL,
                shutdown_kernel="immediate",  # a graceful end sometimes prints a traceback
            )
        except papermill.PapermillExecutionError as error:
            known = error.ename in BAD_INPUT
            raise ValueError(error.evalue if known else str(error)) from None
