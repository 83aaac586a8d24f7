"""Runs a program, and ends it if the process that asked for it dies.

``python supervisor.py PROGRAM ARGUMENT...`` exits with the program's status. Its standard input
is a pipe that the caller holds open. The system closes that pipe however the caller dies, even
by ``kill -9``, and the supervisor then ends the program and everything that the program started.
That includes Java, because the command for Trimmomatic is only a script that starts it.
"""

import os
import subprocess
import sys
from contextlib import suppress
from threading import Thread

import psutil


def _end_with_descendants(process: psutil.Process) -> None:
    """Kill a process and all below it. Each is paused first, so that it can start no more."""
    with suppress(psutil.NoSuchProcess):
        process.suspend()
        for child in process.children():
            _end_with_descendants(child)
        process.kill()


def _end_when_input_closes(process: psutil.Process) -> None:
    """Wait until the caller's end of the pipe is closed, and then end the process."""
    os.read(sys.stdin.fileno(), 1)
    _end_with_descendants(process)


def _supervise(command: list[str]) -> int:
    """Run the command, and return its exit status."""
    program = psutil.Popen(command, stdin=subprocess.DEVNULL)
    Thread(target=_end_when_input_closes, args=[program], daemon=True).start()
    try:
        return int(program.wait())
    except KeyboardInterrupt:
        _end_with_descendants(program)
        return 1


if __name__ == "__main__":
    status = _supervise(sys.argv[1:])
    # As a shell does, report an end by signal N as 128 + N.
    sys.exit(status if status >= 0 else 128 - status)
