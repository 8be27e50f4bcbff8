"""The worker process's side: it loads one function or model, and answers each image with a result.

Messages are pickles. The first request is (sys.path, kind, path, function, threads), and each later one is
(image, sigma, white). Each gets one answer, (problem, result, seconds).
"""

import os
import pickle
import queue
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO


class Unusable(Exception):
    """Its message is shown as it stands."""


def main() -> None:
    # The user's code may print and read, so the messages move off the standard streams.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    sys.path[:], kind, path, function, threads = pickle.load(requests)
    import numpy as np

    waiting: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, waiting), daemon=True).start()

    def answer(problem: str, result: Any = None, seconds: float = 0.0) -> None:
        pickle.dump((problem, result, seconds), answers, pickle.HIGHEST_PROTOCOL)
        answers.flush()

    try:
        denoise = _load(kind, Path(path), function, threads)
    except BaseException as error:
        answer(_describe(error, Path(path)))
        return
    answer("")
    while True:
        request = waiting.get()
        try:
            started = time.perf_counter()
            returned = denoise(*request)
            seconds = time.perf_counter() - started
            if (result := np.asarray(returned)).dtype.kind not in "buif":
                raise Unusable(f"it must return an array of real numbers, not {type(returned).__name__}")
        except BaseException as error:  # Even sys.exit() is only this call's failure.
            answer(_describe(error, Path(path)))
        else:
            answer("", result, seconds)


def _listen(requests: BinaryIO, waiting: "queue.SimpleQueue[Any]") -> None:
    """When the program has gone, however it went, the function must not run on."""
    try:
        while True:
            waiting.put(pickle.load(requests))
    finally:
        if hasattr(os, "killpg"):
            os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(0)


def _load(kind: str, path: Path, name: str, threads: int) -> Callable[[Any, float, float], Any]:
    if kind == "model":
        from bayeslens.engine.denoising.compare.own.model import Model

        return Model(path, threads)
    sys.path.insert(0, str(path.parent))
    sys.argv, sys.dont_write_bytecode = [str(path)], True  # Cached code would miss two edits in one second.
    module = ModuleType(path.stem)
    module.__file__ = str(path)
    sys.modules.setdefault(path.stem, module)
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    if not callable(function := getattr(module, name, None)):
        raise Unusable(f"{path.name} has no function {name}")
    return lambda image, sigma, white: function(image, sigma)


def _describe(error: BaseException, path: Path) -> str:
    """One line, with the last place in the user's own files through which the error passed."""
    text = " ".join(str(error.msg if isinstance(error, SyntaxError) else error).split()).rstrip(".")
    if isinstance(error, Unusable) or (type(error).__name__ == "BayesLensError" and path.suffix != ".py"):
        return text
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno))
    own = [f" ({Path(file).name}, line {line})" for file, line in places if Path(file).parent == path.parent]
    return f"{type(error).__name__}{': ' * bool(text)}{text}{own[-1] if own else ''}"


if __name__ == "__main__":
    main()
