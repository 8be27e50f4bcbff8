"""An unexpected error shows a message and leaves a log, and the program carries on."""

import logging
import sys
import threading
from collections.abc import Callable
from logging.handlers import RotatingFileHandler
from types import TracebackType

from platformdirs import user_log_path
from PySide6.QtCore import QObject, QTimer

from bayeslens.engine.runtime import send_logs_to


def report_faults(show: Callable[[str], None], context: QObject) -> None:
    """Send uncaught exceptions of every thread to the log, and to `show` on the thread of `context`."""
    path = user_log_path("BayesLens", appauthor=False) / "bayeslens.log"
    handler: logging.Handler
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        handler, place = RotatingFileHandler(path, maxBytes=2**20, backupCount=1, encoding="utf-8"), str(path)
    except OSError:
        handler, place = logging.StreamHandler(), "the terminal"
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    send_logs_to(handler)

    def report(
        kind: type[BaseException], error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        logging.getLogger("bayeslens").error("Unexpected error", exc_info=error)
        message = f"Something unexpected went wrong ({kind.__name__}: {error}). The details are in {place}."
        QTimer.singleShot(0, context, lambda: show(message))

    sys.excepthook = report
    threading.excepthook = lambda fault: report(fault.exc_type, fault.exc_value, fault.exc_traceback)
