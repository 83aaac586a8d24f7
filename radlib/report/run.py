"""A notebook's run: which data it is on, and where its results go."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from radlib import checksums
from radlib.cohorts.table import Cohort, read_cohort
from radlib.datasets.catalogue import PHANTOM, locate
from radlib.folders import data_folder, out_folder, source_folder
from radlib.report.plans import cohort_kind, read_plans, record_name
from radlib.report.records import Finding, Record, describe, how_to_repeat, show_for, write_record
from radlib.report.show import PLAIN, Show
from radlib.report.style import use_style


@dataclass(frozen=True)
class Run:
    """A notebook's run: `.cohort` opens its data, `.show` labels its output, `.save` records it."""

    notebook: str
    name: str  # "phantom", "own" or a public cohort's name
    parameters: dict[str, Any]
    record: str
    code: str
    findings_page: str
    checksums: dict[str, str] = field(default_factory=dict)

    @property
    def simulated(self) -> bool:
        return self.name == PHANTOM

    @property
    def show(self) -> Show:
        return show_for(self.name)

    def show_for(self, name: str) -> Show:
        """The labels for a second cohort, given as to `cohort`."""
        return show_for(cohort_kind(name, source_folder()))

    def cohort(self, phantom: Callable[[], Path], name: str | None = None) -> Cohort:
        """The run's cohort, or the one called `name`. `phantom` makes the phantom's table."""
        name = name or self.parameters["cohort"]
        cohort = read_cohort(phantom() if name == PHANTOM else locate(name, data_folder()))
        self.checksums[name] = cohort.checksum()
        return cohort

    def path(self, name: str) -> Path:
        """A public dataset's or a user's path. Its checksum goes into the record."""
        path = locate(name, data_folder())
        self.checksums[name] = checksums.of_path(path)
        return path

    def save(
        self,
        findings: Mapping[str, Finding] | None = None,
        tables: Mapping[str, pd.DataFrame] | None = None,
        values: Mapping[str, Any] | None = None,
    ) -> None:
        """Keeps the run's aggregates. Pass nothing that describes a single patient."""
        record = Record(
            notebook=self.notebook,
            cohort=self.name,
            parameters=self.parameters,
            checksums=self.checksums,
            versions=checksums.versions(*checksums.NOTEBOOK_PACKAGES),
            findings=dict(findings or {}),
            tables=dict(tables or {}),
            values=dict(values or {}),
            code=self.code,
            again=how_to_repeat(self.notebook, self.checksums),
        )
        write_record(record, out_folder() / "results" / f"{self.record}.json")
        if self.findings_page and not self.simulated:
            page = self.findings_page + ("-own" if "." in self.record else "")
            PLAIN.text(f'<a href="../{page}.html">See these results beside the paper\'s.</a>')


def start(notebook: str, namespace: dict[str, Any]) -> Run:
    """Begins a run and shows its banner. Call it with `globals()`, just after the parameters.

    A list that papermill's `-p` passed as text becomes a list in `namespace`.
    """
    use_style()
    source = source_folder()
    plans = read_plans(source)
    path = plans[notebook].notebook if notebook in plans else None
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"] if path else []
    tagged = [cell["source"] for cell in cells if "parameters" in cell["metadata"].get("tags", [])]
    declared = dict(re.findall(r"(?m)^(\w+) = (.*)", "".join(tagged[0]) if tagged else ""))
    # Only the first call sees the parameters alone; later ones see the notebook's variables too.
    first = [name for name, value in namespace.items() if name[0].islower() and _is_literal(value)]
    names = [name for name in namespace.setdefault("_parameter_names", first) if name in namespace]
    for name in declared.keys() & set(names):
        given = namespace[name]
        if declared[name].startswith("[") and not isinstance(given, list | tuple):
            namespace[name] = yaml.safe_load(f"[{str(given).strip('[]')}]")
    # A tuple and papermill's list must compare equal.
    parameters = json.loads(json.dumps({name: namespace[name] for name in names}))
    kind = cohort_kind(parameters["cohort"], source)
    record = record_name(notebook, parameters, source)
    if kind != PHANTOM:
        unused = {name for name in declared if "# phantom only" in declared[name]}
        parameters = {name: x for name, x in parameters.items() if name not in unused}
    readers = (name for name, plan in plans.items() if notebook in plan.reads)
    page = next((name for name in readers if name.startswith("findings/")), "")
    run = Run(notebook, kind, parameters, record, code_checksum(path) if path else "", page)
    run.show.banner(f"**The data of this run.** {describe(run.name)}")
    return run


def code_checksum(notebook: Path) -> str:
    """Changes with the notebook's code, and with the parts of radlib that it uses."""
    cells = json.loads(notebook.read_text(encoding="utf-8"))["cells"]
    code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    return checksums.of_code(text="\n".join(code))


def _is_literal(value: object) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_literal, value))
    if isinstance(value, dict):
        return all(map(_is_literal, value.values()))
    return value is None or isinstance(value, str | int | float)
