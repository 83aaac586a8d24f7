"""Runs Jupyter Book in a process of its own: ``python rendering.py FOLDER BUILD_PID``."""

import atexit
import gc
import os
import sys
from threading import Thread

import psutil


def _end_with(build: psutil.Process) -> None:
    """End this process when the build has ended, even if the build was killed."""
    build.wait()
    os._exit(1)


if __name__ == "__main__":
    folder, build_pid = sys.argv[1:]
    Thread(target=_end_with, args=[psutil.Process(int(build_pid))], daemon=True).start()
    gc.disable()  # the pages' trees are large, and none of them is garbage
    atexit.register(gc.freeze)

    from jupyter_book.cli.main import main

    main(["build", folder, "--warningiserror", "--keep-going", "-q"])
