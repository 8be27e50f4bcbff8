"""Spreading one job over the cores. Any thread may call these, and the work inherits its job and its limits."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, TypeVar

from bayeslens.engine.errors import require_integer
from bayeslens.engine.jobs.progress import assigned, report, silent
from bayeslens.engine.runtime import single_blas_thread

T = TypeVar("T")
R = TypeVar("R")

_MAX_THREADS = 1024
# Several jobs share the pool, and `use_threads` may ask for more threads than there are cores.
_LEAST_POOL_SIZE = 8

_threads: ContextVar[int | None] = ContextVar("threads", default=None)


def thread_count() -> int:
    """How many threads `parallel_map` uses here."""
    return _threads.get() or _core_count()


@contextmanager
def use_threads(count: int) -> Iterator[None]:
    """Limit the work inside the block to `count` threads. Results are the same for any count."""
    require_integer("The number of threads", count, 1, _MAX_THREADS)
    with assigned(_threads, count):
        yield


def parallel_map(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Apply `function` to the items on all cores, with progress and cancellation; results come in order.

    The caller works too and never waits for a worker that has not started, so jobs cannot starve each other.
    Calls made from inside `function` run serially.
    """
    pending = list(items)
    results: list[Any] = [None] * len(pending)
    indices, finished = iter(range(len(pending))), iter(range(1, len(pending) + 1))
    failed = threading.Event()
    worker_count = min(thread_count(), len(pending)) - 1

    def work() -> None:
        try:
            for index in indices:
                if failed.is_set():
                    return
                with silent(), assigned(_threads, 1):
                    results[index] = function(pending[index])
                report(next(finished) / len(pending))
        except BaseException:
            failed.set()
            raise

    with single_blas_thread():
        if len(pending) == 1:
            return [function(pending[0])]
        workers = [_pool().submit(copy_context().run, work) for _ in range(worker_count)]
        try:
            work()
        finally:
            started = [worker for worker in workers if not worker.cancel()]
            wait(started)
    for worker in started:
        worker.result()
    return results


@cache
def _core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(_core_count(), _LEAST_POOL_SIZE), thread_name_prefix="bayeslens-tiles")


if hasattr(os, "register_at_fork"):  # A forked child has none of the pool's threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)
