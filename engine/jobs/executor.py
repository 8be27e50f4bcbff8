"""A background thread for requests that go stale, such as those of a slider."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from bayeslens.engine.jobs.progress import Job


class LatestOnlyExecutor:
    """Runs one task at a time on a thread of its own. Of the tasks that wait, only the latest is ever run.

    Any thread may call `submit` and `cancel`, and any but the executor's own may call `close`.
    """

    def __init__(self, name: str) -> None:
        self._executor = ThreadPoolExecutor(1, thread_name_prefix=f"bayeslens-{name}")
        self._lock = threading.Lock()
        self._waiting: tuple[Job, Callable[[], None]] | None = None
        self._running: Job | None = None

    def submit(self, job: Job, task: Callable[[], None], *, interrupt: bool = True) -> None:
        """Replace the waiting task, if any. With `interrupt`, also cancel the running one's job.

        `task` runs its work as `job`, and deals with the result and any error itself.
        """
        with self._lock:
            if interrupt and self._running:
                self._running.cancelled.set()
            self._waiting = job, task
        self._executor.submit(self._run_latest)

    def cancel(self) -> None:
        """Drop the waiting task and cancel the running one, which ends at its next checkpoint."""
        with self._lock:
            self._waiting = None
            if self._running:
                self._running.cancelled.set()

    def close(self) -> None:
        """Cancel everything and wait until the thread has ended."""
        self.cancel()
        self._executor.shutdown(cancel_futures=True)

    def _run_latest(self) -> None:
        with self._lock:
            if self._waiting is None:
                return
            (self._running, task), self._waiting = self._waiting, None
        task()
