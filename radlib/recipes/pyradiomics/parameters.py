"""A PyRadiomics parameter file. Whatever the recipe cannot follow is refused by name."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import pywt
import SimpleITK as sitk
import yaml
from pydantic import BaseModel, Field, ValidationError, field_validator

from radlib.recipes.pyradiomics.names import DEFAULTS, OFFERED
from radlib.texture.checks import MAX_LEVELS

_SECTIONS = ("setting", "imageType", "featureClass", "voxelSetting")
_IMAGE_TYPES = (
    "Original",
    "LoG",
    "Wavelet",
    "Square",
    "SquareRoot",
    "Logarithm",
    "Exponential",
    "Gradient",
    "LBP2D",
)
# A file may also give an interpolator by its place in this list, counting from 1.
_INTERPOLATORS = (
    "sitkNearestNeighbor",
    "sitkLinear",
    "sitkBSpline",
    "sitkGaussian",
    "sitkLabelGaussian",
    "sitkHammingWindowedSinc",
    "sitkCosineWindowedSinc",
    "sitkWelchWindowedSinc",
    "sitkLanczosWindowedSinc",
    "sitkBlackmanWindowedSinc",
)
# Settings that are accepted only where the file spells out their default.
_ONLY_AS_DEFAULT = {"symmetricalGLCM": True, "weightingNorm": None}
# Settings that no feature of a whole region depends on, unless the image type is LBP3D.
_FOR_LBP3D = ("lbp3DLevels", "lbp3DIcosphereRadius", "lbp3DIcosphereSubdivision")
_FOR_MAPS = ("kernelRadius", "maskedKernel", "initValue", "voxelBatch")

_Number = Annotated[float, Field(allow_inf_nan=False)]
_Positive = Annotated[_Number, Field(gt=0)]
_Distance = Annotated[int, Field(ge=1, le=15)]
_Sigma = Annotated[int | float, Field(gt=0, le=100)]  # 1 and 1.0 name different columns
_Spacing = Annotated[float, Field(ge=0, le=1e3)]
_Threshold = Annotated[float, Field(ge=float("-inf"))]  # which refuses NaN


class _ImageOptions(BaseModel, frozen=True):
    """The settings that an image type may override, with PyRadiomics' names and defaults."""

    binWidth: _Positive = 25
    binCount: Annotated[int, Field(ge=1, le=MAX_LEVELS)] | None = None
    force2D: bool = False
    force2Ddimension: Literal[0, 1, 2] = 0
    distances: Annotated[list[_Distance], Field(min_length=1)] = [1]
    gldm_a: Annotated[int, Field(ge=0, le=MAX_LEVELS)] = 0
    voxelArrayShift: _Number = 0
    sigma: list[_Sigma] = []
    wavelet: str = "coif1"
    start_level: Annotated[int, Field(ge=0, le=8)] = 0
    level: Annotated[int, Field(ge=1, le=8)] = 1
    gradientUseSpacing: bool = True
    lbp2DRadius: Annotated[float, Field(gt=0, le=100)] = 1
    lbp2DSamples: Annotated[int, Field(ge=1, le=256)] = 8
    lbp2DMethod: Literal["default", "ror", "uniform", "var"] = "uniform"

    @field_validator("wavelet")
    @classmethod
    def _known_wavelet(cls, name: str) -> str:
        """Refuse a name that PyWavelets does not have as a discrete wavelet."""
        pywt.Wavelet(name)
        return name


