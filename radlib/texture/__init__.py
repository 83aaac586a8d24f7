"""The feature families of the Image Biomarker Standardisation Initiative (IBSI), on plain arrays.

To measure an image, call `radlib.features` or `radlib.feature_maps`. This package holds the code
behind them, and these building blocks:

- `grey_levels` discretises intensities.
- `matrix_features` computes the GLCM features of a matrix of counts that you already have.
- `local_binary_patterns` codes the neighbourhood of each pixel.
- `FEATURES`, `FAMILIES` and `NAMES` are the catalogue. `FEATURES` maps a feature's name to its
  `Feature`, `FAMILIES` maps a prefix such as "cm" to its `Family`, and `NAMES` maps a prefix to the
  names of its features. `label` puts a feature's name into words.

Each family has a module, such as `radlib.texture.glrlm`, that defines its matrix on a small
example and explains how it is computed. To read the code, start with `radlib.texture.grid`, which
describes the layout that the families share, and `radlib.texture.kernel`.
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
