"""An image, a mask and a parameter file's settings in, PyRadiomics' columns out."""

import numpy as np
import SimpleITK as sitk

from radlib.imaging.resegment import Box, box_around
from radlib.recipes.pyradiomics import masks
from radlib.recipes.pyradiomics.classes import RegionLayout
from radlib.recipes.pyradiomics.filters import Volume, filtered_images
from radlib.recipes.pyradiomics.names import SHAPE_CLASSES
from radlib.recipes.pyradiomics.parameters import Options, Parameters
from radlib.recipes.pyradiomics.preprocessing import preprocess
from radlib.recipes.pyradiomics.shape import shape_2d, shape_3d


def measure_region(image: sitk.Image, mask: sitk.Image, parameters: Parameters) -> dict[str, float]:
    """Compute PyRadiomics' features of one region.

    Parameters
    ----------
    image : SimpleITK.Image
        A grey image in two or three dimensions.
    mask : SimpleITK.Image
        The region as 0 and 1, in as many dimensions. It may lie on another grid than the image
        if the parameters ask for resampling or ``correctMask``.
    parameters : Parameters
        What `parse_parameters` returns.

    Returns
    -------
    dict
        Each feature by PyRadiomics' name for its column, in PyRadiomics' order. The features of
        a Laplacian of Gaussian that is wider than the image are NaN.

    References
    ----------
    van Griethuysen et al. 2017. Computational radiomics system to decode the radiographic
    phenotype. Cancer Research 77(21):e104-e107.

    Examples
    --------
    >>> import numpy as np
    >>> import SimpleITK as sitk
    >>> from radlib.recipes.pyradiomics import parse_parameters
    >>> image = sitk.GetImageFromArray(np.arange(27.0).reshape(3, 3, 3))
    >>> parameters = parse_parameters({"featureClass": {"firstorder": ["Mean", "Range"]}})
    >>> measure_region(image, image < 9, parameters)
    {'original_firstorder_Mean': 4.0, 'original_firstorder_Range': 8.0}
    """
    image, mask = preprocess(image, mask, parameters.setting)
    spacing = np.array([*image.GetSpacing(), 1][2::-1])
    volume = Volume(masks.volume_view(image), spacing, image.GetDimension())
    box, inside, for_shape = _regions(volume, masks.volume_view(mask), parameters.setting)
    row = _shape_columns(volume, for_shape, parameters)
    row |= _intensity_columns(volume, box, inside, parameters)
    if not row:
        raise ValueError(
            f"No feature that was asked for fits this {volume.dimensions}D image. The class shape "
            "needs a 3D image, and shape2D needs a 2D image or force2D."
        )
    return row


def _regions(
    volume: Volume, mask: np.ndarray, options: Options
) -> tuple[Box, np.ndarray, np.ndarray]:
    """Return the bounding box and, within it, the regions for intensities and for shape."""
    box = box_around(mask)
    drawn = mask[box] != 0
    masks.check_region_size(drawn, options)
    if options.resegmentRange is None:
        return box, drawn, drawn
    kept = np.zeros(mask.shape, bool)
    kept[box] = masks.resegment(volume.values[box], drawn, options)
    box = box_around(kept)
    inside = kept[box].copy()
    masks.check_region_size(inside, options)
    # Without resegmentShape, PyRadiomics still cuts the drawn region to the smaller box.
    return box, inside, inside if options.resegmentShape else mask[box] != 0


def _shape_columns(volume: Volume, inside: np.ndarray, parameters: Parameters) -> dict[str, float]:
    """Measure the classes of shape that are wanted, and that fit the image's dimensions."""
    options = parameters.setting
    measured = {}
    if "shape" in parameters.classes and volume.dimensions == 3:
        measured["shape"] = shape_3d(inside, volume.spacing)
    if "shape2D" in parameters.classes and (volume.dimensions == 2 or options.force2D):
        across = options.force2Ddimension if volume.dimensions == 3 else 0
        if inside.shape[across] == 1:
            measured["shape2D"] = shape_2d(inside, volume.spacing, across)
        elif parameters.names_classes:
            raise ValueError(f"shape2D needs a mask of one slice, not {inside.shape[across]}.")
    return {
        f"original_{feature_class}_{name}": found[name]
        for feature_class, found in measured.items()
        for name in parameters.classes[feature_class]
    }


def _intensity_columns(
    volume: Volume, box: Box, inside: np.ndarray, parameters: Parameters
) -> dict[str, float]:
    """Measure the first-order and texture classes in each image, holding one image at a time."""
    classes = {
        name: wanted for name, wanted in parameters.classes.items() if name not in SHAPE_CLASSES
    }
    columns = [f"{name}_{feature}" for name, wanted in classes.items() for feature in wanted]
    row: dict[str, float] = {}
    if not columns:
        return row
    for image_type, options in parameters.image_types.items():
        layout = RegionLayout(inside, volume.spacing, volume.excluded_axis(options), options)
        for name, response in filtered_images(image_type, volume, box, options):
            if response is None:
                found = dict.fromkeys(columns, np.nan)
            else:
                found = layout.features(response, classes)
            row |= {f"{name}_{column}": found[column] for column in columns}
    return row
