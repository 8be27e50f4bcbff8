"""A clock for the times that users see, which should not count a first run's compiling against a method."""

import threading
import time

from numba.core import event


def work_clock() -> float:
    """Seconds, on a clock that stands still while any thread compiles or loads a kernel."""
    return _pauses.now()


class _Pauses(event.Listener):
    """Adds up the time for which numba's compiler lock is held or waited for."""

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


_pauses = _Pauses()
event.register("numba:compiler_lock", _pauses)
