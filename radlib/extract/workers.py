"""The study's own loop still uses this."""

from collections.abc import Iterator
from contextlib import contextmanager

from joblib import Parallel

from radlib.cohorts.workers import open_workers


@contextmanager
def workers(jobs: int | None, scheduler: str | None) -> Iterator[Parallel]:
    with open_workers(jobs, scheduler) as opened:
        yield Parallel(opened.count, return_as="generator")
