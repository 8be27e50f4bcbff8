"""A sentence that says what to do when Qt cannot start, in place of its abort."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_INSTALL = (
    "install Qt's system libraries (on Debian and Ubuntu: sudo apt install libegl1 libgl1 libglib2.0-0 libfontconfig1 "
    "libdbus-1-3 libxkbcommon0 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-image0 "
    "libxcb-render-util0 libxcb-shape0 libxcb-xkb1)"
)


def explain_missing_library(error: ImportError) -> str:
    advice = (
        _INSTALL
        if sys.platform == "linux" and not isinstance(error, ModuleNotFoundError)
        else "install BayesLens again"
    )
    return f"Qt cannot be loaded ({error}); {advice}."


@contextmanager
def explain_platform_failure() -> Iterator[None]:
    """Wrap the making of the QApplication, which aborts the process if it cannot open a window."""
    from PySide6.QtCore import QtMsgType, qInstallMessageHandler

    messages: list[str] = []

    def listen(kind: QtMsgType, _context: object, message: str) -> None:
        messages.append(message)
        if kind == QtMsgType.QtFatalMsg:
            print(f"bayeslens: {_diagnose(' '.join(messages))}", file=sys.stderr, flush=True)
            os._exit(1)

    qInstallMessageHandler(listen)
    try:
        yield
    finally:
        qInstallMessageHandler(None)


def _diagnose(messages: str) -> str:
    if sys.platform != "linux" or (
        "Could not find the Qt platform plugin" in messages and "QT_QPA_PLATFORM" in os.environ
    ):
        return "Qt cannot open a window; unset QT_QPA_PLATFORM if it is set, or install BayesLens again."
    display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if not display or "could not connect to display" in messages:
        problem = f"The display {display} does not answer" if display else "There is no display"
        return f"{problem}; start BayesLens from a desktop (or over ssh -X), or use bayeslens-cli, which needs none."
    return f"Qt cannot open a window; {_INSTALL}."
