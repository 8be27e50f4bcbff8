"""What every page of a use has: a view, a column of controls, its notes, and one main action."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QHBoxLayout, QScrollArea, QVBoxLayout, QWidget

from bayeslens.engine.landmarks.analysis.marked import MarkedFaces
from bayeslens.gui.landmarks.uses.chosen import ChosenFaces
from bayeslens.gui.widgets.empty_state import EmptyState
from bayeslens.gui.widgets.icons import icon
from bayeslens.gui.widgets.text import plain_label

R = TypeVar("R")

PICTURE_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".tif": "TIFF"}
TABLE_FORMATS = {".csv": "CSV table"}

_SIDE_CHARACTERS = 42
_NOTES_SHOWN = 12


class Page(QWidget):
    """A subclass fills `area` and `side`, sets `main`, and overrides `load`."""

    #: The button at the right of the top row.
    main: QAction

    def __init__(self, chosen: ChosenFaces, name: str) -> None:
        super().__init__()
        self.chosen = chosen
        self.runner = chosen.tab.add_runner(f"landmarks-use-{name}")
        #: Whether it has yet to show what follows from the chosen faces.
        self.stale = True
        view, column = QWidget(), QWidget()
        self.area, self.side = QHBoxLayout(view), QVBoxLayout()
        self.area.setContentsMargins(0, 0, 0, 0)
        self.notes = plain_label(wrap=True, muted=True)
        self.notes.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.notes.setMinimumWidth(1)
        self.notes.hide()
        outer = QVBoxLayout(column)
        outer.setContentsMargins(4, 0, 4, 4)
        outer.addLayout(self.side, 1)
        outer.addWidget(self.notes)
        self.column = QScrollArea(widgetResizable=True)
        self.column.setFrameShape(QFrame.Shape.NoFrame)
        self.column.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.column.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.column.setWidget(column)
        self.column.setFixedWidth(_SIDE_CHARACTERS * self.fontMetrics().averageCharWidth())
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(view, 1)
        layout.addWidget(self.column)
        self._again = self.action("Start again", self.reload, "")
        self.problem = EmptyState("warning", "", "", self._again).cover(view)
        self.problem.hide()
        self._waiting = False
        self.runner.busy_changed.connect(self._notice_cancelling)

    def load(self, marked: MarkedFaces) -> None:
        """Show what follows from these faces, of which there is at least one."""
        raise NotImplementedError

    def follow_face(self) -> None:
        """Another face is in view."""

    def pause(self) -> None:
        """The page goes out of sight."""
        self.stale |= self.runner.busy
        self._waiting = False
        self.runner.cancel()

    def reload(self) -> None:
        if self.chosen.marked:
            self.stale = False
            self.load(self.chosen.marked)

    def compute(
        self, work: Callable[[], R], show: Callable[[R], object], text: str, **options: object
    ) -> None:
        """Nothing can be exported until `show` has had the result. A problem covers the view."""

        def done(result: R) -> None:
            self.set_ready(True)
            show(result)

        self.stale = True
        self.set_ready(False)
        self._waiting = True
        self.problem.hide()
        self.runner.submit(work, done, on_error=self.show_problem, text=text, **options)  # type: ignore[arg-type]

    def set_ready(self, ready: bool) -> None:
        self.stale &= not ready
        self._waiting = False
        self.main.setEnabled(ready)

    def show_problem(self, text: str, title: str = "This cannot be shown") -> None:
        self.set_ready(False)
        self.show_notes([])
        self.problem.set_message(title, text)
        self._again.setVisible(False)
        self.problem.show()

    def _notice_cancelling(self, busy: bool) -> None:
        if self._waiting and not busy:
            self.show_problem("", "The work was cancelled")
            self._again.setVisible(True)

    def show_notes(self, notes: Sequence[str]) -> None:
        more = [f"There are {len(notes) - _NOTES_SHOWN:,} more notes."] * (len(notes) > _NOTES_SHOWN + 1)
        self.notes.setText("\n\n".join([*notes[: _NOTES_SHOWN + (not more)], *more]))
        self.notes.setVisible(bool(notes))

    def action(self, text: str, slot: Callable[[], object], tip: str, icon_name: str = "") -> QAction:
        action = QAction(icon(icon_name), text, self, statusTip=tip)
        action.triggered.connect(lambda: slot())
        return action
