"""How a scan is stored decides no number: its axis order, forms, unit, precision and round-off."""

from itertools import permutations, product

import nibabel
import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk
from skimage.feature import graycomatrix, graycoprops

import radlib
from radlib.check.cohort import check_cohort
from radlib.cohorts.table import read_cohort
from radlib.extract import extract
from radlib.imaging.bias import bias_field
from radlib.imaging.grids import as_scanned, image_like, place_mask, resample_like
from radlib.imaging.perturb import perturbed
from radlib.imaging.read import read_image
from radlib.imaging.resegment import to_spacing
from radlib.recipes.radiogenomics.scans import sample_on
from tests.base_case import NOISE, REGION, on_grid, voxels, written

ORDERS = ["".join(ends) for axes in permutations(["LR", "PA", "SI"]) for ends in product(*axes)]
TO_SAGITTAL = np.array([[0, 0, -1], [1, 0, 0], [0, -1, 0]])


def cohort_of(folder, *rows):
    table = pd.DataFrame(rows).assign(case_id=range(len(rows)), patient_id=range(len(rows)))
    table.to_csv(folder / "cohort.csv", index=False)
    return read_cohort(folder / "cohort.csv")


def sagittal(image):
    image.SetDirection((TO_SAGITTAL @ np.reshape(image.GetDirection(), (3, 3))).ravel().tolist())
    return image


@pytest.fixture(params=["noise", "real"])
def scan_and_mask(request, data):
    if request.param == "noise":
        return sagittal(on_grid(NOISE)), sagittal(on_grid(REGION))
    files = (data("bladder-lesions") / f"images/C1-002_{name}.nii.gz" for name in ("t2w", "mask"))
    return tuple(sagittal(sitk.DICOMOrient(sitk.ReadImage(file), "LPS")) for file in files)


