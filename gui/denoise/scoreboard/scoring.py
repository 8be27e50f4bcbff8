"""The scoreboard's state, and the job that fills it."""

import time
from contextlib import suppress
from pathlib import Path

import platformdirs
from PySide6.QtCore import QObject, QTimer, Signal

from bayeslens.engine.denoising.compare.scoreboard.board import Board, Cell, Score, Setup
from bayeslens.engine.denoising.compare.stored import BOARD_SUFFIX
from bayeslens.gui.widgets.bridge import JobRunner

# The tables are redrawn this seldom, or more seldom if that would take over a tenth of the time.
_REDRAW_MS, _REDRAW_SHARE = 400, 0.1


def latest_file() -> Path:
    """It keeps the latest run's scores as they come, so that closing the window loses none."""
    return platformdirs.user_data_path("BayesLens", appauthor=False) / f"latest{BOARD_SUFFIX}"


class Scoring(QObject):
    changed = Signal()
    remarked = Signal(str)

    def __init__(self, runner: JobRunner, parent: QObject) -> None:
        super().__init__(parent)
        self.runner = runner
        self.board: Board | None = None
        #: Of every board so far, so that a method that is ticked again need not run again.
        self._earlier: dict[Cell, Score] = {}
        self._redraw = QTimer(self, singleShot=True, interval=_REDRAW_MS)
        self._redraw.timeout.connect(self._tell)
        runner.busy_changed.connect(self._tell)

    def show(self, board: Board) -> None:
        self.board = board
        self._tell()

    def run(self, setup: Setup, time_limit: float, images: Path | None) -> None:
        """Scores that the board has already, and that still hold, are kept."""
        self._earlier |= self.board.scores if self.board else {}
        earlier = list(self._earlier.values())

        def work() -> None:
            import scipy.special  # noqa: F401  (The summary needs it, and the GUI thread must not wait for it.)

            from bayeslens.engine.denoising.compare.scoreboard.run import Keeping, run_board

            run_board(setup, earlier, Keeping(_writable(latest_file()), images), time_limit)

        self.runner.submit(work, on_partial=self._receive, text="Scoring")

    def _receive(self, value: object) -> None:
        """The comparisons publish their results too, which are of no use here."""
        if isinstance(value, Board):
            self.show(value)
            if value.complete:
                self.remarked.emit("Nothing has changed, so every score still holds.")
        elif self.board and isinstance(value, Score):
            self.board.scores[value.cell] = value
            if not self._redraw.isActive():
                self._redraw.start()

    def _tell(self) -> None:
        started = time.perf_counter()
        self._redraw.stop()
        self.changed.emit()
        self._redraw.setInterval(
            max(_REDRAW_MS, round(1000 * (time.perf_counter() - started) / _REDRAW_SHARE))
        )


def _writable(path: Path) -> Path | None:
    """A home folder that cannot be written to is no reason not to score."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        return path
    return None
