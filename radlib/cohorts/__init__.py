"""The cohort table: reading it, giving its columns their roles, and running a job on its cases.

This is the only part of radlib that interprets a header or a cell.
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
