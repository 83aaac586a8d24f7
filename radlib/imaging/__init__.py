"""Reading scans and masks, and preparing them for measurement, with SimpleITK.

- Reading: `read_image`, `read_mask`, `read_labels`, `read_series` and `read_modality`.
- Grids: `image_like`, `resample_like`, `to_spacing` and `carry_mask`.
- Intensities: `tissue_zscore`, `bias_field`, `correct_bias` and the module `nyul`.
- Filters: `responses`.
- Masks: `perturbed`, `ring_around` and `mask_centre`.
- Registration: `register_rigid` and `largest_gap`.
- Diffusion: `fit_adc`, `in_adc_unit` and `lowest_b`.
- Contrast enhancement: `gland_curve`, `choose_frames` and `relative_enhancement`.
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
