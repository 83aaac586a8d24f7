"""Quantifies each sample that is not done yet, and gathers them all into tables."""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from radlib import checksums
from radlib.cohorts.saving import write_sheet
from radlib.omics.reads import programs
from radlib.omics.reads.genes import genes_of
from radlib.omics.reads.samples import count_pairs, read_samples
from radlib.outputs import check_replaceable, is_own, output_file, output_folder, own_files

MATRICES = {"counts.csv": "est_counts", "tpm.csv": "tpm"}
SUMMARY, ABUNDANCE, PROVENANCE = "samples.csv", "abundance.tsv", "provenance.json"


@dataclass(frozen=True)
class Quantified:
    """`samples` has each one's numbers of pairs. `geneless` counts transcripts with no gene."""

    samples: pd.DataFrame
    rows: int
    geneless: int
    reused: int


def quantify(
    table: Path,
    transcriptome: Path,
    out: Path,
    *,
    genes: Path | None = None,
    trim: bool = True,
    adapters: Path | None = None,
    threads: int = 1,
    force: bool = False,
    track: Callable[[Iterable[Any], int], Iterable[Any]] = lambda samples, total: samples,
) -> Quantified:
    """Writes counts.csv, tpm.csv and samples.csv in `out`, once every sample is done."""
    samples, out = read_samples(table), out.absolute()
    if adapters and not trim:
        raise ValueError("Give --adapters or --no-trim, not both.")
    clipped = adapters.read_bytes() if adapters else programs.TRUSEQ
    if not clipped.startswith(b">"):
        raise ValueError(f"{adapters} is not a FASTA file.")
    if any((out / name).resolve() == table.resolve() for name in (*MATRICES, SUMMARY)):
        raise ValueError(f"{table} would be written over. Name another folder with --out.")
    homes = {sample.name: out / "kallisto" / sample.name for sample in samples}
    written = [out / name for name in (*MATRICES, SUMMARY)]
    check_replaceable([*written, *(home / ABUNDANCE for home in homes.values())], force)
    gene_of = genes_of(transcriptome, genes)
    versions, fasta = programs.versions(trim), checksums.of_path(transcriptome)
    method = {
        "programs": versions,
        "transcriptome_sha256": fasta,
        "trimming": [*programs.TRIMMING, clipped.decode("latin-1")] if trim else [],
    }
    index = out / f"transcriptome-{checksums.of_value([versions['kallisto'], fasta])[:12]}.idx"

    failures, reused = [], 0
    for sample in track(samples, len(samples)):
        made_from = method | {"reads_sha256": list(map(checksums.of_path, sample.reads))}
        if _is_done(homes[sample.name], made_from):
            reused += 1
            continue
        if not is_own(index):
            with _scratch(out) as work, output_file(index, force=True) as draft:
                programs.make_index(transcriptome, work / "index")
                (work / "index").replace(draft)
        try:
            pairs = count_pairs(*sample.reads)
            with _scratch(out) as work:
                reads = sample.reads
                if trim:
                    reads = programs.trim_reads(reads, clipped, work, threads)
                programs.count_reads(reads, index, work, threads)
                _keep(work, homes[sample.name], pairs, made_from, force)
        except (ValueError, OSError) as error:
            failures.append(f"{sample.name}: {error}")
    if failures:
        lines = [f"{len(failures)} of {len(samples)} samples failed:", *failures]
        kept = "\nThe others are kept. Mend these, or take their rows out, and run it again."
        raise ValueError("\n  ".join(lines) + kept * (len(failures) < len(samples)))

    tables = _gathered(homes, gene_of)
    for name, gathered in tables.items():
        with output_file(out / name, force) as draft:
            write_sheet(gathered, draft)
    geneless = list(gene_of.values()).count(None)
    return Quantified(tables[SUMMARY], len(tables["tpm.csv"]), geneless, reused)


@contextmanager
def _scratch(out: Path) -> Iterator[Path]:
    """Trimmed reads are large, so they lie beside the output, and the next run clears them."""
    work = out / ".quantifying"
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    try:
        yield work
    finally:
        shutil.rmtree(work, ignore_errors=True)


def _is_done(home: Path, made_from: dict[str, Any]) -> bool:
    whole = is_own(home / ABUNDANCE) and is_own(home / PROVENANCE)
    return whole and json.loads((home / PROVENANCE).read_bytes())["made_from"] == made_from


def _keep(work: Path, home: Path, pairs: int, made_from: dict[str, Any], force: bool) -> None:
    run = json.loads((work / "run_info.json").read_bytes(), strict=False)
    counts = {
        "read": pairs,
        "after_trimming": run["n_processed"],
        "aligned": run["n_pseudoaligned"],
    }
    # A kill between the two files' moves must not leave an old record beside new counts.
    for file in own_files(home):
        file.unlink()
    with output_folder(home, force) as draft:
        shutil.move(work / ABUNDANCE, draft)
        facts = {"pairs": counts, "made_from": made_from}
        (draft / PROVENANCE).write_text(json.dumps(facts, indent=1) + "\n")


def _gathered(homes: dict[str, Path], gene_of: dict[str, str | None]) -> dict[str, pd.DataFrame]:
    by_gene, summary = {}, []
    for name, home in homes.items():
        found = pd.read_csv(home / ABUNDANCE, sep="\t", converters={"target_id": str})
        genes = found["target_id"].map(lambda transcript: gene_of.get(transcript) or transcript)
        by_gene[name] = found.groupby(genes.rename("gene"))[list(MATRICES.values())].sum()
        summary.append({"sample_id": name} | json.loads((home / PROVENANCE).read_bytes())["pairs"])
    both = pd.concat(by_gene, axis=1).round(6)
    matrices = {
        file: both.xs(unit, axis=1, level=1).reset_index() for file, unit in MATRICES.items()
    }
    return matrices | {SUMMARY: pd.DataFrame(summary)}
