"""The public texture functions. They take arrays, SimpleITK images or paths."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from radlib.imaging.arrays import as_arrays
from radlib.texture import checks, ivh, local_intensity, statistics
from radlib.texture.catalogue import families_of, select
from radlib.texture.checks import Offset, Spacing
from radlib.texture.grid import AGGREGATIONS, near_cubes
from radlib.texture.quantise import grey_levels
from radlib.texture.region import LEVEL_FAMILIES, MATRIX_FAMILIES, Texture, level_sums, pair_offsets

MAP_FAMILIES = LEVEL_FAMILIES | {"stat"}
MAX_THREADS = 256


def features(
    image: Any,
    mask: Any = None,
    *,
    bins: int | None = None,
    bin_width: float | None = None,
    families: str | Iterable[str] | None = None,
    aggregation: str | None = None,
    label: float | None = None,
    quantise: str = "linear",
    lowest: float | None = None,
    highest: float | None = None,
    distance: int = 1,
    offsets: Sequence[Offset] | None = None,
    tolerance: int = 0,
    spacing: Sequence[float] | None = None,
    outline: Any = None,
    ivh_bins: int | None = None,
    ivh_bin_width: float | None = None,
    ivh_range: ivh.Range = (None, None),
) -> dict[str, float]:
    """The IBSI features of the region under `mask`, or of the whole image, by name.

    Grey levels come from `bins` or from `bin_width`. The bins start at `lowest` and, if they are
    given by number, end at `highest`; both default to the region's own range.
    `quantise="equal"` makes `bins` levels of equal probability instead, and `"none"` takes the
    image as ready-made levels 1..bins.

    `families` chooses from stat, ih, cm, rlm, szm and ngt, which are the default, and morph, loc,
    ivh, dzm and ngl; or it names single features, or is "all". `label` chooses from a mask with
    several. `distance`, or a list of `offsets`, sets the pairs of `cm`. For `ngl`, levels that
    differ by up to `tolerance` are alike. `aggregation` is "3d_avg" unless given, and must be
    given if the voxels are not near cubes.

    `spacing` is an array's voxel size in mm, in the order of its axes: 1 mm unless given. If
    `mask` was re-segmented, `outline` is the mask before that, for `morph` and `dzm`, and
    `ivh_range` the intensities that were kept. `ivh` takes the intensities as they are, unless it
    has `ivh_bins` or `ivh_bin_width`.

    >>> image = [[1, 1, 2, 2], [1, 1, 2, 2], [1, 3, 3, 3], [3, 3, 4, 4]]
    >>> round(features(image, bins=4, offsets=[(0, 1)])["cm_contrast"], 3)
    0.583
    """
    names = select(families)
    wanted = families_of(names)
    given = as_arrays([image], [mask, outline], label, volumes=spacing is not None)
    (image,), (mask, outline) = given.images, given.masks
    volume = checks.as_volume(image)
    if spacing is not None and given.spacing is not None:
        raise ValueError("spacing is for plain arrays. Images with coordinates have their own.")
    sides = (
        given.spacing or (1.0,) * 3
        if spacing is None
        else checks.as_spacing(spacing, np.ndim(image))
    )
    box, inside = checks.as_region(mask, volume, label)
    shape = inside
    if outline is not None:
        box, inside, shape = checks.within_outline(box, inside, outline, volume, label)
    if aggregation is None:
        undecided = wanted & MATRIX_FAMILIES - ({"cm"} if offsets is not None else set())
        aggregation = _usual_aggregation(sides if undecided else None, len(inside))
    checks.one_of(aggregation, "aggregation", AGGREGATIONS)
    texture = _texture(aggregation, distance, offsets, tolerance)
    values = checks.finite_values(volume[box], inside)

    found: dict[str, float] = {}
    if "stat" in wanted or "ivh" in wanted:
        ordered = np.sort(values)
    if "stat" in wanted:
        found |= statistics.measure(ordered[None]).mean("stat")
    if "ivh" in wanted:
        found |= ivh.measure(ordered, ivh_bins, ivh_bin_width, ivh_range)
    if on_levels := wanted & LEVEL_FAMILIES:
        grey, n_levels = grey_levels(
            values,
            bins=bins,
            bin_width=bin_width,
            lowest=lowest,
            highest=highest,
            quantise=quantise,
        )
        by_family = level_sums(
            grey, n_levels, inside, on_levels, texture, outline=shape, flat=len(volume) == 1
        )
        for family, sums in by_family.items():
            found |= sums.mean(family)
    if "loc" in wanted:
        found |= local_intensity.measure(volume, box, inside, values, sides)
    if "morph" in wanted:
        from radlib.texture import morphology  # loads scipy

        found |= morphology.measure(shape, inside, values, sides, names)
    return found if list(found) == names else {name: found[name] for name in names}


def feature_maps(
    image: Any,
    mask: Any = None,
    *,
    window: int,
    bins: int,
    stride: int = 1,
    quantise: str = "image",
    families: str | Iterable[str] | None = None,
    aggregation: str = "2d_avg",
    label: float | None = None,
    lowest: float | None = None,
    highest: float | None = None,
    distance: int = 1,
    offsets: Sequence[Offset] | None = None,
    tolerance: int = 0,
    partners: str = "window",
    threads: int = 1,
) -> dict[str, np.ndarray]:
    """The features of an in-plane `window` x `window` square about each pixel, as arrays by name.

    A window is cut at the image's edge, but not at the mask's: `mask` chooses the pixels that get
    a value, and the rest are NaN. With a `stride`, windows stand on its multiples, and a pixel
    takes the nearest one's value.

    `quantise="image"` spreads the `bins` over the whole image, or from `lowest` to `highest`;
    `"window"` makes levels of equal probability in each window; `"none"` takes ready-made levels.
    Directions are averaged, or merged with `aggregation="2d_comb"`. With `partners="image"`, the
    second pixel of a `cm` pair may lie outside the window. The rest is as in `features`.

    >>> feature_maps([[1, 1, 1, 2, 1]], window=3, bins=2, families="cm")["cm_contrast"]
    array([[0. , 0. , 0.5, 1. , 1. ]])
    """
    from radlib.texture.maps import moving_windows
    from radlib.texture.maps.windows import Windows

    families = families if families is None or isinstance(families, str) else tuple(families)
    if families in ("all", ("all",)):
        families = tuple(MAP_FAMILIES)
    names = select(families)
    if whole_region := families_of(names) - MAP_FAMILIES:
        raise ValueError(
            f"Only a whole region has {', '.join(sorted(whole_region))}; a map has not."
        )
    checks.one_of(quantise, "quantise", ("image", "window", "none"))
    checks.one_of(aggregation, "aggregation", ("2d_avg", "2d_comb"))
    if checks.whole(window, "window") % 2 == 0:
        raise ValueError(f"window must be odd, so that it has a centre; not {window}.")
    if checks.one_of(partners, "partners", ("window", "image")) == "image" and quantise == "window":
        raise ValueError("A partner outside the window has no level with quantise='window'.")
    if quantise != "image" and (lowest, highest) != (None, None):
        raise ValueError(f"lowest and highest go with quantise='image', not {quantise!r}.")
    plan = Windows(
        names=names,
        radius=int(window) // 2,
        n_levels=checks.whole(bins, "bins", checks.MAX_LEVELS),
        own_levels=quantise == "window",
        texture=_texture(aggregation, distance, offsets, tolerance),
        confined=partners == "window",
    )
    stride, threads = checks.whole(stride, "stride"), checks.whole(threads, "threads", MAX_THREADS)
    given = as_arrays([image], [mask], label)
    (image,), (mask,) = given.images, given.masks
    volume = checks.as_volume(image)
    inside = checks.as_mask(mask, volume, label)
    to_levels = _image_levels(volume, inside, plan.n_levels, quantise, lowest, highest)
    maps = moving_windows(volume, inside, plan, to_levels, stride, threads)
    return dict(zip(names, map(given.as_given, maps), strict=True))


def joint_intensity_matrix(
    first: Any, second: Any, mask: Any = None, *, offset: Offset, levels: int
) -> np.ndarray:
    """Counts the voxels with level i in `first` that have level j in `second`, `offset` away.

    Both images hold grey levels 1..levels, and the count is at [i - 1, j - 1]. A pair counts
    only if both voxels are in the mask. One image given twice makes its one-way GLCM.

    >>> joint_intensity_matrix([[1, 1, 2]], [[2, 2, 1]], offset=(0, 1), levels=2)
    array([[1, 1],
           [0, 0]])
    """
    from radlib.texture.cooccurrence import pair_counts

    given = as_arrays([first, second], [mask])
    (first, second), (mask,) = given.images, given.masks
    return pair_counts(first, second, mask, offset, levels)


def _usual_aggregation(spacing: Spacing | None, n_slices: int) -> str:
    if spacing is None or n_slices == 1 or near_cubes(spacing):
        return "3d_avg"
    raise ValueError(
        f"The voxels are {' x '.join(f'{side:.3g}' for side in spacing[::-1])} mm, so a step "
        "between slices is not like one within them. Choose aggregation='2d_avg' for texture "
        "within slices, or resample to cubes; aggregation='3d_avg' takes the voxels as they are."
    )


def _texture(
    aggregation: str, distance: int, offsets: Sequence[Offset] | None, tolerance: int
) -> Texture:
    tolerance = checks.whole(tolerance, "tolerance", checks.MAX_LEVELS, lowest=0)
    return Texture(aggregation, pair_offsets(aggregation, distance, offsets), tolerance)


def _image_levels(
    volume: np.ndarray,
    inside: np.ndarray,
    bins: int,
    quantise: str,
    lowest: float | None,
    highest: float | None,
) -> Callable[[np.ndarray], np.ndarray] | None:
    """The one rule by which every slice of a map gets its grey levels."""
    low, high = float(volume.min()), float(volume.max())
    if not np.isfinite([low, high]).all():
        checks.finite_values(volume, inside)
        finite = volume[np.isfinite(volume)]
        low, high = float(finite.min()), float(finite.max())
    if quantise == "window":
        return None
    if quantise == "none":
        return lambda values: grey_levels(values, bins=bins, quantise="none")[0]
    if high > low or (lowest, highest) != (None, None):
        lowest, highest = low if lowest is None else lowest, high if highest is None else highest
    return lambda values: grey_levels(values, bins=bins, lowest=lowest, highest=highest)[0]
