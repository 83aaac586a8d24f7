import numpy as np
import pytest
import SimpleITK as sitk

from radlib.recipes.jim.box import sample_box


def ramp(size, spacing, origin, direction=(1, 0, 0, 0, 1, 0, 0, 0, 1)):
    """An image whose value is x + 10 y + 100 z, which linear sampling recovers exactly."""
    points = sitk.PhysicalPointSource(sitk.sitkVectorFloat64, size, origin, spacing, direction)
    image = sitk.GetImageFromArray(sitk.GetArrayFromImage(points) @ [1, 10, 100], isVector=False)
    image.CopyInformation(points)
    return image


FINE = ramp((61, 61, 9), (0.5, 0.5, 3), (-15, -15, -12))
TURNED = ramp((15, 15, 9), (2, 2, 3), (14, -14, -12), (0, -1, 0, 1, 0, 0, 0, 0, 1))


def test_images_on_different_grids_are_sampled_at_the_same_points():
    box = sample_box([FINE, TURNED], (1, 2, 3), (5, 3, 2), (1, 1, 1))
    z, y, x = np.meshgrid([2.5, 3.5], [1, 2, 3], [-1, 0, 1, 2, 3], indexing="ij")
    np.testing.assert_allclose(box.values, [x + 10 * y + 100 * z] * 2)
    assert box.inside.all()


def test_the_box_follows_the_first_images_axes():
    box = sample_box([TURNED, FINE], (0, 0, 0), (3, 1, 1), (1, 1, 1))
    np.testing.assert_allclose(box.values[1].ravel(), [-10, 0, 10], atol=1e-9)


def test_the_box_is_cut_to_what_both_cover_and_to_a_single_slice():
    crop = ramp((3, 4, 1), (1, 1, 3), (0, -1, 0))
    box = sample_box([FINE, crop], (0, 0, 0), (21, 21, 10), (1, 1, 1))
    np.testing.assert_allclose(box.values[0], sitk.GetArrayFromImage(crop), atol=1e-9)


def test_a_position_outside_is_refused():
    with pytest.raises(ValueError, match=r"\[40, 0, 0\] lies outside"):
        sample_box([FINE], (40, 0, 0), (21, 21, 10), (1, 1, 1))


def test_nan_matters_only_inside_the_box():
    image = sitk.Image(FINE)
    image[0, 0, 0] = np.nan
    assert np.isfinite(sample_box([image], (0, 0, 0), (3, 3, 1), (1, 1, 1)).values).all()
    image[30, 30, 4] = np.nan
    with pytest.raises(ValueError, match="1 voxels of the box are NaN"):
        sample_box([image], (0, 0, 0), (3, 3, 1), (1, 1, 1))
