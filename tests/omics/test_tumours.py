import gzip

import numpy as np
import pandas as pd
import pytest

from radlib.cohorts.table import read_cohort
from radlib.omics import NotSequencedError, own_tumours, public_tumours, read_reference

COHORT = "case_id,isup\n007,2\nNA,4\n"
MATRIX = "gene\tNA\t007\nTP53\t250\t100\nAR\t750\t0\n"
EXPECTED = np.log2(pd.DataFrame({"AR": [0, 750_000], "TP53": [1e6, 250_000]}, ["007", "NA"]) + 1)


@pytest.fixture
def read(tmp_path):
    def read(matrix=MATRIX, cohort=COHORT, name="counts.tsv", **options):
        (tmp_path / "cohort.csv").write_text(cohort)
        if matrix:
            (tmp_path / name).write_bytes(matrix.encode() if isinstance(matrix, str) else matrix)
        return own_tumours(read_cohort(tmp_path / "cohort.csv"), tmp_path / name, "isup", **options)

    return read


def check(tumours):
    pd.testing.assert_frame_equal(tumours.expression, EXPECTED, check_names=False)
    assert tumours.grade.to_dict() == {"007": 2, "NA": 4}


@pytest.mark.parametrize(
    "matrix",
    [
        MATRIX,
        MATRIX.removeprefix("gene\t"),  # as R writes it
        "\ufeffOur counts\r\n\r\n;na;007\r\ntp53;2,5;100\r\n\r\nAR;7,5;0\r\nTotal;10;100\r\n",
        MATRIX + "__no_feature\t900\t900\nN_unmapped\t5\t5\n",
        "gene_id,gene_name,Length,NA,007\nE1,TP53,9,200,60\nE2,AR,9,750,0\nE3,TP53,9,50,40\n",
        "007,NA,Gene,other\n100,250,TP53,x\n0,750,AR,y\n",
    ],
)
def test_a_matrix_as_people_save_it(read, matrix):
    check(read(matrix))


def test_a_compressed_matrix(read):
    packed = gzip.compress(MATRIX.encode())
    check(read(packed, name="counts.tsv.gz"))
    with pytest.raises(ValueError, match="cannot be unpacked"):
        read(packed[:-9], name="counts.tsv.gz")


def test_tpm_and_logs_are_not_rescaled(read):
    assert read(units="tpm").expression.AR["NA"] == np.log2(751)
    assert read("gene,NA,007\nAR,-1.5,9\n", units="log").expression.AR["NA"] == -1.5


def write_kallisto(folder, ids):
    for sample, tpm in {"NA": (2e5, 5e4, 7.5e5), "007": (6e5, 4e5, 0)}.items():
        (folder / sample).mkdir(parents=True)
        table = pd.DataFrame({"target_id": ids, "length": 9, "est_counts": 1, "tpm": tpm})
        table.to_csv(folder / sample / "abundance.tsv", sep="\t", index=False)


def test_kallisto_with_gencodes_ids(read, tmp_path):
    ids = [
        f"T{n}.1|G|-|-|{gene}-20{n}|{gene}|9|x|" for n, gene in enumerate(["TP53", "TP53", "AR"])
    ]
    write_kallisto(tmp_path / "quant", ids)
    check(read(None, name="quant"))


def test_kallisto_with_a_table_of_transcripts(read, tmp_path):
    write_kallisto(tmp_path / "quant", ["T1.4", "T2.1", "T3.1"])
    with pytest.raises(ValueError, match=r"T1\.4.*transcripts"):
        read(None, name="quant")
    (tmp_path / "map.csv").write_text("Gene,Target ID\nAR,T3\nTP53,T1.2\nTP53,T2\n")
    check(read(None, name="quant", transcripts=tmp_path / "map.csv"))


def test_a_patient_is_represented_by_the_highest_graded_lesion_that_was_sequenced(read):
    cohort = "case_id,patient_id,sample_id,isup\na,P,1.1,2\nb,P,1.10,3\nc,P,,5\nd,Q,2,\ne,R,9,1\n"
    tumours = read("gene,1.1,1.10,2\nAR,100,300,7\n", cohort, units="tpm")
    assert tumours.table.case_id.to_dict() == {"P": "b"}
    assert tumours.expression.AR["P"] == np.log2(301)
    assert list(tumours.left_out.values()) == [2, 1, 1]


def test_samples_may_be_named_by_patient(read):
    check(read(cohort="case_id,patient_id,isup\na,007,1\nb,007,2\nc,NA,4\n"))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"matrix": MATRIX.replace("750", "high")}, "AR in NA is 'high'"),
        ({"matrix": MATRIX.replace("750", "")}, "for AR in NA"),
        ({"cohort": "case_id,sample_id,isup\na,007,1\nb,007,2\n"}, "007 belongs to two patients"),
        ({"cohort": "case_id,isup\n007,\n"}, "No sequenced tumour has a value of isup"),
    ],
)
def test_problems_are_named(read, given, message):
    with pytest.raises(ValueError, match=message):
        read(**given)


def test_a_matrix_on_its_side_is_refused(read):
    with pytest.raises(NotSequencedError, match=r"a row for each gene.*TP53, AR"):
        read("sample,TP53,AR\n007,100,0\nNA,250,750\n")


@pytest.mark.parametrize(
    "text",
    [
        "gene,mean,sd\nAR,120.5,30\nTP53,2,0.5\n",
        '"","mean","sd"\n"AR",120.5,30\n"TP53",2,0.5\n',  # as R writes it
        "Pan-cancer\r\n\r\nSD;Mean;Gene\r\n30;120,5;ar\r\n0,5;2;TP53\r\n0,5;2;TP53\r\n",
    ],
)
def test_a_reference_as_people_save_it(tmp_path, text):
    (tmp_path / "reference.csv").write_text(text)
    found = read_reference(tmp_path / "reference.csv").to_dict("index")
    assert found == {"AR": {"mean": 120.5, "sd": 30}, "TP53": {"mean": 2, "sd": 0.5}}


@pytest.mark.parametrize(
    ("text", "units", "message"),
    [
        ("gene,mean,sd\nAR,120,30\n", "counts", "reference is in TPM"),
        ("gene,mean,variance\nAR,120,30\n", "tpm", "no column sd"),
        ("gene,mean,sd\nAR,6.9,1.2\n", "tpm", "not its log"),
        ("gene,mean,sd\nAR,120,30\nERG,5,\n", "tpm", "ERG needs"),
        ("gene,mean,sd\nAR,120,-30\n", "tpm", "AR needs"),
        ("gene,mean,sd\nAR,120,30\nar,7,3\n", "tpm", "AR more than one"),
    ],
)
def test_a_reference_that_would_mislead_is_refused(tmp_path, text, units, message):
    (tmp_path / "reference.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_reference(tmp_path / "reference.csv", units)


def test_the_public_grades_are_those_of_the_clinical_tables(data):
    for study, column in {"tcga_prad": "reviewed_isup", "ren2017": "isup"}.items():
        clinical = pd.read_csv(data(f"expression/{study}_clinical.csv"), index_col="sample_id")
        tumours = public_tumours(data("expression"), study)
        assert tumours.grade.to_dict() == clinical[column][tumours.grade.index].to_dict()
        assert len(tumours.grade) > 0.9 * clinical[column].count()
