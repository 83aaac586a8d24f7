"""Records: each holds one run's aggregate results, and what made them, in a small JSON file."""

import json
import math
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from radlib.datasets.catalogue import OWN, PHANTOM, public_cohorts
from radlib.folders import out_folder, source_folder
from radlib.outputs import whole_file
from radlib.report.lessons import listed
from radlib.report.parameters import explanations, parameters_cell
from radlib.report.plans import read_plans
from radlib.report.show import OWN_DATA, SIMULATED, Show, escape, real_data

FORMAT = 2  # format 1 lacks `code`, `again` and a finding's `p`


@dataclass(frozen=True)
class Finding:
    """Our result for one of a paper's claims.

    Parameters
    ----------
    ours : float
        An estimate, a count, or the p-value of a test, whichever the claim is about.
    low, high : float, optional
        The ends of an estimate's 95% interval.
    n : int, optional
        The sample size.
    direction : int, default 0
        For a test, the sign of the effect: 1 or -1, or 0 if the test has no direction.
    p : float, optional
        For an estimate or a count, the probability of so good a result by chance. Without it, the
        result cannot support a claim.

    Examples
    --------
    >>> from radlib.report import Finding
    >>> auc = Finding(0.71, 0.60, 0.80, n=99)
    >>> auc.estimate
    (0.71, 0.6, 0.8)
    """

    ours: float
    low: float = math.nan
    high: float = math.nan
    n: int | None = None
    direction: int = 0
    p: float = math.nan

    @property
    def estimate(self) -> tuple[float, float, float]:
        """The value and the two ends of its interval, in the order that `interval` takes."""
        return self.ours, self.low, self.high


@dataclass(frozen=True)
class Record:
    """The aggregate results of one run of a notebook, and what made them.

    `Run.save` writes a record, and `recorded` reads one.

    Attributes
    ----------
    notebook : str
        The notebook's name.
    cohort : str
        The data of the run: "phantom", "own", or a public cohort's name.
    parameters : dict
        The notebook's parameters.
    checksums : dict of str to str
        The checksum of each dataset that was used.
    versions : dict of str to str
        The version of each library that was used.
    findings : dict of str to Finding
        Our result for each claim.
    tables : dict of str to pandas.DataFrame
        The tables that the notebook saved.
    values : dict
        The other values that it saved. Arrays come back as lists, and NaN as None.
    code : str
        A checksum of the code of the notebook and of the parts of radlib that it used.
    again : str
        How a reader can compute the record again, in Markdown.

    Examples
    --------
    >>> from radlib.report import recorded
    >>> record = recorded("jim")
    >>> record.parameters["label"], "auc_g1_combined" in record.findings
    ('isup', True)
    """

    notebook: str
    cohort: str
    parameters: dict[str, Any]
    checksums: dict[str, str]
    versions: dict[str, str]
    findings: dict[str, Finding]
    tables: dict[str, pd.DataFrame]
    values: dict[str, Any]
    code: str = ""
    again: str = ""

    @property
    def show(self) -> Show:
        """The `Show` that labels output with the data of this record."""
        return show_for(self.cohort)

    def introduce(self) -> None:
        """Display a banner that names the record's data, and says how to repeat its run."""
        settings = (
            "You need the following list only to repeat the run. It gives the parameters of the "
            "analysis notebook. Some of them have no effect on these data.\n\n"
            f"{self._list_parameters()}"
        )
        details = f"<summary>How it was computed</summary>\n\n{self.again}\n\n{settings}"
        self.show.banner(f"{describe(self.cohort)}\n\n<details>{details}\n\n</details>")

    def _list_parameters(self) -> str:
        """List each parameter that was given a value, with the notebook's explanation of it."""
        plan = read_plans(source_folder()).get(self.notebook)
        explained = explanations(parameters_cell(plan.notebook)) if plan else {}
        items = []
        for name, value in self.parameters.items():
            if value in ("", []):
                continue
            item = f"- **{escape(name)} = {escape(value)}**"
            if name in explained:
                item += f": {escape(explained[name])}"
            items.append(item)
        return "\n".join(items)


def show_for(cohort: str) -> Show:
    """Choose the label for results on a cohort.

    Parameters
    ----------
    cohort : str
        "phantom", "own", or a public cohort's name.

    Returns
    -------
    Show
        An object that displays output with that label.

    Examples
    --------
    >>> show_for("phantom") is SIMULATED
    True
    """
    if cohort == PHANTOM:
        return SIMULATED
    if cohort == OWN:
        return OWN_DATA
    public = public_cohorts().get(cohort)
    return real_data(public.label or public.title if public else cohort)


def describe(cohort: str) -> str:
    """Describe a cohort for a page's banner.

    Parameters
    ----------
    cohort : str
        "phantom", "own", or a public cohort's name.

    Returns
    -------
    str
        A few sentences. For a public cohort, they give its title, its credit and its limits.
    """
    if cohort == PHANTOM:
        return (
            "This is a simulated cohort, called a phantom, in which the true effects are known. "
            "Its numbers say nothing about real patients."
        )
    if cohort == OWN:
        return (
            "This page shows data from your own cohort. Share it only with those who may see them."
        )
    public = public_cohorts()[cohort]
    sentences = [f"{public.title}.", public.limits, f"Source: {public.credit}."]
    return " ".join(sentence for sentence in sentences if sentence)


