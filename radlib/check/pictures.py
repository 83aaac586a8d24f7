"""Pictures of every slice that some masks touch, quick enough to draw for thousands of cases.

The slices of one image are tiles of one JPEG file, row by row. The page shows one tile at a time.
"""

import io
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import SimpleITK as sitk
from PIL import Image, ImageColor, ImageDraw

from radlib.imaging.grids import indices_of

PIXELS = 224  # the side of a tile
NARROWEST_MM = 50
SCALE_BAR_MM = 10
RING_PIXELS = 7
SLICES_BESIDE_POSITION = 2

Point = Sequence[float]  # in the scanner's coordinates


@dataclass(frozen=True)
class Slices:
    """Consecutive slices of one image, with masks drawn on them.

    Attributes
    ----------
    title : str
        The caption.
    count : int
        The number of slices.
    per_row : int
        The number of tiles in a row of the picture.
    opening : int
        The slice to show first, counted from 0.
    """

    title: str
    count: int
    per_row: int
    opening: int


def draw_slices(
    title: str,
    image: sitk.Image,
    masks: Mapping[str, sitk.Image],
    subjects: Sequence[sitk.Image],
    focus: Point | None = None,
    position: Point | None = None,
) -> tuple[Slices, bytes]:
    """Draw the borders of masks on the slices of an image.

    Parameters
    ----------
    title : str
        The caption.
    image : SimpleITK.Image
        The image.
    masks : mapping of str to SimpleITK.Image
        The masks to draw, on any grid, by colour. A later one is drawn over an earlier one.
    subjects : sequence of SimpleITK.Image
        The masks that must be wholly in view, each cropped to its bounding box. With neither
        these nor a position, the picture is the image's middle slice.
    focus : sequence of float, optional
        A point on the slice to show first. The default is the middle slice.
    position : sequence of float, optional
        A point to mark with a ring.

    Returns
    -------
    slices : Slices
        How the picture is laid out.
    jpeg : bytes
        The picture.
    """
    view = _view(image, subjects, position)
    nearest = (view, sitk.Transform(), sitk.sitkNearestNeighbor)
    grey = _grey_levels(sitk.Resample(image, *nearest, np.nan, sitk.sitkFloat32))
    tiles = np.repeat(grey[..., None], 3, axis=3)
    for colour, mask in masks.items():
        inside = sitk.GetArrayFromImage(sitk.Resample(mask, *nearest)) > 0
        tiles[np.nonzero(_border(inside))] = ImageColor.getrgb(colour)

    count = len(tiles)
    per_row = math.ceil(math.sqrt(count))
    sheet = Image.new("RGB", (per_row * PIXELS, math.ceil(count / per_row) * PIXELS))
    for index, pixels in enumerate(tiles):
        tile = Image.fromarray(pixels)
        pen = ImageDraw.Draw(tile)
        bar_pixels = SCALE_BAR_MM / view.GetSpacing()[0]
        pen.line((6, PIXELS - 6, 6 + bar_pixels, PIXELS - 6), "white", 2)
        if position is not None and index == _slice_of(position, view):
            x, y, _ = view.TransformPhysicalPointToContinuousIndex(position)
            ring = (x - RING_PIXELS, y - RING_PIXELS, x + RING_PIXELS, y + RING_PIXELS)
            pen.ellipse(ring, outline="#ff4d4d", width=2)
        row, column = divmod(index, per_row)
        sheet.paste(tile, (column * PIXELS, row * PIXELS))
    stream = io.BytesIO()
    sheet.save(stream, "jpeg", quality=80, subsampling=0)
    opening = count // 2 if focus is None else _slice_of(focus, view)
    return Slices(title, count, per_row, opening), stream.getvalue()


def _view(image: sitk.Image, subjects: Sequence[sitk.Image], position: Point | None) -> sitk.Image:
    """A grid of square pieces of the image's own slices, which are no wider than the image."""
    size, spacing = np.array(image.GetSize()), np.array(image.GetSpacing())
    middle = (size - 1) / 2
    widest_mm = (size * spacing)[:2].max()
    indices = [indices_of(_corners(mask), image) for mask in subjects]
    if position is not None:
        beside = np.array([0, 0, SLICES_BESIDE_POSITION])
        index = indices_of(np.array(position), image)
        indices += [index - beside, index + beside]
    if indices:
        low, high = np.vstack(indices).min(axis=0), np.vstack(indices).max(axis=0)
        width_mm = max(1.5 * ((high - low) * spacing)[:2].max(), NARROWEST_MM)
    else:
        low, high, width_mm = middle, middle, widest_mm

    centre = (low + high) / 2 if width_mm < widest_mm else middle
    step_mm = min(width_mm, widest_mm) / PIXELS
    x, y = centre[:2] - step_mm * (PIXELS - 1) / 2 / spacing[:2]
    first, last = np.clip(np.rint([low[2], high[2]]), 0, size[2] - 1).astype(int).tolist()
    view = sitk.Image([PIXELS, PIXELS, last - first + 1], sitk.sitkUInt8)
    view.SetSpacing([step_mm, step_mm, spacing[2]])
    view.SetDirection(image.GetDirection())
    view.SetOrigin(image.TransformContinuousIndexToPhysicalPoint([x, y, float(first)]))
    return view


def _corners(mask: sitk.Image) -> np.ndarray:
    """The corners of a grid, drawn in a little so that none rounds to the next slice."""
    ends = [(-0.45, size - 0.55) for size in mask.GetSize()]
    return np.array([mask.TransformContinuousIndexToPhysicalPoint(end) for end in product(*ends)])


def _slice_of(point: Point, view: sitk.Image) -> int:
    """The slice that is nearest to a point."""
    return int(np.clip(view.TransformPhysicalPointToIndex(point)[2], 0, view.GetDepth() - 1))


def _grey_levels(image: sitk.Image) -> np.ndarray:
    """Bytes to display, with one window for all the slices. NaN is black."""
    values = sitk.GetArrayFromImage(image)
    sample = values[:, ::3, ::3]
    sample = sample[np.isfinite(sample)]
    low, high = np.percentile(sample, [1, 99.5]) if sample.size else (0, 1)
    values[~np.isfinite(values)] = low
    values -= low
    values *= 255 / (high - low or 1)
    return values.clip(0, 255, out=values).astype(np.uint8)


def _border(inside: np.ndarray) -> np.ndarray:
    """The pixels of a region that have a neighbour outside it, within each slice."""
    padded = np.pad(inside, [(0, 0), (1, 1), (1, 1)], constant_values=True)
    above_and_below = padded[:, :-2, 1:-1] & padded[:, 2:, 1:-1]
    left_and_right = padded[:, 1:-1, :-2] & padded[:, 1:-1, 2:]
    return inside & ~(above_and_below & left_and_right)
