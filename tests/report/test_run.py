import pytest

from radlib.report import start


def open_table(folder, header):
    """Four lesions of three people. The grade and the label have repeated values too."""
    rows = ["a,anna,1,0", "b,anna,2,1", "c,bert,3,2", "d,cleo,3,2"]
    table = folder / "cohort.csv"
    table.write_text("\n".join([f"case_id,{header},isup,stage", *rows]))
    return start("toy", {"cohort": str(table), "label": "stage"}).cohort(phantom=None)


def test_a_users_patients_under_another_header_are_asked_for(tmp_path):
    with pytest.raises(ValueError, match="has no patient_id") as refusal:
        open_table(tmp_path, "who")
    assert refusal.value.questions[0].candidates == ("who",)


def test_a_users_table_with_patient_ids_opens(tmp_path):
    assert open_table(tmp_path, "patient_id").table["patient_id"].nunique() == 3
