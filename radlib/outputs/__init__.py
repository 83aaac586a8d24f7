"""The one writer of outputs. It keeps three promises.

- One run owns an output folder at a time (`locks`).
- A command's files change together or not at all (`writing`, `swap`).
- radlib replaces its own files, and other files only when forced (`listing`).
"""

from radlib.outputs.listing import LIST, check_replaceable, is_own, own_files
from radlib.outputs.locks import FolderInUseError, lock_folder
from radlib.outputs.writing import output_file, output_files, output_folder, whole_file

__all__ = [
    "LIST",
    "FolderInUseError",
    "check_replaceable",
    "is_own",
    "lock_folder",
    "output_file",
    "output_files",
    "output_folder",
    "own_files",
    "whole_file",
]
