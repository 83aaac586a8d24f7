from .features import HISTOGRAM, TEXTURE, histogram, readable, texture, without_outliers
from .preprocessing import preprocess
from .recipe import RECIPE, prepare
from .settings import Settings

__all__ = [
    "HISTOGRAM",
    "RECIPE",
    "TEXTURE",
    "Settings",
    "histogram",
    "prepare",
    "preprocess",
    "readable",
    "texture",
    "without_outliers",
]
