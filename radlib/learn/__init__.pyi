from .forest import Forest
from .roc import auc_interval, delong

__all__ = ["Forest", "auc_interval", "delong"]
