import re
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

from radlib.cohorts.phantoms.bladder import SCANNER, draw_bladder
from radlib.cohorts.phantoms.scanning import scan_t2w
from radlib.cohorts.phantoms.tissues import Tissue
from radlib.cohorts.table import read_cohort
from radlib.recipes.bladder import Settings, segment
from radlib.recipes.bladder.lumen import find_lumen


def dice(first, second):
    return 2 * np.sum(first & second) / (first.sum() + second.sum())


@pytest.mark.parametrize(
    ("stage", "scanner", "hinted"),
    [
        (0, {}, True),
        (2, {"noise": 6, "bias": 0.3}, True),
        (3, {"pixel": 1.4, "thickness": 6, "gain": 0.5}, True),
        (4, {}, True),
        (4, {"pixel": 1.2, "field_of_view": (360, 240, 72)}, True),
        (1, {}, False),
    ],
)
def test_the_phantoms_lumen_is_found(stage, scanner, hinted):
    rng = np.random.default_rng(stage)
    t2w, truth = scan_t2w(draw_bladder(rng, stage, second=True), replace(SCANNER, **scanner), rng)
    masses = truth.lesions if hinted else None
    found = find_lumen(sitk.GetArrayFromImage(t2w), t2w.GetSpacing(), masses)
    assert dice(found.mask, truth.labels == Tissue.URINE) >= 0.9


def tube(gap, slices=8):
    """Fluid as bright as the fat about it, in a wall that is missing over `gap` degrees."""
    y, x = np.mgrid[-50:51, -50:51]
    radius, closed = np.hypot(y, x), np.abs(np.degrees(np.arctan2(y, x))) >= gap / 2
    plane = np.where((radius >= 25) & (radius < 28) & closed, 30.0, 100.0)
    plane[radius > 40] = 20
    return np.stack([plane] * slices), np.stack([radius < 25] * slices)


def test_a_gap_in_the_wall_does_not_leak():
    volume, truth = tube(gap=20)
    found = find_lumen(volume, (1, 1, 4))
    assert dice(found.mask, truth) > 0.95
    assert not found.doubtful


def tumour_at(volume, y=50, x=73):
    masses = np.zeros(volume.shape, bool)
    masses[1, y - 1 : y + 2, x - 1 : x + 2] = True
    return masses


@pytest.mark.parametrize(("hinted", "refusal"), [(True, "^$"), (False, "no tumour shows")])
def test_a_doubt_is_a_refusal_if_no_tumour_marks_the_bladder(hinted, refusal):
    volume, _ = tube(gap=0)
    volume[-1] = 20
    found = find_lumen(volume, (1, 1, 4), tumour_at(volume) & hinted)
    assert found.doubts == ("it ends abruptly",)
    assert re.search(refusal, found.refusal)


@pytest.mark.parametrize("slices", [2, 3, 7])
def test_a_scan_of_few_slices_is_refused_even_with_a_tumour(slices):
    volume, _ = tube(gap=0, slices=slices)
    assert f"the scan has {slices}" in find_lumen(volume, (1, 1, 4), tumour_at(volume)).refusal


def test_fluid_far_from_every_tumour_is_not_the_bladder():
    volume, _ = tube(gap=0)
    volume[:, from_point(50, 50) >= 25] = 20
    assert "no tumour lies within" in find_lumen(volume, (1, 1, 4), tumour_at(volume, x=95)).refusal


def from_point(y, x):
    return np.hypot(*np.mgrid[-y : 101 - y, -x : 101 - x])


def test_a_catheter_is_refused_and_casts_no_shadow_on_the_mask_to_correct():
    volume, truth = tube(gap=0)
    volume[:, from_point(50, 42) < 3] = 15
    found = find_lumen(volume, (1, 1, 4), tumour_at(volume))
    assert "catheter" in found.refusal
    assert dice(found.mask, truth) > 0.95
    assert found.mask[:, 50, 42].all()


@pytest.mark.parametrize("tube_mm", [0, 2.7])
@pytest.mark.parametrize("balloon_mm", [10, 14, 19])  # the lumen is the urine, or the balloon
def test_a_balloon_is_refused_whether_or_not_its_tube_shows(balloon_mm, tube_mm):
    rng = np.random.default_rng(3)
    t2w, truth = scan_t2w(draw_bladder(rng, 3), SCANNER, rng)
    volume, urine = sitk.GetArrayFromImage(t2w), truth.labels == Tissue.URINE
    indices = np.moveaxis(np.indices(volume.shape), 0, -1)
    offsets = (indices - np.argwhere(urine).mean(axis=0)) * t2w.GetSpacing()[::-1]
    membrane = abs(np.linalg.norm(offsets, axis=-1) - balloon_mm) < 0.8
    shaft = np.linalg.norm(offsets[..., 1:], axis=-1) < tube_mm
    volume[urine & (membrane | shaft)] //= 6
    assert "holds a catheter" in find_lumen(volume, t2w.GetSpacing(), truth.lesions).refusal


@pytest.fixture
def real(data):
    return {case.case_id: case for case in read_cohort(data("bladder-volumes/cohort.csv")).cases}


@pytest.mark.parametrize(
    ("patient", "refusal"),
    [
        ("C1-055", "holds a catheter"),  # a balloon in urine
        ("C4-10", "holds a catheter"),  # a bladder that has closed on its balloon
        ("C1-115", "no wider than a catheter's balloon"),  # gas hides the tube
        ("C1-076", "may be fat"),  # the mask lies beside the rectum
        ("C1-004", "^$"),  # a thin wall
        ("C1-041", "^$"),
        ("C1-060", "^$"),  # a small bladder
    ],
)
def test_real_bladders_are_refused_for_what_they_show(real, patient, refusal):
    """What each scan shows is model-labelled, from pictures of the slices."""
    assert re.search(refusal, segment(real[patient], Settings()).refusal)


def test_three_real_slices_in_which_fat_passes_every_other_test_are_refused(real):
    """Only the bladder's dome is in view, and the mask that is found is the fat behind it."""
    t2w, tumours = real["C1-018"].image("t2w"), real["C1-018"].labels("tumours")
    volume, masses = (sitk.GetArrayFromImage(image)[17:] for image in (t2w, tumours))
    assert "the scan has 3" in find_lumen(volume, t2w.GetSpacing(), masses).refusal


def test_a_real_scan_that_stops_short_of_the_bladder_is_refused(real):
    """The first ten slices end within the tumour, and the mask that is found is a pad of fat."""
    t2w, tumours = real["C1-115"].image("t2w"), real["C1-115"].labels("tumours")
    volume, masses = (sitk.GetArrayFromImage(image)[:10] for image in (t2w, tumours))
    assert "ends within the tumour" in find_lumen(volume, t2w.GetSpacing(), masses).refusal


def test_a_blank_scan_is_refused():
    with pytest.raises(ValueError, match="blank"):
        find_lumen(np.zeros((3, 40, 40)), (1, 1, 4))
