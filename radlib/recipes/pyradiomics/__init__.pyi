from .features import measure_region
from .parameters import parse_parameters, read_parameter_file
from .recipe import RECIPE, Settings

__all__ = ["RECIPE", "Settings", "measure_region", "parse_parameters", "read_parameter_file"]