class Options(_ImageOptions, frozen=True):
    """All the settings of a parameter file, with PyRadiomics' names and, mostly, its defaults.

    Attributes
    ----------
    label, label_channel : number or None
        Which label of which layer of the mask is the region. With no label, it must hold only one.
    correctMask : bool
        Whether a mask on another grid is resampled onto the image's, by nearest neighbour.
    geometryTolerance : float or None
        How far two grids may differ and still count as one.
    minimumROIDimensions, minimumROISize : int or None
        A region must extend in this many dimensions, and have more than this many voxels. Without
        them, a line or a single voxel is measured.
    normalize, normalizeScale, removeOutliers : bool, float and float or None
        Whether the scan is z-scored, the factor on the z-scores, and where they are clipped first.
    resampledPixelSpacing, interpolator : list of float or None, and int or None
        The new spacing along x, y and z in mm, and SimpleITK's constant for the interpolator.
    preCrop, padDistance : bool and int
        Whether the image is cropped even without resampling, and the margin that is left in voxels.
    resegmentRange, resegmentMode, resegmentShape : list of float or None, str and bool
        The intensities to keep, their unit, and whether shape is measured on what is kept.
    additionalInfo : bool
        It has no effect, since the provenance file stands for PyRadiomics' diagnostics columns.
    binWidth, binCount : float, and int or None
        The width of the grey levels' bins or, if it is given, their number.
    force2D, force2Ddimension : bool and int
        Whether texture stays within slices, and the axis across them: 0 for z, 1 for y, 2 for x.
    distances, gldm_a : list of int, and int
        How many voxels away a neighbour lies, and by how many levels a dependent one may differ.
    voxelArrayShift : float
        What is added to each intensity before it is squared, for the energy.
    sigma : list of number
        The scale of each Laplacian of Gaussian, in mm.
    wavelet, start_level, level : str, int and int
        PyWavelets' name for the wavelet, how many levels are skipped, and how many are measured.
    gradientUseSpacing : bool
        Whether the gradient is per mm, or per voxel.
    lbp2DRadius, lbp2DSamples, lbp2DMethod : float, int and str
        The radius in pixels, the number of neighbours and the method of the local binary pattern.
    """

    label: float | None = None
    label_channel: Annotated[int, Field(ge=0)] | None = None
    correctMask: bool = False
    geometryTolerance: _Positive | None = None
    minimumROIDimensions: Literal[1, 2, 3] | None = None
    minimumROISize: Annotated[int, Field(ge=1)] | None = None
    normalize: bool = False
    normalizeScale: _Positive = 1
    removeOutliers: _Positive | None = None
    resampledPixelSpacing: Annotated[list[_Spacing], Field(min_length=2, max_length=3)] | None = (
        None
    )
    interpolator: int | None = sitk.sitkBSpline
    padDistance: Annotated[int, Field(ge=0, le=4096)] = 5
    preCrop: bool = False
    resegmentRange: Annotated[list[_Threshold], Field(min_length=1, max_length=2)] | None = None
    resegmentMode: Literal["absolute", "relative", "sigma"] = "absolute"
    resegmentShape: bool = False
    additionalInfo: bool = True

    @property
    def resamples(self) -> bool:
        """Whether the image is interpolated to a new spacing."""
        return self.resampledPixelSpacing is not None and self.interpolator is not None

    @field_validator("interpolator", mode="before")
    @classmethod
    def _known_interpolator(cls, given: Any) -> int | None:
        """Return SimpleITK's constant for an interpolator's name or number."""
        if given is None:
            return None
        for number, name in enumerate(_INTERPOLATORS, 1):
            if given in (number, name):
                return getattr(sitk, name)
        raise ValueError(f"Choose from {', '.join(_INTERPOLATORS)}")


@dataclass(frozen=True)
class Parameters:
    """What a parameter file asks for, with the defaults filled in.

    Attributes
    ----------
    setting : Options
        The section ``setting``.
    image_types : dict
        For each image type, those settings with the type's own on top.
    classes : dict
        The names of the features that are wanted, by their class.
    names_classes : bool
        Whether the file chose the classes, in a section ``featureClass``.
    """

    setting: Options
    image_types: dict[str, Options]
    classes: dict[str, tuple[str, ...]]
    names_classes: bool


