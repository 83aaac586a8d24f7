"""The functions from radlib's lower layers with which a page finds, writes and describes files.

They are gathered here so that notebooks can import them from `radlib.report`.
"""

from radlib.checksums import versions
from radlib.folders import out_folder, source_folder
from radlib.outputs import output_file

__all__ = ["out_folder", "output_file", "source_folder", "versions"]
