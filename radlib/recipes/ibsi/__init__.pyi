from .description import describe
from .filter_reference import MAP_TOLERANCE, MIRRORED, compare_maps, compare_values
from .recipe import RECIPE
from .reference import CONFIGURATIONS, compare
from .region import measure_region
from .settings import Settings

__all__ = [
    "CONFIGURATIONS",
    "MAP_TOLERANCE",
    "MIRRORED",
    "RECIPE",
    "Settings",
    "compare",
    "compare_maps",
    "compare_values",
    "describe",
    "measure_region",
]
