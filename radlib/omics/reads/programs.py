"""Calls Trimmomatic and kallisto."""

import os
import subprocess
from pathlib import Path
from shutil import which

# The trimming of quanTIseq, the pipeline that the radiogenomics paper used. Its `8:true` is ours:
# without it, a user's file of palindrome adapters would lose each pair that it clips.
TRIMMING = ("ILLUMINACLIP:adapters.fa:2:30:10:8:true", "LEADING:20", "TRAILING:20", "MINLEN:36")
# What a read runs into at the end of a short fragment, in Illumina's TruSeq libraries.
TRUSEQ = b">r1\nAGATCGGAAGAGCACACGTCTGAACTCCAGTCAC\n>r2\nAGATCGGAAGAGCGTCGTGTAGGGAAAGAGTGTA\n"


def versions(trim: bool) -> dict[str, str]:
    """Of the programs that are needed. If one is missing, an error says how to get it."""
    needed = {"kallisto": ["kallisto", "version"]}
    if trim:
        needed["trimmomatic"] = [*_trimmomatic(), "-version"]
    if missing := [name for name, command in needed.items() if not which(command[0])]:
        raise FileNotFoundError(
            f"This needs {' and '.join(missing)} on the PATH. On Debian or Ubuntu: "
            f"`sudo apt install {' '.join(missing)}`. With conda: "
            f"`conda install -c conda-forge -c bioconda {' '.join(missing)}`."
        )
    said = (subprocess.run(command, capture_output=True, text=True) for command in needed.values())
    return {name: done.stdout.strip() for name, done in zip(needed, said, strict=True)}


def make_index(transcriptome: Path, index: Path) -> None:
    _run(["kallisto", "index", "-i", index.name, transcriptome.absolute()], index.parent)


def trim_reads(
    reads: tuple[Path, ...], adapters: bytes, work: Path, threads: int
) -> tuple[Path, ...]:
    """The pairs of which both reads are left."""
    (work / "adapters.fa").write_bytes(adapters)
    r1, r2 = work / "r1.fastq.gz", work / "r2.fastq.gz"
    options = ["-threads", str(threads), "-phred33"]
    said = _run(
        [*_trimmomatic(), *options, *reads, r1, os.devnull, r2, os.devnull, *TRIMMING], work
    )
    if "Exception" in said or "Completed successfully" not in said:  # it exits with 0 all the same
        raise OSError(f"Trimmomatic failed: {_ending(said)}")
    if "Both Surviving: 0 " in said:
        raise ValueError("Trimming left no pair. For reads of under 36 bases, use --no-trim.")
    return r1, r2


def count_reads(reads: tuple[Path, ...], index: Path, work: Path, threads: int) -> None:
    """Leaves abundance.tsv and run_info.json in `work`."""
    _run(
        ["kallisto", "quant", "--plaintext", "-i", index, "-t", str(threads), "-o", ".", *reads],
        work,
    )


def _trimmomatic() -> list[str]:
    """Debian and conda name it differently."""
    return ["TrimmomaticPE"] if which("TrimmomaticPE") else ["trimmomatic", "PE"]


def _run(command: list[str | Path], folder: Path) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    said = done.stdout + done.stderr
    if "no reads pseudoaligned" in said:
        raise ValueError("No read matches a transcript. Is the transcriptome of this species?")
    if done.returncode:
        raise OSError(f"{command[0]} ended with status {done.returncode}: {_ending(said)}")
    return said


def _ending(said: str) -> str:
    lines = [line for line in said.splitlines() if line.strip() and not line.startswith("\tat ")]
    return " ".join(lines[-3:])