class _UniqueKeyLoader(yaml.SafeLoader):
    """Reads YAML, but refuses a key that is given twice, where PyYAML would keep the last."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        _without_repeats([(str(key.value), value) for key, value in node.value])
        return node


def read_parameter_file(path: Path | str) -> dict[str, Any]:
    r"""Read the contents of a PyRadiomics parameter file.

    Parameters
    ----------
    path : Path or str
        A file in YAML or, if its name ends in ``.json``, in JSON.

    Returns
    -------
    dict
        The file's sections, as `parse_parameters` takes them.

    Raises
    ------
    ValueError
        If the file is empty, cannot be parsed, or gives one key twice in a section.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "Params.yaml")
    ...     _ = path.write_text("setting:\n  binWidth: 10\n")
    ...     read_parameter_file(path)
    {'setting': {'binWidth': 10}}
    """
    data = Path(path).expanduser().read_bytes()
    try:
        if Path(path).suffix.lower() == ".json" and data.strip():
            contents = json.loads(data, object_pairs_hook=_without_repeats)
        else:
            contents = yaml.load(data, _UniqueKeyLoader)
    except (yaml.YAMLError, json.JSONDecodeError, UnicodeDecodeError) as error:
        raise ValueError(f"{path} is neither YAML nor JSON: {error}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    contents = _section(contents, str(path), _SECTIONS)
    if all(section is None for section in contents.values()):
        raise ValueError(f"{path} is empty. For PyRadiomics' defaults, give no parameter file.")
    return contents


def parse_parameters(contents: Mapping[str, Any]) -> Parameters:
    """Check the contents of a parameter file, and fill in PyRadiomics' defaults.

    Parameters
    ----------
    contents : mapping
        The sections ``setting``, ``imageType`` and ``featureClass``, as in a file. An empty
        mapping stands for no file, which gives PyRadiomics' 107 default features.

    Returns
    -------
    parameters : Parameters
        What `measure_region` takes. Its attributes are `setting`, `image_types` and `classes`.

    Raises
    ------
    ValueError
        If a setting, image type or feature is not supported. The message names it.

    Examples
    --------
    >>> parameters = parse_parameters(
    ...     {"setting": {"binWidth": 10}, "imageType": {"Original": {}, "Square": {"binWidth": 5}}}
    ... )
    >>> {name: options.binWidth for name, options in parameters.image_types.items()}
    {'Original': 10.0, 'Square': 5.0}
    """
    contents = _section(contents, "The file", _SECTIONS)
    _section(contents.get("voxelSetting"), "voxelSetting", _FOR_MAPS)
    setting = _settings(contents.get("setting"), "setting", Options.model_fields)
    common = _options(setting)
    image_types = _image_types(contents.get("imageType"), setting)

    named = _section(contents.get("featureClass"), "featureClass", OFFERED)
    classes = {name: _features(name, wanted) for name, wanted in named.items()} or dict(DEFAULTS)
    if not contents:  # PyRadiomics has shape2D among its defaults only when it reads a file
        del classes["shape2D"]
    return Parameters(common, image_types, classes, names_classes=bool(named))


def _image_types(section: Any, setting: dict[str, Any]) -> dict[str, Options]:
    """Return the options of each image type that the file enables."""
    image_types = {}
    for name, own in (_section(section, "imageType", _IMAGE_TYPES) or {"Original": {}}).items():
        if isinstance(own, Mapping):  # repeating a line of `setting` changes nothing
            own = {key: value for key, value in own.items() if (key, value) not in setting.items()}
        image_types[name] = _options(setting | _settings(own, name, _ImageOptions.model_fields))
    if "LoG" in image_types and not image_types["LoG"].sigma:
        raise ValueError("The image type LoG needs a sigma, as in LoG: {sigma: [2.0, 3.0]}.")
    return image_types


def _features(feature_class: str, wanted: Any) -> tuple[str, ...]:
    """Return the features of a class that are listed or, if none is, its default ones."""
    if not isinstance(wanted, list | None):
        raise ValueError(
            f"The class {feature_class} takes a list of features or nothing, not {wanted}."
        )
    listed = dict.fromkeys(str(name) for name in wanted or ())
    return tuple(_section(listed, feature_class, OFFERED[feature_class])) or DEFAULTS[feature_class]


def _settings(given: Any, where: str, known: Collection[str]) -> dict[str, Any]:
    """Return a section of settings, without those that cannot change a value."""
    if isinstance(given, Mapping):
        given = {
            name: value
            for name, value in given.items()
            if name not in _FOR_LBP3D and (name, value) not in _ONLY_AS_DEFAULT.items()
        }
    return _section(given, where, known)


def _section(given: Any, where: str, known: Collection[str]) -> dict[str, Any]:
    """Return one level of the file as a dict, and refuse the names that are not `known` there."""
    if not isinstance(given, Mapping | None):
        raise ValueError(f"{where} must hold lines such as name: value, not {given!r:.60}.")
    section = dict(given or {})
    if unknown := [str(name) for name in section if name not in known]:
        raise ValueError(
            f"{where}: the pyradiomics recipe does not take {', '.join(unknown)}. "
            f"Here it takes {', '.join(known)}."
        )
    return section


def _options(given: Mapping[str, Any]) -> Options:
    """Check the values of the settings. A name with no value keeps its default."""
    # The exception is the interpolator, where no value is PyRadiomics' way to turn resampling off.
    filled = {
        name: value for name, value in given.items() if value is not None or name == "interpolator"
    }
    try:
        return Options.model_validate(filled)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        reason = str(first.get("ctx", {}).get("error", first["msg"])).rstrip(".")
        raise ValueError(f"{name} cannot be {given[name]!r}. {reason}.") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return a section's keys and values as a dict, and refuse a key that is given twice."""
    section: dict[str, Any] = {}
    for key, value in pairs:
        if key in section:
            raise ValueError(f"{key} is given twice in one section. Keep one of the two.")
        section[key] = value
    return section
