"""The records in book/results are what today's code gives."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from radlib.folders import source_folder
from radlib.report.plans import read_plans
from radlib.report.records import read_record
from radlib.report.run import code_checksum

ROOT = Path(__file__).parents[2]
RECORDS = sorted((source_folder() / "book" / "results").glob("*.json"))
each_record = pytest.mark.parametrize("path", RECORDS, ids=lambda path: path.stem)


@each_record
def test_it_says_which_data_made_it_and_how_to_repeat_it(path):
    record = read_record(path)
    assert record.checksums
    assert re.match("To compute it again, run|No reader can", record.again)


@pytest.mark.slow  # and so outside the quick tests: passing again takes the real data
@each_record
def test_it_was_made_by_todays_code(path):
    """The checksum covers the notebook's code and all of radlib that it uses, but no comment."""
    record = read_record(path)
    notebook = read_plans(source_folder())[record.notebook].notebook
    assert record.code == code_checksum(notebook), f"Run `make results ONLY={path.stem}`."


@pytest.mark.slow
def test_each_is_derived_again_by_a_test_that_pytest_collects():
    """tests/rederiving.py makes each such test prove that it notices wrong numbers."""
    command = [sys.executable, "-m", "pytest", "--collect-only", "-q", "-m", "rederives"]
    collected = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert collected.returncode == 0, collected.stdout
    derived = re.findall(r"(?m)^rederives (\w+)$", collected.stdout)
    assert set(derived) == {path.stem for path in RECORDS}
