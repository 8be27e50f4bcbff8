"""The one way that numba kernels are declared."""

import threading
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from bayeslens.engine.jobs import announce

F = TypeVar("F", bound=Callable[..., Any])

# Full fastmath would assume that there is no NaN or infinity.
_OPTIONS = {"nogil": True, "fastmath": {"reassoc", "contract", "nsz", "arcp"}, "error_model": "numpy"}
# _KernelCache reaches into numba, so versions that it has not been tried with get numba's own cache.
_NEWEST_NUMBA_TRIED = (0, 68)


def kernel(function: F) -> F:
    """Compile a serial kernel that releases the GIL; `jobs.parallel_map` spreads it over the cores.

    It may call kernels in its own folder and in `simd`: an edit to any of those compiles it again.
    """
    dispatcher = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # Raised where no folder that numba would cache in is writable.
        if numba.version_info.short <= _NEWEST_NUMBA_TRIED:
            dispatcher._cache = _KernelCache(function)
        else:
            dispatcher.enable_caching()
    return cast(F, dispatcher)


def inlined(function: F) -> F:
    """Compile a small helper into each kernel that calls it, so that the caller's loop can be vectorised."""
    return cast(F, numba.njit(inline="always", **_OPTIONS)(function))


def work_clock() -> float:
    """Seconds, on a clock that stands still while kernels are compiled or loaded."""
    return _pauses.now()


class _Pauses(event.Listener):
    def __init__(self) -> None:
        self._total = self._since = 0.0
        self._depth, self._lock = 0, threading.Lock()

    def now(self) -> float:
        with self._lock:
            return (self._since if self._depth else time.perf_counter()) - self._total

    def on_start(self, _: object) -> None:
        with self._lock:
            self._depth += 1
            if self._depth == 1:
                self._since = time.perf_counter()

    def on_end(self, _: object) -> None:
        with self._lock:
            if self._depth == 1:
                self._total += time.perf_counter() - self._since
            self._depth = max(0, self._depth - 1)


class _Announcer(event.Listener):
    def on_start(self, _: object) -> None:
        announce("Compiling, on the first run only")

    def on_end(self, _: object) -> None:
        pass


_pauses = _Pauses()
event.register("numba:compiler_lock", _pauses)
event.register("numba:compile", _Announcer())


class _KernelCache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba would first import its whole compiler and SciPy, which takes longer than most commands."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """numba watches the kernel's own file only, so an upgrade could leave it with stale helpers."""
        folder = Path(self._py_func.__code__.co_filename).parent
        return super()._index_key(signature, codegen), _kernel_sources(folder)


@cache
def _kernel_sources(folder: Path) -> int:
    sources = [
        path.read_bytes() for path in (*sorted(folder.glob("*.py")), Path(__file__).with_name("simd.py"))
    ]
    return zlib.crc32(b"".join(source for source in sources if b"@kernel" in source or b"@inlined" in source))
