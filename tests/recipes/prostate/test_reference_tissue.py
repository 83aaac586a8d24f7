import numpy as np
import pytest
import SimpleITK as sitk

from radlib.cohorts.phantoms.gland import draw_anatomy
from radlib.cohorts.phantoms.scanning import Scanner, scan_t2w
from radlib.cohorts.phantoms.tissues import Tissue
from radlib.imaging.bias import correct_bias
from radlib.imaging.box import mask_centre
from radlib.imaging.grids import image_like, resample_like
from radlib.imaging.read import read_image, read_mask
from radlib.recipes.prostate.reference_tissue import find_reference, pseudo_t2

voxels = sitk.GetArrayFromImage
PYAUTOREF = {"0000": 65, "0002": 81, "0004": 93}  # the gland's median in ms, by pyAutoRef 2.2.1


@pytest.fixture(scope="module")
def phantom():
    random = np.random.default_rng(0)
    return scan_t2w(draw_anatomy(random, [0.0]), Scanner(bias=0), random)


def gland_median(t2w, gland, centre):
    corrected = correct_bias(t2w)
    image = pseudo_t2(corrected, find_reference(corrected, centre))
    return np.median(voxels(image)[voxels(resample_like(gland, t2w, nearest=True)) > 0])


def test_the_tissues_found_are_the_planted_ones(phantom):
    t2w, truth = phantom
    found = find_reference(t2w)
    assert (truth.labels[voxels(found.fat) > 0] == Tissue.FAT).mean() > 0.9
    assert (truth.labels[voxels(found.muscle) > 0] == Tissue.MUSCLE).mean() > 0.9
    gland = truth.zones > 0
    ours = np.median(voxels(pseudo_t2(t2w, found))[gland])
    assert ours == pytest.approx(np.median(truth.t2[gland]), rel=0.06)


@pytest.mark.parametrize("seed", [0, 2, 6])
def test_a_bright_and_noisy_gland_is_not_taken_for_urine(seed):
    random = np.random.default_rng(seed)
    scanner = Scanner(gain=2.5, bias=0.1, blur=0.4, noise=3.5, pixel=1)
    t2w, truth = scan_t2w(draw_anatomy(random, aggression=[1], zones=["PZ"]), scanner, random)
    assert (
        truth.labels[voxels(find_reference(correct_bias(t2w)).fat) > 0] == Tissue.FAT
    ).mean() > 0.9


def test_the_order_of_storage_does_not_matter(phantom):
    upright, flipped = (find_reference(sitk.DICOMOrient(phantom[0], way)) for way in ("LPS", "ARI"))
    assert flipped.fat_signal == pytest.approx(upright.fat_signal, rel=0.01)
    assert flipped.muscle_signal == pytest.approx(upright.muscle_signal, rel=0.02)


def test_given_masks_set_the_line_by_their_percentiles():
    values = np.r_[np.arange(11), 100 + np.arange(11), 55].reshape(1, 1, -1).astype(float)
    image = sitk.GetImageFromArray(values)
    found = find_reference(image, fat=image >= 100, muscle=image <= 10)
    assert (found.muscle_signal, found.fat_signal) == (1, 109)
    assert voxels(pseudo_t2(image, found))[0, 0, -1] == pytest.approx((40 + 121) / 2)


@pytest.mark.parametrize("fault", ["crop", "suppressed fat", "no muscle", "noise", "blank"])
def test_a_scan_without_both_tissues_is_refused(phantom, fault):
    t2w, truth = phantom
    values = voxels(t2w).astype(float)
    dark = (truth.labels == Tissue.FAT) | (truth.labels == Tissue.MARROW)
    faulty = {
        "crop": t2w[55:115, 55:115, :],
        "suppressed fat": image_like(np.where(dark, 0.15 * values, values), t2w),
        "no muscle": image_like(np.where(values < 300, 380, values), t2w),
        "noise": image_like(np.random.default_rng(0).rayleigh(10, values.shape), t2w),
        "blank": image_like(np.ones_like(values), t2w),
    }
    with pytest.raises(ValueError, match="cannot be normalised"):
        find_reference(faulty[fault])


@pytest.mark.parametrize("patient", PYAUTOREF)
def test_real_glands_agree_with_pyautoref_at_any_gain(data, patient):
    home = data("prostate-mpmri") / f"ProstateX-{patient}"
    t2w, gland = read_image(home / "t2w.nii.gz"), read_mask(home / "gland.nii.gz")
    centre = mask_centre(gland)
    ours = gland_median(t2w, gland, centre)
    assert ours == pytest.approx(PYAUTOREF[patient], rel=0.12)
    louder = sitk.Cast(t2w, sitk.sitkFloat64) * 7.3
    assert gland_median(louder, gland, centre) == pytest.approx(ours, rel=1e-4)

    x, y, _ = t2w.TransformPhysicalPointToIndex(centre)
    with pytest.raises(ValueError, match="cannot be normalised"):
        find_reference(t2w[x - 50 : x + 50, y - 50 : y + 50, :], centre)


@pytest.mark.parametrize("patient", ["C1-001", "C1-007", "C1-060", "C4-08", "C4-14"])
def test_urine_is_not_taken_for_fat(data, patient):
    with pytest.raises(ValueError, match="does not look like a prostate"):
        find_reference(read_image(data("bladder-volumes") / f"images/{patient}_t2w.nii.gz"))
