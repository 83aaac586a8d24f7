"""Compiling with numba, and keeping the machine code on disk for as long as it holds."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

# By module: its file, and those of the compiled code that it imports.
_SOURCES: dict[Any, set[Path]] = {}


class _Cache(FunctionCache):
    """numba's own fails for ever on a damaged entry."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:
            return self.flush()


def compiled(function: Callable, **options: Any) -> Any:
    """`numba.njit` with a cache, unless no folder can take one.

    Call the result with one set of types only: processes that cache two at once can mix them up.
    """
    # numba names a cache after its function and watches only that function's file, though
    # callees from other files are compiled into it. So their checksum goes into the name.
    sources = b"".join(map(Path.read_bytes, sorted(_sources(function))))
    function.__qualname__ += "_" + hashlib.sha256(sources).hexdigest()[:8]
    dispatcher = numba.njit(**options)(function)
    with suppress(RuntimeError):  # the installation and the home folder are both read-only
        dispatcher._cache = _Cache(function)
    return dispatcher


def compiled_into_callers(function: Callable, **options: Any) -> Any:
    """For what only compiled code calls. It needs no cache of its own."""
    _sources(function)
    return register_jitable(**options)(function)


def _sources(function: Callable) -> set[Path]:
    files = {Path(function.__code__.co_filename)}
    for value in function.__globals__.values():
        files.update(_SOURCES.get(getattr(value, "__module__", None), ()))
    _SOURCES[function.__module__] = files
    return files
