"""Which frames of which series make up the volumes, and in what order."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from radlib.imaging.dicom.lattice import SAME_PLACE, axes_of, lattice_of, plane_of
from radlib.imaging.dicom.series import DicomSeries, Frame, parts_of

DAY = 86_400  # s
SAME_ECHO = 0.3  # ms

Stack = list[Frame]


def choose_series(
    held: Sequence[DicomSeries], choice: str | None, *, several: bool = False
) -> list[DicomSeries]:
    """The one series that is meant. With `several`, it may be stored as a series per volume."""
    images = [series for series in held if not series.segments]
    chosen = [series for series in images if choice is None or series.matches(choice)]
    if len(chosen) == 1:
        return chosen
    alike = {(series.study, choice or series.description) for series in chosen}
    if several and len(alike) == 1 and all(map(is_one_volume, chosen)):
        numbers = [part for part in parts_of(choice or "") if part.replace(".", "").isdecimal()]
        if gone := [part for part in numbers if not any(s.matches(part) for s in chosen)]:
            raise ValueError(f"There is no series {' or '.join(gone)} among its volumes.")
        return chosen
    count = f"{len(chosen) or 'no'} image series" + (f" matching {choice!r}" if choice else "")
    listed = "".join(f"\n    {series}" for series in chosen or held)
    raise ValueError(f"There are {count}. Choose one by its #number or #description:{listed}")


def last_repeat(
    held: Sequence[DicomSeries], choice: str, drawn_on: set[str], *, several: bool
) -> Sequence[DicomSeries]:
    """Of repeats of one scan, the one with the highest number that was not broken off.

    One that a mask was `drawn_on` comes first. If the choice names no repeats, `held` is returned.
    """
    chosen = [series for series in held if not series.segments and series.matches(choice)]
    if len({(series.study, series.description) for series in chosen}) != 1 or (
        several and all(map(is_one_volume, chosen))
    ):
        return held
    most = max(len(series.frames) for series in chosen)
    ranks = [(s.uid in drawn_on, 2 * len(s.frames) > most, s.number.zfill(12)) for s in chosen]
    return [series for series, rank in zip(chosen, ranks, strict=True) if rank == max(ranks)]


def is_one_volume(series: DicomSeries) -> bool:
    frames = _first_echo(_acquired(series.frames))
    return len({tuple(round(mm, 1) for mm in frame.position) for frame in frames}) == len(frames)


def sort_frames(chosen: Sequence[DicomSeries], *, first_echo: bool = False) -> list[Stack]:
    """Each volume's frames in order of place, and the volumes in order of b-value and time."""
    if damage := [line for series in chosen for line in series.damage]:
        raise OSError(damage[0])
    frames = _on_one_clock(_with_b_zero(_acquired([f for one in chosen for f in one.frames])))
    frames.sort(key=_turn)
    lattice = lattice_of(frames)
    slices: list[Stack] = [[] for _ in range(lattice.shape[0])]
    for frame, at in zip(frames, lattice.slices, strict=True):
        slices[at].append(frame)
    if first_echo:
        slices = list(map(_first_echo, slices))
    fullest = max(slices, key=len)
    for at, held in enumerate(slices, 1):
        if [frame.b_value for frame in held] != [frame.b_value for frame in fullest]:
            raise ValueError(
                f"Images are missing: slice {at} of {len(slices)} has {_count(held)}, "
                f"where another has {_count(fullest)}."
            )
    return [list(stack) for stack in zip(*slices, strict=True)]


def _acquired(frames: list[Frame]) -> list[Frame]:
    """Without the maps, computed images and localisers that scanners put in the same series."""
    if any(frame.kind == "mosaic" for frame in frames):
        raise ValueError("The series is a mosaic. Convert it to NIfTI with dcm2niix.")
    for kind in ("localiser", "map"):
        frames = [frame for frame in frames if frame.kind != kind] or frames
    originals = [frame for frame in frames if frame.kind == "original"]
    shells, all_shells = ({round(f.b_value or 0, -1) for f in some} for some in (originals, frames))
    # Siemens calls its trace images derived, and only b = 0 original.
    scanned = originals and (len(shells) > 1 or shells == all_shells)
    return _along_the_stack(originals if scanned else frames)


def _along_the_stack(frames: list[Frame]) -> list[Frame]:
    """A localiser that is not marked lies across the stack, and is not its next slice."""
    planes = np.array([plane_of(frame) for frame in frames])
    usual = Counter(plane_of(frame) for frame in frames).most_common(1)[0][0]
    odd = np.abs(planes - usual).max(axis=1) > 0.01
    if not 0 < odd.sum() <= min(3, len(frames) / 3):
        return frames
    stack = [frame for frame, across in zip(frames, odd, strict=True) if not across]
    places = np.array([frame.position for frame in frames]) @ axes_of(stack[0]).T
    gaps = np.abs(places[odd, None] - places[~odd]).min(axis=1)
    is_next = (gaps[:, :2].max(axis=1) < 0.1) & (gaps[:, 2] > SAME_PLACE)
    return frames if is_next.any() else stack


def _with_b_zero(frames: list[Frame]) -> list[Frame]:
    """Toshiba gives a b-value to every image but those with b = 0."""
    b_values = {frame.b_value for frame in frames}
    if b_values == {None} or 0 in b_values:
        return frames
    return [frame._replace(b_value=frame.b_value or 0.0) for frame in frames]


def _on_one_clock(frames: list[Frame]) -> list[Frame]:
    """Times that go on past midnight, even where an anonymiser has blanked or fixed the date."""
    days = {frame.day for frame in frames}
    latest = max(frame.clock or 0 for frame in frames)

    def seconds(frame: Frame) -> float | None:
        if frame.clock is None:
            return None
        if len(days) > 1 and None not in days:
            return (frame.day or 0) * DAY + frame.clock
        return frame.clock + DAY * (latest - frame.clock > DAY / 2)

    return [frame._replace(clock=seconds(frame)) for frame in frames]


def _first_echo(frames: Stack) -> Stack:
    """Each b-value may have an echo time of its own."""
    first: dict[float | None, float] = defaultdict(lambda: np.inf)
    for frame in frames:
        first[frame.b_value] = min(first[frame.b_value], frame.echo or np.inf)
    return [frame for frame in frames if (frame.echo or 0) < first[frame.b_value] + SAME_ECHO]


def _turn(frame: Frame) -> tuple[float, ...]:
    order = frame.b_value, frame.clock, frame.trigger, frame.instance, frame.number
    return tuple(value or 0 for value in order)


def _count(frames: Stack) -> str:
    b_values = ", ".join(f"{frame.b_value:g}" for frame in frames if frame.b_value is not None)
    return f"{len(frames)} (b = {b_values})" if b_values else str(len(frames))


def values_of(stacks: Sequence[Stack], kind: str | None) -> np.ndarray:
    """Each volume's b-value, or its time in seconds from the first."""
    b_values = [stack[0].b_value for stack in stacks]
    if kind == "dwi" or (kind is None and len(set(b_values)) > 1):
        if None in b_values:
            raise ValueError(
                "The headers give no b-values, which an anonymiser may have removed. "
                "Convert the series to NIfTI and write them in a .bval file beside it."
            )
        return np.array(b_values)
    for clock in ("clock", "trigger"):
        times = np.array([[getattr(f, clock) for f in stack] for stack in stacks], float).min(1)
        if np.isfinite(times).all() and (np.diff(times) > 0).all():
            return (times - times[0]).round(4)
    raise ValueError(f"The headers do not give the {len(stacks)} volumes a time each.")
