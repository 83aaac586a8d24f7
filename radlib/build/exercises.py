"""The exercises of a notebook: a cell tagged ``solution``, and perhaps one tagged ``check``."""

import ast
from dataclasses import dataclass
from typing import Any

from radlib.build.parameters import code_cells, has_tag
from radlib.report.exercises import OUTPUT_KEY, precision


@dataclass(frozen=True)
class Check:
    """One call of `radlib.report.check_answer`.

    Attributes
    ----------
    variable : str
        The name of the variable that holds the answer.
    question : str
        What the number is.
    decimals : int
        How many decimal places must be right.
    """

    variable: str
    question: str
    decimals: int


def read_checks(cell: Any) -> list[Check]:
    """Read the checks in a cell.

    Parameters
    ----------
    cell : nbformat.NotebookNode
        Any cell. Only one that is tagged ``check`` has checks.

    Returns
    -------
    list of Check
        The checks, in order.
    """
    if not has_tag(cell, "check"):
        return []
    checks = []
    for statement in ast.parse(cell.source).body:
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            checks.append(_read_call(statement))
    return checks


def _read_call(statement: ast.stmt) -> Check:
    """Read one call of `check_answer`, and refuse any other statement."""
    match statement:
        case ast.Expr(ast.Call(_, [ast.Name(variable), ast.Constant(str(question))], options)):
            for option in options:
                if option.arg == "decimals":
                    return Check(variable, question, ast.literal_eval(option.value))
    raise ValueError(
        f"A cell tagged 'check' has the line `{ast.unparse(statement)}`. Write each "
        'line as check_answer(variable, "The question", decimals=2, fingerprint="...").'
    )


def blank_answer(checks: list[Check]) -> str:
    """Write the code that a student finds in the place of a solution.

    Parameters
    ----------
    checks : list of Check
        The checks that follow the solution.

    Returns
    -------
    str
        Code that sets each checked variable to None, so that the notebook runs as it is.
    """
    lines = ["# Your answer"]
    for check in checks:
        lines += ["", f"# {check.question}. Give {precision(check.decimals)}."]
        lines += [f"{check.variable} = None"]
    return "\n".join(lines)


def failed_checks(executed: Any, on_defaults: bool) -> list[str]:
    """Find the checks that a notebook's own solutions did not pass.

    Parameters
    ----------
    executed : nbformat.NotebookNode
        A notebook with its outputs. A student's copy has no solutions, so nothing fails in it.
    on_defaults : bool
        Whether it ran with its default parameters. If not, a check may be skipped by `only_if`.

    Returns
    -------
    list of str
        What is wrong with each check that failed, and how to fix it.
    """
    cells = code_cells(executed)
    if not any(has_tag(cell, "solution") for cell in cells):
        return []
    allowed = {"correct"} if on_defaults else {"correct", "skipped"}
    failures = []
    for cell in cells:
        for output in cell.outputs:
            result = output.get("metadata", {}).get(OUTPUT_KEY)
            if not result or result["status"] in allowed:
                continue
            if not result["fingerprint"]:
                remedy = "Make the solution set the checked variable to one number."
            elif result["status"] == "skipped":
                remedy = "Make its only_if true for the notebook's own settings."
            else:
                remedy = f'If the solution is right, set fingerprint="{result["fingerprint"]}".'
            failures.append(
                f"The solution does not pass the check {result['question']!r}. {remedy}"
            )
    return failures
