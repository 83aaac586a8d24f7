import tracemalloc

import numpy as np
import pytest
import pywt
from scipy import ndimage

from radlib.imaging.filters import parse, region_responses, responses, spectral

VALUES = np.random.default_rng(0).random((8, 12, 16))


def test_wavelet_bands_are_those_of_pywavelets():
    ours = responses(VALUES, "wavelet:db2:padding=periodic")
    for band, theirs in pywt.swtn(VALUES, "db2", 1, axes=(2, 1, 0))[0].items():
        name = band.replace("a", "L").replace("d", "H")
        assert ours[f"wavelet-db2-paddingperiodic-{name}"] == pytest.approx(theirs)


def test_a_log_is_scipys_with_sigma_in_mm():
    (ours,) = responses(VALUES, "log:3", (2, 2, 2)).values()
    assert ours == pytest.approx(ndimage.gaussian_laplace(VALUES, 1.5))


def test_a_log_on_long_voxels_weighs_each_axis_by_the_millimetre():
    z, _, x = np.indices((21, 41, 41)) * np.reshape([2, 1, 1], (3, 1, 1, 1))
    along_z, along_x = (responses(a**2.0, "log:2:cutoff=8", (2, 1, 1)) for a in (z - 20, x - 20))
    for (response,) in (along_z.values(), along_x.values()):
        assert response[10, 20, 20] == pytest.approx(2, rel=1e-3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("log:-1", "wrong sigma"),
        ("log:width=2", "sigma, cutoff, riesz, padding"),
        ("log:0.1", "under half a voxel"),
        ("log:1e6", "the limit is 512"),
        ("mean:4", "must be odd"),
        ("laws:L5X5", "give two or three of"),
        ("laws:L5E5", "measured in 3D"),
        ("wavelet:morl", "discrete wavelet"),
    ],
)
def test_a_bad_filter_is_refused_with_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        responses(VALUES, text)


def test_options_name_the_column_in_one_order():
    assert parse("Wavelet:level=2:haar:band=LH")[0] == "wavelet-haar-LH-level2"


@pytest.mark.parametrize("text", ["gabor", "simoncelli", "simoncelli:riesz=010:padding=mirror"])
def test_working_in_slabs_changes_no_value(text, monkeypatch):
    (whole,) = responses(VALUES, text).values()
    monkeypatch.setattr(spectral, "SLAB_VOXELS", 600)
    (in_slabs,) = responses(VALUES, text).values()
    np.testing.assert_allclose(in_slabs, whole, atol=1e-12)


@pytest.mark.parametrize("text", ["wavelet", "laws:pool=max", "log", "gabor", "simoncelli"])
def test_filtering_takes_a_few_times_the_memory_of_one_response(text, monkeypatch):
    values = np.random.default_rng(0).integers(0, 1000, (48, 48, 48), np.int16)
    monkeypatch.setattr(spectral, "SLAB_VOXELS", 1)
    box = (slice(0, 48),) * 3
    tracemalloc.start()
    try:
        for _, response in region_responses(values, values > 900, box, text, (1, 1, 1), False):
            del response
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 4.5 * 8 * values.size
