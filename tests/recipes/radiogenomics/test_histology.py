import numpy as np
import pytest
import SimpleITK as sitk

from radlib.recipes.radiogenomics.histology import (
    coherent_point_drift,
    erode,
    fill_contour,
    landmark_errors,
)

SLIDE = np.random.default_rng(0).uniform(-20, 20, (20, 2))
OUTLINE = 8 * np.c_[np.cos(np.arange(30)), np.sin(np.arange(30))]
TURN = 1.15 * np.array([[0.6, 0.8], [-0.8, 0.6]])


def bend(points):
    return (points + 2.5 * np.sin(points[:, ::-1] / 9)) @ TURN + (35, 30)


def miss(found, expected):
    return np.linalg.norm(found - expected, axis=1).mean()


@pytest.mark.parametrize("mirror", [1, -1])
def test_a_turned_scaled_or_mirrored_slide_is_placed_exactly(mirror):
    warp = coherent_point_drift(SLIDE, SLIDE * (mirror, 1) @ TURN + 7)
    np.testing.assert_allclose(warp(OUTLINE), OUTLINE * (mirror, 1) @ TURN + 7, atol=1e-4)


def test_a_known_bend_is_undone_between_the_landmarks():
    marks = np.random.default_rng(1).normal(bend(SLIDE), 0.3)
    assert miss(coherent_point_drift(SLIDE, marks)(OUTLINE), bend(OUTLINE)) < 0.5
    assert miss(coherent_point_drift(SLIDE, marks, stiffness=1e9)(OUTLINE), bend(OUTLINE)) > 1


def test_the_slides_unit_does_not_matter():
    in_mm = coherent_point_drift(SLIDE, bend(SLIDE))(OUTLINE)
    in_pixels = coherent_point_drift(4000 * SLIDE + 1e5, bend(SLIDE))(4000 * OUTLINE + 1e5)
    np.testing.assert_allclose(in_pixels, in_mm, atol=1e-5)


def test_a_landmarks_error_is_measured_without_it():
    marks = SLIDE @ TURN
    marks[3] += (0.6, 0.8)
    assert landmark_errors(SLIDE, marks)[3] == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(
    "marks", [SLIDE[:19], SLIDE * (1, 0), SLIDE + np.nan, np.c_[SLIDE, SLIDE[:, 0]]]
)
def test_unusable_landmarks_are_refused(marks):
    with pytest.raises(ValueError, match="Landmarks"):
        coherent_point_drift(SLIDE, marks)


def grid(values, spacing):
    image = sitk.GetImageFromArray(values.astype(np.uint8))
    image.SetSpacing(spacing)
    return image


def test_an_outline_fills_the_pixels_whose_centres_it_holds():
    like = grid(np.zeros((2, 4, 6)), (0.5, 2, 3))
    mask = fill_contour([(0.2, 1), (1.7, 1), (1.7, 3), (0.2, 3)], like, 1)
    assert np.argwhere(sitk.GetArrayFromImage(mask)).tolist() == [[1, 1, 1], [1, 1, 2], [1, 1, 3]]


@pytest.mark.parametrize(("pixel", "margin", "lost"), [(0.3, 0.594, 2), (0.5, 0.594, 1), (1, 0, 0)])
def test_erosion_is_in_millimetres_and_within_a_slice(pixel, margin, lost):
    eroded = erode(grid(np.ones((1, 10, 10)), (pixel, pixel, 3)), margin)
    expected = np.pad(np.ones((10 - 2 * lost,) * 2), lost)
    np.testing.assert_equal(sitk.GetArrayFromImage(eroded)[0], expected)


def test_erosion_of_oblong_pixels():
    eroded = erode(grid(np.ones((1, 10, 10)), (0.5, 2, 3)), 1.2)
    expected = np.pad(np.ones((8, 6)), [(1, 1), (2, 2)])
    np.testing.assert_equal(sitk.GetArrayFromImage(eroded)[0], expected)
