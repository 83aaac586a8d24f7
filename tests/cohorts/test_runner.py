import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from joblib import cpu_count

from radlib.cohorts.case import Case
from radlib.cohorts.runner import FailedCasesError, run_cases
from radlib.cohorts.workers import open_workers

AGES = {"a": "50", "blank": "", "zero": "0", "Case b": "old", "c": "20"}
CASES = [Case(case_id, Path(), {"age": age}) for case_id, age in AGES.items()]


@pytest.mark.parametrize("jobs", [1, 2])
def test_the_others_finish_and_each_failure_keeps_its_case_column_and_reason(jobs):
    values = {}
    with pytest.raises(FailedCasesError) as raised:
        for finished in run_cases(lambda case: 100 / int(case.text("age")), CASES, jobs=jobs):
            values[finished.case.case_id] = finished.value
    assert values == {"a": 2, "c": 5}
    failures = pickle.loads(pickle.dumps(raised.value)).failures
    assert [(failure.case_id, failure.column, failure.reason) for failure in failures] == [
        ("blank", "age", "The cell is blank."),
        ("zero", None, "ZeroDivisionError: division by zero"),
        ("Case b", None, "invalid literal for int() with base 10: 'old'"),
    ]


def test_a_first_pass_can_leave_failures_out():
    finished = run_cases(lambda case: int(case.text("age")), CASES, skip_failures=True)
    assert [each.value for each in finished] == [50, 0, 20]


@pytest.mark.skipif(cpu_count() < 2, reason="with one core there is no worker process")
def test_a_pass_inside_a_command_uses_the_commands_workers(monkeypatch):
    def processes():
        return {each.value for each in run_cases(lambda case: os.getpid(), CASES)}

    monkeypatch.delenv("RADLIB_JOBS", raising=False)
    with open_workers(2):
        assert os.getpid() not in processes()
    assert processes() == {os.getpid()}


@pytest.mark.skipif(os.name != "posix", reason="Windows has no pseudo-terminals")
def test_the_bar_reaches_a_terminal_past_a_replaced_stderr_and_never_a_log():
    program = "import io, sys; from radlib.progress import track; sys.stderr = io.StringIO()"
    command = [sys.executable, "-c", f"{program}; list(track('abc', 'Reading'))"]
    screen, terminal = os.openpty()
    subprocess.run(command, stderr=terminal, check=True)
    shown = os.read(screen, 2**16)
    os.close(terminal)
    os.close(screen)
    assert b"Reading" in shown and b"3/3" in shown
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""
