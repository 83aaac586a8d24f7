"""PyRadiomics' features under its own column names, computed by radlib's kernels.

The recipe reads PyRadiomics' parameter files and batch files, and gives its values, so that a
table or a model that was made with PyRadiomics carries over.
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
