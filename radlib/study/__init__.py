"""From a user's cohort to a validated, frozen model.

`run_study` does what ``radlib study`` does, and `load_model` reads the model that it wrote.
`load_study` only reads and measures the cases, for an analysis of your own.

The analysis itself is a notebook, which each study keeps as ``report.ipynb``. The other names here
serve that notebook.
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
