"""Every private API that BayesLens uses, and every change that it makes to the whole process.

Each says what it gains. Importing this module, or any other of the engine, changes nothing. A program that uses
the engine meets only `single_blas_thread`, `without_pillows_size_guard` and `import_onnxruntime`, which undo their
changes. The last section is for BayesLens's own two programs, which own their process.
"""

import _thread
import builtins
import ctypes
import gc
import importlib
import io
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from typing import Any, TextIO


class _SharedChange:
    """Keeps a change to the process while any block asks for it, and then undoes it. Any thread may enter a block.

    The change is made once for each thing that `target` has named meanwhile.
    """

    def __init__(
        self, change: Callable[[Any], AbstractContextManager[None]], target: Callable[[], Any]
    ) -> None:
        self._change, self._target = change, target
        self._lock, self._holders = threading.Lock(), 0
        self._changed, self._undo = set[Any](), ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if (target := self._target()) not in self._changed:
                self._undo.enter_context(self._change(target))
                self._changed.add(target)
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._changed.clear()
                    self._undo.close()


# BLAS


@contextmanager
def _one_blas_thread(controller: Any) -> Iterator[None]:
    """Else each of our threads would start one of BLAS's for every core, and a result's last bits would vary."""
    with _from_any_thread():
        limit = controller.limit(limits=1, user_api="blas")
    yield
    with _from_any_thread():
        limit.restore_original_limits()


@cache
def _blas_controller(scipy_is_loaded: bool) -> Any:
    """A controller finds only the libraries that are loaded when it is made, and SciPy brings a second BLAS."""
    import numpy  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def _from_any_thread() -> Iterator[None]:
    """From version 3.8, threadpoolctl silently ignores all threads but the first that set a limit."""
    from threadpoolctl import OpenBLASController

    release = getattr(OpenBLASController, "clear_controlling_thread", lambda force: None)
    release(force=True)
    yield
    release(force=True)


single_blas_thread = _SharedChange(_one_blas_thread, lambda: _blas_controller("scipy.linalg" in sys.modules))


# onnxruntime


def import_onnxruntime() -> Any:
    """Its official builds send telemetry and store a device id, unless a variable forbids that as they load.

    The variable is set only for the import. One thread at a time may call this.
    """
    name = "ORT_DISABLE_TELEMETRY"
    before = os.environ.get(name)
    os.environ[name] = "1"
    try:
        return importlib.import_module("onnxruntime")
    finally:
        if before is None:
            del os.environ[name]
        else:
            os.environ[name] = before


# Pillow


@contextmanager
def _no_size_guard(pillow: Any) -> Iterator[None]:
    """Pillow warns from 89 megapixels and refuses twice that, which phones and scanners exceed.

    It has no limit for a single file. BayesLens checks every header against its own.
    """
    limit, pillow.MAX_IMAGE_PIXELS = pillow.MAX_IMAGE_PIXELS, None
    yield
    pillow.MAX_IMAGE_PIXELS = limit


without_pillows_size_guard = _SharedChange(_no_size_guard, lambda: importlib.import_module("PIL.Image"))


# imagecodecs


def libjxl() -> ctypes.CDLL | None:
    """libjxl, through the private module of imagecodecs that links it. None where its symbols are hidden (Windows).

    imagecodecs does not give the colour profile of a JPEG XL file, without which a wide-gamut photo looks dull.
    """
    try:
        library = ctypes.CDLL(importlib.import_module("imagecodecs._jpegxl").__file__)
    except (ImportError, OSError):
        return None
    return library if hasattr(library, "JxlDecoderCreate") else None


# numba
#
# Its own cache watches only a kernel's own file, so it runs stale code after a helper elsewhere was edited; it
# raises on a damaged file or a full disk; and it has no public way to be replaced. So `kernels.cache` stores
# the compiled code itself, through the functions below. Where one of them fails, the kernel is compiled.

#: Up to this version, compiled code is known to run without the rest of numba's compiler.
NEWEST_NUMBA_TRIED = (0, 68)


def attach_cache(dispatcher: Any, store: Any) -> None:
    """Have numba call `store.load_overload` before it compiles a kernel, and `store.save_overload` after."""
    dispatcher._cache = store


def describe_target(dispatcher: Any) -> object:
    """The system, the processor and its features, for which the kernel is compiled."""
    return dispatcher.targetctx.codegen().magic_tuple()


def serialise_compiled(compiled: Any) -> bytes | None:
    """None for code that holds addresses in this process."""
    from numba.core.serialize import dumps

    return None if compiled.library.has_dynamic_globals else dumps(compiled._reduce())


def deserialise_compiled(data: bytes, context: Any) -> Any:
    """numba itself would first import its whole compiler and SciPy: 0.1 s of CPU time at every start."""
    import pickle

    import numba
    from numba.core.compiler import CompileResult

    if numba.version_info.short <= NEWEST_NUMBA_TRIED:
        from numba.core.runtime import rtsys

        rtsys.initialize(context)
    else:
        context.refresh()
    return CompileResult._rebuild(context, *pickle.loads(data))


# Only for the command and the window

