import gzip

import pytest

from radlib.omics.reads.fastq import count_pairs, phred_offset
from radlib.omics.reads.samples import read_samples


def fastq(*names):
    return "".join(f"@{name}\nACGT\n+\n@III\n" for name in names).encode()


def count(tmp_path, one, other, suffix=".fq"):
    for name, content in (("a", one), ("b", other)):
        (tmp_path / f"{name}{suffix}").write_bytes(content)
    return count_pairs(tmp_path / f"a{suffix}", tmp_path / f"b{suffix}")


@pytest.mark.parametrize("form", ["x{}", "x{}/{}", "x{} {}:N:0", "SRR1.{}.{} length=4"])
def test_mates_are_known_however_they_are_named(tmp_path, form):
    one, other = (fastq(*(form.format(read, mate) for read in "123")) for mate in "12")
    assert count(tmp_path, one + b"\n", other.replace(b"\n", b"\r\n")) == 3


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (fastq("x"), "b.fq ends after 1 reads"),
        (fastq("x", "y")[:-2], "b.fq is cut off, or is not FASTQ, at read 2"),
        (fastq("x") + b"@y", "at read 2"),
        (fastq("y", "x"), "not a pair: read 1 is @x in one and @y"),
        (b">x\nACGT\n", "not FASTQ, at read 1"),
    ],
)
def test_a_cut_off_or_mismatched_pair_is_refused(tmp_path, other, message):
    with pytest.raises(ValueError, match=message):
        count(tmp_path, fastq("x", "y"), other)


def test_a_cut_off_archive_is_refused(tmp_path):
    whole = gzip.compress(fastq("x"))
    with pytest.raises(ValueError, match=r"b\.fq\.gz is cut off or damaged"):
        count(tmp_path, whole, whole[:-4], ".fq.gz")


def offset(tmp_path, *qualities):
    files = [tmp_path / f"{number}.fq" for number in range(len(qualities))]
    for file, lines in zip(files, qualities, strict=True):
        file.write_text("".join(f"@x\n{'A' * len(line)}\n+\n{line}\n" for line in lines.split(" ")))
    return phred_offset(files)


@pytest.mark.parametrize(
    ("qualities", "expected"),
    [
        ("III III", 33),  # 40, or a useless 9
        ("III  I#I", 33),  # after an empty read
        ("SSS ~~5", 33),  # 20 cannot be written as 5 in Phred+64
        ("BBB hhB", 64),  # 2 and 40, or an impossible 71
        (";;h", 64),  # Solexa's -5
    ],
)
def test_the_encoding_is_the_one_that_all_the_qualities_allow(tmp_path, qualities, expected):
    assert offset(tmp_path, qualities, qualities) == expected


@pytest.mark.parametrize("files", [("SSI", "SSI"), ("hhB", "II#")])
def test_an_encoding_in_doubt_is_a_question(tmp_path, files):
    with pytest.raises(ValueError, match="--phred 33 or --phred 64"):
        offset(tmp_path, *files)


def samples(tmp_path, text):
    for name in "abcd":
        (tmp_path / name).touch()
    (tmp_path / "reads.csv").write_text(text)
    return read_samples(tmp_path / "reads.csv")


def test_lesions_may_share_a_sample_or_have_none(tmp_path):
    found = samples(tmp_path, "Case ID;Sample ID;R1;R2\n1;007;a;b\n2;007;a;b\n3;;NA;\n4;1.10;c;d")
    assert [sample.case_id for sample in found] == ["007", "1.10"]


def test_every_problem_of_the_table_is_reported_at_once(tmp_path):
    with pytest.raises(ValueError, match="needs correcting") as caught:
        samples(tmp_path, "case_id,r1,r2\nw,a,a\nx,b,\nW,c,gone\n../y,d,b\n")
    for fault in (
        "2 (w): a is r1 of w already",
        "3 (x): It needs both",
        "gone is missing",
        "4 (W): An earlier row",
        "5 (../y): A sample needs a name",
        "5 (../y): b is r1 of x already",
    ):
        assert fault in str(caught.value)
