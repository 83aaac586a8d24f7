"""For any cohort: which images and mask to read, and how to make intensities comparable."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Literal, TypeVar

import numpy as np
import SimpleITK as sitk

from radlib.cohorts.case import Case
from radlib.cohorts.sheet import tidy_header
from radlib.cohorts.table import Cohort, missing_columns
from radlib.imaging import nyul
from radlib.imaging.bias import correct_bias
from radlib.imaging.grids import image_like, with_header
from radlib.imaging.normalise import tissue_zscore
from radlib.imaging.registration import carry_mask
from radlib.recipes.settings import checked
from radlib.texture.quantise import are_whole

KNOWN_IMAGES = ("image", "t2w", "adc")
MAX_LABELS = 1000

T = TypeVar("T")
S = TypeVar("S", bound="Source")
Normalise = Literal["none", "tissue", "zscore", "nyul"]
Modality = Literal["mr", "ct", "pet", "map"]


@checked
class Source:
    """Which images and mask are read, and how intensities are made comparable."""

    images: tuple[str, ...] = ()  # columns; by default, the first of KNOWN_IMAGES in the table
    modality: Modality | tuple[Modality | None, ...] | None = None
    mask: str = "mask"
    label: float | None = None
    move_mask: bool = False  # onto each image's own grid, by nearest neighbour
    n4: bool | tuple[bool, ...] = False  # for all images, or for each
    normalise: Normalise | tuple[Normalise, ...] = "none"
    landmarks: tuple[float, ...] = ()  # each Nyul image's scale in turn; by default, learned

    def of_image(self, choice: T | tuple[T, ...], column: str) -> T:
        return choice[self.images.index(column)] if isinstance(choice, tuple) else choice

    def nyul_images(self) -> list[str]:
        return [name for name in self.images if self.of_image(self.normalise, name) == "nyul"]

    def scale(self, column: str) -> nyul.Scale:
        scales = np.reshape(self.landmarks, (-1, len(nyul.PERCENTILES)))
        return nyul.Scale(nyul.PERCENTILES, tuple(scales[self.nyul_images().index(column)]), 0)


def choose_images(
    cohort: Cohort, images: tuple[str, ...], mask: str
) -> tuple[tuple[str, ...], list[str]]:
    """The image columns to measure, which the cohort must have, and notes for the user."""
    known = [column for column in KNOWN_IMAGES if column in cohort.table] or KNOWN_IMAGES
    chosen = tuple(map(tidy_header, images or known[:1]))
    if problems := missing_columns(cohort.table, [*chosen, tidy_header(mask)]):
        raise ValueError(f"{cohort.path}: {problems[0]} Settings can name other columns.")
    if len(set(chosen)) < len(chosen):
        raise ValueError(f"The images {', '.join(chosen)} hold one column twice.")
    if images or len(known) == 1:
        return chosen, []
    return chosen, [f"Only {known[0]} is measured, though the table has {known[1]} too."]


def prepare_source(cohort: Cohort, settings: S) -> tuple[S, list[str]]:
    """Settles the images, and learns any Nyul scale that is not given."""
    images, notes = choose_images(cohort, settings.images, settings.mask)
    settings = replace(settings, images=images)
    for name in ("modality", "n4", "normalise"):
        choice = getattr(settings, name)
        if isinstance(choice, tuple) and len(choice) != len(images):
            raise ValueError(f"Give {name} one value, or one for each of {', '.join(images)}.")
    columns = settings.nyul_images()
    if columns and not settings.landmarks:
        scales = [nyul.learn_scale(_scans(cohort, column, settings)) for column in columns]
        settings = replace(settings, landmarks=sum((scale.landmarks for scale in scales), ()))
        notes.append(
            "Nyul's scale was learned from this cohort's scans. Measure a test cohort on the same "
            f"scale, with --set landmarks={','.join(map(str, settings.landmarks))}"
        )
    if len(settings.landmarks) != len(columns) * len(nyul.PERCENTILES):
        raise ValueError(f"landmarks takes {len(nyul.PERCENTILES)} numbers for each Nyul image.")
    for column in columns:
        settings.scale(column)  # refuses landmarks that do not rise
    return settings, notes


def readable(cohort: Cohort, column: str, read: Callable[[Case, str], T]) -> Iterator[T]:
    """What `read` gives for each scan, once. One that fails is named when its case is measured."""
    for case in {case.cells[column]: case for case in cohort.cases}.values():
        with suppress(Exception):
            yield read(case, column)


def _scans(cohort: Cohort, column: str, settings: Source) -> Iterator[np.ndarray]:
    def intensities(case: Case, column: str) -> np.ndarray:
        image = normalised(case.image(column), column, replace(settings, normalise="none"))
        values = sitk.GetArrayViewFromImage(image)
        finite = values[np.isfinite(values)]
        nyul.landmarks_of(finite)  # refuses a blank scan
        return finite

    return readable(cohort, column, intensities)


def normalised(image: sitk.Image, column: str, settings: Source) -> sitk.Image:
    """The whole scan after any N4 and normalising. Neither looks at the mask."""
    if settings.of_image(settings.n4, column):
        image = with_header(correct_bias(image), image)
    if (method := settings.of_image(settings.normalise, column)) == "none":
        return image
    values = sitk.GetArrayFromImage(image).astype(np.float64, copy=False)
    finite = np.isfinite(values)
    known = values if finite.all() else values[finite]
    if not known.size or known.min() == known.max():
        raise ValueError(f"The {column} image is flat, so it cannot be normalised.")
    if method == "nyul":
        values[finite] = nyul.standardise(known.ravel(), settings.scale(column))
    elif method == "tissue":
        values = tissue_zscore(values)
    else:
        mean, deviation = known.mean(), known.std()
        values -= mean
        values /= deviation
    # Fractions in single precision stay in it, which tells the bins how much round-off they have.
    if image.GetPixelID() == sitk.sitkFloat32 and not are_whole(sitk.GetArrayViewFromImage(image)):
        values = values.astype(np.float32)
    return with_header(image_like(values, image), image)


def region_on(image: sitk.Image, case: Case, settings: Source) -> sitk.Image:
    """The case's 0/1 mask, on the image's grid."""
    mask = case.mask(settings.mask, None if settings.move_mask else image, settings.label)
    return carry_mask(mask, image) if settings.move_mask else mask


def regions_on(
    image: sitk.Image, case: Case, settings: Source
) -> Iterator[tuple[float, sitk.Image]]:
    """Each label of the case's mask, and its 0/1 mask on the image's grid."""
    labels = case.labels(settings.mask, None if settings.move_mask else image)
    values = sitk.GetArrayViewFromImage(labels)
    found = np.unique(values[values != 0]).tolist()
    if not 0 < len(found) <= MAX_LABELS:
        raise ValueError(f"The mask has {len(found):,} labels; it needs 1 to {MAX_LABELS:,}.")
    for label in found:
        mask = image_like(values == label, labels)
        mask = carry_mask(mask, image) if settings.move_mask else mask
        yield int(label) if label == int(label) else label, mask
