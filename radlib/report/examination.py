"""The real examination that the first lessons show beside the phantom."""

from radlib.cohorts.case import Case
from radlib.cohorts.table import read_cohort
from radlib.datasets.catalogue import example_cohort, locate
from radlib.folders import data_folder, source_folder
from radlib.report.plans import cohort_kind
from radlib.report.records import describe, show_for
from radlib.report.show import PLAIN, Show

HOW_TO_GET_ONE = """
    With a data folder, a real examination stands here.
    [One takes a few megabytes](../manual/install.md#a-real-examination).
"""


def examination(showcase: str) -> tuple[Case, Show] | None:
    """The first case of the cohort `showcase`, or of one in the data folder, and its labels.

    It shows whose scans they are. With no such cohort it says how to get one, and returns None.
    """
    if not (name := showcase or example_cohort(data_folder())):
        PLAIN.text(HOW_TO_GET_ONE)
        return None
    kind = cohort_kind(name, source_folder())
    show_for(kind).banner(describe(kind))
    return read_cohort(locate(name, data_folder())).cases[0], show_for(kind)
