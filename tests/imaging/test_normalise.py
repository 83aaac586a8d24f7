import numpy as np
import pytest
import SimpleITK as sitk

from radlib.imaging.normalise import tissue_width, tissue_zscore

RANDOM = np.random.default_rng(0)
# Dark, middling and bright tissue side by side, with no air.
SCAN = np.rint(RANDOM.normal(np.repeat([250, 420, 600], [9, 24, 9]), 25, (4, 42, 42)))
AIR = {
    "zeros": lambda shape, level: 0,
    "a dark constant": lambda shape, level: level / 70,
    "a bright constant": lambda shape, level: level * 1.01,
    "a negative constant": lambda shape, level: -1024,
    "NaN": lambda shape, level: np.nan,
    "faint noise": lambda shape, level: np.random.default_rng(1).rayleigh(level / 50, shape),
    "strong noise": lambda shape, level: np.random.default_rng(1).rayleigh(level / 10, shape),
}


def normalised_with_air(scan, air, share):
    """The scan's own voxels, normalised while air takes about this share of the image."""
    widths = np.ceil(np.array(scan.shape) * [0, 1, 1] * ((1 - share) ** -0.5 - 1) / 2).astype(int)
    padding = np.c_[widths, widths]
    own = np.pad(np.ones(scan.shape, bool), padding)
    wider = np.where(own, np.pad(scan, padding), AIR[air](own.shape, np.abs(scan).mean()))
    return tissue_zscore(wider)[own].reshape(scan.shape)


def test_a_scan_without_air_gets_the_ordinary_z_score():
    assert tissue_zscore(SCAN) == pytest.approx((SCAN - SCAN.mean()) / SCAN.std(), abs=1e-3)


@pytest.mark.parametrize("share", [0.05, 0.5, 0.9])
@pytest.mark.parametrize("air", AIR)
def test_air_changes_nothing(air, share):
    np.testing.assert_allclose(
        normalised_with_air(SCAN, air, share), tissue_zscore(SCAN), atol=1e-3
    )


@pytest.mark.parametrize("air", AIR)
@pytest.mark.parametrize(
    ("cohort", "file"),
    [
        ("bladder-lesions", "images/C1-002_t2w.nii.gz"),
        ("bladder-volumes", "images/C1-001_t2w.nii.gz"),
        ("prostate-mpmri", "ProstateX-0000/dce.nii.gz"),
    ],
)
def test_air_changes_no_real_scan(data, cohort, file, air):
    scan = sitk.GetArrayFromImage(sitk.ReadImage(data(cohort) / file)).astype(float)
    if scan.ndim == 4:
        scan = scan[-1] - scan[0]  # a subtraction image, which is signed
    middle = scan[len(scan) // 2 - 1 :][:3]
    found = normalised_with_air(middle, air, 0.9)
    np.testing.assert_allclose(found, tissue_zscore(middle), atol=0.01)


@pytest.mark.parametrize("gain", [1e-6, 0.37, 5000])
def test_the_gain_changes_nothing(gain):
    scan = SCAN * np.linspace(0, 1, 42)  # every level, so that some lie on the ramp of weights
    np.testing.assert_allclose(tissue_zscore(scan * gain), tissue_zscore(scan), atol=1e-5)


def test_negative_tissue_counts():
    signed = SCAN * np.where(np.arange(42) < 20, -1, 1)
    assert tissue_zscore(signed) == pytest.approx((signed - signed.mean()) / signed.std(), abs=1e-3)


def test_a_small_bright_object_is_not_taken_for_all_the_tissue():
    scan = SCAN.copy()
    scan[0, :3, 20:23] *= 8
    assert np.median(tissue_zscore(scan)) == pytest.approx(0, abs=0.2)


@pytest.mark.parametrize("value", [0, 7, np.nan])
@pytest.mark.parametrize("shape", [(2, 2), (3, 20, 20)])
def test_a_flat_scan_is_refused(value, shape):
    with pytest.raises(ValueError, match="no tissue"):
        tissue_zscore(np.full(shape, value))


def test_the_width_of_tissue_is_in_millimetres_and_ignores_air():
    image = sitk.GetImageFromArray(np.pad(SCAN, 20, constant_values=5))
    image.SetSpacing((0.5, 2, 3))
    assert tissue_width(image) == pytest.approx(42, rel=0.01)
    assert tissue_width(image * 0) == 0
