import re

import pytest
from typer.testing import CliRunner

from radlib.cli import app
from radlib.datasets.catalogue import public_cohorts
from radlib.datasets.manifest import dataset_names, read_dataset


def test_every_full_cohort_in_the_catalogue_is_made_by_a_fetch():
    made = {f"{name}/{file}" for name in dataset_names() for file in read_dataset(name).makes}
    known = public_cohorts()
    assert {known[cohort.full].path for cohort in known.values() if cohort.full} <= made
    assert set(dataset_names()) <= set(known)


@pytest.mark.parametrize("name", dataset_names())
def test_addresses_are_pinned_and_checksums_well_formed(name):
    dataset = read_dataset(name)
    for url in dataset.urls.values():
        assert url.startswith("https://")
        assert "github" not in url or re.search(r"/[0-9a-f]{40}/", url)
    for checksum in filter(None, dataset.checksums.values()):
        assert re.fullmatch(r"md5:[0-9a-f]{32}|sha256:[0-9a-f]{64}", checksum)


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ValueError, match="expression, fedbca, gene-sets, ibsi, ibsi2, prostate"):
        read_dataset("../cohorts")
    assert read_dataset("FedBCa").name == "fedbca"


def test_the_command_asks_before_it_fetches(sources):
    result = CliRunner().invoke(app, ["fetch", "ibsi", "--data", str(sources.data)], input="n\n")
    assert "CC BY-NC 3.0" in result.output
    assert result.exit_code != 0
    assert not sources.asked
