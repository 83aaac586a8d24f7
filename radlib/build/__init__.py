"""Running the book's notebooks with papermill, and rendering its pages with Jupyter Book.

These functions do the work of ``radlib build`` and ``radlib init``.
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
