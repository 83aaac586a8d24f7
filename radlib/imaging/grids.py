"""Images and masks on one another's voxel grids."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np
import SimpleITK as sitk

MAX_VOXELS = 2**28

# Headers round their origins and direction cosines. Two lattices count as one if they stay within
# a fiftieth of a voxel, plus a millimetre for every metre from the origin, and never half a voxel.
ORIGIN_TOLERANCE = 0.02
DRIFT_TOLERANCE = 1e-3
LARGEST_SHIFT = 0.45
# A NIfTI qform is coarse near a half turn. Two whole grids with one corner may differ by that.
QFORM_ROUNDING = 5e-3

# In a header: the sform and qform of the file as it was stored. Other formats have one, twice.
FORMS = "radlib_forms"

# Where a scanner's x, y and z point, by the direction across its slices.
SCANNER_AXES = {"L": "PIR", "R": "PIR", "A": "LIP", "P": "LIP", "I": "LPS", "S": "LPS"}


def check_size(size: Sequence[int]) -> None:
    if math.prod(size) > MAX_VOXELS:
        raise ValueError(f"The size {tuple(size)} is past the limit of {MAX_VOXELS:,} voxels.")


def describe_grid(image: sitk.Image) -> str:
    def listed(values: tuple[float, ...]) -> str:
        return "(" + ", ".join(f"{round(value, 4) + 0.0:g}" for value in values) + ")"

    return (
        f"size {image.GetSize()}, spacing {listed(image.GetSpacing())}, "
        f"origin {listed(image.GetOrigin())}, direction {listed(image.GetDirection())}"
    )


def slice_axis(size: Sequence[int], spacing: Sequence[float]) -> int:
    """Which of x, y and z runs across the slices. Files do not say, but voxels do.

    It is the axis of a single slice, or the one beside two of equal spacing, or one much
    thicker than the others. Failing those, it is z.

    >>> slice_axis((20, 256, 256), (4, 0.5, 0.5))
    0
    """
    if 1 in size:
        return 2 - list(size)[::-1].index(1)
    for axis in (2, 1, 0):
        square = math.isclose(spacing[axis - 1], spacing[axis - 2], rel_tol=0.01)
        # Pixels need not be square, so a thin odd axis has to be the shortest as well.
        if square and (axis == 2 or spacing[axis] > spacing[2] or size[axis] < size[2]):
            return axis
    _, middle, thickest = np.argsort(spacing).tolist()
    return thickest if spacing[thickest] > 1.5 * spacing[middle] else 2


def as_scanned(image: sitk.Image) -> sitk.Image:
    """The same voxels in a scanner's order, however they were stored: z runs across the slices,
    and a slice lies as a radiologist sees it. `place_mask` takes a result back to the stored grid.
    """
    stored, scanned = _orientations(image)
    return image if stored == scanned else with_header(sitk.DICOMOrient(image, scanned), image)


def scanned_axes(image: sitk.Image) -> tuple[list[int], tuple[int, ...]]:
    """`as_scanned` for the image's (z, y, x) array: its axes' new order, and which then to flip."""
    stored, scanned = (letters[::-1] for letters in _orientations(image))
    lines = ["LRPASI".index(letter) // 2 for letter in stored]
    order = [lines.index("LRPASI".index(letter) // 2) for letter in scanned]
    return order, tuple(new for new, old in enumerate(order) if stored[old] != scanned[new])


def _orientations(image: sitk.Image) -> tuple[str, str]:
    stored = sitk.DICOMOrientImageFilter.GetOrientationFromDirectionCosines(image.GetDirection())
    return stored, SCANNER_AXES[stored[slice_axis(image.GetSize(), image.GetSpacing())]]


def with_header(image: sitk.Image, source: sitk.Image) -> sitk.Image:
    """`image` with what the header of `source` says, by which masks are named and checked."""
    for key in source.GetMetaDataKeys():
        image.SetMetaData(key, source.GetMetaData(key))
    return image


def points_of(mask: sitk.Image) -> np.ndarray:
    """The centres of a mask's voxels, in scanner coordinates."""
    indices = np.argwhere(sitk.GetArrayViewFromImage(mask))[:, ::-1]
    return indices @ _steps(mask).T + mask.GetOrigin()


def indices_of(points: np.ndarray, image: sitk.Image) -> np.ndarray:
    """Scanner coordinates as fractional (x, y, z) indices of `image`."""
    return (points - image.GetOrigin()) @ np.linalg.inv(_steps(image)).T


def covers(image: sitk.Image, points: np.ndarray, rim: np.ndarray | float = 0) -> np.ndarray:
    """Which points lie in the image, or within `rim` voxels of it."""
    # A point on the very edge of the outermost voxel is left out: ITK may or may not sample it.
    half = np.array(image.GetSize()) / 2
    return (np.abs(indices_of(points, image) + 0.5 - half) < half + rim - 1e-6).all(axis=-1)


