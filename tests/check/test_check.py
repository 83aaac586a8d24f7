import base64
import io

import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk
from bs4 import BeautifulSoup
from PIL import Image

from radlib.check.pictures import PIXELS, picture
from radlib.cohorts.table import read_cohort
from radlib.recipes import ibsi
from radlib.recipes.recipe import Found, Recipe
from tests.command_line import radlib


def as_image(values, spacing=(0.5, 0.5, 3)):
    image = sitk.GetImageFromArray(values)
    image.SetSpacing(spacing)
    return image


def box():
    return np.pad(np.ones((2, 6, 5), "u1"), [(1, 1), (4, 10), (12, 3)])


@pytest.fixture
def cohort(tmp_path):
    random = np.random.default_rng(0)
    names = ["good", "<b>fine</b>", "=sound", "split", "empty", "twin", "loud", "coarse", "broken"]
    scans = {name: random.normal(100, 10, (4, 20, 20)) for name in names}
    masks = {name: box() for name in names}
    masks["split"][0, 15, 3] = 1
    masks["empty"][:] = 0
    scans["twin"], scans["loud"] = scans["split"][:, ::-1], scans["loud"] * 1000
    for at, name in enumerate(names):
        spacing = (2, 2, 3) if name == "coarse" else (0.5, 0.5, 3)
        sitk.WriteImage(as_image(scans[name], spacing), tmp_path / f"scan{at}.nii")
        sitk.WriteImage(as_image(masks[name], spacing), tmp_path / f"mask{at}.nii")
    (tmp_path / "scan8.nii").write_text("not an image")
    rows = [f"{name},scan{at}.nii,mask{at}.nii" for at, name in enumerate(names)]
    (tmp_path / "cohort.csv").write_text("\n".join(["case_id,t2w,mask", *rows]))
    return tmp_path / "cohort.csv"


def test_each_planted_fault_is_named_and_comes_first(cohort):
    out = cohort.parent / "check"
    assert radlib("check", cohort, "--out", out)[0] == 0
    table = pd.read_csv(out / "checks.csv", index_col="case_id")
    assert table.status.tolist() == ["fault"] * 2 + ["doubtful"] * 4 + ["ok"] * 3
    reasons = {"empty": "empty", "split": "2 pieces", "loud": "Intensities", "coarse": "pixel"}
    assert all(words in table.why[name] for name, words in reasons.items())
    assert table.duplicate_of.dropna().to_dict() == {"split": "twin", "twin": "split"}
    facts = ["voxels", "volume_ml", "slices", "pieces", "t2w_pixel_mm", "t2w_slice_mm"]
    assert table.loc["good", facts].tolist() == [60, 0.045, 2, 1, 0.5, 3]
    assert "'=sound" in table.index
    page = BeautifulSoup((out / "index.html").read_text("utf-8"), "html.parser")
    assert [title.text for title in page.find_all("h3")][-3:] == ["good", "<b>fine</b>", "=sound"]
    assert len(page.find_all("img")) == 8


def test_the_outline_is_drawn_where_the_mask_is():
    image = as_image(np.zeros((4, 20, 20)))
    url = picture(image, (0, 0, 3), np.inf, {"red": as_image(box())})
    drawn = np.asarray(Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))), int)
    rows, columns = np.nonzero(drawn[..., 0] - drawn[..., 1] > 100)
    edges = np.array([rows.min(), rows.max() + 1, columns.min(), columns.max() + 1]) * 20 / PIXELS
    np.testing.assert_allclose(edges, [4, 10, 12, 17], atol=0.15)


def test_found_outlines_are_saved_for_giving_back_and_a_mended_one_is_kept(cohort, monkeypatch):
    def find(case, settings):
        return Found({"gland": as_image(box())}, ["It is small."] * (case.case_id == "good"))

    recipe = Recipe("ibsi", ibsi.Settings, (), ibsi.RECIPE.measure, find=find)
    monkeypatch.setattr(ibsi, "RECIPE", recipe)
    out = cohort.parent / "check"
    assert radlib("check", cohort, "--recipe", "ibsi", "--out", out)[0] == 0
    assert pd.read_csv(out / "checks.csv", index_col="case_id").why["good"] == "It is small."
    case = read_cohort(out / "cohort.csv").cases[0]
    gland = case.mask("gland", case.image("t2w"))
    np.testing.assert_array_equal(sitk.GetArrayFromImage(gland), box())
    sitk.WriteImage(1 - gland, case.path("gland"))
    status, _, complaint = radlib("check", cohort, "--recipe", "ibsi", "--out", out)
    assert (status, "has been edited" in complaint) == (1, True)
    assert sitk.GetArrayFromImage(case.mask("gland")).sum() == box().size - 60
