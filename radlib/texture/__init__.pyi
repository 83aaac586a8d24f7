from .cooccurrence import matrix_features
from .lbp import local_binary_patterns
from .quantise import grey_levels

__all__ = ["grey_levels", "local_binary_patterns", "matrix_features"]
