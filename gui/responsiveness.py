"""Keeping the GUI thread quick while it shares Python with workers."""

from PySide6.QtCore import QObject, QTimer

from bayeslens.engine.runtime import collect_garbage, tune_for_window

_COLLECT_MS = 500
# The first collection walks all that was imported, which should not hold up the first picture.
_FIRST_COLLECT_MS = 2000


def stay_responsive(application: QObject) -> None:
    """Call this once, on the GUI thread. The timer also lets Python see Ctrl+C."""
    tune_for_window()
    timer = QTimer(application, interval=_FIRST_COLLECT_MS)
    timer.timeout.connect(lambda: timer.setInterval(_COLLECT_MS))
    timer.timeout.connect(collect_garbage)
    timer.start()
