"""Titled image panes, laid out so that their images come out largest."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from bayeslens.gui.widgets.image_view import ImageView, ViewLink
from bayeslens.gui.widgets.text import ElidedLabel, heading

_GAP = 4


class ImagePane(QWidget):
    """A header (a title, or any widget) over a view, over a caption."""

    def __init__(self, header: QWidget | str) -> None:
        super().__init__()
        self.header = heading(header) if isinstance(header, str) else header
        self.view = ImageView()
        self.caption = ElidedLabel()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self.header)
        layout.addWidget(self.view, 1)
        layout.addWidget(self.caption)


class PaneGrid(QWidget):
    """Linked panes of one size."""

    def __init__(self) -> None:
        super().__init__()
        self.link = ViewLink(self)
        self.shown: list[QWidget] = []
        self._aspect = 1.0

    def add(self, pane: ImagePane) -> None:
        self.link.add(pane.view)
        self.show_only([*self.shown, pane])

    def show_only(self, panes: Sequence[QWidget]) -> None:
        for pane in self.shown:
            if pane not in panes:
                pane.hide()
        self.shown = list(panes)
        for pane in panes:
            if pane.parent() is not self:
                pane.setParent(self)
            pane.show()
        views = [pane.view for pane in panes if isinstance(pane, ImagePane)]
        for view in views:
            view.set_zoom_shown(view is views[-1])
        self._arrange()

    def set_aspect(self, width_over_height: float) -> None:
        self._aspect = width_over_height
        self._arrange()

    def minimumSizeHint(self) -> QSize:
        return QSize(320, 220)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        count = len(self.shown)
        trim = 3 * self.fontMetrics().height()

        def cell(columns: int) -> tuple[int, int]:
            return (self.width() + _GAP) // columns, (self.height() + _GAP) // math.ceil(count / columns)

        def image_width(columns: int) -> float:
            width, height = cell(columns)
            return min(width, (height - trim) * self._aspect)

        if count:
            columns = max(range(1, count + 1), key=image_width)
            width, height = cell(columns)
            for index, pane in enumerate(self.shown):
                pane.setGeometry(
                    index % columns * width, index // columns * height, width - _GAP, height - _GAP
                )
