"""The strip that tells the user what a step shows, and leads to the next."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction, QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from bayeslens.gui.lesson.steps import STEPS
from bayeslens.gui.widgets.buttons import ActionButton, MainButton
from bayeslens.gui.widgets.icons import icon
from bayeslens.gui.widgets.text import heading, plain_label


class LessonBar(QWidget):
    #: The number of the step to show, from 0.
    step_requested = Signal(int)
    leave_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.number = 0
        self.title, self.text = heading(""), plain_label(wrap=True)
        self.back = self._action(
            "Back", "previous", "Alt+Left", lambda: self.step_requested.emit(self.number - 1)
        )
        self.next = self._action(
            "Next", "next", "Alt+Right", lambda: self.step_requested.emit(self.number + 1)
        )
        self.leave = self._action("Leave", "close", "", self.leave_requested.emit)
        self.leave.setStatusTip("Go back to your own work, as you left it")
        words = QVBoxLayout()
        words.setSpacing(1)
        words.addWidget(self.title)
        words.addWidget(self.text)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(14, 5, 8, 5)
        layout.addLayout(words, 1)
        layout.addSpacing(12)
        for button in (ActionButton(self.back), MainButton(self.next), ActionButton(self.leave)):
            layout.addWidget(button)

    def show_step(self, number: int) -> None:
        self.number, step = number, STEPS[number]
        self.title.setText(f"{number + 1} of {len(STEPS)}  ·  {step.title}")
        self.text.setText(step.text)
        self.back.setEnabled(number > 0)
        self.next.setVisible(number + 1 < len(STEPS))
        self.show()

    def paintEvent(self, event: QPaintEvent) -> None:
        accent = self.palette().accent().color()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(accent.red(), accent.green(), accent.blue(), 40))
            painter.fillRect(0, 0, 4, self.height(), accent)

    def _action(self, text: str, icon_name: str, key: str, slot: Callable[[], object]) -> QAction:
        action = QAction(icon(icon_name), text, self)
        action.setShortcut(key)
        action.triggered.connect(lambda: slot())
        self.addAction(action)
        return action
