"""`radlib quantify` with the real programs."""

import gzip
import json
import os
import re
import shlex
import subprocess
import sys
import time
from shutil import which

import numpy as np
import pandas as pd
import psutil
import pytest

from radlib.cohorts.table import read_cohort
from radlib.folders import source_folder
from radlib.omics import own_tumours
from radlib.outputs import output_files
from tests.command_line import radlib

COMMAND = ["quantify", "reads.csv", "--transcriptome", "transcripts.fasta.gz", "--out", "out"]


@pytest.fixture
def programs(unavailable):
    if not which("kallisto") or not (which("TrimmomaticPE") or which("trimmomatic")):
        unavailable("needs kallisto and Trimmomatic")


@pytest.fixture
def simulated(data, tmp_path, monkeypatch):
    """A folder with kallisto's test reads, as the sample `007`."""
    home = tmp_path / "my reads"
    home.mkdir()
    monkeypatch.chdir(home)
    for file in data("rnaseq-simulated").iterdir():
        (home / file.name).write_bytes(file.read_bytes())
    (home / "reads.csv").write_text("case_id,r1,r2\n007,reads_1.fastq.gz,reads_2.fastq.gz\n")
    return home


def lines_of(file):
    return gzip.decompress(file.read_bytes()).splitlines(keepends=True)


def test_untrimmed_reads_give_their_expected_counts_summed_by_gene(programs, simulated):
    expected = pd.read_csv("expected_abundance.tsv", sep="\t", index_col=0)
    assert "14 transcripts name no gene" in radlib(*COMMAND, "--no-trim")[1]
    for file, column in (("counts", "est_counts"), ("tpm", "tpm")):
        ours = pd.read_csv(f"out/{file}.csv", index_col="gene")["007"]
        np.testing.assert_allclose(ours[expected.index], expected[column], rtol=1e-5)
    genes = pd.Series(list("ABCDEFG" * 2), expected.index.rename("transcript"), name="gene")
    genes.to_csv("genes.csv")
    assert "1 of them from an earlier" in radlib(*COMMAND, "--no-trim", "--genes", "genes.csv")[1]
    ours = pd.read_csv("out/counts.csv", index_col="gene")["007"]
    np.testing.assert_allclose(ours, expected["est_counts"].groupby(genes).sum(), rtol=1e-5)


def test_a_bad_pair_is_named_and_only_it_is_done_again(programs, simulated):
    one, other = (lines_of(simulated / f"reads_{mate}.fastq.gz") for mate in "12")
    (simulated / "b1.fq").write_bytes(b"".join(one[:400]))
    with (simulated / "reads.csv").open("a") as table:
        table.write("second,b1.fq,b2.fq\n")
    for lines, message in ((other[:396], "ends after 99 reads"), (other[4:404], "not a pair")):
        (simulated / "b2.fq").write_bytes(b"".join(lines))
        status, _, complaint = radlib(*COMMAND, "--no-trim")
        assert status == 1
        assert re.search(f"1 of 2 cases failed:\n  second: .*{message}", complaint)
        assert not (simulated / "out/tpm.csv").exists()
    (simulated / "b2.fq").write_bytes(b"".join(other[:400]))
    assert "2 samples, 1 of them from an earlier run" in radlib(*COMMAND, "--no-trim")[1]
    for name, lines in (("b1.fq", one), ("b2.fq", other)):
        (simulated / name).write_bytes(b"".join(lines[:800]))
    radlib(*COMMAND, "--no-trim")
    assert pd.read_csv("out/samples.csv")["read"].tolist() == [10_000, 200]


