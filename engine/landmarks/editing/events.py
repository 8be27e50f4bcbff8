"""How the editing state tells a window that it has changed."""

from collections.abc import Callable
from typing import Generic, ParamSpec

P = ParamSpec("P")


class Event(Generic[P]):
    """Calls its listeners at once, on the calling thread, in the order in which they were connected."""

    def __init__(self) -> None:
        self._listeners: list[Callable[P, object]] = []

    def connect(self, listener: Callable[P, object]) -> None:
        self._listeners.append(listener)

    def emit(self, *values: P.args, **named: P.kwargs) -> None:
        for listener in self._listeners:
            listener(*values, **named)
