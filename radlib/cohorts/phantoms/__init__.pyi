from .bladder import bladder_phantom
from .gland import draw_anatomy
from .multicentre import multicentre_phantom
from .nodules import nodule_phantom
from .perfusion import perfusion_phantom
from .prostate import prostate_phantom
from .scanning import Scanner, scan_t2w
from .tissues import Tissue

__all__ = [
    "Scanner",
    "Tissue",
    "bladder_phantom",
    "draw_anatomy",
    "multicentre_phantom",
    "nodule_phantom",
    "perfusion_phantom",
    "prostate_phantom",
    "scan_t2w",
]
