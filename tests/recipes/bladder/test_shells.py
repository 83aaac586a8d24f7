import numpy as np
import pytest
from scipy import ndimage

from radlib.recipes.bladder.morphology import dilate
from radlib.recipes.bladder.shells import make_sectors, make_shells

SPACING = (0.4, 0.7, 5.0)
Y, X = np.meshgrid(np.arange(-70, 71) * 0.7, np.arange(-120, 121) * 0.4, indexing="ij")
RADIUS = np.hypot(X, Y)[None]


@pytest.mark.parametrize(("wall", "outer"), [(4, 10), (7, 5)])
def test_widths_are_in_millimetres_on_anisotropic_voxels(wall, outer):
    shells = make_shells(RADIUS < 20, SPACING, wall_mm=wall, outer_mm=outer)[0]
    for line, pixel in ((shells[70], 0.4), (shells[:, 120], 0.7)):
        assert np.bincount(line)[2:] * pixel / 2 == pytest.approx([wall, outer], abs=pixel)
    radii = np.sqrt(np.bincount(shells.flat)[1:].cumsum() * 0.4 * 0.7 / np.pi)
    assert np.diff(radii) == pytest.approx([wall, outer], abs=0.3)


def test_shells_stay_in_their_slice():
    assert not make_shells(np.concatenate([RADIUS < 20, RADIUS < 0]), (0.4, 0.7, 1))[1].any()


def test_a_given_wall_may_be_a_ring_or_filled_and_takes_in_the_tumours():
    tumour = np.hypot(X - 22, Y)[None] < 9
    ring, filled = (
        make_shells(RADIUS < 20, SPACING, wall=wall, masses=tumour)
        for wall in ((RADIUS >= 20) & (RADIUS < 26), RADIUS < 26)
    )
    np.testing.assert_array_equal(ring, filled)
    np.testing.assert_array_equal(ring == 2, tumour | ((RADIUS >= 20) & (RADIUS < 26)))
    assert X[ring[0] == 3].max() == pytest.approx(22 + 9 + 10, abs=0.4)


def test_sectors_are_equal_and_run_clockwise_from_the_top():
    sectors = make_sectors(make_shells(RADIUS < 20, SPACING), SPACING)[0]
    sizes = np.bincount(sectors.flat)[1:]
    assert sizes == pytest.approx([sizes.mean()] * 8, rel=0.03)
    angles = np.radians(22.5 + 45 * np.arange(8))
    found = [
        sectors.flat[np.hypot(X - 25 * np.sin(a), Y + 25 * np.cos(a)).argmin()] for a in angles
    ]
    assert found == [1, 2, 3, 4, 5, 6, 7, 8]


def test_each_slice_has_its_own_centre_or_its_neighbours():
    lumen = np.stack([np.hypot(X + 10, Y) < 12, np.hypot(X - 10, Y) < 12, X > 99])
    sectors = make_sectors(make_shells(lumen, SPACING, masses=lumen[[2, 2, 0]]), SPACING)
    assert sectors[:, 68, 120].tolist() == [2, 7, 7]


def test_no_lumen_is_an_error():
    with pytest.raises(ValueError, match="lumen is empty"):
        make_sectors(np.full((1, 4, 4), 2), SPACING)


@pytest.mark.parametrize("pixel", [(1, 1), (0.7, 0.4), (2, 2)])
@pytest.mark.parametrize("mm", [1, 2.5, 5, 60])
def test_dilation_agrees_with_a_distance_transform(pixel, mm):
    region = np.random.default_rng(0).random((30, 40)) < 0.02
    region[:4, -9:] = True
    expected = ndimage.distance_transform_edt(~region, pixel) <= mm + 1e-6
    np.testing.assert_array_equal(dilate(region, mm, np.array(pixel, float)), expected)
