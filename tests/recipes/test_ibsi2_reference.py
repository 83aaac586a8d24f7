import pytest

from radlib.recipes.ibsi import compare_maps, compare_values
from radlib.report import recorded

pytestmark = pytest.mark.slow


@pytest.mark.rederives("compliance_filters")
def test_every_response_map_is_within_tolerance_as_the_book_shows(data, confirm):
    maps = compare_maps(data("ibsi2"))
    assert len(maps) == len(list(data("ibsi2").glob("response_maps/*"))) == 33
    assert maps["within"].all(), maps[~maps["within"]].to_string()

    def agrees(kept):
        shown = kept.tables["maps"]
        assert list(shown["error"]) == pytest.approx(list(maps["error"]), abs=1e-6)

    confirm(agrees)


def test_every_value_is_within_tolerance_as_the_book_shows(data):
    values = compare_values(data("ibsi2"), data("ibsi"))
    assert values["within"].all(), values[~values["within"]].to_string()
    assert recorded("compliance_filters").tables["summary"]["within"].sum() == len(values) == 323