def test_planted_adapters_and_poor_ends_are_trimmed(programs, simulated):
    """Of 300 pairs, 100 run into an adapter, in either read, and 50 are poor, before base 36."""
    adapters = (b"AGATCGGAAGAGCACACGTCTGAAC", b"AGATCGGAAGAGCGTCGTGTAGGGA")
    for mate, adapter in enumerate(adapters):
        file = simulated / f"reads_{mate + 1}.fastq.gz"
        lines = lines_of(file)[:1200]
        for read in range(50 * mate, 50 * mate + 50):
            lines[4 * read + 1] = lines[4 * read + 1][:25] + adapter + b"\n"
        for read in range(100, 150):
            lines[4 * read + 3] = b"I" * 30 + b"#" * 20 + b"\n"
        file.write_bytes(gzip.compress(b"".join(lines)))
    assert radlib(*COMMAND)[0] == 0
    assert pd.read_csv("out/samples.csv").loc[0, ["read", "after_trimming"]].tolist() == [300, 150]


def with_qualities(folder, quality_of):
    """Keeps the first 300 pairs, each with the line of 50 qualities that its number gives."""
    for mate in "12":
        file = folder / f"reads_{mate}.fastq.gz"
        lines = lines_of(file)[:1200]
        lines[3::4] = [quality_of(read) + b"\n" for read in range(300)]
        file.write_bytes(gzip.compress(b"".join(lines)))


def pairs_kept_and_offset(folder):
    facts = json.loads((folder / "out/kallisto/007/provenance.json").read_text())
    return facts["pairs"]["after_trimming"], facts["phred"]


def test_poor_ends_are_trimmed_in_phred64(programs, simulated):
    """h is 40 and B is 2, so 50 pairs are cut to 30 bases, which is too short to keep."""
    with_qualities(simulated, lambda read: b"h" * 30 + (b"B" if read < 50 else b"h") * 20)
    assert radlib(*COMMAND)[0] == 0
    assert pairs_kept_and_offset(simulated) == (250, 64)


def test_reads_with_no_poor_base_are_kept(programs, simulated):
    with_qualities(simulated, lambda read: b"I" * 50)
    assert radlib(*COMMAND)[0] == 0
    assert pairs_kept_and_offset(simulated) == (300, 33)


def test_qualities_that_fit_both_encodings_need_the_option(programs, simulated):
    """S is 50 in Phred+33. Trimmomatic takes it for 19 in Phred+64, and would keep nothing."""
    with_qualities(simulated, lambda read: b"S" * 50)
    assert "Give --phred 33 or --phred 64" in radlib(*COMMAND)[2]
    assert "33 or 64, not 32" in radlib(*COMMAND, "--phred", "32")[2]
    assert radlib(*COMMAND, "--phred", "33")[0] == 0
    assert pairs_kept_and_offset(simulated) == (300, 33)


@pytest.mark.parametrize("name", ["gene", "Symbol"])
def test_a_sample_may_be_named_like_the_column_of_genes(programs, simulated, name):
    table = f"case_id,isup,r1,r2\n{name},2,reads_1.fastq.gz,reads_2.fastq.gz\n"
    (simulated / "reads.csv").write_text(table)
    assert radlib(*COMMAND, "--no-trim")[0] == 0
    tumours = own_tumours(read_cohort("reads.csv"), simulated / "out/tpm.csv", "isup", "tpm")
    expected = pd.read_csv("expected_abundance.tsv", sep="\t", index_col=0)["tpm"]
    tpm = 2 ** tumours.expression.loc[name, expected.index] - 1
    np.testing.assert_allclose(tpm, expected, rtol=1e-5)


