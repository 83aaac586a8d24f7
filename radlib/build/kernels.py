"""The Jupyter kernels that papermill runs a build's notebooks in.

Each notebook gets an ordinary IPython kernel of its own. Such a kernel watches the process that
started it, so it also ends when a build is killed.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from subprocess import DEVNULL, Popen
from threading import Event
from typing import Any

from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager

from radlib.build.jobs import Folders

THREAD_SETTINGS = (
    "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
)
KERNEL_ARGUMENTS = [
    "--HistoryManager.hist_file=:memory:",  # a build stays out of the user's IPython history
    # Importing, drawing and compiling make many objects and little garbage.
    "--IPKernelApp.exec_lines=__import__('gc').set_threshold(100_000)",
]


@contextmanager
def kernel_manager(folders: Folders, cores: int = 1) -> Iterator[type[AsyncKernelManager]]:
    """Set up the kernels of one build, and end any that still run when the build stops.

    Parameters
    ----------
    folders : Folders
        Where the notebooks find the book's source and the data, and where they write.
    cores : int, default 1
        How many processes each notebook may measure its cases in.

    Yields
    ------
    type
        The class to give papermill as ``kernel_manager_class``.
    """
    environment = {
        **os.environ,
        **dict.fromkeys(THREAD_SETTINGS, "1"),  # cores go to notebooks and cases, not to threads
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "RADLIB_DATA": str(folders.data or ""),
        "RADLIB_JOBS": str(cores),
        "RADLIB_OUT": str(folders.out),
        "RADLIB_SOURCE": str(folders.source),
    }
    processes: list[Popen] = []
    stopped = Event()

    class Manager(AsyncKernelManager):
        async def start_kernel(self: Any, **options: Any) -> None:  # type: ignore[override]
            # With no folders to search, "python3" means this Python, and not one that the user
            # has registered with Jupyter under that name.
            self.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
            options |= {"env": environment, "extra_arguments": KERNEL_ARGUMENTS}
            await super().start_kernel(**options, stdout=DEVNULL, stderr=DEVNULL)
            processes.append(self.provisioner.process)
            if stopped.is_set():
                self.provisioner.process.kill()

    try:
        yield Manager
    finally:
        stopped.set()
        for process in processes:  # Ctrl+C does not reach a kernel
            process.kill()
