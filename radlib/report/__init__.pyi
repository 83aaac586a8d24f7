from . import plots
from .claims import claims_table, draw_headlines, summarise_paper
from .examination import real_examination
from .files import out_folder, output_file, source_folder, versions
from .findings import HEADLINE_CAPTION, Findings
from .ledger import LEDGER_COLUMNS, read_ledger
from .lessons import (
    against,
    as_text,
    draw_counts,
    draw_grid,
    draw_variants,
    interval,
    listed,
    side_by_side,
)
from .papers import Paper, chapters, paper
from .records import Finding, Record, recorded
from .run import Run, start
from .show import OWN_DATA, PLAIN, PUBLISHED, SIMULATED, Show, escape, real_data
from .style import COLOURS, use_style

__all__ = [
    "COLOURS",
    "HEADLINE_CAPTION",
    "LEDGER_COLUMNS",
    "OWN_DATA",
    "PLAIN",
    "PUBLISHED",
    "SIMULATED",
    "Finding",
    "Findings",
    "Paper",
    "Record",
    "Run",
    "Show",
    "against",
    "as_text",
    "chapters",
    "claims_table",
    "draw_counts",
    "draw_grid",
    "draw_headlines",
    "draw_variants",
    "escape",
    "interval",
    "listed",
    "out_folder",
    "output_file",
    "paper",
    "plots",
    "read_ledger",
    "real_data",
    "real_examination",
    "recorded",
    "side_by_side",
    "source_folder",
    "start",
    "summarise_paper",
    "use_style",
    "versions",
]
