"""Seeded, simulated cohorts, written as ordinary image files with a cohort table.

An anatomy (`gland`, in `pelvis` and `walls`) gives the tissue at any point, `scanning` images it,
and `writing` stores a cohort once. `prostate` joins the three.
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
