"""Runs the manual's commands on a real examination that has no mask of the gland."""

import re
import shlex
import shutil

import numpy as np
import pandas as pd
import pytest

from radlib.cohorts.table import read_cohort
from radlib.extract import extract
from radlib.folders import source_folder
from radlib.recipes.radiogenomics.feature_names import FEATURES
from tests.command_line import radlib


@pytest.mark.slow
def test_a_raw_examination_gives_the_features_that_its_gland_mask_would(
    data, tmp_path, monkeypatch
):
    page = (source_folder() / "book/manual/radiogenomics.md").read_text("utf-8")
    table, commands = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)[:2]
    exam = shutil.copytree(data("prostate-mpmri/ProstateX-0000"), tmp_path / "001")
    exam.chmod(0o755)
    (exam / "lesion1.nii.gz").rename(exam / "lesion.nii.gz")
    (tmp_path / "lesions.csv").write_text(table)
    monkeypatch.chdir(tmp_path)
    for line in commands.splitlines():
        status, _, complaint = radlib(*shlex.split(line)[1:])
        assert status == 0, complaint

    found = pd.read_csv("features.csv")
    assert np.isfinite(found[FEATURES]).all(axis=None)
    assert "gland" in (tmp_path / "checks/index.html").read_text("utf-8")
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    largest = found.loc[found.slice_mm2.idxmax()]
    assert names["patients"].mrdi_a_median.item() == pytest.approx(largest.mrdi_a_median)
    pd.read_csv("lesions.csv").assign(gland="001/gland.nii.gz").to_csv("drawn.csv", index=False)
    drawn = extract(read_cohort("drawn.csv"), "radiogenomics")
    np.testing.assert_allclose(found.mrdi_a_median, drawn.mrdi_a_median, rtol=0.1)
    np.testing.assert_allclose(found.t2w_mean, drawn.t2w_mean, atol=0.25)  # in SDs of the gland
