import pytest
import SimpleITK as sitk

from radlib.imaging.box import mask_centre


def test_mask_centre():
    mask = sitk.Image((61, 61, 9), sitk.sitkUInt8)
    mask.SetSpacing((0.5, 0.5, 3))
    mask.SetOrigin((-15, -15, -12))
    mask[30, 40, 4] = mask[34, 40, 5] = 1
    assert mask_centre(mask) == pytest.approx((1, 5, 1.5))
