import numpy as np
import pytest

from radlib.cohorts.ready import read_pair
from radlib.cohorts.table import read_cohort

FEATURES = "case_id,site,Grade,Volume\n007,A,1,2.5\nNA,A,2,3\n7,B,,4\nlone,B,1,5\n"


@pytest.fixture
def read(tmp_path):
    def pair(scores, cohort="", label=""):
        paths = [tmp_path / f"{name}.csv" for name in ("features", "scores", "cohort")]
        for path, text in zip(paths, (FEATURES, scores, cohort), strict=True):
            path.write_text(text)
        return read_pair(*paths[:2], read_cohort(paths[2]) if cohort else None, label)

    return pair


def test_rows_are_joined_by_their_ids_as_typed(read):
    left, right, left_out = read("RNA scores\n\nSample;AR;Note\n7;0,3;x\nNA;0,2;1\n007;0,1;2\n")
    assert left.Volume.to_dict() == {"007": 2.5, "NA": 3, "7": 4}
    np.testing.assert_equal(right.to_numpy(), [[0.1, 2], [0.2, 1], [0.3, np.nan]])
    assert left_out == {"in one table only": 1}


def test_a_cohort_keeps_its_graded_cases_and_the_grade_is_no_feature(read):
    scores = "id,AR\n007,1\nNA,2\nlone,3\n"
    left, right, left_out = read(scores, "case_id,grade\nNA,3+4\n007,\n", "grade")
    assert (left.to_dict(), right.to_dict()) == ({"Volume": {"NA": 3}}, {"AR": {"NA": 2}})
    assert list(left_out.values()) == [1, 1, 1]


@pytest.mark.parametrize(
    ("scores", "cohort", "message"),
    [
        ("id,AR\nP1,1\n", "", "share no case"),
        ("id,AR\n007,1\n007,2\n", "", "more than one row for 007"),
        ("id,AR\n007,1\nNA,2\n", "case_id,patient_id\n007,p\nNA,p\n", "Patient p has several"),
    ],
)
def test_tables_that_cannot_be_paired_are_refused(read, scores, cohort, message):
    with pytest.raises(ValueError, match=message):
        read(scores, cohort)


def test_row_numbers_are_neither_ids_nor_measurements(read):
    left, right, _ = read(",Case ID,AR,diagnostics_Mask_VoxelNum\n7,NA,0.5,30\n8,7,0.25,40\n")
    assert (left.Volume.to_dict(), right.to_dict()) == (
        {"NA": 3, "7": 4},
        {"AR": {"NA": 0.5, "7": 0.25}},
    )
