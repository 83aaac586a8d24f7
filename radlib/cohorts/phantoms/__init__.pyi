from .prostate import prostate_phantom

__all__ = ["prostate_phantom"]
