"""Interpreter settings for a GUI thread that shares Python with workers."""

import ctypes
import gc
import platform
import sys

from PySide6.QtCore import QObject, QTimer

_M_ARENA_MAX = -8
_COLLECT_MS = 500
_YOUNG_COLLECTIONS_PER_FULL = 120


def stay_responsive(application: QObject) -> None:
    # A repaint enters Python many times, and each time waits this long for a worker that is in Python.
    sys.setswitchinterval(0.0005)
    # glibc gives each thread a heap that keeps what it once held, so memory would creep up with every lane.
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)
    # A collection that a worker set off would destroy widgets on the wrong thread, so only this timer collects.
    # It also lets Python see Ctrl+C.
    gc.disable()
    timer = QTimer(application, interval=_COLLECT_MS)
    timer.timeout.connect(_collect)
    timer.start()


def _collect() -> None:
    young, _, since_full = gc.get_count()
    if young > gc.get_threshold()[0]:
        gc.collect(2 if since_full >= _YOUNG_COLLECTIONS_PER_FULL else 1)
