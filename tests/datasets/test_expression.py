import io
import tarfile

import numpy as np
import pandas as pd
import pytest

from radlib.omics import public_tumours

RSEM = "prad_tcga/data_mrna_seq_v2_rsem.txt"
FILES = {
    RSEM: (
        "Hugo_Symbol\tEntrez_Gene_Id\tTCGA-EJ-5502-01\tTCGA-V1-0000-01\tTCGA-V1-0000-06\n"
        "\t100130426\t1\t1\t1\nAR\t367\t10.5\t20\t30\nKLK3\t354\t1\t2\t3\nKLK3\t\t9000\t20\t30\n"
        "GAP\t9\tNA\t2\t3\n"
    ),
    "prad_tcga/data_clinical_sample.txt": (
        "#Patient\tSample\n#a\tb\n#STRING\tSTRING\n#1\t1\nPATIENT_ID\tSAMPLE_ID\n"
        "TCGA-EJ-5502\tTCGA-EJ-5502-01\nTCGA-V1-0000\tTCGA-V1-0000-01\n"
    ),
    "prad_tcga/data_clinical_patient.txt": (
        "#Patient\nPATIENT_ID\tNOTE\tGLEASON_PATTERN_PRIMARY\tGLEASON_PATTERN_SECONDARY\tPATH_T_STAGE\n"
        'TCGA-EJ-5502\t"block #2\t4\t3\tT3a\nTCGA-V1-0000\t\t[Not Available]\t4\t[Not Available]\n'
    ),
    "prad_eururol_2017/data_mrna_seq_fpkm.txt": (
        "Hugo_Symbol\tEntrez_Gene_Id\tCH1T\tCH2T\tCH3T\nAR\t367\t1\t3\t7\nFLAT\t1\t2\t2\t2\n"
    ),
    "prad_eururol_2017/data_clinical_sample.txt": (
        "#Patient\nPATIENT_ID\tSAMPLE_ID\tGLEASON_SCORE\nCH3\tCH3T\t4+5=9\nCH1\tCH1T\t3+4\nCH2\tCH2T\n"
    ),
    "prad_eururol_2017/data_clinical_patient.txt": "#Patient\nPATIENT_ID\tAGE\nCH1\t70\n",
}


def serve(sources, members):
    for study in ("prad_tcga", "prad_tcga_pub", "prad_eururol_2017"):
        with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w:gz") as archive:
            for name, content in (members | {f"{study}/../../../../../out": b"x"}).items():
                if name.startswith(f"{study}/"):
                    member = tarfile.TarInfo(name)
                    member.size = len(content)
                    archive.addfile(member, io.BytesIO(content))
        sources.serve("expression", f"{study}.tar.gz", stream.getvalue())


@pytest.fixture
def members(sources, data):
    reviewed = "prad_tcga_pub/data_clinical_sample.txt"
    members = {name: text.encode() for name, text in FILES.items()}
    members[reviewed] = data("source-tables/cbioportal_clinical_sample_head.txt").read_bytes()
    for name in (RSEM, reviewed, "prad_eururol_2017/data_mrna_seq_fpkm.txt"):
        sources.pin("expression", name, members[name])
    serve(sources, members)
    return members


def test_three_studies_become_two_cohorts(sources, members, data):
    folder = sources.fetch("expression")
    assert "https://datahub.assets.cbioportal.org/prad_tcga_pub.tar.gz" in sources.asked
    assert not list(sources.root.rglob("out"))
    counts = pd.read_csv(folder / "tcga_prad_rsem.tsv.xz", sep="\t", index_col="symbol")
    assert counts.to_dict() == {
        "TCGA-EJ-5502-01": {"AR": 10.5, "KLK3": 9001},
        "TCGA-V1-0000-01": {"AR": 20, "KLK3": 22},
    }
    assert (folder / "tcga_prad_clinical.csv").read_text().splitlines() == [
        data("expression/tcga_prad_clinical.csv").read_text().splitlines()[0],
        "TCGA-EJ-5502-01,4+3,3+4,3,2,T3a",
        "TCGA-V1-0000-01,,,,,",
    ]
    ren = pd.read_csv(folder / "ren2017_expression_zscores.tsv.xz", sep="\t", index_col="symbol")
    assert np.array_equal(ren, [[-1, 0, 1]])
    assert (folder / "ren2017_clinical.csv").read_text().split() == [
        *("sample_id,gleason,isup", "CH1T,3+4,2", "CH2T,,", "CH3T,4+5,5")
    ]
    assert public_tumours(folder).grade.to_dict() == {"TCGA-EJ-5502-01": 2}
    assert public_tumours(folder, "ren2017").grade.to_dict() == {"CH1T": 2, "CH3T": 5}


def test_a_revised_study_is_used_only_when_asked_for(sources, members):
    serve(sources, members | {RSEM: members[RSEM].replace(b"10.5", b"99")})
    with pytest.raises(ValueError, match="not the version that radlib knows") as refusal:
        sources.fetch("expression")
    assert not (sources.data / "expression").exists()
    kept = sources.root / str(refusal.value).split('"')[1]
    with pytest.raises(ValueError, match="Nothing was fetched"):
        sources.fetch("expression", kept, answers=[True, False])
    folder = sources.fetch("expression", kept, answers=[True, True])
    assert pd.read_csv(folder / "tcga_prad_rsem.tsv.xz", sep="\t").iloc[0, 1] == 99
    assert "not the version" in (folder / "fetched.json").read_text()


def test_unpacked_studies_need_no_download(sources, members):
    for name, content in members.items():
        (sources.root / "own" / name).parent.mkdir(parents=True, exist_ok=True)
        (sources.root / "own" / name).write_bytes(content)
    folder = sources.fetch("expression", *(sources.root / "own").iterdir())
    assert "3+4" in (folder / "tcga_prad_clinical.csv").read_text()
    assert not sources.asked


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-8] + bytes(8), lambda b: b[:99], lambda b: b"<p>"]
)
def test_a_damaged_archive_is_refused_and_not_kept_for_the_next_attempt(sources, members, damage):
    url = "https://datahub.assets.cbioportal.org/prad_tcga.tar.gz"
    sources.files[url] = damage(sources.files[url])
    with pytest.raises(OSError, match=r"prad_tcga\.tar\.gz is damaged"):
        sources.fetch("expression")
    serve(sources, members)
    assert sources.fetch("expression").exists()


def test_a_missing_file_or_column_is_named(sources, members):
    clinical = "prad_eururol_2017/data_clinical_sample.txt"
    serve(sources, members | {clinical: members[clinical].replace(b"GLEASON", b"OTHER")})
    with pytest.raises(ValueError, match="prad_eururol_2017 have no column GLEASON_SCORE"):
        sources.fetch("expression")
    del members[RSEM]
    serve(sources, members)
    with pytest.raises(ValueError, match=f"does not hold {RSEM}"):
        sources.fetch("expression")
