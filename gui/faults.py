"""An unexpected error shows a message and leaves a log, and the program carries on."""

import logging
from collections.abc import Callable
from logging.handlers import RotatingFileHandler

from platformdirs import user_log_path
from PySide6.QtCore import QObject, QTimer

from bayeslens.engine.runtime import send_logs_to, send_uncaught_errors_to

_LOG_BYTES = 2**20


def report_faults(show: Callable[[str], None], context: QObject) -> None:
    """Send uncaught exceptions of every thread to the log, and to `show` on the thread of `context`."""
    path = user_log_path("BayesLens", appauthor=False) / "bayeslens.log"
    handler: logging.Handler
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(path, maxBytes=_LOG_BYTES, backupCount=1, encoding="utf-8")
        place = str(path)
    except OSError:
        handler, place = logging.StreamHandler(), "the terminal"
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    send_logs_to(handler)

    def report(error: BaseException) -> None:
        logging.getLogger("bayeslens").error("Unexpected error", exc_info=error)
        message = (
            f"Something unexpected went wrong ({type(error).__name__}: {error}). The details are in {place}."
        )
        QTimer.singleShot(0, context, lambda: show(message))

    send_uncaught_errors_to(report)
