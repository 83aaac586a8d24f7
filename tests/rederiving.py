"""A pytest plugin that holds a test marked ``rederives`` to what the mark says.

Such a test computes part of a kept record again, and puts its assertions in a function of the
record, which it gives to the fixture `confirm`. They must hold for the kept record, and fail for
a copy whose numbers are wrong. A marked test that never calls `confirm` fails.
"""

from dataclasses import replace

import pytest

from radlib.folders import source_folder

CONFIRMED = pytest.StashKey[bool]()


def with_wrong_numbers(value):
    """A copy in which each count is one more, and each other number a tenth further from 0."""
    if isinstance(value, dict):
        return {name: with_wrong_numbers(item) for name, item in value.items()}
    if isinstance(value, list):
        return [with_wrong_numbers(item) for item in value]
    if hasattr(value, "columns"):
        return value.map(with_wrong_numbers).astype(value.dtypes)
    if hasattr(value, "estimate"):
        ours, low, high = with_wrong_numbers(list(value.estimate))
        return replace(value, ours=ours, low=low, high=high)
    if type(value) is int:
        return value + 1
    return 1.1 * value if isinstance(value, float) else value


@pytest.fixture
def confirm(request):
    """`confirm(agrees)` calls `agrees(record)` on the kept record, and on a wrong one."""
    from radlib.report.records import read_record  # pandas is slow to import for every test

    (name,) = request.node.get_closest_marker("rederives").args
    kept = read_record(source_folder() / "book" / "results" / f"{name}.json")

    def check(agrees):
        agrees(kept)
        parts = {part: getattr(kept, part) for part in ("findings", "tables", "values")}
        try:
            agrees(replace(kept, **with_wrong_numbers(parts)))
        except AssertionError:
            request.node.stash[CONFIRMED] = True
        else:
            pytest.fail(f"These assertions also pass if the numbers of {name!r} are wrong.")

    return check


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    yield
    if item.get_closest_marker("rederives") and CONFIRMED not in item.stash:
        pytest.fail("This test is marked `rederives`, but it never called `confirm`.")


def pytest_report_collectionfinish(config, items):
    """Under ``--collect-only``, name each record that a test which can run derives again."""
    if not config.option.collectonly:
        return []
    lines = []
    for item in items:
        mark = item.get_closest_marker("rederives")
        is_excused = any(map(item.get_closest_marker, ("skip", "skipif", "xfail")))
        if mark and "confirm" in item.fixturenames and not is_excused:
            lines.append(f"rederives {mark.args[0]}")
    return lines
