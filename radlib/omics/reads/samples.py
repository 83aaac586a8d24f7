"""The table of FASTQ pairs, and the check that a pair is whole."""

import gzip
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from typing import IO

from radlib.cohorts.case import Case
from radlib.cohorts.cells import MISSING
from radlib.cohorts.sheet import read_cells
from radlib.cohorts.table import missing_columns

MATES = ("r1", "r2")
NO_FOLDER_NAME = re.compile(r'^\.|[/\\:*?"<>|\x00-\x1f]')
UNPACKING = (EOFError, gzip.BadGzipFile, zlib.error)


@dataclass(frozen=True)
class Sample:
    name: str
    reads: tuple[Path, ...]


def read_samples(path: Path) -> list[Sample]:
    """A sample goes by its row's `sample_id`, or else `case_id`. Rows with no reads are left."""
    cells = read_cells(path, "case_id")
    problems = missing_columns(cells, MATES)
    samples: dict[str, Sample] = {}
    users: dict[Path, str] = {}
    for number, row in ({} if problems else cells.to_dict("index")).items():
        case = Case(row.get("sample_id", row["case_id"]), path.absolute().parent, row)
        name, given = case.case_id, [mate for mate in MATES if row[mate].lower() not in MISSING]
        sample = Sample(name, tuple(map(case.path, given)))
        if not given or samples.get(name.casefold()) == sample:
            continue
        faults = [f"{file} is missing." for file in sample.reads if not file.is_file()]
        if len(given) < len(MATES):
            faults.append("It needs both r1 and r2.")
        if not name or NO_FOLDER_NAME.search(name):
            faults.append("A sample needs a name that a folder can have.")
        if samples.setdefault(name.casefold(), sample) != sample:
            faults.append("An earlier row gives it other reads. Join lanes first, with `cat`.")
        for mate, file in zip(given, sample.reads, strict=True):
            use = f"{mate} of {name}"
            if (first := users.setdefault(file.resolve(), use)) != use:
                faults.append(f"{file.name} is {first} already.")
        problems += [f"Row {number} ({name}): {fault}" for fault in faults]
    if problems or not samples:
        raise ValueError(
            "\n  ".join([f"{path} needs mending:", *(problems or ["It has no reads."])])
        )
    return list(samples.values())


def count_pairs(r1: Path, r2: Path) -> int:
    """Reads both files through, as kallisto would count a cut-off or mismatched pair unawares."""
    count = 0
    for count, (one, other) in enumerate(zip_longest(_names(r1), _names(r2)), 1):
        if one is None or other is None:
            short, long = (r1, r2) if one is None else (r2, r1)
            raise ValueError(f"{short} ends after {count - 1:,} reads, but {long.name} goes on.")
        if one != other and not _are_mates(one, other):
            raise ValueError(
                f"{r1.name} and {r2.name} are not a pair: read {count:,} is "
                f"{one.decode('latin-1')} in one and {other.decode('latin-1')} in the other."
            )
    if not count:
        raise ValueError(f"{r1} holds no reads.")
    return count


def open_packed(path: Path) -> IO[bytes] | gzip.GzipFile:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _are_mates(one: bytes, other: bytes) -> bool:
    return one[:-1] == other[:-1] and {one[-1:], other[-1:]} == {b"1", b"2"} and one[-2] in b"/._"


def _names(path: Path) -> Iterator[bytes]:
    try:
        with open_packed(path) as lines:
            for count, header in enumerate(filter(bytes.strip, lines), 1):
                bases, plus, qualities = [*islice(lines, 3), b"", b"", b""][:3]
                if (
                    header[:1] != b"@"
                    or plus[:1] != b"+"
                    or len(bases.strip()) != len(qualities.strip())
                ):
                    raise ValueError(f"{path} is cut off, or is not FASTQ, at read {count:,}.")
                yield header.split(None, 1)[0]
    except UNPACKING as error:
        raise ValueError(f"{path} is cut off or damaged: {error}.") from error
