"""The user's code in a process of its own, so that it can hang, exit or crash without harm."""

import math
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from bayeslens.engine.denoising.compare.own.spec import OwnSpec
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import explaining_os_errors
from bayeslens.engine.jobs import Cancelled, checkpoint, thread_count

_POLL_SECONDS = 0.02
# Importing PyTorch from a slow disk takes tens of seconds, whatever the limit for an image is.
_LEAST_LOADING_SECONDS = 60.0
# A call that is no longer wanted may run on for as long as a new process would take to load, or at least this long.
_LEAST_GRACE_SECONDS = 0.5
_MOST_CHARACTERS = 600


class Hung(BayesLensError):
    """The code ran past its time limit."""


class Worker:
    """Calls one function or model. The process starts on the first call, and again after it was stopped.

    Calls take turns, and any thread may `stop` the one that runs.
    """

    def __init__(self, spec: OwnSpec, name: str, time_limit: float) -> None:
        self._spec, self._name, self._time_limit = spec, name, time_limit
        #: The time spent inside the code so far, without loading it or passing images.
        self.seconds = 0.0
        self._process: _Process | None = None
        self._turn = threading.Lock()
        self._threads = thread_count()
        self._unloadable: BayesLensError | None = None
        self._closed = False

    def call(self, image: np.ndarray, sigma: float, white: float) -> np.ndarray:
        with self._turn:
            process = self._ready_process()
            checkpoint()
            process.send((image, float(sigma), float(white)))
            limit = self._time_limit * max(1.0, math.prod(image.shape[:2]) / 1e6)
            result, seconds = self._answer(process, limit)
            self.seconds += seconds
            return result

    def start(self) -> None:
        """Have the code load while other work goes on."""
        if self._process is None or self._process.stopped:
            with explaining_os_errors("start", self._name):
                self._process = _Process()
            if self._closed:
                self.stop()
            self._process.send(
                (sys.path, self._spec.kind, str(self._spec.path), self._spec.function, self._threads)
            )

    def stop(self) -> None:
        if process := self._process:
            process.stop()

    def close(self) -> None:
        """Stop for good: calls from now on are cancelled."""
        self._closed = True
        self.stop()

    def _ready_process(self) -> "_Process":
        """One that has loaded the code, and is not busy with a call that was cancelled."""
        if self._unloadable:
            raise self._unloadable
        if (process := self._process) and process.loading_seconds is not None and process.owes_answer:
            grace = max(_LEAST_GRACE_SECONDS, process.loading_seconds)
            if not process.receive(process.asked_at + grace):
                process.stop()
        if process and process.loading_seconds is not None and process.has_ended:
            process.stop()
        self.start()
        process = self._process
        assert process
        if process.loading_seconds is None:
            try:
                self._answer(process, max(self._time_limit, _LEAST_LOADING_SECONDS))
            except BayesLensError as error:
                self._unloadable = error
                process.stop()
                raise
            process.loading_seconds = process.answered_at - process.asked_at
        return process

    def _answer(self, process: "_Process", limit: float) -> tuple[Any, float]:
        answer = process.receive(process.asked_at + limit)
        if process.stopped:
            raise Cancelled
        if answer is None:
            process.stop()
            raise Hung(f"{self._name} was stopped, since it ran past the time limit of {limit:.3g} s.")
        if not answer:
            raise BayesLensError(f"{self._name} {_describe_end(process.stop())}.")
        problem, result, seconds = answer
        if problem:
            raise BayesLensError(f"{self._name} failed: {problem[:_MOST_CHARACTERS]}.")
        return result, seconds


class _Process:
    def __init__(self) -> None:
        # By its path, since with -m Python would import from the current folder.
        self._popen = subprocess.Popen(
            [sys.executable, str(Path(__file__).with_name("serve.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if sys.stderr else subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self.stopped = self.owes_answer = False
        self.asked_at = self.answered_at = 0.0
        self.loading_seconds: float | None = None
        self._answers: queue.SimpleQueue[tuple[Any, ...]] = queue.SimpleQueue()
        self._stopping = threading.Lock()
        threading.Thread(target=self._listen, name="own-method", daemon=True).start()

    @property
    def has_ended(self) -> bool:
        return self._popen.poll() is not None

    def send(self, request: tuple[Any, ...]) -> None:
        assert self._popen.stdin
        self.asked_at, self.owes_answer = time.monotonic(), True
        with suppress(OSError, ValueError):  # It has ended, which `receive` will say.
            pickle.dump(request, self._popen.stdin, pickle.HIGHEST_PROTOCOL)
            self._popen.stdin.flush()

    def receive(self, deadline: float) -> tuple[Any, ...] | None:
        """The answer, () if the process has ended, or None if `time.monotonic` reaches the deadline first."""
        while True:
            try:
                answer = self._answers.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                checkpoint()
                if time.monotonic() > deadline:
                    return None
            else:
                self.owes_answer = False
                return answer

    def stop(self) -> int:
        """End it with all that it started, and give its exit status."""
        assert self._popen.stdin
        with self._stopping:
            if not self.stopped:
                self.stopped = True
                with suppress(OSError):
                    os.killpg(self._popen.pid, signal.SIGKILL) if hasattr(
                        os, "killpg"
                    ) else self._popen.kill()
                with suppress(OSError, ValueError):
                    self._popen.stdin.close()
                self._answers.put(())
            return self._popen.wait()

    def _listen(self) -> None:
        assert self._popen.stdout
        with self._popen.stdout as answers, suppress(EOFError, OSError, pickle.UnpicklingError, MemoryError):
            while True:
                answer = pickle.load(answers)
                self.answered_at = time.monotonic()
                self._answers.put(answer)
        self._answers.put(())


def _describe_end(status: int) -> str:
    if status < 0:
        return f"crashed ({signal.strsignal(-status) or f'signal {-status}'})"
    return f"ended its process, with the exit status {status}"
