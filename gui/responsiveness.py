"""Keeping the GUI thread quick while it shares Python with workers."""

from PySide6.QtCore import QObject, QTimer

from bayeslens.engine.runtime import collect_garbage, tune_for_window

_COLLECT_MS = 500


def stay_responsive(application: QObject) -> None:
    """Call this once, on the GUI thread. The timer also lets Python see Ctrl+C."""
    tune_for_window()
    timer = QTimer(application, interval=_COLLECT_MS)
    timer.timeout.connect(collect_garbage)
    timer.start()
