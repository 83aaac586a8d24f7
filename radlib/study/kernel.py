"""An IPython extension for the kernel that runs a study's notebook.

papermill hands back an error only as text. Whether it is a refusal of the user's input, which needs
no traceback, is therefore decided here, where the exception is still an object.
"""

import gc
import os
from pathlib import Path
from typing import Any

REFUSAL_FILE = "RADLIB_REFUSAL_FILE"  # the environment variable that says where to write


def load_ipython_extension(shell: Any) -> None:
    """Prepare the kernel. IPython calls this as it starts.

    Parameters
    ----------
    shell : InteractiveShell
        The kernel's shell.
    """
    gc.set_threshold(100_000)  # or a quarter of the time that imports take goes on collecting
    shell.events.register("post_run_cell", _keep_refusal)


def _keep_refusal(result: Any) -> None:
    """Write down the message of an error that the command line would show without a traceback."""
    if isinstance(result.error_in_exec, ValueError | OSError):
        Path(os.environ[REFUSAL_FILE]).write_text(str(result.error_in_exec), "utf-8")
