"""A thread for one own method, so that no other pane waits for it."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from bayeslens.engine.denoising.compare.results import Failure, Request, Result, ResultKey
from bayeslens.gui.widgets.bridge import JobRunner

if TYPE_CHECKING:
    from bayeslens.engine.denoising.compare.comparison import Comparison
    from bayeslens.engine.denoising.compare.own.method import OwnMethod

_SPARE_RESULTS = 3


class Lane:
    def __init__(
        self, method: "OwnMethod", runner: JobRunner, receive: Callable[[Result | Failure], None]
    ) -> None:
        self.method, self.runner, self._receive = method, runner, receive
        self._comparison = cache(_new_comparison)
        self._asked: ResultKey | None = None
        #: Set by the lane's thread: what it works on, and since when.
        self._running: tuple[ResultKey | None, float] = None, 0.0

    @property
    def running_seconds(self) -> float:
        return time.monotonic() - self._running[1] if self.runner.busy and self._running[0] else 0.0

    def ask(self, request: Request) -> None:
        """`request` has this one method. A step of a drag waits for the running one; anything else replaces it."""
        key, comparison = request.key(request.methods[0]), self._comparison
        if key == self._asked and (request.preview or not self.runner.busy or self._running[0] == key):
            return
        self._asked, exact = key, replace(request, preview=False, query=None, scores_input=False)

        def work() -> None:
            self._running = key, time.monotonic()
            try:
                comparison().run(exact)
            finally:
                self._running = None, 0.0

        self.runner.submit(
            work,
            on_partial=lambda value: value.key.method and self._receive(value),
            on_error=lambda message: self._receive(Failure(key, message)),
            interrupt=not request.preview,
        )

    def cancel(self) -> None:
        """The code stays loaded, and a call that is under way may still finish."""
        self._asked = None
        self.runner.cancel()

    def stop(self) -> None:
        self.cancel()
        self.method.stop()


def _new_comparison() -> "Comparison":
    from bayeslens.engine.denoising.compare.comparison import Comparison

    return Comparison(_SPARE_RESULTS)
