from .bias import bias_field
from .diffusion import fit_adc
from .grids import image_like, resample_like
from .perturb import perturbed

__all__ = ["bias_field", "fit_adc", "image_like", "perturbed", "resample_like"]
