"""Recipes, each of which takes a case to a row of features: a paper's, IBSI's or PyRadiomics'."""

import lazy_loader

# __init__.pyi lists the public names. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
