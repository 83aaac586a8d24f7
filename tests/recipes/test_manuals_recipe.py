import re

import numpy as np
import SimpleITK as sitk

from radlib.cohorts import Case
from radlib.folders import source_folder


def test_the_recipe_in_the_manual_measures_a_percentile(tmp_path):
    page = (source_folder() / "book/manual/new-study.md").read_text("utf-8")
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    recipe = names["RECIPE"]

    adc = np.arange(0, 1200, 100, dtype=np.int16).reshape(1, 3, 4)
    for name, values in {"adc": adc, "mask": (adc > 0).astype(np.uint8)}.items():
        sitk.WriteImage(sitk.GetImageFromArray(values), tmp_path / f"{name}.nrrd")
    case = Case("A", tmp_path, {"adc": "adc.nrrd", "mask": "mask.nrrd"})
    assert recipe.measure(case, recipe.settings()) == {"adc_percentile": 200}
