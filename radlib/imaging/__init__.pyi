from . import nyul
from .bias import bias_field, correct_bias
from .box import mask_centre
from .dce import choose_frames, gland_curve, relative_enhancement
from .diffusion import fit_adc, in_adc_unit, lowest_b
from .filters import responses
from .grids import image_like, resample_like
from .normalise import tissue_zscore
from .perturb import perturbed
from .read import Series, read_image, read_labels, read_mask, read_modality, read_series
from .registration import carry_mask, largest_gap, register_rigid
from .resegment import to_spacing
from .rings import ring_around

__all__ = [
    "Series",
    "bias_field",
    "carry_mask",
    "choose_frames",
    "correct_bias",
    "fit_adc",
    "gland_curve",
    "image_like",
    "in_adc_unit",
    "largest_gap",
    "lowest_b",
    "mask_centre",
    "nyul",
    "perturbed",
    "read_image",
    "read_labels",
    "read_mask",
    "read_modality",
    "read_series",
    "register_rigid",
    "relative_enhancement",
    "resample_like",
    "responses",
    "ring_around",
    "tissue_zscore",
    "to_spacing",
]
