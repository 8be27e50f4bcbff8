"""A message across the top of a tab, which blocks nothing."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QWidget

from bayeslens.gui.widgets.controls import flat_button
from bayeslens.gui.widgets.icons import icon
from bayeslens.gui.widgets.text import plain_label, plain_tip

_LONGEST_MESSAGE = 700


class Banner(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._label = plain_label(wrap=True)
        self._label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._label.setMinimumWidth(100)
        dismiss = flat_button("Dismiss", "Dismiss this message", "close")
        dismiss.clicked.connect(self.clear)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(36, 3, 3, 3)
        layout.addWidget(self._label, 1)
        layout.addWidget(dismiss)
        self.hide()

    def text(self) -> str:
        return self._label.text()

    def show_message(self, text: str) -> None:
        too_long = len(text) > _LONGEST_MESSAGE
        self._label.setText(f"{text[:_LONGEST_MESSAGE]}…" if too_long else text)
        self._label.setToolTip(plain_tip(text[: 8 * _LONGEST_MESSAGE]) if too_long else "")
        self.show()

    def clear(self) -> None:
        self._label.clear()
        self.hide()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(230, 140, 0, 60))
            painter.fillRect(0, 0, 4, self.height(), QColor(230, 140, 0))
            icon("warning").paint(painter, QRect(12, self.height() // 2 - 8, 16, 16))
