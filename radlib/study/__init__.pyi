from .cases import FEWEST_MATCHED, FEWEST_NAMED
from .load import load_study
from .methods import characteristics, checklist, extraction
from .model import Model, freeze, load_model, save
from .regression import frozen
from .run import run_study, tagged

__all__ = [
    "FEWEST_MATCHED",
    "FEWEST_NAMED",
    "Model",
    "characteristics",
    "checklist",
    "extraction",
    "freeze",
    "frozen",
    "load_model",
    "load_study",
    "run_study",
    "save",
    "tagged",
]
