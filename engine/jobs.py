"""Threads, cancellation and progress.

Engine functions take no progress argument. They call `checkpoint`, `report` and `publish`, which reach the
job that the calling thread works for, and do nothing where there is none.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import OpenBLASController, ThreadpoolController

from bayeslens.engine.errors import require_integer

T = TypeVar("T")
R = TypeVar("R")


class Cancelled(Exception):
    """Unwinds a job whose result is no longer wanted."""


@dataclass(frozen=True, eq=False)
class Job:
    """Listens to a piece of work, and can stop it. The listeners are called on worker threads."""

    on_progress: Callable[[float, str], None] = lambda fraction, text: None
    on_partial: Callable[[Any], None] = lambda value: None
    cancelled: threading.Event = field(default_factory=threading.Event)

    def run(self, work: Callable[[], R]) -> R:
        with _setting(_scope, _Scope(self)):
            checkpoint()
            return work()


@dataclass(frozen=True)
class _Scope:
    job: Job
    start: float = 0.0
    width: float = 1.0
    text: str = ""
    keep_text: bool = False

    def label(self, text: str) -> str:
        return self.text if self.keep_text else text or self.text


_scope: ContextVar[_Scope | None] = ContextVar("scope", default=None)
_threads: ContextVar[int | None] = ContextVar("threads", default=None)


@contextmanager
def _setting(variable: ContextVar[Any], value: object) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def checkpoint() -> None:
    """Raise `Cancelled` if the current job was cancelled."""
    scope = _scope.get()
    if scope and scope.job.cancelled.is_set():
        raise Cancelled


def report(fraction: float, text: str = "") -> None:
    """Say how much of the current stage is done, from 0 to 1. Also a checkpoint."""
    checkpoint()
    scope = _scope.get()
    if scope and scope.width > 0:
        scope.job.on_progress(scope.start + scope.width * fraction, scope.label(text))


def announce(text: str) -> None:
    """Say what holds the current stage up. Not a checkpoint."""
    if scope := _scope.get():
        scope.job.on_progress(scope.start, text)


def publish(value: object) -> None:
    """Hand a partial result to whoever started the job. Also a checkpoint."""
    checkpoint()
    if scope := _scope.get():
        scope.job.on_partial(value)


@contextmanager
def stage(start: float, end: float, text: str = "", *, keep_text: bool = False) -> Iterator[None]:
    """Make progress inside the block fill only `start` to `end` of the enclosing stage.

    With `keep_text`, the stages inside do not replace `text` with their own.
    """
    outer = _scope.get()
    inner = outer and _Scope(
        outer.job,
        outer.start + outer.width * start,
        outer.width * (end - start),
        outer.label(text),
        keep_text or outer.keep_text,
    )
    with _setting(_scope, inner):
        report(0.0)
        yield


def silent() -> AbstractContextManager[None]:
    """A stage that takes no part of the progress bar."""
    return stage(0, 0)


def in_stages(items: Sequence[T], text: str = "") -> Iterator[tuple[T, Any]]:
    """Pair each item with an equal `stage`: ``for item, step in in_stages(items): with step: ...``"""
    for index, item in enumerate(items):
        yield item, stage(index / len(items), (index + 1) / len(items), text)


def thread_count() -> int:
    """How many threads `parallel_map` uses here."""
    return _threads.get() or _core_count()


@contextmanager
def use_threads(count: int) -> Iterator[None]:
    """Limit the work inside the block to `count` threads. Results are the same for any count."""
    require_integer("The number of threads", count, 1, 1024)
    with _setting(_threads, count):
        yield


def parallel_map(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Apply `function` to the items on all cores, with progress and cancellation; results come in order.

    The caller works too and never waits for a helper that has not started, so jobs cannot starve each other.
    Calls made from inside `function` run serially.
    """
    pending = list(items)
    results: list[Any] = [None] * len(pending)
    indices, finished = iter(range(len(pending))), iter(range(1, len(pending) + 1))
    failed = threading.Event()
    helper_count = min(thread_count(), len(pending)) - 1

    def work() -> None:
        try:
            for index in indices:
                if failed.is_set():
                    return
                with silent(), _setting(_threads, 1):
                    results[index] = function(pending[index])
                report(next(finished) / len(pending))
        except BaseException:
            failed.set()
            raise

    with single_blas_thread():
        if len(pending) == 1:
            return [function(pending[0])]
        helpers = [_pool().submit(copy_context().run, work) for _ in range(helper_count)]
        try:
            work()
        finally:
            started = [helper for helper in helpers if not helper.cancel()]
            wait(started)
    for helper in started:
        helper.result()
    return results


@cache
def _core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool() -> ThreadPoolExecutor:
    # Once a block this large has been freed, glibc stops returning each tile's temporaries to the system, and
    # faulting them in again took a third of a small job's time. No page of it is touched.
    bytes(16 << 20)
    return ThreadPoolExecutor(max(_core_count(), 8), thread_name_prefix="bayeslens-tiles")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


class _BlasLimit:
    """Holds BLAS at one thread while any block asks for it. The limit is process-wide, so blocks are counted."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._limit: Any = None

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if self._holders == 0:
                _let_any_thread_set_limits()
                self._limit = _controller("scipy.linalg" in sys.modules).limit(limits=1, user_api="blas")
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if self._holders == 0:
                    _let_any_thread_set_limits()
                    self._limit.restore_original_limits()
                    _let_any_thread_set_limits()


@cache
def _controller(scipy_is_loaded: bool) -> ThreadpoolController:
    """It finds only the libraries that are loaded, and SciPy brings a second BLAS."""
    import numpy  # noqa: F401

    return ThreadpoolController()


def _let_any_thread_set_limits() -> None:
    """From version 3.8, threadpoolctl ignores all threads but the first that set a limit."""
    if hasattr(OpenBLASController, "clear_controlling_thread"):
        OpenBLASController.clear_controlling_thread(force=True)


single_blas_thread = _BlasLimit()


class Lane:
    """One background thread on which the newest request wins."""

    def __init__(self, name: str) -> None:
        self._executor = ThreadPoolExecutor(1, thread_name_prefix=f"bayeslens-{name}")
        self._lock = threading.Lock()
        self._waiting: tuple[Job, Callable[[], None]] | None = None
        self._running: Job | None = None

    def submit(self, job: Job, task: Callable[[], None], *, interrupt: bool = True) -> None:
        """Replace the waiting task, if any. With `interrupt`, also cancel the running one."""
        with self._lock:
            if interrupt and self._running:
                self._running.cancelled.set()
            self._waiting = job, task
        self._executor.submit(self._run_newest)

    def cancel(self) -> None:
        with self._lock:
            self._waiting = None
            if self._running:
                self._running.cancelled.set()

    def close(self) -> None:
        """Cancel everything and wait until the thread has ended."""
        self.cancel()
        self._executor.shutdown(cancel_futures=True)

    def _run_newest(self) -> None:
        with self._lock:
            if self._waiting is None:
                return
            (self._running, task), self._waiting = self._waiting, None
        task()
