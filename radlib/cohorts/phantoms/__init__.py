"""Simulated cohorts whose truth is known, written as ordinary image files with a cohort table.

A phantom shows that a method finds an effect that was planted, and finds none when none was.
Each function whose name ends in ``_phantom`` takes a seed, needs no network, and returns the path
of a cohort table. The files are written once, under the output folder, and are then reused.

To scan one patient in memory, make an anatomy with `draw_anatomy` and pass it to `scan_t2w`.
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
