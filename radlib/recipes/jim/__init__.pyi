from .box import lesion_centre, scaled_box
from .features import FUNCTIONS, HISTOGRAM, averages, readable, texture
from .recipe import RECIPE
from .settings import Settings

__all__ = [
    "FUNCTIONS",
    "HISTOGRAM",
    "RECIPE",
    "Settings",
    "averages",
    "lesion_centre",
    "readable",
    "scaled_box",
    "texture",
]
