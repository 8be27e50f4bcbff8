"""What a view shows while it has nothing to show: what it is for, and what to do."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent, QPalette, QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from bayeslens.gui.widgets.buttons import ActionButton, MainButton
from bayeslens.gui.widgets.icons import icon_pixmap
from bayeslens.gui.widgets.text import plain_label

_ICON_SIDE = 44
# Longer lines are hard to read.
_LINE_CHARACTERS = 64


class EmptyState(QWidget):
    """An icon, a title, a sentence or two, and a button for each action, of which the first is the main one.

    Put it in a layout, or have it `cover` the view that is empty; then show and hide it.
    """

    def __init__(self, icon_name: str, title: str, text: str = "", *actions: QAction) -> None:
        super().__init__()
        self.title, self.text = plain_label(title, wrap=True), plain_label(text, wrap=True, muted=True)
        font = self.title.font()
        font.setBold(True)
        font.setPointSizeF(1.2 * font.pointSizeF())
        self.title.setFont(font)
        self.buttons = [(ActionButton if at else MainButton)(action) for at, action in enumerate(actions)]
        row = QHBoxLayout()
        row.addStretch()
        for button in self.buttons:
            row.addWidget(button)
        row.addStretch()
        # The side margins follow the width, so they must not count towards it.
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self._column = QVBoxLayout(self)
        self._column.setSpacing(8)
        self._column.addStretch(4)
        self._column.addWidget(_Emblem(icon_name), 0, Qt.AlignmentFlag.AlignHCenter)
        for label in (self.title, self.text):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
            self._column.addWidget(label)
        self._column.addSpacing(4)
        self._column.addLayout(row)
        self._column.addStretch(5)
        self._column.setSizeConstraint(QVBoxLayout.SizeConstraint.SetNoConstraint)

    def set_message(self, title: str, text: str = "") -> None:
        self.title.setText(title)
        self.text.setText(text)

    def cover(self, view: QWidget) -> "EmptyState":
        """Lie over the whole of `view`, and keep to its size."""
        self.setParent(view)
        self.setBackgroundRole(QPalette.ColorRole.AlternateBase)
        self.setAutoFillBackground(True)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.setGeometry(view.rect())
        view.installEventFilter(self)
        self.show()
        return self

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QResizeEvent):
            self.resize(event.size())
        return False

    def showEvent(self, event: QEvent) -> None:
        self.raise_()

    def resizeEvent(self, event: QResizeEvent) -> None:
        buttons = sum(button.sizeHint().width() + self._column.spacing() for button in self.buttons)
        wanted = max(_LINE_CHARACTERS * self.fontMetrics().averageCharWidth(), buttons)
        side = max(10, (self.width() - wanted) // 2)
        self._column.setContentsMargins(side, 6, side, 6)


class _Emblem(QWidget):
    def __init__(self, icon_name: str) -> None:
        super().__init__()
        self._name = icon_name
        self.setFixedSize(_ICON_SIDE, _ICON_SIDE)

    def paintEvent(self, event: QPaintEvent) -> None:
        colour = self.palette().placeholderText().color().name()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, icon_pixmap(self._name, colour, _ICON_SIDE, self.devicePixelRatioF()))
