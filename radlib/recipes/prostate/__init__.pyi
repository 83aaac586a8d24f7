from .reference_tissue import find_reference, pseudo_t2

__all__ = ["find_reference", "pseudo_t2"]