def _steps(image: sitk.Image) -> np.ndarray:
    return np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()


def place_mask(mask: sitk.Image, like: sitk.Image) -> sitk.Image:
    """`mask` on the grid of `like`, voxel for voxel, keeping its values.

    The mask may be flipped, cropped, padded or stored with its axes swapped. A mask on another
    lattice is an error, since interpolating it would change the region: see `carry_mask`.
    """
    grids = f"\n  image: {describe_grid(like)}\n  mask:  {describe_grid(mask)}"
    match = _match_lattices(mask, like) if mask.GetDimension() == like.GetDimension() else None
    if match is None:
        raise ValueError(f"The mask is not on the image's voxel lattice.{grids}")
    turn, shift = match
    values = sitk.GetArrayViewFromImage(mask).T
    # Along the image's axes, each running the image's way.
    turned = values.transpose(np.abs(turn).argmax(axis=1))
    backwards = turn.sum(axis=1) < 0
    turned = np.flip(turned, tuple(np.flatnonzero(backwards)))
    start = shift - backwards * (np.array(turned.shape) - 1)
    low = np.clip(start, 0, like.GetSize())
    high = np.clip(start + turned.shape, 0, like.GetSize())
    kept = turned[tuple(map(slice, np.maximum(low - start, 0), np.maximum(high - start, 0)))]
    if lost := np.count_nonzero(values) - np.count_nonzero(kept):
        raise ValueError(f"{lost:,} voxels of the mask lie outside the image.{grids}")
    placed = np.zeros(like.GetSize()[::-1], values.dtype)
    placed.T[tuple(map(slice, low, high))] = kept
    return image_like(placed, like)


def _match_lattices(mask: sitk.Image, like: sitk.Image) -> tuple[np.ndarray, np.ndarray] | None:
    """Whole numbers, if any, such that `turn @ mask_index + shift` is the index in `like`."""
    axes = like.GetDimension()
    to_image = np.linalg.inv(np.reshape(like.GetDirection(), (axes, axes)))
    rotation = to_image @ np.reshape(mask.GetDirection(), (axes, axes))
    turn = np.rint(rotation).astype(int)
    if np.abs(rotation - turn).max() > 10 * DRIFT_TOLERANCE:
        return None
    spacing = np.array(like.GetSpacing())
    offset = to_image @ np.subtract(mask.GetOrigin(), like.GetOrigin())
    shift = np.rint(offset / spacing).astype(int)
    corners = np.array(list(product(*((0, size - 1) for size in mask.GetSize()))))
    actual = corners * mask.GetSpacing() @ rotation.T + offset
    whole = (turn.sum(axis=1) < 0) * np.subtract(like.GetSize(), 1)
    if (
        np.array_equal(np.abs(turn) @ mask.GetSize(), like.GetSize())
        and np.allclose(np.abs(turn) @ mask.GetSpacing(), spacing, rtol=1e-4)
        and np.abs(rotation - turn).max() < QFORM_ROUNDING
        and np.abs(actual / spacing - corners @ turn.T - whole).max(axis=1).min() < ORIGIN_TOLERANCE
    ):
        return turn, whole
    error = np.abs(actual - (corners @ turn.T + shift) * spacing)
    reach = np.linalg.norm(actual, axis=1, keepdims=True)
    allowed = ORIGIN_TOLERANCE * spacing + DRIFT_TOLERANCE * reach
    return (turn, shift) if (error <= np.minimum(allowed, LARGEST_SHIFT * spacing)).all() else None


def image_like(values: np.ndarray, like: sitk.Image) -> sitk.Image:
    """A (z, y, x) array as an image on the grid of `like`."""
    image = sitk.GetImageFromArray(values.view(np.uint8) if values.dtype == bool else values)
    image.CopyInformation(like)
    if like.HasMetaDataKey(FORMS):
        image.SetMetaData(FORMS, like.GetMetaData(FORMS))
    return image


def resample_like(
    image: sitk.Image,
    like: sitk.Image,
    *,
    nearest: bool = False,
    transform: sitk.Transform | None = None,
) -> sitk.Image:
    """`image` interpolated onto the grid of `like`, and 0 where it has no voxels.

    Linear interpolation gives floats; `nearest` keeps the values, as a mask needs. `transform`
    takes points of `like` to points of `image`, as a SimpleITK registration returns it.
    """
    if nearest:  # a point midway between two voxels takes the later, whatever the round-off
        image = sitk.Image(image)
        image.SetOrigin(
            image.TransformContinuousIndexToPhysicalPoint([-1e-3] * like.GetDimension())
        )
    keeps_type = nearest or image.GetPixelID() == sitk.sitkFloat64
    return sitk.Resample(
        image,
        like,
        sitk.Transform(like.GetDimension(), sitk.sitkIdentity) if transform is None else transform,
        sitk.sitkNearestNeighbor if nearest else sitk.sitkLinear,
        0.0,
        image.GetPixelID() if keeps_type else sitk.sitkFloat32,
    )
