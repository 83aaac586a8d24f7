"""The notebooks import these names from here until they import them from `radlib.omics`."""

from radlib.omics.expression_files import read_reference
from radlib.omics.tumours import NotSequencedError, own_tumours, public_tumours

__all__ = ["NotSequencedError", "own_tumours", "public_tumours", "read_reference"]
