import pytest

from radlib.cohorts.phantoms import nodule_phantom


@pytest.mark.parametrize("sites", [("A", "B"), (), "North"])
def test_the_sites_that_exist_are_named(sites):
    with pytest.raises(ValueError, match="North, South, East, West"):
        nodule_phantom(patients=2, sites=sites)
