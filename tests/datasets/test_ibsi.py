import gzip
from pathlib import Path

import pandas as pd
import pytest

from radlib import checksums
from radlib.datasets.manifest import read_dataset

DIGITAL = "ibsi_1_reference_values_digital_phantom.csv"


@pytest.fixture
def reference(sources, data):
    """Serves the real files, and A to E in the form of the digital phantom's real table."""
    reference = pd.read_csv(data("ibsi/reference_values.csv"), dtype=str)
    digital = pd.read_csv(data(f"source-tables/{DIGITAL}"), dtype=str)
    families = digital.set_index("tag")["family"]
    for name in read_dataset("ibsi").urls:
        if name == DIGITAL:
            content = data(f"source-tables/{name}").read_bytes()
        elif name.endswith(".csv"):
            rows = reference[reference["dataset"] == f"config_{name[-5]}"]
            rows = rows.rename(columns={"value": "reference value"}).assign(
                family=rows["tag"].map(families).fillna("Diagnostics-" + rows["aggregation"]),
                consensus=rows["consensus"].str.replace(">=", "≥ "),
            )
            content = rows.reindex(columns=digital.columns).to_csv(index=False).encode()
        else:
            content = data("ibsi/" + name[7:].replace("radiomics_", "")).read_bytes()
        sources.serve("ibsi", name, content, pin="config" in name)
    return reference


def test_the_fetched_folder_is_the_one_that_the_compliance_page_reads(sources, reference, data):
    folder = sources.fetch("ibsi")
    assert all(url.startswith("https://raw.githubusercontent.com/") for url in sources.asked)
    for phantom in ("digital_phantom", "ct_phantom"):
        assert checksums.of_path(folder / phantom) == checksums.of_path(data(f"ibsi/{phantom}"))
    ours = pd.read_csv(folder / "reference_values.csv", dtype=str)
    pd.testing.assert_frame_equal(ours, reference)


def test_a_clone_is_used_except_for_a_file_that_differs(sources, reference, capsys):
    urls = read_dataset("ibsi").urls
    for name, url in urls.items():
        (sources.root / "clone" / name).parent.mkdir(parents=True, exist_ok=True)
        (sources.root / "clone" / name).write_bytes(sources.files[url])
    edited = "ibsi_1_digital_phantom/README.md"
    (sources.root / "clone" / edited).write_text("edited")
    sources.fetch("ibsi", sources.root / "clone")
    assert sources.asked == [urls[edited]]
    assert "README.md is not used" in capsys.readouterr().out


def test_the_filters_folder_is_the_one_that_the_compliance_page_reads(sources, data):
    for name in read_dataset("ibsi2").urls:
        file = next(data("ibsi2").rglob(Path(name).name.replace("-ValidCRM.nii", ".nii.gz")))
        content = gzip.decompress(file.read_bytes()) if "CRM" in name else file.read_bytes()
        content = content.replace(b",", b";") if name.endswith(".csv") else content
        sources.serve("ibsi2", name, content, pin=False)
    folder = sources.fetch("ibsi2")
    assert len(pd.read_csv(folder / "reference_values.csv")["consensus_value"].dropna()) == 323
    ours, theirs = ({f.relative_to(top) for f in top.rglob("*")} for top in (folder, data("ibsi2")))
    assert {file.name for file in ours ^ theirs} == {
        "fetched.json",
        "phase1_tests.csv",
        "phase2_tests.csv",
    }
    maps = (
        gzip.decompress((top / "response_maps/9_a.nii.gz").read_bytes())
        for top in (folder, data("ibsi2"))
    )
    assert len(set(maps)) == 1
