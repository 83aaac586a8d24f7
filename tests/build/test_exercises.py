import ast
from unittest.mock import patch

import nbformat
import pytest

from radlib.build import build_book
from radlib.build.execute import BuildError
from radlib.build.exercises import failed_checks, read_checks
from radlib.build.handouts import as_download
from radlib.build.parameters import code_cells, has_tag, read_notebook
from radlib.folders import source_folder

NOTEBOOKS = sorted(source_folder().glob("notebooks/[!.]*/*.ipynb"))


def names_set_by(cell):
    names = [node for node in ast.walk(ast.parse(cell.source)) if isinstance(node, ast.Name)]
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_check_follows_a_solution_and_no_other_cell_sets_its_answer(path):
    notebook = read_notebook(path)
    given = set()
    for cell in code_cells(notebook):
        if not has_tag(cell, "solution"):
            given |= names_set_by(cell)
    for before, cell in zip(notebook.cells, notebook.cells[1:], strict=False):
        calls = cell.source.count("check_answer(") if cell.cell_type == "code" else 0
        checks = read_checks(cell)
        assert len(checks) == calls == cell.source.count('fingerprint="') or not calls + len(checks)
        for check in checks:
            assert has_tag(before, "solution")
            assert check.variable in names_set_by(before) - given


@pytest.fixture
def lesson(toy_source, write_notebook):
    """Write a lesson with one exercise, whose answer is two thirds when `parts` is 3."""

    def write(solution, parts=3):
        path = toy_source / "notebooks/lesson.ipynb"
        check = (
            "from radlib.report import check_answer\n"
            'check_answer(share, "The share", decimals=2, fingerprint="860c875e5d", '
            "only_if=parts == 3)"
        )
        write_notebook(path, f"parts = {parts}", solution, check)
        notebook = read_notebook(path)
        notebook.cells[2].metadata.tags = ["solution"]
        notebook.cells[3].metadata.tags = ["check"]
        nbformat.write(notebook, path)
        return path

    return write


@pytest.mark.slow
def test_a_stale_fingerprint_fails_the_build(lesson, tmp_path):
    lesson("share = 1 / parts")
    with pytest.raises(BuildError, match="does not pass the check 'The share'"):
        build_book(only=["lesson"], source=tmp_path / "source", out=tmp_path / "out", site=False)


def run(notebook):
    """Run the cells in this process, and attach each check's output as a kernel would."""
    namespace = {}
    for cell in code_cells(notebook):
        with patch("radlib.report.exercises.display") as display:
            exec(cell.source, namespace)
        cell.outputs = [call.kwargs for call in display.call_args_list]
    return notebook


def test_a_check_may_be_skipped_only_when_a_parameter_was_changed(lesson):
    assert not failed_checks(run(read_notebook(lesson("share = 2 / parts"))), on_defaults=True)
    changed = run(read_notebook(lesson("share = 2 / parts", parts=5)))
    assert not failed_checks(changed, on_defaults=False)
    assert "only_if" in failed_checks(changed, on_defaults=True)[0]


def test_a_students_copy_runs_as_it_is_and_builds(lesson):
    copy = run(as_download(read_notebook(lesson("share = 2 / parts"))))
    answer, check = copy.cells[-2:]
    assert answer.source.endswith("# The share. Give at least 2 decimal places.\nshare = None")
    assert check.outputs[0]["metadata"]["check_answer"]["status"] == "unanswered"
    assert not failed_checks(copy, on_defaults=True)


@pytest.mark.parametrize("line", ['check_answer(share, "The share")', "share = 1"])
def test_a_check_cell_holds_only_whole_checks(line):
    cell = nbformat.v4.new_code_cell(line, metadata={"tags": ["check"]})
    with pytest.raises(ValueError, match="decimals=2"):
        read_checks(cell)
