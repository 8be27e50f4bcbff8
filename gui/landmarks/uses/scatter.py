"""A plot with a dot for each face."""

import html
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent
from PySide6.QtWidgets import QToolTip

from bayeslens.gui.widgets.plot import Plot
from bayeslens.gui.widgets.text import plain_tip
from bayeslens.gui.widgets.theme import SERIES_COLOURS

_REACH = 12  # Pixels of the screen within which a click takes a dot.
_MANY_DOTS = 1000
_LONGEST_NAME = 24


class Scatter(Plot):
    """Dots take the colour of their group, if there are few enough groups to tell apart."""

    #: The row of the dot that was clicked, and of the one that was double-clicked.
    chosen = Signal(int)
    opened = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._places, self._labels = np.empty((0, 2)), list[str]()
        self._ring = pg.ScatterPlotItem(size=17, brush=None, pen=self.line_pen(SERIES_COLOURS[3], 2.5))
        self._ring.setZValue(1)
        self.plotItem.setAspectLocked(True)  # Distances in the plot are then distances between shapes.
        self.plotItem.setMouseEnabled(True, True)
        self.plotItem.showButtons()
        self.plotItem.layout.setContentsMargins(6, 4, 4, 2)
        self.add_legend(offset=(-8, 8))
        self.scene().sigMouseClicked.connect(self._click)
        self.scene().sigMouseMoved.connect(self._hover)

    def set_dots(self, places: np.ndarray, labels: Sequence[str], groups: Sequence[str]) -> None:
        self._places, self._labels = places, list(labels)
        self.plotItem.clear()
        for angle in (0, 90):
            self.plotItem.addItem(pg.InfiniteLine(0, angle, pg.mkPen(128, 128, 128, 90)), ignoreBounds=True)
        names = list(dict.fromkeys(groups))
        names = names if 1 < len(names) <= len(SERIES_COLOURS) else []
        for name, shade in zip(names or [""], SERIES_COLOURS, strict=False):
            colour = QColor(shade)
            colour.setAlpha(110 if len(places) > _MANY_DOTS else 215)
            own = places if not names else places[[group == name for group in groups]]
            title = None if not names else html.escape(name[-_LONGEST_NAME:])
            size = 4 if len(places) > _MANY_DOTS else 8
            self.plotItem.addItem(pg.ScatterPlotItem(pos=own, size=size, pen=None, brush=colour, name=title))
        self.plotItem.addItem(self._ring, ignoreBounds=True)
        self.plotItem.legend.setVisible(bool(names))
        self._follow_palette()
        self.plotItem.enableAutoRange()

    def ring(self, row: int | None) -> None:
        self._ring.setData(pos=self._places[[] if row is None else [row]])

    def place_of(self, row: int) -> QPointF:
        """Where a dot is in the view."""
        return QPointF(self.mapFromScene(self.plotItem.vb.mapViewToScene(QPointF(*self._places[row]))))

    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().viewportEvent(event)
        row = self._nearest(self.mapToScene(event.pos()))
        QToolTip.showText(event.globalPos(), "" if row is None else plain_tip(self._labels[row]))
        return True

    def _nearest(self, position: QPointF) -> int | None:
        box = self.plotItem.vb
        if not len(self._places) or not box.sceneBoundingRect().contains(position):
            return None
        distances = np.hypot(
            *((self._places - box.mapSceneToView(position).toTuple()) / box.viewPixelSize()).T
        )
        return int(distances.argmin()) if distances.min() <= _REACH else None

    def _hover(self, position: QPointF) -> None:
        over = self._nearest(position) is not None
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if over else Qt.CursorShape.ArrowCursor)

    def _click(self, event: Any) -> None:
        if (
            event.button() == Qt.MouseButton.LeftButton
            and (row := self._nearest(event.scenePos())) is not None
        ):
            (self.opened if event.double() else self.chosen).emit(row)
