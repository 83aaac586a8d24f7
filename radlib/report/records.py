"""A run's aggregates as one small JSON file, with what made them."""

import json
import math
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from radlib.datasets.catalogue import PHANTOM, public_cohorts
from radlib.folders import out_folder, source_folder
from radlib.outputs import whole_file
from radlib.report.lessons import listed
from radlib.report.show import OWN_DATA, SIMULATED, Show, escape, real_data

FORMAT = 2  # format 1 lacks `code`, `again` and a finding's `p`
OWN = "own"


@dataclass(frozen=True)
class Finding:
    """Our side of a claim: an estimate with its 95% interval, a count, or a test's p-value.

    `direction` is the sign of a tested effect, and 0 for a test that has none. `p` is how often
    luck gives so good an estimate or so large a count, where that was tested.
    """

    ours: float
    low: float = math.nan
    high: float = math.nan
    n: int | None = None
    direction: int = 0
    p: float = math.nan

    @property
    def estimate(self) -> tuple[float, float, float]:
        return self.ours, self.low, self.high


@dataclass(frozen=True)
class Record:
    """A run's aggregates. `code` is a checksum of what made them; `again` says how to repeat it."""

    notebook: str
    cohort: str  # "phantom", "own" or a public cohort's name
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
        return show_for(self.cohort)

    def introduce(self) -> None:
        """Shows which data the record comes from, and how its run can be repeated."""
        settings = ", ".join(f"{name} = {value}" for name, value in self.parameters.items())
        details = f"<summary>How it was computed</summary>\n\n{self.again}\n\n{escape(settings)}"
        self.show.banner(f"{describe(self.cohort)}\n\n<details>{details}\n\n</details>")


def show_for(cohort: str) -> Show:
    return {PHANTOM: SIMULATED, OWN: OWN_DATA}.get(cohort) or real_data(cohort)


def describe(cohort: str) -> str:
    if cohort == PHANTOM:
        return "A generated phantom whose truth is known. Its numbers say nothing about patients."
    if cohort == OWN:
        return "Your own cohort. This page shows its data: share it only as you would share them."
    public = public_cohorts()[cohort]
    return f"{public.title} ({public.credit}). {public.limits}".strip()


def how_to_repeat(notebook: str, datasets: Iterable[str]) -> str:
    """How a reader computes a record again from the public downloads, or why none can."""
    known = public_cohorts()
    served = {path.stem for path in (source_folder() / "data_manifest" / "datasets").glob("*")}
    download = {name: Path(known[name].path).parts[0] for name in known}
    used = [name for name in datasets if name != PHANTOM]
    if not set(used) <= known.keys():
        return "Run the notebook again with the same cohort and parameters."
    forms = [known[name].full or name for name in used]
    steps = [f"radlib fetch {each} --data DIR" for each in {download[n]: 0 for n in forms}]
    steps = [step for step in steps if step.split()[2] in served]
    steps.append(f"radlib build --only {notebook} {'--data DIR ' * bool(used)}--paper-counts")
    commands = ", then ".join(f"`{step}`" for step in steps)
    if not (private := [name for name in used if download[name] not in served]):
        return f"To compute it again, run {commands}."
    text = f"No reader can compute it exactly: our copy of {listed(private)} is not distributed."
    if len(steps) > 1:
        text += f" For the same analysis of the full scans, run {commands}."
    return text


def recorded(name: str) -> Record:
    """This build's record of that name if there is one, else the one kept with the book."""
    found = find_record(name)
    if found is None:
        raise FileNotFoundError(f"There is no record {name!r}: `make results` writes it.")
    return found


def find_record(name: str) -> Record | None:
    folders = (out_folder() / "results", source_folder() / "book" / "results")
    paths = (folder / f"{name}.json" for folder in folders)
    return next((read_record(path) for path in paths if path.exists()), None)


def read_record(path: Path) -> Record:
    stored = json.loads(path.read_text(encoding="utf-8"))
    if stored.pop("format", None) not in (1, FORMAT):
        raise ValueError(f"{path} is not a record of format 1 or 2, which this radlib reads.")
    for name, row in stored["findings"].items():
        known = {key: number for key, number in row.items() if number is not None}
        stored["findings"][name] = Finding(known.pop("ours", math.nan), **known)
    stored["tables"] = {name: _unpack(table) for name, table in stored["tables"].items()}
    return Record(**stored)


def write_record(record: Record, path: Path) -> None:
    results = {
        "findings": {name: asdict(finding) for name, finding in record.findings.items()},
        "tables": {name: _pack(table) for name, table in record.tables.items()},
        "values": record.values,
    }
    text = json.dumps({"format": FORMAT, **vars(record), **_plain(results)}, indent=1)
    # One table row a line keeps the file small and its diffs readable.
    text = re.sub(r"\[\n[^\[\]{}]*\n *\]", lambda row: re.sub(r"\n *", "", row[0]), text)
    with whole_file(path) as draft:
        draft.write_text(text + "\n", encoding="utf-8")


def _pack(table: pd.DataFrame) -> dict[str, Any]:
    if table.columns.nlevels > 1:
        raise ValueError(f"A recorded table needs flat column names, not {table.columns[0]}.")
    labelled = any(table.index.names) or not pd.api.types.is_integer_dtype(table.index)
    flat = table.reset_index(drop=not labelled)
    return {
        "index": list(flat.columns[: table.index.nlevels]) if labelled else [],
        "columns": list(flat.columns),
        "rows": flat.astype(object).to_numpy().tolist(),
    }


def _unpack(packed: dict[str, Any]) -> pd.DataFrame:
    rows = [[math.nan if cell is None else cell for cell in row] for row in packed["rows"]]
    table = pd.DataFrame(rows, columns=packed["columns"])
    return table.set_index(packed["index"]) if packed["index"] else table


def _plain(value: Any) -> Any:
    """Only JSON's own types, with seven significant figures and null for what is undefined."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray | pd.Index | pd.Series):
        return [_plain(item) for item in value]
    if isinstance(value, float | np.floating):
        return float(f"{value:.7g}") if math.isfinite(value) else None
    if isinstance(value, np.generic):
        return value.item()
    return None if value is pd.NA else value
