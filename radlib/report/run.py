"""A notebook's run: which data it is on, and where its results go."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from radlib import checksums
from radlib.cohorts.table import Cohort, read_cohort
from radlib.datasets.catalogue import OWN, PHANTOM, dataset_checksum, locate
from radlib.folders import data_folder, out_folder, source_folder
from radlib.report.parameters import current_values, parameters_cell, phantom_only
from radlib.report.plans import Plan, cohort_kind, read_plans, record_name
from radlib.report.records import (
    Finding,
    Record,
    describe,
    how_to_repeat,
    show_for,
    write_record,
)
from radlib.report.show import PLAIN, Show
from radlib.report.style import use_style

_ANALYSED_COLUMNS = ("isup", "zone", "t_stage")  # the notebooks read these by name


@dataclass(frozen=True)
class Run:
    """One run of a study notebook, as `start` returns it.

    Open its data with `cohort` or `path`, display its output with `show`, and end with `save`.

    Attributes
    ----------
    notebook : str
        The notebook's name.
    name : str
        The data of the run: "phantom", "own", or a public cohort's name.
    parameters : dict
        The notebook's parameters in this run.
    record : str
        The name under which `save` stores the results.
    code : str
        A checksum of the notebook's code, and of the parts of radlib that it uses.
    findings_page : str
        The page that sets the results beside the paper's, or "" if there is none.
    checksums : dict of str to str
        The checksum of each dataset that has been opened.

    Examples
    --------
    >>> from radlib.report import start
    >>> run = start("example", {"cohort": "phantom"})
    <IPython.core.display.Markdown object>
    >>> run.simulated, run.show.origin
    (True, 'Simulated')
    """

    notebook: str
    name: str
    parameters: dict[str, Any]
    record: str
    code: str
    findings_page: str
    checksums: dict[str, str] = field(default_factory=dict)

    @property
    def simulated(self) -> bool:
        """Whether the run is on the phantom."""
        return self.name == PHANTOM

    @property
    def show(self) -> Show:
        """The `Show` that labels output with the data of this run."""
        return show_for(self.name)

    def show_for(self, name: str) -> Show:
        """Get the label for output that comes from a second cohort.

        Parameters
        ----------
        name : str
            "phantom", a public cohort's name, or the path of a table.

        Returns
        -------
        Show
            An object that displays output with that cohort's label.
        """
        return show_for(cohort_kind(name, source_folder()))

    def cohort(self, phantom: Callable[[], Path], name: str | None = None) -> Cohort:
        """Open a cohort, and note its checksum for the record.

        Parameters
        ----------
        phantom : callable
            A function with no arguments that generates the phantom, and returns the path of its
            table. It is called only if the cohort is "phantom".
        name : str, optional
            "phantom", a public cohort's name, or the path of a table. The default is the notebook's
            ``cohort`` parameter.

        Returns
        -------
        Cohort
            The cohort.

        Raises
        ------
        ValueError
            If a user's table has no ``patient_id``, but has an unused column with repeated values.
            That column could name the patients, whose rows must not be split between folds.
        """
        name = name or self.parameters["cohort"]
        table = phantom() if name == PHANTOM else locate(name, data_folder())
        cohort = read_cohort(table)
        if cohort_kind(name, source_folder()) == OWN:
            # A text parameter, such as the label, may name a column that the notebook uses.
            named = [value for value in self.parameters.values() if isinstance(value, str)]
            cohort.require_patients(used=[*named, *_ANALYSED_COLUMNS])
        self.checksums[name] = cohort.checksum()
        return cohort

    def path(self, name: str) -> Path:
        """Find a dataset that is not a cohort of images, and note its checksum for the record.

        Parameters
        ----------
        name : str
            A public dataset's name, or the path of a file or a folder.

        Returns
        -------
        pathlib.Path
            Where the dataset is.
        """
        path = locate(name, data_folder())
        self.checksums[name] = dataset_checksum(path)
        return path

    def save(
        self,
        findings: Mapping[str, Finding] | None = None,
        tables: Mapping[str, pd.DataFrame] | None = None,
        values: Mapping[str, Any] | None = None,
    ) -> None:
        """Write the run's results as a `Record`, in the ``results`` folder of `out_folder`.

        A record is meant to be shared, so pass nothing that describes a single patient.

        Parameters
        ----------
        findings : mapping of str to Finding, optional
            Our result for each claim, by the claim's id.
        tables : mapping of str to pandas.DataFrame, optional
            Tables of aggregates, each with one level of column names.
        values : mapping, optional
            Other numbers, text, lists and arrays, such as the points of a ROC curve.
        """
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
            is_planned = "." not in self.record  # `record_name` gives other runs a suffix
            link, hint = f'href="../{self.findings_page}.ipynb"', ""
            if not is_planned:  # the site has a second page for this run
                link += f' data-site-href="../{self.findings_page}-own.html"'
                hint = " If you run that notebook yourself, set its parameter `own` to `True`."
            PLAIN.text(f"<a {link}>See these results beside the paper's.</a>{hint}")


def start(notebook: str, namespace: dict[str, Any]) -> Run:
    """Begin a run of a study notebook, and display a banner that names its data.

    Call it in the cell after the parameters, as ``run = start("jim", globals())``. It also calls
    `use_style`.

    Parameters
    ----------
    notebook : str
        The name of the notebook's file, without ".ipynb".
    namespace : dict
        The notebook's ``globals()``. Each variable that begins with a lower-case letter and holds
        plain values is a parameter. There must be one called ``cohort``, which is "phantom", a
        public cohort's name, or the path of a table. If papermill's ``-p`` passed a list as text,
        that variable is replaced by the list.

    Returns
    -------
    Run
        The object that opens the run's data, labels its output and saves its results.

    Examples
    --------
    Outside a notebook, the banner is shown only as the name of its type.

    >>> from radlib.report import start
    >>> run = start("example", {"cohort": "phantom", "seed": 0})
    <IPython.core.display.Markdown object>
    >>> run.parameters, run.record
    ({'cohort': 'phantom', 'seed': 0}, 'example.phantom')
    """
    use_style()
    source = source_folder()
    plans = read_plans(source)
    cell = code = ""
    if notebook in plans:
        cell = parameters_cell(plans[notebook].notebook)
        code = code_checksum(plans[notebook].notebook)
    parameters = current_values(cell, namespace)
    kind = cohort_kind(parameters["cohort"], source)
    record = record_name(notebook, parameters, source)
    if kind != PHANTOM:
        for name in phantom_only(cell):
            parameters.pop(name, None)
    run = Run(notebook, kind, parameters, record, code, _findings_page(notebook, plans))
    run.show.banner(f"**The data of this run.** {describe(run.name)}")
    return run


def _findings_page(notebook: str, plans: Mapping[str, Plan]) -> str:
    """Find the findings page that reads a notebook's records, or "" if there is none."""
    for name, plan in plans.items():
        if name.startswith("findings/") and notebook in plan.reads:
            return name
    return ""


def code_checksum(notebook: Path) -> str:
    """Compute a checksum of a notebook's code, and of the parts of radlib that it uses.

    Parameters
    ----------
    notebook : pathlib.Path
        The notebook's file.

    Returns
    -------
    str
        The checksum. Prose, comments and docstrings do not affect it.
    """
    cells = json.loads(notebook.read_text(encoding="utf-8"))["cells"]
    code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    return checksums.of_code(text="\n".join(code))