def test_a_sample_that_was_kept_without_a_lock_is_done_again(programs, simulated):
    """Its record is as 0.2.0 wrote it, and its counts are those of another sample."""
    radlib(*COMMAND, "--no-trim")
    folder = simulated / "out/kallisto/007"
    facts = json.loads((folder / "provenance.json").read_text())
    del facts["phred"], facts["made_from"]["phred"], facts["made_from"]["format"]
    expected = pd.read_csv("expected_abundance.tsv", sep="\t", index_col=0)
    with output_files(folder) as draft:
        (draft / "provenance.json").write_text(json.dumps(facts))
        expected.assign(est_counts=1).to_csv(draft / "abundance.tsv", sep="\t")
    assert "0 of them from an earlier run" in radlib(*COMMAND, "--no-trim")[1]
    counts = pd.read_csv("out/counts.csv", index_col="gene")["007"]
    np.testing.assert_allclose(counts[expected.index], expected["est_counts"], rtol=1e-5)


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for Trimmomatic is a shell script")
def test_a_run_owns_its_folder_and_a_kill_ends_its_programs(programs, simulated):
    """The stand-in never finishes. Like Debian's command, it is a script that starts a child."""
    script = simulated / "bin/TrimmomaticPE"
    script.parent.mkdir()
    script.write_text('#!/bin/sh\n[ "$1" = -version ] || sleep 600\ntrue\n')
    script.chmod(0o755)
    environment = os.environ | {"PATH": f"{script.parent}:{os.environ['PATH']}"}
    command = [sys.executable, "-c", "from radlib.cli import main; main()", *COMMAND]
    first = subprocess.Popen(command, env=environment)
    started = []
    try:
        while not any(map(is_sleep, started)):
            assert first.poll() is None
            time.sleep(0.05)
            started = psutil.Process(first.pid).children(recursive=True)
        assert "Another run of radlib is writing" in radlib(*COMMAND, "--no-trim")[2]
    finally:
        first.kill()
        first.wait()
    for _ in range(600):
        if not any(map(is_alive, started)):
            break
        time.sleep(0.05)
    assert not any(map(is_alive, started))
    assert radlib(*COMMAND, "--no-trim")[0] == 0
    assert not (simulated / "out/.quantifying").exists()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def is_sleep(process):
    try:
        return process.name() == "sleep"
    except psutil.NoSuchProcess:
        return False


def test_reads_that_match_nothing_are_an_error(programs, simulated):
    bases = "".join(np.random.default_rng(0).choice(list("ACGT"), 500))
    (simulated / "transcripts.fasta.gz").write_bytes(gzip.compress(f">x\n{bases}\n".encode()))
    assert "007: No read matches" in radlib(*COMMAND, "--no-trim")[2]


def test_missing_programs_and_the_users_files_stop_it_before_any_work(simulated, monkeypatch):
    monkeypatch.setenv("PATH", str(simulated))
    assert "`sudo apt install kallisto trimmomatic`" in radlib(*COMMAND)[2]
    assert not (simulated / "out").exists()
    (simulated / "counts.csv").write_text("mine")
    assert "counts.csv was not written by radlib" in radlib(*COMMAND, "--out", ".")[2]


@pytest.mark.slow
def test_the_manual_runs_as_printed_on_real_reads(programs, data, tmp_path, monkeypatch):
    page, airway = (source_folder() / "book/manual/reads.md").read_text(), data("rnaseq-airway")
    monkeypatch.chdir(tmp_path)
    for name in ("reads", "transcripts.fa.gz"):
        (tmp_path / name).symlink_to(airway / name)
    blocks = dict(re.findall(r"(?s)```(\w+)\n(.*?)```", page))
    (tmp_path / "reads.csv").write_text(blocks["text"])
    assert radlib(*shlex.split(blocks["bash"])[1:])[0] == 0

    counts, tpm, pairs = (
        pd.read_csv(f"expression/{name}.csv", index_col=0) for name in ("counts", "tpm", "samples")
    )
    assert set(tpm.index) == set(pd.read_csv(airway / "tx2gene.csv")["gene"])
    np.testing.assert_allclose(tpm.sum(), 1e6, rtol=1e-5)
    np.testing.assert_allclose(counts.sum(), pairs["aligned"], rtol=1e-5)
    (tmp_path / "graded.csv").write_text("case_id,isup\nSRR1039508,1\nSRR1039509,3\n")
    for units in ("tpm", "counts"):
        matrix = tmp_path / f"expression/{units}.csv"
        tumours = own_tumours(read_cohort("graded.csv"), matrix, "isup", units)
        assert "CTNNBIP1" in tumours.expression
        assert len(tumours.expression) == 2
