import numpy as np
import pytest
import SimpleITK as sitk
from scipy import ndimage

from radlib.imaging.rings import ring_around


@pytest.mark.parametrize("shape", [(9, 20, 20), (1, 20, 20), (3, 1, 30)])
@pytest.mark.parametrize("spacing", [(1, 1, 1), (0.6, 0.75, 3), (0.5, 0.5, 4)])
@pytest.mark.parametrize("width", [0.4, 3, 5])
def test_a_ring_is_what_scipys_distances_give(shape, spacing, width):
    region = np.random.default_rng(0).random(shape) < 0.01
    region[0, 0, :3] = True  # at the image's edge
    mask = sitk.GetImageFromArray(region.astype(np.uint8) * 7)
    mask.SetSpacing(np.float32(spacing).tolist())
    distance = ndimage.distance_transform_edt(~region, spacing[::-1]).round(6)
    expected = (distance > 0) & (distance <= width)
    np.testing.assert_array_equal(sitk.GetArrayFromImage(ring_around(mask, width)), expected)
