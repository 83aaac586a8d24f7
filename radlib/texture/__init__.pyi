from .catalogue import FAMILIES, FEATURES, NAMES, Family, Feature, label
from .cooccurrence import matrix_features
from .lbp import local_binary_patterns
from .quantise import grey_levels

__all__ = [
    "FAMILIES",
    "FEATURES",
    "NAMES",
    "Family",
    "Feature",
    "grey_levels",
    "label",
    "local_binary_patterns",
    "matrix_features",
]
