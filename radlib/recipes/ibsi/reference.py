"""The `ibsi` recipe beside IBSI's reference values, on its digital and CT phantoms."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
import SimpleITK as sitk

from radlib.imaging.read import read_image, read_mask
from radlib.recipes.ibsi.region import measure_region
from radlib.recipes.ibsi.settings import Settings

_INTERPOLATED = Settings(spacing=(2, 2, 2), round_intensities=True)
CONFIGURATIONS = {
    "digital_phantom": Settings(quantise="none", bins=6),
    "config_A": Settings(lowest=-500, highest=400, bin_width=25),
    "config_B": replace(_INTERPOLATED, spacing=(2, 2), lowest=-500, highest=400, bins=32),
    "config_C": replace(_INTERPOLATED, lowest=-1000, highest=400, bin_width=25, ivh_bin_width=2.5),
    "config_D": replace(_INTERPOLATED, sigmas=3, bins=32),
    "config_E": replace(
        _INTERPOLATED,
        interpolation="cubic",
        lowest=-1000,
        highest=400,
        sigmas=3,
        bins=32,
        ivh_bins=1000,
    ),
}
# A tag such as cm_contrast_2D_avg: the feature, its family, and how its matrices are aggregated.
_TAG = r"^((.+?)_.+?)(?:_(2D|2_5D|3D)(?:_(avg|comb))?)?$"


def compare(folder: Path) -> pd.DataFrame:
    """Measure IBSI's phantoms in each of its configurations, beside its reference values.

    Parameters
    ----------
    folder : Path
        The folder that ``radlib fetch ibsi`` fills.

    Returns
    -------
    DataFrame
        A row for each reference ``value``, with its ``dataset``, ``tag`` and ``tolerance``. Our
        result is under ``ours`` and ``rounded``, and ``within`` says whether it meets the value.

    Examples
    --------
    This needs the downloaded phantoms:

    >>> from pathlib import Path
    >>> compare(Path("data/ibsi")).groupby("dataset")["within"].mean()  # doctest: +SKIP
    """
    table = pd.read_csv(folder / "reference_values.csv").query("family != 'diagnostics'")
    table = table[["dataset", "tag", "value", "tolerance"]].dropna(subset="value")
    table = table.astype({"value": float, "tolerance": float})
    table[["feature", "family", "space", "merge"]] = table["tag"].str.extract(_TAG)
    # Zones and tones have no directions to merge, and intensities no aggregation at all.
    space = table.pop("space").fillna("3D").str.lower().str.replace("_", ".")
    table["aggregation"] = space + "_" + table.pop("merge").fillna("avg")
    for (dataset, aggregation), rows in table.groupby(["dataset", "aggregation"]):
        phantom = "digital_phantom" if dataset == "digital_phantom" else "ct_phantom"
        image, mask = read_phantom(folder / phantom)
        settings = replace(
            CONFIGURATIONS[dataset], aggregation=aggregation, families=tuple(rows["feature"])
        )
        table.loc[rows.index, "ours"] = rows["feature"].map(measure_region(image, mask, settings))
    return judged(table)


def read_phantom(folder: Path) -> tuple[sitk.Image, sitk.Image]:
    """Read one of IBSI's phantoms.

    Parameters
    ----------
    folder : Path
        The phantom's folder, which holds ``nifti``.

    Returns
    -------
    image, mask : SimpleITK.Image
        The phantom and its region.
    """
    image = read_image(folder / "nifti" / "image" / "phantom.nii.gz")
    return image, read_mask(folder / "nifti" / "mask" / "mask.nii.gz", image)


def judged(table: pd.DataFrame) -> pd.DataFrame:
    """Judge each of our values against its reference, as IBSI does.

    Parameters
    ----------
    table : DataFrame
        Has the columns ``ours``, ``value`` and ``tolerance``.

    Returns
    -------
    DataFrame
        The table with ``rounded``, our value to three significant figures, and ``within``, whether
        that lies within the tolerance.
    """
    table = table.assign(rounded=[float(f"{ours:.3g}") for ours in table["ours"]])
    # Subtracting two decimals leaves a binary remainder, far below the third figure.
    allowed = table["tolerance"] + 1e-12 * table["value"].abs()
    table["within"] = (table["rounded"] - table["value"]).abs() <= allowed
    return table.reset_index(drop=True)
