"""`radlib check` calls a case a fault exactly when `radlib extract` cannot measure it."""

import pandas as pd
import pytest
import SimpleITK as sitk

from radlib.check import check_cohort
from radlib.cohorts import FailedCasesError, read_cohort
from radlib.cohorts.phantoms import bladder_phantom, multicentre_phantom, perfusion_phantom
from radlib.extract import extract

pytestmark = pytest.mark.slow


def first_row(phantom, columns):
    case = read_cohort(phantom).cases[0]
    return {column: str(case.path(column)) for column in columns}


@pytest.fixture
def changed(tmp_path):
    def write(path, change):
        copy = tmp_path / f"{len(list(tmp_path.iterdir()))}.nii"
        sitk.WriteImage(change(sitk.ReadImage(path)), copy)
        return str(copy)

    return write


def refused_by_both(folder, recipe, rows):
    table = pd.DataFrame([{"case_id": name, **row} for name, row in rows.items()])
    table.to_csv(folder / "cases.csv", index=False)
    cohort = read_cohort(folder / "cases.csv")
    checks = check_cohort(cohort, folder / "checks", recipe)
    with pytest.raises(FailedCasesError) as raised:
        extract(cohort, recipe)
    failed = {failure.case_id for failure in raised.value.failures}
    assert set(checks.case_id[checks.status == "fault"]) == failed
    return failed


def test_bladder(tmp_path, changed):
    phantom = bladder_phantom(patients=2)
    good = first_row(phantom, ["t2w", "tumours"])
    drawn = first_row(phantom, ["t2w", "tumours", "lumen"])
    rows = {
        "good": good,
        "thin": {name: changed(path, lambda x: x[:, :, 6:9]) for name, path in good.items()},
        "thin-drawn": {name: changed(path, lambda x: x[:, :, 6:9]) for name, path in drawn.items()},
        "no-tumours": {"t2w": good["t2w"]},
        "negative": drawn | {"t2w": changed(good["t2w"], lambda x: x - 200)},
    }
    assert refused_by_both(tmp_path, "bladder", rows) == {"thin", "no-tumours", "negative"}
    saved = pd.read_csv(tmp_path / "checks/cohort.csv", index_col="case_id")
    assert (tmp_path / "checks" / saved.lumen["thin"]).is_file()  # for the user to correct


def test_multicentre(tmp_path, changed):
    good = first_row(multicentre_phantom(per_site=1), ["t2w", "mask", "gland"])
    rows = {
        "good": good,
        "again": good,
        "crop": {name: changed(path, lambda x: x[50:120, 50:115]) for name, path in good.items()},
        "no-contrast": good | {"t2w": changed(good["t2w"], lambda x: x + 2000)},
    }
    assert refused_by_both(tmp_path, "multicentre", rows) == {"crop", "no-contrast"}


def test_radiogenomics(tmp_path):
    good = first_row(perfusion_phantom(patients=1), ["t2w", "dwi", "dce", "mask", "gland"])
    rows = {
        "good": good,
        "unmasked": good | {"mask": "", "gland": ""},
        "eroded-away": good | {"registration_error": 60},
    }
    assert refused_by_both(tmp_path, "radiogenomics", rows) == {"eroded-away"}
