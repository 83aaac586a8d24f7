"""Checks on arrays and numbers, made before any kernel sees them."""

import operator
from collections.abc import Collection, Sequence
from numbers import Real
from typing import Any

import numpy as np

from radlib.texture.bounds import bounding_box

MAX_LEVELS = 4096
MAX_VOXELS = 2**27  # 512 x 512 x 512

Offset = tuple[int, ...]
Spacing = tuple[float, ...]  # mm along (z, y, x)


def as_volume(image: Any, name: str = "image") -> np.ndarray:
    """A (z, y, x) view of a line, a slice or a volume of real numbers."""
    if hasattr(image, "mask") and np.ma.is_masked(image):
        raise ValueError(f"The {name} is a masked array. Give plain arrays for image and mask.")
    array = np.asarray(image)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"The {name} must hold real numbers, not {array.dtype}.")
    if not 1 <= array.ndim <= 3 or array.size == 0:
        raise ValueError(
            f"The {name} has shape {array.shape}, but must be (z, y, x) or (y, x) and not empty. "
            "A colour image or a series must be made one grey volume first."
        )
    if array.size > MAX_VOXELS:
        raise ValueError(f"The {name} has {array.size:,} voxels; the limit is {MAX_VOXELS:,}.")
    return array.reshape((1,) * (3 - array.ndim) + array.shape)


def refuse_colour(image: Any, by_shape: bool = True) -> None:
    """Pillow and matplotlib put a picture's channels last, where a volume has its columns."""
    if hasattr(image, "getbands") and (len(image.getbands()) > 1 or image.mode == "P"):
        raise ValueError(f"This is a colour image, of mode {image.mode}. Make it grey first.")
    array = np.asarray(image if by_shape else ())
    if array.ndim != 3 or array.shape[2] not in (2, 3, 4) or array.dtype.kind not in "iuf":
        return
    side = min(array.shape[:2])
    if side >= 16 or (
        side >= 8 and (array.dtype == np.uint8 or 0 <= array.min() <= array.max() <= 1)
    ):
        raise ValueError(
            f"An array of shape {array.shape} looks like a colour image. Make it grey first. If it "
            f"is a volume {array.shape[2]} voxels wide, give its spacing or a SimpleITK image."
        )


def as_companion(other: Any, like: np.ndarray, name: str) -> np.ndarray:
    volume = as_volume(other, name)
    if volume.shape != like.shape:
        raise ValueError(
            f"The {name} and the image differ in shape: {volume.shape} and {like.shape} (z, y, x)."
        )
    return volume


def as_region(
    mask: Any, like: np.ndarray, label: float | None = None
) -> tuple[tuple[slice, ...], np.ndarray]:
    """The region's bounding box, and which voxels of the box are in it.

    The region is the whole image, the mask's `label`, or the mask's one non-zero value.
    """
    if mask is None:
        if label is not None:
            raise ValueError(f"label={label!r} chooses from a mask, but there is no mask.")
        return (slice(None),) * 3, np.ones(like.shape, bool)
    volume = as_companion(mask, like, "mask")
    as_bytes = label is None and volume.itemsize == 1
    marks = volume if as_bytes else volume != 0 if label is None else _is_label(volume, label)
    marks = marks if marks.flags.carray else marks.copy()
    box, one_value = bounding_box(marks.view(np.uint8))
    if not box[0].stop:
        if label is None:
            raise ValueError("The mask is empty.")
        raise ValueError(f"The mask has no label {label!r}. It holds {_labels(volume)}.")
    inside = marks[box].astype(bool)
    if label is None and not as_bytes:
        one_value = (inside == _is_label(volume[box], volume[box].flat[inside.argmax()])).all()
    if not one_value:
        raise ValueError(f"The mask holds the labels {_labels(volume)}. Choose one with label=.")
    return box, inside


def within_outline(
    box: tuple[slice, ...], inside: np.ndarray, outline: Any, like: np.ndarray, label: float | None
) -> tuple[tuple[slice, ...], np.ndarray, np.ndarray]:
    """The box of the `outline`'s region; and in that box, the region `inside` and the outline."""
    wider, shape = as_region(as_companion(outline, like, "outline"), like, label)
    placed = np.zeros(like.shape, bool)
    placed[box] = inside
    if stray := np.count_nonzero(inside) - np.count_nonzero(placed[wider] & shape):
        raise ValueError(f"{stray:,} voxels of the mask lie outside its outline.")
    return wider, placed[wider].copy(), shape


def as_mask(mask: Any, like: np.ndarray, label: float | None = None) -> np.ndarray:
    """The region of `as_region`, on the whole image."""
    box, inside = as_region(mask, like, label)
    placed = np.zeros(like.shape, bool)
    placed[box] = inside
    return placed


def _is_label(mask: np.ndarray, label: float) -> np.ndarray:
    """A file's scale factor can leave 1 as 0.9999999998."""
    if mask.dtype.kind != "f":
        return mask == label
    margin = 2e-7 * abs(np.float64(label))
    return (mask >= label - margin) & (mask <= label + margin)


def _labels(mask: np.ndarray) -> str:
    labels = np.unique(mask[mask != 0])
    listed = ", ".join(f"{float(label):g}" for label in labels[:12]) or "only 0"
    return listed if labels.size <= 12 else f"{listed} and {labels.size - 12:,} more"


def finite_values(volume: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """The region's values as float64, in the order of its voxels."""
    values = volume[inside].astype(np.float64, copy=False)
    if volume.dtype.kind == "f" and (bad := values.size - np.count_nonzero(np.isfinite(values))):
        raise ValueError(f"The region has NaN or infinity in {bad} of its {values.size} voxels.")
    return values


def whole(value: Any, name: str, highest: int = MAX_VOXELS, lowest: int = 1) -> int:
    number = type(value) is int or (isinstance(value, Real) and not isinstance(value, bool))
    if not (number and lowest <= value <= highest and value == int(value)):
        raise ValueError(
            f"{name} must be a whole number from {lowest} to {highest:,}, not {value!r}."
        )
    return int(value)


def one_of(value: Any, name: str, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}; not {value!r}.")
    return value


def as_offsets(offsets: Sequence[Offset]) -> list[Offset]:
    """Offsets as (dz, dy, dx); shorter ones lie in the slice."""
    checked = []
    for offset in offsets:
        try:
            parts = tuple(map(operator.index, offset))
        except TypeError:
            parts = ()
        if not 1 <= len(parts) <= 3:
            raise ValueError(f"An offset is (dy, dx) or (dz, dy, dx) in voxels, not {offset!r}.")
        checked.append((0,) * (3 - len(parts)) + parts)
    if not checked:
        raise ValueError("Give at least one offset.")
    return checked


def as_spacing(spacing: Any, n_axes: int) -> Spacing:
    """A voxel's size as (dz, dy, dx). An axis that the image lacks is 1 mm."""
    try:
        sizes = [float(size) for size in spacing]
    except (TypeError, ValueError):
        sizes = []
    if len(sizes) not in (n_axes, 3) or not all(1e-9 < size < 1e9 for size in sizes):
        raise ValueError(
            f"spacing is a size in mm for each of the image's {n_axes} axes, in the array's order "
            f"(z, y, x); not {spacing!r}."
        )
    return (1.0,) * (3 - len(sizes)) + tuple(sizes)
