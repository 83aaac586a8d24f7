from .case import Case
from .labels import ordinal
from .table import Cohort, read_cohort

__all__ = ["Case", "Cohort", "ordinal", "read_cohort"]
