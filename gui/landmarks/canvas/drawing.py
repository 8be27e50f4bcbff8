"""How points look. Each state has its own shape as well as its own colour, and a dark rim for any background."""

from functools import cache

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap, QPolygonF

from bayeslens.engine.landmarks.annotation import PointState

COLOURS = {
    PointState.PLACED: QColor("#2ee6a8"),
    PointState.SUGGESTED: QColor("#ffb300"),
    PointState.HIDDEN: QColor("#d9a0ff"),
    PointState.MISSING: QColor("#e5604d"),
    PointState.UNSET: QColor("#8a8f98"),
}
RIM = QColor(0, 0, 0, 215)
WHITE = QColor("white")
ACTIVE, LABEL = QColor("#1e78d6"), QColor(0, 0, 0, 150)

DOT = 1.6  # A marker of this radius is a plain dot, since rings would run together on a small face.

_SPRITE = 14


@cache
def marker(state: int, radius: float = 3.5, density: float = 2.0) -> QPixmap:
    pixmap = QPixmap(round(_SPRITE * density), round(_SPRITE * density))
    pixmap.setDevicePixelRatio(density)
    pixmap.fill(Qt.GlobalColor.transparent)
    colour, middle = COLOURS[PointState(state)], _SPRITE / 2
    box = QRectF(middle - radius, middle - radius, 2 * radius, 2 * radius)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if state == PointState.PLACED or radius <= DOT:
            painter.setPen(QPen(RIM, 1.2 if radius > DOT else 0.7))
            painter.setBrush(colour)
            painter.drawEllipse(box)
        elif state == PointState.UNSET:
            painter.setPen(QPen(colour, 1.2))
            painter.drawEllipse(box)
        else:
            for pen in (QPen(RIM, 3.2), QPen(colour, 1.5)):
                painter.setPen(pen)
                if state == PointState.SUGGESTED:
                    painter.drawEllipse(box)
                elif state == PointState.HIDDEN:
                    painter.drawRect(box)
                else:
                    painter.drawLines(
                        [QLineF(box.topLeft(), box.bottomRight()), QLineF(box.topRight(), box.bottomLeft())]
                    )
    return pixmap


def draw_markers(painter: QPainter, places: np.ndarray, states: np.ndarray, radius: float) -> None:
    """`places` are in the painter's own coordinates; NaN is skipped."""
    density = painter.device().devicePixelRatioF()
    for (x, y), state in zip((places - _SPRITE / 2).tolist(), states.tolist(), strict=True):
        if x == x:
            painter.drawPixmap(QPointF(x, y), marker(state, radius, density))


def draw_links(painter: QPainter, places: np.ndarray, links: np.ndarray, *pens: QPen) -> None:
    ends = places[links].reshape(-1, 4)
    lines = [QLineF(*row) for row in ends[(np.abs(ends) < 1e6).all(axis=1)].tolist()]
    for pen in pens if lines else ():
        painter.setPen(pen)
        painter.drawLines(lines)


def draw_rings(painter: QPainter, places: np.ndarray, radius: float, colour: QColor = WHITE) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    centres = [QPointF(x, y) for x, y in places.tolist() if x == x]
    for pen in (QPen(RIM, 3.2), QPen(colour, 1.5)) if len(centres) < 30 else (QPen(colour, 1),):
        painter.setPen(pen)
        for centre in centres:
            painter.drawEllipse(centre, radius, radius)


def draw_doubt(painter: QPainter, place: np.ndarray, radius: float) -> None:
    """A dashed circle, as wide as a suggestion may be off."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(RIM, 3), QPen(COLOURS[PointState.SUGGESTED], 1.6, Qt.PenStyle.DashLine)):
        painter.setPen(pen)
        painter.drawEllipse(QPointF(*place), radius, radius)


def draw_frame(painter: QPainter, box: QRectF, active: bool) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    plain = QPen(QColor(0, 0, 0, 90), 2.5), QPen(QColor(255, 255, 255, 170), 1)
    for pen in (QPen(WHITE, 4), QPen(ACTIVE, 2.5)) if active else plain:
        painter.setPen(pen)
        painter.drawRect(box)


def draw_cross(painter: QPainter, x: float, y: float, reach: float = 12) -> None:
    """A cross with an open middle, which leaves the pixel in sight."""
    arms = [
        QLineF(x + 3 * a, y + 3 * b, x + reach * a, y + reach * b)
        for a, b in ((1, 0), (-1, 0), (0, 1), (0, -1))
    ]
    for pen in (QPen(RIM, 3), QPen(WHITE, 1.6)):
        painter.setPen(pen)
        painter.drawLines(arms)


def draw_pointer(painter: QPainter, place: np.ndarray, towards: np.ndarray, state: int) -> None:
    """An arrowhead that stands for a point out of view."""
    tip = complex(*place)
    direction = complex(*towards) - tip
    corners = tip + direction / (abs(direction) or 1) * np.array([7, -5 + 5j, -5 - 5j])
    painter.setPen(QPen(RIM, 1.2))
    painter.setBrush(COLOURS[PointState(state)])
    painter.drawPolygon(QPolygonF([QPointF(corner.real, corner.imag) for corner in corners]))


def draw_label(
    painter: QPainter, x: float, y: float, text: str, bounds: QRectF, fill: QColor = LABEL
) -> None:
    metrics = painter.fontMetrics()
    text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, 260)
    box = QRectF(x, y - metrics.height(), metrics.horizontalAdvance(text) + 6, metrics.height())
    box.moveTo(min(box.left(), bounds.right() - box.width()), max(box.top(), bounds.top()))
    painter.fillRect(box, fill)
    painter.setPen(WHITE)
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
