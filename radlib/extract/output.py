"""A table of features on disk, with a record of what made it."""

import json
import platform
from datetime import UTC, datetime
from pathlib import Path

from radlib import checksums
from radlib.cohorts.saving import write_sheet
from radlib.cohorts.workers import LOADED_SOURCE
from radlib.extract.run import Extraction
from radlib.outputs import check_replaceable, output_files


def write_extraction(done: Extraction, out: Path, force: bool = False) -> Path:
    """Writes the table and then its provenance, each whole, and returns the provenance's path."""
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
            "cohort": {
                "name": done.cohort.path.name,
                "sha256": checksums.of_path(done.cohort.path),
            },
            "features": done.features,
            "inputs_sha256": done.inputs,
        }
        (draft / provenance.name).write_text(json.dumps(facts, indent=1, default=str) + "\n")
        check_replaceable([out], force)
    return provenance
