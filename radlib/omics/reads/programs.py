"""Calls Trimmomatic and kallisto."""

import os
import subprocess
import sys
from pathlib import Path
from shutil import which
from typing import NamedTuple

from radlib.omics.reads import supervisor
from radlib.omics.reads.fastq import phred_offset

# The trimming of quanTIseq, the pipeline that the radiogenomics paper used. Its `8:true` is ours:
# without it, a user's file of palindrome adapters would lose each pair that it clips.
TRIMMING = ("ILLUMINACLIP:adapters.fa:2:30:10:8:true", "LEADING:20", "TRAILING:20", "MINLEN:36")
# What a read runs into at the end of a short fragment, in Illumina's TruSeq libraries.
TRUSEQ = b">r1\nAGATCGGAAGAGCACACGTCTGAACTCCAGTCAC\n>r2\nAGATCGGAAGAGCGTCGTGTAGGGAAAGAGTGTA\n"


class _Finished(NamedTuple):
    """A program's exit status, and all that it printed."""

    status: int
    log: str


def versions(trim: bool) -> dict[str, str]:
    """Find the versions of the programs that are needed, or say how to install them.

    Parameters
    ----------
    trim : bool
        Whether Trimmomatic is needed as well as kallisto.

    Returns
    -------
    dict
        Each program's own statement of its version, by the program's name.
    """
    commands = {"kallisto": ["kallisto", "version"]}
    if trim:
        commands["trimmomatic"] = [*_trimmomatic(), "-version"]
    if missing := [name for name, command in commands.items() if not which(command[0])]:
        raise FileNotFoundError(
            f"This needs {' and '.join(missing)} on the PATH. On Debian or Ubuntu: "
            f"`sudo apt install {' '.join(missing)}`. With conda: "
            f"`conda install -c conda-forge -c bioconda {' '.join(missing)}`."
        )
    return {
        name: subprocess.run(command, capture_output=True, text=True).stdout.strip()
        for name, command in commands.items()
    }


def make_index(transcriptome: Path, index: Path) -> None:
    """Build kallisto's index of a transcriptome.

    Parameters
    ----------
    transcriptome : Path
        The transcripts, as FASTA.
    index : Path
        The file to write.
    """
    _kallisto(["index", "-i", index.name, transcriptome.absolute()], index.parent)


def trim_reads(
    reads: tuple[Path, ...], adapters: bytes, folder: Path, threads: int, phred: int | None
) -> tuple[tuple[Path, ...], int]:
    """Clip adapters and poor bases from a pair of files with Trimmomatic.

    Parameters
    ----------
    reads : tuple of Path
        The FASTQ files of the first and second reads.
    adapters : bytes
        The adapters' sequences, as FASTA.
    folder : Path
        Where the trimmed reads are written.
    threads : int
        How many threads Trimmomatic may use.
    phred : {33, 64} or None
        The offset of the base qualities, or None to detect it.

    Returns
    -------
    trimmed : tuple of Path
        The two files of the pairs that keep both of their reads.
    phred : int
        The offset with which the qualities were read.
    """
    (folder / "adapters.fa").write_bytes(adapters)
    trimmed = folder / "r1.fastq.gz", folder / "r2.fastq.gz"
    command = [*_trimmomatic(), "-threads", str(threads)]
    arguments: list[str | Path] = [
        *reads,
        trimmed[0],
        os.devnull,
        trimmed[1],
        os.devnull,
        *TRIMMING,
    ]

    if phred is not None:
        finished = _run([*command, f"-phred{phred}", *arguments], folder)
    else:
        finished = _run([*command, *arguments], folder)
        # Trimmomatic looks only at the first reads. It is certain of Phred+33, but it gives up if
        # they have no poor base, or takes very good ones for Phred+64. All the reads then decide.
        phred = 33 if "detected as phred33" in finished.log else phred_offset(reads)
        if f"detected as phred{phred}" not in finished.log:
            finished = _run([*command, f"-phred{phred}", *arguments], folder)

    # After an exception in one of its threads, it still exits with 0.
    if "Exception" in finished.log or "Completed successfully" not in finished.log:
        raise OSError(f"Trimmomatic failed: {_last_lines(finished.log)}")
    if "Both Surviving: 0 " in finished.log:
        raise ValueError(
            f"Trimming left no pair, with the qualities read as Phred+{phred}. For reads of "
            "under 36 bases, use --no-trim."
        )
    return trimmed, phred


def count_reads(reads: tuple[Path, ...], index: Path, folder: Path, threads: int) -> None:
    """Estimate each transcript's abundance with kallisto.

    Parameters
    ----------
    reads : tuple of Path
        The FASTQ files of the first and second reads.
    index : Path
        The file that `make_index` wrote.
    folder : Path
        Where ``abundance.tsv`` and ``run_info.json`` are written.
    threads : int
        How many threads kallisto may use.
    """
    _kallisto(["quant", "--plaintext", "-i", index, "-t", str(threads), "-o", ".", *reads], folder)


def _trimmomatic() -> list[str]:
    """Return the command for paired reads, which Debian and conda name differently."""
    return ["TrimmomaticPE"] if which("TrimmomaticPE") else ["trimmomatic", "PE"]


def _kallisto(arguments: list[str | Path], folder: Path) -> None:
    """Run kallisto, and raise an error if it fails."""
    status, log = _run(["kallisto", *arguments], folder)
    if "no reads pseudoaligned" in log:
        raise ValueError("No read matches a transcript. Is the transcriptome of this species?")
    if status:
        raise OSError(f"kallisto ended with status {status}: {_last_lines(log)}")


def _run(command: list[str | Path], folder: Path) -> _Finished:
    """Run a program under the supervisor, so that it cannot outlive this process."""
    with subprocess.Popen(
        [sys.executable, "-P", supervisor.__file__, *command],
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        # `communicate` would close the supervisor's input, which tells it to end the program.
        assert process.stdout is not None
        log = process.stdout.read()
        return _Finished(process.wait(), log)


def _last_lines(log: str) -> str:
    """Return the end of a log, without Java's stack trace."""
    lines = [line for line in log.splitlines() if line.strip() and not line.startswith("\tat ")]
    return " ".join(lines[-3:])
