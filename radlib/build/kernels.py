"""Lets papermill take its kernels from the nursery."""

import ast
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

import psutil
from jupyter_client import AsyncKernelManager, LocalProvisioner

from radlib.build.jobs import Folders
from radlib.build.parameters import imports_of

# Known to start no thread and hold no device, and so safe to import before a fork.
SHARED = {"radlib", "SimpleITK", "skimage", "matplotlib", "seaborn", "numpy", "pandas", "scipy"}
SHARED |= {"pingouin", "sklearn", "statsmodels"}
THREAD_SETTINGS = (
    "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
)
Kernels = Callable[[Path], type]
PARSING = Lock()  # Python 3.11 can raise SystemError if two threads are in `ast.parse` at once


@contextmanager
def kernels(folders: Folders, cores: int = 1) -> Iterator[Kernels]:
    """Gives a function from a notebook to its kernel manager. Each kernel may use `cores`."""
    environment = {
        **os.environ,
        **dict.fromkeys(THREAD_SETTINGS, "1"),  # cores go to notebooks and cases, not to threads
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "RADLIB_DATA": str(folders.data or ""),
        "RADLIB_JOBS": str(cores),
        "RADLIB_OUT": str(folders.out),
        "RADLIB_SOURCE": str(folders.source),
    }
    command = [sys.executable, "-P", str(Path(__file__).with_name("nursery.py"))]
    pipe, turn = subprocess.PIPE, Lock()
    nursery: Any = subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment, text=True
    )

    def manager_for(notebook: Path) -> type:
        class Provisioner(LocalProvisioner):
            async def launch_kernel(self, cmd: list[str], **_: Any) -> Any:
                request = json.dumps([self.parent.connection_file, _shared_imports(notebook)])  # type: ignore[union-attr]
                with turn:
                    print(request, file=nursery.stdin, flush=True)
                    self.process = _Kernel(int(nursery.stdout.readline()))
                return self.connection_info

        class Manager(AsyncKernelManager):
            def __init__(self, **settings: Any) -> None:
                super().__init__(**settings)
                self.provisioner = Provisioner(parent=self, kernel_spec=self.kernel_spec)

        return Manager

    with nursery:
        yield manager_for


def _shared_imports(notebook: Path) -> list[str]:
    def package(line: ast.Import | ast.ImportFrom) -> str:
        return (getattr(line, "module", None) or line.names[0].name).partition(".")[0]

    with PARSING:
        lines = [ast.unparse(line) for line in imports_of(notebook) if package(line) in SHARED]
    # Every cache asks for a checksum of radlib's code, which is slow only the first time.
    return [*lines, f"from radlib.checksums import of_code; of_code(text={';'.join(lines)!r})"]


class _Kernel(psutil.Process):
    """The nursery's child, with as much of `Popen` as Jupyter uses."""

    stdin = stdout = stderr = None

    def poll(self) -> int | None:
        try:
            return 0 if self.status() == psutil.STATUS_ZOMBIE else None
        except psutil.NoSuchProcess:
            return 0

    def wait(self, timeout: float | None = None) -> int:
        return 0  # Jupyter has polled until it ended
