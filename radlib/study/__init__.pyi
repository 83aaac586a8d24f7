from .load import load_study
from .run import run_study

__all__ = ["load_study", "run_study"]
