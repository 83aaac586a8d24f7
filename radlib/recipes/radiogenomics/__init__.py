"""The radiogenomics study's recipe: texture and perfusion maps, summarised over each lesion slice.

It follows Dinis Fernandes et al., Cancers 2023, 15(12):3074, doi:10.3390/cancers15123074. Four
images are brought to the T2W grid: T2W, ADC, and two frames of the dynamic contrast-enhanced (DCE)
series. Each gives 43 texture maps, and a perfusion model gives five more maps. Seven statistics of
those 181 maps, the four images included, make 1,267 features.

The module `mrdi` holds the perfusion model, and `histology` carries a contour from a slide to MRI.
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
