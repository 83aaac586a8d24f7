"""Gene expression in, activity scores out.

`own_tumours` and `public_tumours` pair patients with their expression, and `read_gene_sets` reads
the genes of each pathway, transcription factor and signature. `activity_table` then scores every
set in every tumour. Tables of expression have a row for each tumour and a column for each gene.
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