def how_to_repeat(notebook: str, datasets: Iterable[str]) -> str:
    """Say how a reader can compute a record again from public downloads, or why none can.

    Parameters
    ----------
    notebook : str
        The notebook's name.
    datasets : iterable of str
        The names or paths of the datasets that the run opened.

    Returns
    -------
    str
        One or two sentences of Markdown, with the commands.
    """
    public = public_cohorts()
    used = [name for name in datasets if name != PHANTOM]
    if any(name not in public for name in used):
        return "Run the notebook again with the same cohort and parameters."
    fetchable = {path.stem for path in (source_folder() / "data_manifest" / "datasets").glob("*")}
    # A cohort lies in the folder that is named after its download.
    download_of = {name: Path(cohort.path).parts[0] for name, cohort in public.items()}

    steps = []
    for name in used:
        download = download_of[public[name].full or name]
        step = f"radlib fetch {download} --data DIR"
        if download in fetchable and step not in steps:
            steps.append(step)
    can_fetch = bool(steps)
    data_option = "--data DIR " if used else ""
    steps.append(f"radlib build --only {notebook} {data_option}--paper-counts")
    commands = ", then ".join(f"`{step}`" for step in steps)

    private = [name for name in used if download_of[name] not in fetchable]
    if not private:
        return f"To compute it again, run {commands}."
    names = listed(f"“{public[name].label or public[name].title}”" for name in private)
    text = (
        f"No reader can repeat this run exactly, because we do not distribute our copy of {names}."
    )
    if can_fetch:
        text += f" For the same analysis of the full scans, run {commands}."
    return text


def recorded(name: str) -> Record:
    """Read the record of a run.

    This build's record is used if there is one, in the ``results`` folder of `out_folder`.
    Otherwise it is the one that is kept with the book, in ``book/results``.

    Parameters
    ----------
    name : str
        The record's name, which is that of its file without ".json".

    Returns
    -------
    Record
        The run's findings, tables and values.

    Raises
    ------
    FileNotFoundError
        If neither folder has that record.

    Examples
    --------
    >>> from radlib.report import recorded
    >>> finding = recorded("jim").findings["auc_g1_combined"]
    >>> finding.low < finding.ours < finding.high
    True
    """
    found = find_record(name)
    if found is None:
        raise FileNotFoundError(f"There is no record {name!r}: `make results` writes it.")
    return found


def find_record(name: str) -> Record | None:
    """Read a record as `recorded` does, but allow it to be missing.

    Parameters
    ----------
    name : str
        The record's name.

    Returns
    -------
    Record or None
        The record, or None if there is none.
    """
    path = out_folder() / "results" / f"{name}.json"
    return read_record(path) if path.exists() else kept_record(name)


def kept_record(name: str) -> Record | None:
    """Read the record that is kept with the book, whatever this build has run.

    Parameters
    ----------
    name : str
        The record's name.

    Returns
    -------
    Record or None
        The record, or None if the book keeps none of that name.
    """
    path = source_folder() / "book" / "results" / f"{name}.json"
    return read_record(path) if path.exists() else None


def read_record(path: Path) -> Record:
    """Read a record from its file.

    Parameters
    ----------
    path : pathlib.Path
        A JSON file of format 1 or 2.

    Returns
    -------
    Record
        The record.
    """
    stored = json.loads(path.read_text(encoding="utf-8"))
    if stored.pop("format", None) not in (1, FORMAT):
        raise ValueError(f"{path} is not a record of format 1 or 2, which this radlib reads.")
    for name, row in stored["findings"].items():
        defined = {key: number for key, number in row.items() if number is not None}
        ours = defined.pop("ours", math.nan)
        stored["findings"][name] = Finding(ours, **defined)
    stored["tables"] = {name: _table_from_json(table) for name, table in stored["tables"].items()}
    return Record(**stored)


def write_record(record: Record, path: Path) -> None:
    """Write a record, with its results to seven significant figures.

    Parameters
    ----------
    record : Record
        The record.
    path : pathlib.Path
        The JSON file. An earlier one is replaced.
    """
    results = {
        "findings": {name: asdict(finding) for name, finding in record.findings.items()},
        "tables": {name: _table_to_json(table) for name, table in record.tables.items()},
        "values": record.values,
    }
    text = json.dumps({"format": FORMAT, **vars(record), **_json_value(results)}, indent=1)
    # One table row a line keeps the file small and its diffs readable.
    text = re.sub(r"\[\n[^\[\]{}]*\n *\]", lambda row: re.sub(r"\n *", "", row[0]), text)
    with whole_file(path) as draft:
        draft.write_text(text + "\n", encoding="utf-8")


def _table_to_json(table: pd.DataFrame) -> dict[str, Any]:
    """Convert a table to lists. Its index is kept unless it is unnamed integers."""
    if table.columns.nlevels > 1:
        raise ValueError(f"A recorded table needs flat column names, not {table.columns[0]}.")
    keep_index = any(table.index.names) or not pd.api.types.is_integer_dtype(table.index)
    flat = table.reset_index(drop=not keep_index)
    return {
        "index": list(flat.columns[: table.index.nlevels]) if keep_index else [],
        "columns": list(flat.columns),
        "rows": flat.astype(object).to_numpy().tolist(),
    }


def _table_from_json(stored: dict[str, Any]) -> pd.DataFrame:
    """Convert the result of `_table_to_json` back to a table."""
    rows = [[math.nan if cell is None else cell for cell in row] for row in stored["rows"]]
    table = pd.DataFrame(rows, columns=stored["columns"])
    return table.set_index(stored["index"]) if stored["index"] else table


def _json_value(value: Any) -> Any:
    """Convert to JSON's types, with seven significant figures and null for what is undefined."""
    if isinstance(value, dict):
        return {str(key): _json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray | pd.Index | pd.Series):
        return [_json_value(item) for item in value]
    if isinstance(value, float | np.floating):
        return float(f"{value:.7g}") if math.isfinite(value) else None
    if isinstance(value, np.generic):
        return value.item()
    return None if value is pd.NA else value
