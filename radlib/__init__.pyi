from .api import feature_maps, features, joint_intensity_matrix
from .cohorts.table import read_cohort
from .extract.frame import extract_features
from .learn.roc import delong
from .study.model import load_model

__version__: str

__all__ = [
    "delong",
    "extract_features",
    "feature_maps",
    "features",
    "joint_intensity_matrix",
    "load_model",
    "read_cohort",
]
