"""A small picture of a scheme, with chosen points ringed."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from bayeslens.gui.landmarks.canvas import drawing

#: The outline of a head in eye units, for schemes of too few points to show one.
_HEAD = QRectF(-1.15, -1.05, 2.3, 2.95)
_FEW_POINTS = 40


class Diagram(QWidget):
    #: A point was pressed, or −1 for none; and whether Shift or Ctrl was down.
    pressed = Signal(int, bool)
    dragged = Signal(float, float)
    double_clicked = Signal(float, float)

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(120, 120)
        self._points = self._rings = np.empty((0, 2))
        self._states, self._links = np.empty(0, int), np.empty((0, 2), int)
        self._head = False
        self._area = _HEAD
        self._dragging = False

    def show_shape(
        self,
        points: np.ndarray,
        links: Sequence[tuple[int, int]],
        states: np.ndarray,
        rings: np.ndarray,
        *,
        head: bool,
    ) -> None:
        """With `head`, the points are in eye units."""
        self._points, self._states, self._rings = points, states, rings
        self._links, self._head = np.array(links, int).reshape(-1, 2), head
        known = points[~np.isnan(points[:, 0])]
        if not self._dragging:
            extent = (
                QRectF(QPointF(*known.min(axis=0)), QPointF(*known.max(axis=0) + 1e-3))
                if len(known)
                else _HEAD
            )
            self._area = extent.united(_HEAD) if head and len(points) < _FEW_POINTS else extent
        self.update()

    def place_of(self, positions: np.ndarray) -> np.ndarray:
        centre = self._area.center()
        return (positions - (centre.x(), centre.y())) * self._scale() + (self.width() / 2, self.height() / 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.rect(), self.palette().base())
            if self._head and len(self._points) < _FEW_POINTS:
                corners = self.place_of(np.array(_HEAD.getCoords()).reshape(2, 2))
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(self.palette().alternateBase())
                painter.drawEllipse(QRectF(QPointF(*corners[0]), QPointF(*corners[1])))
            places = self.place_of(self._points)
            drawing.draw_links(
                painter, places, self._links, QPen(self.palette().placeholderText().color(), 1)
            )
            roomy = self.height() ** 2 > 900 * len(places)
            drawing.draw_markers(painter, places, self._states, 3.0 if roomy else 1.5)
            drawing.draw_rings(painter, self.place_of(self._rings), 7, QColor("#4db2ff"))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        gaps = np.hypot(*(self.place_of(self._points) - (event.position().x(), event.position().y())).T)
        near = np.flatnonzero(gaps < 10)
        self._dragging = bool(len(near))
        adding = event.modifiers() & (Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier)
        self.pressed.emit(int(near[gaps[near].argmin()]) if len(near) else -1, bool(adding))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragging:
            self.dragged.emit(*self._position(event))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragging = False

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.double_clicked.emit(*self._position(event))

    def _scale(self) -> float:
        return min((self.width() - 22) / self._area.width(), (self.height() - 22) / self._area.height())

    def _position(self, event: QMouseEvent) -> tuple[float, float]:
        position = (event.position() - QRectF(self.rect()).center()) / self._scale() + self._area.center()
        return position.x(), position.y()
