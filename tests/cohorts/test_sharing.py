import pytest

from radlib.cohorts.sharing import shareable
from radlib.cohorts.table import read_cohort


def is_carried(tmp_path, header, cells):
    rows = [f"c{at}\t{cell}" for at, cell in enumerate(cells.split("|"))]
    (tmp_path / "cohort.tsv").write_text("\n".join([f"case_id\t{header}", *rows]))
    return len(shareable(read_cohort(tmp_path / "cohort.tsv"))) == 3


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("site", "St Mary's|Leeds"),
        ("sample_id", "S1|S2"),
        ("age", "61|70|"),
        ("psa", "4.5|<0.1|12"),
        ("psa", "4.5|about 7|#DIV/0!|12"),
        ("gleason", "3+4|4+4"),
        ("path_stage", "pT2a|pT3|Tx"),
        ("diagnosis", "benign|malignant"),
        ("zone", "Peripheral Zone|TZ"),
        ("subtype", "LumA|Basal|LumA|Her2"),
        ("birth_weight", "3200|2900"),
        ("candidate", "yes|no"),
        ("os", "1204|2311|3650|1822"),
        ("tumour", "812|45120|2290|133008"),
        ("gland_voxels", "41233|38870|45012|60218"),
        ("Tumorvolumen", "41233|38870|45012"),
        ("morphology", "81403|81403|84903|81403"),
        ("plt", "199000|190000|176000"),
        ("lesion_no", "1|2|3"),
        ("uric_acid", "310|402|288"),
    ],
)
def test_ids_numbers_and_labels_are_carried(tmp_path, header, cells):
    assert is_carried(tmp_path, header, cells)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("PatientName", "Lee|Lee|Lee"),
        ("who", "Ada Lee|Ada Lee|Bo Kim|Bo Kim"),
        ("who", "LEE^ADA|LEE^ADA"),
        ("who", "Lee|Kim|Roe"),
        ("DOB", "18321|20144"),
        ("Geburtsdatum", "120350|10260"),
        ("MRN", "448812|448813"),
        ("Fallnr", "4481|4497|5120"),
        ("Aufnahme", "20448812|20451907|0|31200456"),
        ("N° dossier", "448 812|451 907|99 456"),
        ("episode", "448812|451907|H20045|452211"),
        ("folder", "0942|1043|1100"),
        ("seen", "43861|43861|44512|43861"),
        ("seen", "43861.4375|44512.5"),
        ("seen", "18321|9870|20144|25002"),
        ("folder_code", "0042|0043"),
        ("seen", "19500312|19600101|"),
        ("seen", "12.03.1950|12.03.1950|unknown"),
        ("seen", "3 March 1950|3 March 1950"),
        ("seen", "2020-01-02 00:00:00|2020-01-02 00:00:00"),
        ("t1", "lee/t1.nii|lee/t1.nii"),
        ("history", "his wife called on Monday|none|none"),
        ("Notes", "moved|moved"),
    ],
)
def test_names_dates_paths_and_free_text_are_not(tmp_path, header, cells):
    assert not is_carried(tmp_path, header, cells)
