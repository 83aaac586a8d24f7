"""`radlib quantify`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from radlib.cli.options import Force, Jobs

commands = typer.Typer()


@commands.command()
def quantify(
    table: Annotated[Path, Argument(help="A table of case_id, r1 and r2, as CSV or Excel.")],
    transcriptome: Annotated[Path, Option(metavar="FILE", help="The transcripts, as FASTA.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for counts.csv and tpm.csv.")],
    genes: Annotated[
        Path | None,
        Option(metavar="FILE", help="A table of transcript and gene, if the FASTA names none."),
    ] = None,
    trim: Annotated[bool, Option(help="Run Trimmomatic first.")] = True,
    adapters: Annotated[
        Path | None, Option(metavar="FILE", help="Adapters as FASTA, in place of TruSeq's.")
    ] = None,
    phred: Annotated[
        int | None,
        Option(metavar="33|64", help="The offset of the base qualities. By default, detected."),
    ] = None,
    jobs: Jobs = None,
    force: Force = False,
) -> None:
    """Turn paired RNA-seq reads into counts and TPM by gene."""
    from radlib.omics.reads.run import quantify as run

    done = run(
        table,
        transcriptome,
        out,
        genes=genes,
        trim=trim,
        adapters=adapters,
        phred=phred,
        threads=jobs or 1,
        force=force,
    )
    if done.geneless:
        print(f"{done.geneless:,} transcripts name no gene, and keep their ids. See --genes.")
    pairs = done.samples.set_index("sample_id")
    aligned = pairs["aligned"] / pairs["read"]
    print(
        f"Wrote counts.csv, tpm.csv and samples.csv in {out}: {done.rows:,} rows for "
        f"{len(aligned)} samples, {done.reused} of them from an earlier run. The lowest share of "
        f"pairs aligned is {aligned.min():.0%}, in {aligned.idxmin()}."
    )
