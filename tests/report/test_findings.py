"""What a findings page says when the results are not those that it was written for."""

from dataclasses import replace

import matplotlib.pyplot as plt
import pytest

from radlib.report import Finding, Findings, draw_claims, read_ledger, recorded, show
from radlib.report.lead_chart import chart_caption
from radlib.report.records import write_record


@pytest.fixture
def rerun(tmp_path, monkeypatch):
    """Puts a changed copy of a kept record into this build's results."""
    monkeypatch.setenv("RADLIB_OUT", str(tmp_path))

    def write(name, findings, **changes):
        kept = recorded(name)
        changed = replace(kept, findings=kept.findings | findings, **changes)
        write_record(changed, tmp_path / "results" / f"{name}.json")

    return write


def conclusion(chapter, monkeypatch):
    shown = []
    monkeypatch.setattr(show, "display", lambda output: shown.append(output.data))
    Findings(chapter).conclusion("Written.")
    return shown[0]


def test_a_written_conclusion_gives_way_to_a_changed_verdict(rerun, monkeypatch):
    assert conclusion("bladder", monkeypatch) == "Written."
    low_auc, control = Finding(0.3, 0.25, 0.35), Finding(0.8, 0.7, 0.9)
    rerun("bladder", {"patient_auc_9": low_auc, "volume_auc": control})
    assert "**differs**" in conclusion("bladder", monkeypatch)


def test_a_written_conclusion_gives_way_to_another_cohort(rerun, monkeypatch):
    rerun("bladder", {}, cohort="fedbca-volumes")
    assert "**inconclusive**" in conclusion("bladder", monkeypatch)


def test_a_fallback_is_used_only_until_a_fit_cohort_is_fetched(rerun):
    assert Findings("jim").rows.loc["no_t2w_glcm_differs", "data"] == "prostate-t2w"
    rerun("jim", {}, cohort="prostatex2")
    assert Findings("jim").rows.loc["no_t2w_glcm_differs", "data"] == "prostatex2"


def test_a_chart_has_an_axis_for_each_quantity_and_no_point_from_unfit_data():
    rows = read_ledger("bladder").set_index("claim")
    claims = rows.loc[["bladder.patient_auc_9", "bladder.nine_from_wall", "bladder.sector_auc_9"]]
    figure = draw_claims(claims)
    auc_axes, count_axes = figure.axes
    assert [auc_axes.get_xlabel(), count_axes.get_xlabel()] == claims["quantity"].tolist()[:2]
    markers = [line.get_marker() for line in auc_axes.lines]
    assert (markers.count("D"), markers.count("o")) == (2, 1)
    assert "cannot test" in " ".join(" ".join(text.get_text() for text in auc_axes.texts).split())
    plt.close(figure)


def test_a_caption_names_the_rows_whose_published_interval_has_another_source():
    rows = Findings("bladder").rows.loc[["patient_auc_9", "volume_auc", "sector_auc_9"]]
    rows = rows.assign(label=["Patients", "Volume", "Sectors"])
    assert chart_caption(rows).endswith(
        "from a simulation of the paper's study. For “Sectors”, we used a standard formula instead."
    )
