"""The multicentre study's recipe: histograms of T2W and ADC, and T2W texture, from raw scans.

It follows Nketiah et al., Scientific Reports 2021, 11:2085, doi:10.1038/s41598-021-81272-x. The
T2W scan is corrected with N4, and normalised by the patient's own fat and muscle. ADC is fitted to
the diffusion series, and the mask is carried to it by rigid registration. Outliers are then left
out, and the features of the paper's Table 2 are computed.
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
