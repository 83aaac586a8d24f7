"""Radiomics features, from one image or from a whole cohort, and the models made from them.

Start with `extract_features`, which turns a table of image paths into a table of features.
`features` measures one region, and `feature_maps` measures a window about every voxel.
`load_model` opens the model that ``radlib study`` has saved.
"""

import locale
import sys

import lazy_loader

if sys.platform == "win32":
    # ITK hands file names to the C library in UTF-8. Without this, it can open no NIfTI or NRRD
    # file under a folder such as C:\Users\Müller. Python's own encodings do not change.
    locale.setlocale(locale.LC_CTYPE, ".UTF-8")

# __init__.pyi lists the public names. Each is imported when it is first used, so that the command
# line starts without numba or scipy.
_getattr, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name == "__version__":
        from importlib.metadata import version

        return version("radlib")
    return _getattr(name)
