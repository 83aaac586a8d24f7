"""Plain arrays from whatever the public functions are given: arrays, SimpleITK images or paths."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from radlib.texture.checks import refuse_colour


class Arrays(NamedTuple):
    images: list[Any]
    masks: list[Any]
    spacing: tuple[float, ...] | None  # mm along the axes, if the first image says
    as_given: Callable[[np.ndarray], np.ndarray]  # a (z, y, x) result, laid out as the image was


def as_arrays(
    images: list[Any], masks: list[Any], label: float | None = None, *, volumes: bool = False
) -> Arrays:
    """Those that have coordinates go on the grid of the first of them, and then all get their
    axes as scanned. `volumes` vouches that no plain array is a colour picture."""
    placed = any(map(_has_coordinates, images + masks))
    for image in images:
        refuse_colour(image, by_shape=not (placed or volumes))
    if not placed:
        return Arrays(images, masks, None, lambda result: result.reshape(np.shape(images[0])))

    import SimpleITK as sitk

    from radlib.imaging.formats import check_forms
    from radlib.imaging.grids import image_like, place_mask, scanned_axes
    from radlib.imaging.read import read_image, read_mask

    arrays, like = [], None
    for index, image in enumerate(images + masks):
        if not _has_coordinates(image):
            arrays.append(image)
            continue
        if not isinstance(image, sitk.Image) and index < len(images):
            image = read_image(image)
        elif not isinstance(image, sitk.Image):
            image = read_mask(image, like, label)
            if label is not None:  # so that it is chosen from as the other masks are
                image = image_like(sitk.GetArrayViewFromImage(image) * float(label), image)
        if (channels := image.GetNumberOfComponentsPerPixel()) > 1:
            raise ValueError(
                f"This is a colour image, with {channels} values to a pixel. Make it grey first."
            )
        if image.GetDimension() > 3:
            raise ValueError(f"The image has {image.GetDimension()} axes. Choose one volume first.")
        volume = sitk.JoinSeries([image]) if image.GetDimension() == 2 else image
        if like is None:
            like = volume
        else:
            check_forms(like, volume)
            image = place_mask(volume, like)
        arrays.append(sitk.GetArrayFromImage(image))
    assert like is not None
    stored, given = like.GetSize()[::-1], np.shape(arrays[0])
    order, flips = scanned_axes(like)

    def scanned(array: Any) -> Any:
        if array is None:
            return None
        if np.squeeze(array).shape != tuple(size for size in stored if size > 1):
            raise ValueError(
                f"The arrays differ in shape: {np.shape(array)} and {stored} (z, y, x)."
            )
        return np.flip(np.reshape(array, stored).transpose(order), flips)

    def as_given(result: np.ndarray) -> np.ndarray:
        return np.flip(result, flips).transpose(np.argsort(order)).reshape(given)

    arrays = list(map(scanned, arrays))
    spacing = tuple(like.GetSpacing()[2 - axis] for axis in order)
    return Arrays(arrays[: len(images)], arrays[len(images) :], spacing, as_given)


def _has_coordinates(image: Any) -> bool:
    return isinstance(image, str) or hasattr(image, "__fspath__") or hasattr(image, "GetDirection")
