"""The entry point of the bayeslens command. Qt is imported late, so that its absence can be explained."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from bayeslens.engine.cli.parser import StrictParser
from bayeslens.engine.runtime import (
    call_on_termination,
    exit_on_interrupt,
    import_pyqtgraph,
    keeping_plain_import,
)
from bayeslens.gui.platform_check import explain_missing_library, explain_platform_failure

if TYPE_CHECKING:
    from bayeslens.gui.window import MainWindow


def main(argv: Sequence[str] | None = None) -> int:
    exit_on_interrupt()
    parser = StrictParser(prog="bayeslens", description="Open the BayesLens window.")
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="images or folders to open")
    parser.add_argument(
        "--tab",
        choices=("denoise", "landmarks", "restore", "experiments"),
        default="denoise",
        help="the tab to start in",
    )
    arguments = parser.parse_args(argv)
    try:
        with keeping_plain_import():
            from PySide6.QtWidgets import QApplication
    except ImportError as error:
        print(f"bayeslens: {explain_missing_library(error)}", file=sys.stderr)
        return 1
    with explain_platform_failure():
        application = QApplication.instance() or QApplication(["bayeslens"])

    from bayeslens.gui.responsiveness import stay_responsive

    stay_responsive(application)
    import_pyqtgraph()
    open_window(arguments.paths, arguments.tab.capitalize())
    return application.exec()


def open_window(paths: Sequence[Path], title: str) -> "MainWindow":
    from importlib.resources import files

    from PySide6.QtCore import QSettings, QTimer
    from PySide6.QtGui import QIcon

    from bayeslens.gui.faults import report_faults
    from bayeslens.gui.window import MainWindow

    settings = QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "BayesLens", "BayesLens")
    settings.setValue("version", 1)
    window = MainWindow(settings, paths, title)
    window.setWindowIcon(QIcon(str(files("bayeslens.resources") / "icon.svg")))
    report_faults(lambda message: window.current_tab.complain(message), window)
    call_on_termination(lambda: QTimer.singleShot(0, window, window.close))
    window.show()
    return window
