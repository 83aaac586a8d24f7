from .book import build_book, run_notebook
from .handouts import copy_source

__all__ = ["build_book", "copy_source", "run_notebook"]
