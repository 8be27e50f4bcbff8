"""Progress, partial results and cancellation.

Engine functions take no progress argument. They call `checkpoint`, `report` and `publish`, which reach the
job that the calling thread works for, and do nothing where there is none. Any thread may call them.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class Cancelled(Exception):
    """Unwinds a job whose result is no longer wanted."""


@dataclass(frozen=True, eq=False)
class Job:
    """Listens to a piece of work, and can stop it.

    The listeners are called on whichever threads do the work, several at once. Any thread may set `cancelled`.
    """

    on_progress: Callable[[float, str], None] = lambda fraction, text: None
    on_partial: Callable[[Any], None] = lambda value: None
    cancelled: threading.Event = field(default_factory=threading.Event)

    def run(self, work: Callable[[], R]) -> R:
        """Do `work` on the calling thread, as this job."""
        with assigned(_stage, _Stage(self)):
            checkpoint()
            return work()


@dataclass(frozen=True)
class _Stage:
    """The part of a job's progress bar, from `start` to `start` + `width`, that the running code fills."""

    job: Job
    start: float = 0.0
    width: float = 1.0
    text: str = ""
    keep_text: bool = False

    def label(self, text: str) -> str:
        return self.text if self.keep_text else text or self.text


_stage: ContextVar[_Stage | None] = ContextVar("stage", default=None)


@contextmanager
def assigned(variable: ContextVar[Any], value: object) -> Iterator[None]:
    """Give a context variable a value inside the block."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def checkpoint() -> None:
    """Raise `Cancelled` if the current job was cancelled."""
    current = _stage.get()
    if current and current.job.cancelled.is_set():
        raise Cancelled


def report(fraction: float, text: str = "") -> None:
    """Say how much of the current stage is done, from 0 to 1. Also a checkpoint."""
    checkpoint()
    current = _stage.get()
    if current and current.width > 0:
        current.job.on_progress(current.start + current.width * fraction, current.label(text))


def announce(text: str) -> None:
    """Say what holds the current stage up. Not a checkpoint."""
    if current := _stage.get():
        current.job.on_progress(current.start, text)


def publish(value: object) -> None:
    """Hand a partial result to whoever started the job. Also a checkpoint."""
    checkpoint()
    if current := _stage.get():
        current.job.on_partial(value)


@contextmanager
def stage(start: float, end: float, text: str = "", *, keep_text: bool = False) -> Iterator[None]:
    """Make progress inside the block fill only `start` to `end` of the enclosing stage.

    With `keep_text`, the stages inside do not replace `text` with their own.
    """
    outer = _stage.get()
    inner = outer and _Stage(
        outer.job,
        outer.start + outer.width * start,
        outer.width * (end - start),
        outer.label(text),
        keep_text or outer.keep_text,
    )
    with assigned(_stage, inner):
        report(0.0)
        yield


def silent() -> AbstractContextManager[None]:
    """A stage that takes no part of the progress bar."""
    return stage(0, 0)


def in_stages(items: Sequence[T], text: str = "") -> Iterator[tuple[T, AbstractContextManager[None]]]:
    """Pair each item with an equal `stage`: ``for item, step in in_stages(items): with step: ...``"""
    for index, item in enumerate(items):
        yield item, stage(index / len(items), (index + 1) / len(items), text)
