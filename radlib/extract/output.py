"""A table of features on disk, with a record of what made it."""

import json
import platform
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from radlib import checksums
from radlib.cohorts.saving import write_sheet
from radlib.cohorts.table import Cohort
from radlib.cohorts.workers import LOADED_SOURCE
from radlib.extract.run import Extraction
from radlib.imaging.files import split_choice
from radlib.outputs import check_replaceable, output_files


def write_extraction(done: Extraction, out: Path, force: bool = False) -> Path:
    """Write a table of features and its provenance, which change together or not at all.

    Parameters
    ----------
    done : Extraction
        The result of `run_extraction`.
    out : Path
        The table's file, which ends in ``.csv``, ``.parquet`` or ``.xlsx``.
    force : bool, default False
        Replace the table even if radlib did not write it, or it was edited since.

    Returns
    -------
    Path
        The provenance's file, which lies beside the table.
    """
    provenance = out.with_name(f"{out.name}.provenance.json")
    # The provenance goes with its table: where the table may be replaced, so may it.
    with output_files(out.parent, force=True) as draft:
        write_sheet(done.table, draft / out.name)
        facts = {
            "table": {"name": out.name, "sha256": checksums.of_path(draft / out.name)},
            "written": datetime.now(UTC).isoformat(timespec="seconds"),
            "recipe": done.recipe,
            "settings": done.settings,
            "notes": done.notes,
            "versions": {"python": platform.python_version()}
            | checksums.versions(*checksums.IMAGE_PACKAGES),
            "source_sha256": LOADED_SOURCE,
            "cohort": _cohort_file(done.cohort),
            "schema": asdict(done.cohort.schema),
            "features": done.features,
            "inputs_sha256": done.inputs,
        }
        (draft / provenance.name).write_text(json.dumps(facts, indent=1, default=str) + "\n")
        check_replaceable([out], force)
    return provenance


def _cohort_file(cohort: Cohort) -> dict[str, str] | None:
    """The name and checksum of the cohort's table, unless that was a DataFrame."""
    if cohort.path is None:
        return None
    file, _worksheet = split_choice(cohort.path)
    return {"name": cohort.path.name, "sha256": checksums.of_path(file)}
