"""The filters beside IBSI-2's response maps, and the `ibsi` recipe beside its feature values."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import SimpleITK as sitk

from radlib.imaging.filters import parse, responses
from radlib.recipes.ibsi.reference import judged, read_phantom
from radlib.recipes.ibsi.region import measure_region
from radlib.recipes.ibsi.settings import Settings

MAP_TOLERANCE = 0.01  # of a reference map's range
_GABOR_A, _GABOR_B = "gabor:4:sigma=10:gamma=0.5:padding=zero", "gabor:8:sigma=20:gamma=2.5"
# Each test's phantom, how many axes are filtered, and the filter.
MAPS = {
    "1.a.1": ("checkerboard", 3, "mean:15:padding=zero"),
    "1.a.2": ("checkerboard", 3, "mean:15:padding=nearest"),
    "1.a.3": ("checkerboard", 3, "mean:15:padding=periodic"),
    "1.a.4": ("checkerboard", 3, "mean:15"),
    "1.b.1": ("impulse", 2, "mean:15:padding=zero"),
    "2.a": ("impulse", 3, "log:3:padding=zero"),
    "2.b": ("checkerboard", 3, "log:5"),
    "2.c": ("checkerboard", 2, "log:5"),
    "3.a.1": ("impulse", 3, "laws:E5L5S5:padding=zero"),
    "3.a.2": ("impulse", 3, "laws:E5L5S5:pool=max:padding=zero"),
    "3.a.3": ("impulse", 3, "laws:E5L5S5:pool=max:energy=7:padding=zero"),
    "3.b.1": ("checkerboard", 3, "laws:E3W5R5"),
    "3.b.2": ("checkerboard", 3, "laws:E3W5R5:pool=max"),
    "3.b.3": ("checkerboard", 3, "laws:E3W5R5:pool=max:energy=7"),
    "3.c.1": ("checkerboard", 2, "laws:L5S5"),
    "3.c.2": ("checkerboard", 2, "laws:L5S5:pool=max"),
    "3.c.3": ("checkerboard", 2, "laws:L5S5:pool=max:energy=7"),
    "4.a.1": ("impulse", 2, f"{_GABOR_A}:angle=60"),
    "4.a.2": ("impulse", 3, f"{_GABOR_A}:directions=4"),
    "4.b.1": ("sphere", 2, f"{_GABOR_B}:angle=225"),
    "4.b.2": ("sphere", 3, f"{_GABOR_B}:directions=8"),
    "5.a.1": ("impulse", 3, "wavelet:db2:band=LHL:padding=zero"),
    "5.a.2": ("impulse", 3, "wavelet:db2:band=LHL:pool=mean:padding=zero"),
    "6.a.1": ("sphere", 3, "wavelet:coif1:band=HHL:padding=periodic"),
    "6.a.2": ("sphere", 3, "wavelet:coif1:band=HHL:pool=mean:padding=periodic"),
    "7.a.1": ("checkerboard", 3, "wavelet:haar:band=LLL:level=2:pool=mean"),
    "7.a.2": ("checkerboard", 3, "wavelet:haar:band=HHH:level=2:pool=mean"),
    "8.a.1": ("checkerboard", 3, "simoncelli:1"),
    "8.a.2": ("checkerboard", 3, "simoncelli:2"),
    "8.a.3": ("checkerboard", 3, "simoncelli:3"),
    "9.a": ("impulse", 3, "log:3:riesz=100:padding=zero"),
    "9.b.1": ("sphere", 3, "log:3:riesz=020:padding=zero"),
    "10.b.1": ("pattern_1", 3, "simoncelli:1:riesz=020:padding=nearest"),
}
_AS_SCANNED = Settings(lowest=-1000, highest=400, families=("stat",), aggregation="2d_avg")
CONFIGURATIONS = {
    "A": _AS_SCANNED,
    "B": replace(
        _AS_SCANNED,
        spacing=(1, 1, 1),
        interpolation="cubic",
        round_intensities=True,
        aggregation="3d_avg",
    ),
}
# The filter of each test on the CT phantom, in configurations A and B.
VALUES = {
    "1": ("", ""),
    "2": ("mean:5",) * 2,
    "3": ("log:1.5",) * 2,
    "4": ("laws:L5E5:pool=max:energy=7", "laws:L5E5E5:pool=max:energy=7"),
    "5": ("gabor:2:sigma=5:gamma=1.5:directions=8",) * 2,
    "6": ("wavelet:db3:band=LH:pool=mean", "wavelet:db3:band=LLH:pool=mean"),
    "7": ("wavelet:db3:band=HH:level=2:pool=mean", "wavelet:db3:band=HHH:level=2:pool=mean"),
    "8": ("simoncelli:1",) * 2,
    "9": ("simoncelli:2",) * 2,
}
# The padding that the tests' settings name. The reference values fit periodic padding.
MIRRORED = {n: (f"{VALUES[n][0]}:padding=mirror",) * 2 for n in "89"}


def compare_maps(folder: Path) -> pd.DataFrame:
    """Filter IBSI-2's phantoms, and compare each response with its reference map.

    Parameters
    ----------
    folder : Path
        The folder that ``radlib fetch ibsi2`` fills.

    Returns
    -------
    DataFrame
        A row for each map. ``error`` is the worst voxel's, as a share of the reference's range,
        and ``within`` says whether that meets IBSI's tolerance of 1%.

    Examples
    --------
    This needs the downloaded phantoms:

    >>> from pathlib import Path
    >>> compare_maps(Path("data/ibsi2"))["error"].max()  # doctest: +SKIP
    """
    rows = []
    for test, (phantom, axes, text) in MAPS.items():
        image = sitk.ReadImage(folder / "phantoms" / f"{phantom}.nii.gz")
        reference = sitk.GetArrayFromImage(
            sitk.ReadImage(folder / "response_maps" / f"{test.replace('.', '_')}.nii.gz")
        )
        values, spacing = sitk.GetArrayViewFromImage(image), image.GetSpacing()[::-1]
        (ours,) = responses(values, text, spacing, in_plane=axes == 2).values()
        error = np.abs(ours - reference).max() / np.ptp(reference)
        rows.append((test, phantom, axes, text, error, error <= MAP_TOLERANCE))
    return pd.DataFrame(rows, columns=["test", "phantom", "axes", "filter", "error", "within"])


def compare_values(
    folder: Path, ibsi: Path, tests: Mapping[str, Sequence[str]] = VALUES
) -> pd.DataFrame:
    """Measure the filtered CT phantom, beside IBSI-2's reference values.

    Parameters
    ----------
    folder : Path
        The folder that ``radlib fetch ibsi2`` fills.
    ibsi : Path
        The folder that ``radlib fetch ibsi`` fills, which holds the CT phantom.
    tests : mapping, optional
        Each test's number, and its filters in configurations A and B. The default is all tests.

    Returns
    -------
    DataFrame
        A row for each reference value, with the verdict ``within`` as in `compare`.

    Examples
    --------
    This needs the downloaded phantoms:

    >>> from pathlib import Path
    >>> compare_values(Path("data/ibsi2"), Path("data/ibsi"))["within"].mean()  # doctest: +SKIP
    """
    table = pd.read_csv(folder / "reference_values.csv").dropna(subset="consensus_value")
    table = table.rename(
        columns={"filter_id": "test", "feature_tag": "tag", "consensus_value": "value"}
    )
    image, mask = read_phantom(ibsi / "ct_phantom")
    texts: dict[str, str] = {}
    for number, (in_plane, in_volume) in tests.items():
        texts |= {f"{number}.A": in_plane, f"{number}.B": in_volume}
    table = table.assign(filter=table["test"].map(texts)).dropna(subset="filter")
    for letter, rows in table.groupby(table["test"].str[-1]):
        filters = tuple(text for text in rows["filter"].unique() if text)
        settings = replace(CONFIGURATIONS[letter], filters=filters)
        found = measure_region(image, mask, settings)
        table.loc[rows.index, "ours"] = [
            found[f"{parse(text)[0]}_{tag}" if text else tag]
            for text, tag in zip(rows["filter"], rows["tag"], strict=True)
        ]
    return judged(table[["test", "filter", "tag", "value", "tolerance", "ours"]])
