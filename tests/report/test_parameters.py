from radlib.report.parameters import current_values, phantom_only

CELL = 'cohort = "phantom"\ncuts = [2, 3]\npatients = 2 * 12  # phantom only: its size\n'


def test_a_list_that_was_passed_as_text_becomes_a_list():
    namespace = {"cohort": "a, b.csv", "cuts": "1, 4", "patients": 24, "CONSTANT": 1, "open": open}
    assert current_values(CELL, namespace) == {"cohort": "a, b.csv", "cuts": [1, 4], "patients": 24}
    assert namespace["cuts"] == [1, 4]


def test_later_variables_are_not_parameters():
    namespace = {"cohort": "phantom"}
    current_values(CELL, namespace)
    assert current_values(CELL, namespace | {"auc": 0.7}) == {"cohort": "phantom"}


def test_a_comment_marks_a_parameter_of_the_phantom():
    assert phantom_only(CELL) == {"patients"}
