from .case import Case, CaseError
from .labels import ordinal
from .ready import read_pair
from .runner import FailedCasesError, run_cases
from .saving import write_sheet
from .schema import QuestionError, Schema
from .sheet import read_sheet
from .table import Cohort, read_cohort

__all__ = [
    "Case",
    "CaseError",
    "Cohort",
    "FailedCasesError",
    "QuestionError",
    "Schema",
    "ordinal",
    "read_cohort",
    "read_pair",
    "read_sheet",
    "run_cases",
    "write_sheet",
]
