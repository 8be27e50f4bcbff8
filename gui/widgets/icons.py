"""Line icons from resources/icons, drawn in the theme's colours at the screen's own resolution."""

from functools import cache, lru_cache
from importlib.resources import files

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QGuiApplication, QIcon, QIconEngine, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer

_Group, _Role = QPalette.ColorGroup, QPalette.ColorRole
_COLOURS = {
    QIcon.Mode.Disabled: (_Group.Disabled, _Role.ButtonText),
    QIcon.Mode.Selected: (_Group.Active, _Role.HighlightedText),
}


@cache
def icon(name: str) -> QIcon:
    """The icon in resources/icons/`name`.svg. No name gives no icon."""
    return QIcon(_ThemedEngine(name)) if name else QIcon()


@lru_cache(256)
def icon_pixmap(name: str, colour: str, side: int, scale: float, gap: int = 0) -> QPixmap:
    """`side` is in the layout's units, each of `scale` screen pixels. A `gap` is left clear at the right."""
    drawing = (files("bayeslens.resources") / "icons" / f"{name}.svg").read_bytes()
    pixmap = QPixmap(QSize(side + gap, side) * scale)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(drawing.replace(b"currentColor", colour.encode())).render(
            painter, QRectF(0, 0, side * scale, side * scale)
        )
    pixmap.setDevicePixelRatio(scale)
    return pixmap


class _ThemedEngine(QIconEngine):
    """It asks for the colour at each painting, so no one has to renew icons when the theme changes."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name

    def clone(self) -> QIconEngine:
        return _ThemedEngine(self._name)

    def scaledPixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State, scale: float) -> QPixmap:
        colour = QGuiApplication.palette().color(*_COLOURS.get(mode, (_Group.Active, _Role.ButtonText)))
        side = max(1, min(size.width(), size.height()))
        return icon_pixmap(self._name, colour.name(), side, scale, max(0, size.width() - side))

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        return self.scaledPixmap(size, mode, state, 1.0)

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        scale = painter.device().devicePixelRatioF()
        painter.drawPixmap(rect, self.scaledPixmap(rect.size(), mode, state, scale))
