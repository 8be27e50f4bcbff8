"""Interpreter settings for a GUI thread that shares Python with workers."""

import gc
import sys

from PySide6.QtCore import QObject, QTimer

_COLLECT_MS = 500
_YOUNG_COLLECTIONS_PER_FULL = 120


def stay_responsive(application: QObject) -> None:
    # A repaint enters Python many times, and each time waits this long for a worker that is in Python.
    sys.setswitchinterval(0.0005)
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
