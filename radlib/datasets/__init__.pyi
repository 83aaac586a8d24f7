from .fetching import fetch
from .manifest import dataset_names

__all__ = ["dataset_names", "fetch"]