def test_a_sagittal_scan_has_its_texture_in_all_48_orders(scan_and_mask, tmp_path):
    scan, mask = scan_and_mask
    values, inside = voxels(scan).astype(int), voxels(mask) > 0
    levels = (32 * (values - values[inside].min()) // np.ptp(values[inside])).clip(0, 31) + 1
    slices = (levels * inside)[inside.any(axis=(1, 2))]
    angles = np.arange(4) * np.pi / 4
    counts = np.array([graycomatrix(each, [1], angles, 33)[1:, 1:] for each in slices])
    contrast = np.mean([graycoprops(each, "contrast") for each in counts])
    diagonal, graded = counts.sum(axis=0)[:, :, 0, 1], image_like(levels, scan)

    rows, outline = [], written(mask, tmp_path / "mask.nii")
    for order in ORDERS:
        path = written(sitk.DICOMOrient(scan, order), tmp_path / f"{order}.nii")
        rows.append({"t2w": path, "mask": outline})
        found = radlib.features(path, outline, bins=32, aggregation="2d_avg", families="cm")
        assert found["cm_contrast"] == pytest.approx(contrast)
        stored = sitk.DICOMOrient(graded, order)
        joint = radlib.joint_intensity_matrix(stored, stored, outline, offset=(1, 1), levels=32)
        np.testing.assert_array_equal(joint, diagonal)
        maps = radlib.feature_maps(stored, window=1, bins=32, stride=2, families="stat_mean")
        back = voxels(as_scanned(image_like(maps["stat_mean"].copy(), stored)))
        np.testing.assert_array_equal(back[:, ::2, ::2], levels[:, ::2, ::2])
    cohort = cohort_of(tmp_path, *rows)
    for recipe, settings in {"ibsi": {}, "multicentre": {"sigmas": 99}}.items():
        assert extract(cohort, recipe, settings).t2w_cm_contrast.values == pytest.approx(contrast)
    (tmp_path / "params.yaml").write_text("setting: {force2D: true, binCount: 32}")
    table = extract(cohort, "pyradiomics", {"params": str(tmp_path / "params.yaml")})
    merged = graycoprops(counts.sum(axis=0), "contrast").mean()
    assert table.original_glcm_Contrast.values == pytest.approx(merged)


def test_round_off_in_a_header_decides_no_tie(tmp_path):
    fine = np.random.default_rng(0).integers(100, 200, (6, 64, 64)).astype(np.int16)
    coarse = to_spacing(on_grid(fine), (1, 1.5))  # its centres lie midway between the old ones
    means = fine.reshape(6, 32, 2, 32, 2).mean(axis=(2, 4))
    gain = voxels(bias_field(on_grid(fine)))
    for order in ORDERS[::5]:
        path = written(sitk.DICOMOrient(on_grid(fine), order), tmp_path / f"{order}.nii")
        scan = as_scanned(read_image(path))
        np.testing.assert_array_equal(sample_on(scan, coarse), means)
        np.testing.assert_array_equal(voxels(to_spacing(scan, (1, 1.5))), means)
        nearest = resample_like(scan, coarse, nearest=True)
        np.testing.assert_array_equal(voxels(nearest), fine[:, 1::2, 1::2])
        np.testing.assert_array_equal(voxels(bias_field(scan)), gain)


def with_forms(values, path, sform_shift, qform_shift):
    stored = nibabel.Nifti1Image(values.T, None)
    stored.set_sform(nibabel.affines.from_matvec(np.eye(3), [sform_shift, 0, 0]), "aligned")
    stored.set_qform(nibabel.affines.from_matvec(np.eye(3), [qform_shift, 0, 0]), "scanner")
    nibabel.save(stored, path)
    return path


@pytest.mark.parametrize(("image_shift", "mask_shift"), [(1, 0), (0, 1)])
def test_a_mask_that_may_have_been_drawn_by_the_qform_is_refused(tmp_path, image_shift, mask_shift):
    image = with_forms(NOISE, tmp_path / "image.nii", image_shift, 0)
    mask = with_forms(REGION, tmp_path / "mask.nii", mask_shift, 0)
    cohort = cohort_of(tmp_path, {"t2w": image, "adc": image, "mask": mask})
    for recipe, settings in [
        ("ibsi", {"normalise": "zscore"}),
        ("ibsi", {"move_mask": True}),
        ("jim", {}),
    ]:
        with pytest.raises(ValueError, match="sform and qform differ"):
            extract(cohort, recipe, settings)
    assert "sform and qform differ" in check_cohort(cohort, tmp_path / "check").why[0]


def test_simpleitk_may_have_placed_an_image_by_its_qform(tmp_path):
    image = with_forms(NOISE, tmp_path / "image.nii", 1, 0)
    mask = with_forms(REGION, tmp_path / "mask.nii", 1, 1)
    assert radlib.features(image, mask, families="stat")["stat_mean"] == NOISE[REGION > 0].mean()
    with pytest.raises(ValueError, match="sform and qform differ"):
        radlib.features(sitk.ReadImage(image), sitk.ReadImage(mask), families="stat")


def test_the_pyradiomics_recipe_has_one_unit_of_adc(tmp_path):
    mask = written(REGION, tmp_path / "mask.nii")
    maps = [written(NOISE * unit, tmp_path / f"{unit}.nii") for unit in (1, 1e-3, 1e-6)]
    table = extract(
        cohort_of(tmp_path, *({"adc": adc, "mask": mask} for adc in maps)), "pyradiomics"
    )
    assert table.original_firstorder_Mean.values == pytest.approx(NOISE[REGION > 0].mean())


def test_the_jim_box_does_not_stand_for_a_lesion_that_an_image_misses(tmp_path):
    images = {"t2w": on_grid(NOISE), "adc": on_grid(NOISE)[:, :, :4], "mask": on_grid(REGION)}
    row = {name: written(image, tmp_path / f"{name}.nii") for name, image in images.items()}
    with pytest.raises(ValueError, match="covers only 74%"):  # 46 of its 62 voxels
        extract(cohort_of(tmp_path, row), "jim")


def test_z_scoring_a_rescaled_scan_moves_no_voxel_to_another_bin(tmp_path):
    scans = np.random.default_rng(0).integers(0, 65, (20, 6, 6, 6))
    scans[:, 2, 2, 2:4] = 0, 64
    mask = written(REGION, tmp_path / "mask.nii")
    files = (written(np.float32(1.37 * x), tmp_path / f"{n}.nii") for n, x in enumerate(scans))
    cohort = cohort_of(tmp_path, *({"t2w": file, "mask": mask} for file in files))
    levels = np.minimum(scans[:, REGION > 0] // 2, 31) + 1
    table = extract(cohort, "ibsi", {"normalise": "zscore"})
    assert table.t2w_ih_mean.values == pytest.approx(levels.mean(axis=1))


@pytest.mark.parametrize("spacing", [(1, 1, 1), (0.98, 0.98, 0.625), (0.9, 1.2, 1)])
def test_filters_maps_and_perturbed_masks_are_the_same_in_all_48_orders(tmp_path, spacing):
    """No side of these voxels is much the longest, and the slices are the most numerous."""
    values = np.random.default_rng(0).integers(0, 1000, (14, 13, 12)).astype(np.int16)
    region = np.pad(REGION.repeat(2, axis=1).repeat(2, axis=2), [(4, 4), (1, 0), (0, 0)])
    scan, mask = on_grid(values), on_grid(region)
    for image in (scan, mask):
        image.SetSpacing(spacing)
    redrawn = voxels(perturbed(mask, 1.5))
    assert (redrawn != region).any()
    assert not redrawn[~region.any(axis=(1, 2))].any()  # it keeps to its axial slices
    axial_map = radlib.feature_maps(values, window=3, bins=8, families="cm_contrast")["cm_contrast"]

    rows, mask_file = [], written(mask, tmp_path / "mask.nii")
    for order in ORDERS:
        stored = sitk.DICOMOrient(scan, order)
        rows.append({"t2w": written(stored, tmp_path / f"{order}.nii"), "mask": mask_file})
        found = perturbed(sitk.DICOMOrient(mask, order), 1.5)
        np.testing.assert_array_equal(voxels(place_mask(found, scan)), redrawn)
        maps = radlib.feature_maps(stored, window=3, bins=8, families="cm_contrast")
        back = sitk.DICOMOrient(image_like(maps["cm_contrast"].copy(), stored), "LPS")
        np.testing.assert_array_equal(voxels(back), axial_map)
    settings = {"filters": "wavelet,laws", "families": "stat_var,cm_contrast", "perturb_mm": 1}
    table = extract(cohort_of(tmp_path, *rows), "ibsi", settings).filter(like="t2w_")
    np.testing.assert_allclose(table, table.iloc[[0] * len(table)], rtol=1e-6)
