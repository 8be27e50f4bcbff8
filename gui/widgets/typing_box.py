"""A line of text among a tab's single-key commands."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit

_LEAVING_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape)


class TypingBox(QLineEdit):
    #: Enter or Escape was pressed.
    left = Signal()
    escaped = Signal()

    def __init__(self, name: str, tooltip: str) -> None:
        super().__init__(placeholderText=name)
        self.setAccessibleName(name)
        self.setToolTip(tooltip)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def event(self, event: QEvent) -> bool:
        """Enter and Escape end the typing here, and do not reach the tab's shortcuts."""
        if not isinstance(event, QKeyEvent) or event.key() not in _LEAVING_KEYS:
            return super().event(event)
        if event.type() == QEvent.Type.KeyPress:
            if event.key() == Qt.Key.Key_Escape:
                self.escaped.emit()
            self.left.emit()
        event.accept()
        return True
