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


def test_a_datasets_checksum_follows_its_data_and_not_the_day_of_the_fetch(tmp_path):
    def checksum(value, day):
        (tmp_path / "table.csv").write_text(f"ID,Target\n1,{value}\n")
        (tmp_path / "fetched.json").write_text(f'{{"date": "2027-01-0{day}"}}')
        run = start("toy", {"cohort": str(tmp_path)})
        run.path(str(tmp_path))
        return run.checksums[str(tmp_path)]

    assert checksum(value=0, day=1) == checksum(value=0, day=2)
    assert checksum(value=0, day=1) != checksum(value=1, day=1)