_SWITCH_SECONDS = 0.0005
_M_ARENA_MAX = -8  # From glibc's malloc.h.
_HEAP_COUNT = 2
# With a collection every half second at most, a full one comes at most once a minute.
_YOUNG_COLLECTIONS_PER_FULL = 120
_INTERRUPT_AGAIN_SECONDS = 0.01


def send_logs_to(handler: logging.Handler) -> None:
    """Decoders log and warn of what they dislike about a file, where the user gets one sentence from us."""
    logging.getLogger().addHandler(handler)
    logging.captureWarnings(True)


def send_uncaught_errors_to(report: Callable[[BaseException], None]) -> None:
    """`report` is called on the thread that failed. A window has no terminal in which a traceback would be seen."""
    sys.excepthook = lambda kind, error, traceback: report(error)
    threading.excepthook = lambda fault: report(fault.exc_value or fault.exc_type())


def escape_unprintable_output() -> None:
    """Not every console can show σ or a file's name, and printing one should not fail."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def discard_output(stream: TextIO) -> None:
    """Point a stream that has failed at the null device, or Python would report the failure again as it exits."""
    with open(os.devnull, "wb") as null:  # noqa: PTH123
        os.dup2(null.fileno(), stream.fileno())


@contextmanager
def reliable_interrupts() -> Iterator[None]:
    """Make Ctrl+C leave the block as KeyboardInterrupt, wherever it strikes.

    A compiled module that is being imported turns it into an ImportError. A finaliser or a callback from C, of
    which numba runs many, prints it with a traceback and carries on.
    """
    pressed, old_hook = False, sys.unraisablehook

    def interrupt(*_: object) -> None:
        nonlocal pressed
        pressed = True
        raise KeyboardInterrupt

    def interrupt_again(lost: Any) -> None:
        if lost.exc_type is KeyboardInterrupt:
            timer = threading.Timer(_INTERRUPT_AGAIN_SECONDS, _thread.interrupt_main)
            timers.append(timer)
            timer.start()
        elif not pressed:
            old_hook(lost)

    if threading.current_thread() is not threading.main_thread() or not _has_default_interrupt():
        yield
        return
    timers: list[threading.Timer] = []
    signal.signal(signal.SIGINT, interrupt)
    sys.unraisablehook = interrupt_again
    try:
        yield
    finally:
        for timer in timers:
            timer.cancel()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.unraisablehook = old_hook
        if pressed:
            raise KeyboardInterrupt


def exit_on_interrupt() -> None:
    """Have Ctrl+C end the process at once and in silence, while the window starts and has nothing to save."""
    if _has_default_interrupt():
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def call_on_termination(close: Callable[[], object]) -> None:
    """Have Ctrl+C and SIGTERM call `close` on the main thread, so that the window saves its work first."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: close())


def _has_default_interrupt() -> bool:
    return signal.getsignal(signal.SIGINT) is signal.default_int_handler


@contextmanager
def keeping_plain_import() -> Iterator[None]:
    """Wrap the first import of PySide, which replaces `__import__` to look for a feature that we do not use.

    Its hook reads the source of every module that is imported later: 0.05 s of CPU time at every start.
    """
    plain_import = builtins.__import__
    try:
        yield
    finally:
        builtins.__import__ = plain_import


def import_pyqtgraph() -> None:
    """PySide makes each class when it is first used, but pyqtgraph copies all of them into modules of its own.

    So it is given PySide's modules in place of those, with nothing listed to copy: 0.08 s less at every start.
    """
    if "pyqtgraph" in sys.modules:
        return
    with ExitStack() as undo:
        for name in ("QtCore", "QtGui", "QtWidgets"):
            module = sys.modules[f"pyqtgraph.Qt.{name}"] = importlib.import_module(f"PySide6.{name}")
            names = vars(module)
            listing = names.get("__dir__")
            undo.callback(names.update, __dir__=listing) if listing else undo.callback(names.pop, "__dir__")
            names["__dir__"] = list
        importlib.import_module("pyqtgraph")


def tune_for_window() -> None:
    """Set the interpreter up for a GUI thread that shares it with workers. `collect_garbage` must then be called."""
    # A repaint enters Python many times, and each time waits this long for a worker that is in Python.
    # Beside a busy worker, drawing the Denoise tab takes 6 to 8 ms with it and 10 to 28 ms without.
    sys.setswitchinterval(_SWITCH_SECONDS)
    # glibc gives each thread a heap that keeps what it once held. After eight threads have each denoised a
    # 2-megapixel photo, the process holds 230 MB with this limit and 406 MB without.
    if "CS_GNU_LIBC_VERSION" in getattr(os, "confstr_names", ()):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, _HEAP_COUNT)
    # A collection that a worker set off would destroy widgets on the wrong thread, which crashes Qt.
    gc.disable()


def collect_garbage() -> None:
    """Do what the interpreter would have done since the last call. Only the GUI thread may call this."""
    young, _, since_full = gc.get_count()
    if young > gc.get_threshold()[0]:
        gc.collect(2 if since_full >= _YOUNG_COLLECTIONS_PER_FULL else 1)
