"""Tabs without frames: a row of names, with a line under the one in view."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPaintEvent
from PySide6.QtWidgets import QTabBar, QTabWidget

_PADDING, _ICON_GAP, _LINE = 9, 6, 2


class Pages(QTabWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setTabBar(PageBar())
        self.setDocumentMode(True)


class PageBar(QTabBar):
    """The row alone, for a view that switches its own content."""

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setExpanding(False)
        self.setDrawBase(False)

    def tabSizeHint(self, index: int) -> QSize:
        metrics = self.fontMetrics()
        text = metrics.size(Qt.TextFlag.TextShowMnemonic, self.tabText(index)).width()
        return QSize(text + self._icon_room(index) + 2 * _PADDING, metrics.height() + 13)

    def minimumTabSizeHint(self, index: int) -> QSize:
        return self.tabSizeHint(index)

    def paintEvent(self, event: QPaintEvent) -> None:
        palette, side = self.palette(), self.iconSize().width()
        with QPainter(self) as painter:
            painter.fillRect(0, self.height() - 1, self.width(), 1, palette.mid())
            for index in filter(self.isTabVisible, range(self.count())):
                area, current = self.tabRect(index), index == self.currentIndex()
                if current:
                    line = _LINE + 2 * self.hasFocus()
                    painter.fillRect(area.adjusted(0, area.height() - line, 0, 0), palette.accent())
                area.adjust(_PADDING, 0, 0, -_LINE)
                painter.setOpacity(1 if current else 0.7 if self.isTabEnabled(index) else 0.3)
                place = QRect(area.left(), area.center().y() + 1 - side // 2, side, side)
                self.tabIcon(index).paint(painter, place, mode=QIcon.Mode.Normal)
                painter.setPen(palette.windowText().color())
                painter.drawText(
                    area.adjusted(self._icon_room(index), 0, 0, 0),
                    Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextShowMnemonic,
                    self.tabText(index),
                )

    def _icon_room(self, index: int) -> int:
        return 0 if self.tabIcon(index).isNull() else self.iconSize().width() + _ICON_GAP
