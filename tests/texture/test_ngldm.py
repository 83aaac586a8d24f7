from itertools import product

import numpy as np

from radlib.texture import ngldm
from radlib.texture.grid import Grid, Region


def test_a_dependence_count_may_pass_255():
    """In a flat cube of 7 x 7 x 7 voxels, each has all 342 others within 6 voxels."""
    offsets = [d for d in product(range(-6, 7), repeat=3) if d > (0, 0, 0)]
    grid = Grid.around(np.ones((7, 7, 7), bool), offsets)
    levels = grid.embed(np.ones(343))
    region = Region(levels, 1, grid.voxels, np.array([0, 343]), grid.steps(offsets), False)
    assert ngldm.measure(region, 0).mean("ngl")["ngl_hde"] == 343**2
