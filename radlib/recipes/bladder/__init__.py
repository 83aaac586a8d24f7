"""The bladder study's recipe: intensity and texture in three shells and eight sectors.

It follows Tong et al., Advances in Radiation Oncology 2018, 3(3):331-338,
doi:10.1016/j.adro.2018.04.011. A case goes through these steps:

1. The lumen is taken from a mask, or found automatically.
2. Three shells are drawn (the lumen, the wall and the tissue outside), and cut into eight sectors.
3. The scan's bias field is corrected, and its intensities are brought to a standard scale.
4. Fourteen statistics summarise each of 377 maps in each shell.
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
