"""PyRadiomics' feature classes and their features, in the order of its columns."""

from radlib.texture.catalogue import FEATURES

# radlib's name for each feature that both programs have, by PyRadiomics' column. The catalogue
# lists kurtosis as "firstorder_Kurtosis - 3".
SHARED = {
    feature.pyradiomics.split()[0]: feature.name
    for feature in FEATURES.values()
    if feature.pyradiomics
}
SHAPE_CLASSES = ("shape", "shape2D")

_COMPUTED_HERE = {
    "shape": "Maximum2DDiameterSlice Maximum2DDiameterColumn Maximum2DDiameterRow "
    "Compactness1 Compactness2 SphericalDisproportion",
    "shape2D": "Elongation MajorAxisLength MinorAxisLength MaximumDiameter MeshSurface Perimeter "
    "PerimeterSurfaceRatio PixelSurface Sphericity SphericalDisproportion",
    "firstorder": "TotalEnergy StandardDeviation",
    "glcm": "MCC",
    "gldm": "",
    "glrlm": "",
    "glszm": "",
    "ngtdm": "",
}
_ONLY_BY_NAME = {"Compactness1", "Compactness2", "SphericalDisproportion", "StandardDeviation"}


def _features_of(feature_class: str) -> list[str]:
    """List all the features of one class."""
    prefix = f"{feature_class}_"
    names = [column.removeprefix(prefix) for column in SHARED if column.startswith(prefix)]
    names += _COMPUTED_HERE[feature_class].split()
    # PyRadiomics' columns are in the order of the names of its methods, such as getIdFeatureValue.
    return sorted(names, key=lambda name: f"{name}Feature")


OFFERED = {feature_class: _features_of(feature_class) for feature_class in _COMPUTED_HERE}
DEFAULTS = {
    feature_class: tuple(name for name in names if name not in _ONLY_BY_NAME)
    for feature_class, names in OFFERED.items()
}
