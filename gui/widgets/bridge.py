"""The one bridge from the engine's jobs to Qt's signals."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import guarding_new_files
from bayeslens.engine.jobs import Cancelled, Job, LatestOnlyExecutor

R = TypeVar("R")

# Progress with an unchanged text is passed on no more often than this.
_PROGRESS_SECONDS = 0.05


class JobRunner(QObject):
    """Runs work on one background thread and calls back on the GUI thread. The newest request wins.

    Only the GUI thread may call its methods, and its signals are emitted there.
    """

    progressed = Signal(float, str)
    busy_changed = Signal(bool)
    failed = Signal(str)
    _posted = Signal(int, object)

    def __init__(self, name: str, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.busy = False
        self._executor = LatestOnlyExecutor(name)
        self._newest = 0
        self._oldest_wanted = 0
        self._closed = False
        self._last_progress = (0.0, "")
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def submit(
        self,
        work: Callable[[], R],
        on_result: Callable[[R], object] | None = None,
        *,
        on_partial: Callable[[Any], object] | None = None,
        on_error: Callable[[str], object] | None = None,
        interrupt: bool = True,
        text: str = "",
    ) -> None:
        """Run `work`, which must touch no widget, in place of any request that still waits.

        With `interrupt` the running request is cancelled and nothing more is heard of it. Without, it finishes
        and reports first, which keeps results coming during a drag. `on_partial` gets what `work` hands to
        `jobs.publish`. Bad input goes to `on_error`, or else to `failed`.
        """
        if self._closed:
            return
        self._newest += 1
        number = self._newest
        if interrupt:
            self._oldest_wanted = number

        def post(callback: Callable[..., object] | None, *values: object) -> None:
            if callback:
                self._posted.emit(number, partial(callback, *values))

        def show_progress(fraction: float, label: str) -> None:
            now, (last_time, last_label) = time.monotonic(), self._last_progress
            if now - last_time > _PROGRESS_SECONDS or label != last_label:
                self._last_progress = now, label
                post(self.progressed.emit, fraction, label or text)

        job = Job(show_progress, partial(post, on_partial))

        def task() -> None:
            try:
                with guarding_new_files():
                    post(on_result, job.run(work))
            except Cancelled:
                pass
            except BayesLensError as error:
                post(on_error or self.failed.emit, str(error))
            except MemoryError:
                post(on_error or self.failed.emit, "There is not enough memory for this job.")
            except Exception as error:
                post(_raise, error)
            finally:
                post(self._finish, number)

        self._executor.submit(job, task, interrupt=interrupt)
        if not self.busy:
            self._set_busy(True)
            self.progressed.emit(0.0, text)

    def cancel(self) -> None:
        """Nothing more is heard of any request so far."""
        self._oldest_wanted = self._newest + 1
        self._executor.cancel()
        self._set_busy(False)

    def close(self) -> None:
        """Cancel, and wait for the thread to end."""
        self._closed = True
        self.cancel()
        self._executor.close()

    def _deliver(self, number: int, callback: Callable[[], object]) -> None:
        if number >= self._oldest_wanted:
            callback()

    def _finish(self, number: int) -> None:
        if number == self._newest:
            self._set_busy(False)

    def _set_busy(self, busy: bool) -> None:
        if busy != self.busy:
            self.busy = busy
            self.busy_changed.emit(busy)


def _raise(error: Exception) -> None:
    """A fault of ours is raised again on the GUI thread, where the exception hook logs and shows it."""
    raise error
