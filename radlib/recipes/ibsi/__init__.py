"""IBSI's features for any cohort: normalise, interpolate, re-segment, filter and measure.

`Settings` explains every setting of the recipe. The functions whose names start with ``compare``
set its results beside IBSI's reference values.
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
