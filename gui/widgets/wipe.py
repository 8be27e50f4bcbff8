"""Two pictures in one view, with a line between them that the user drags."""

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt

from bayeslens.gui.widgets.image_view import ImageView
from bayeslens.gui.widgets.picture import PictureItem

_FAR = 1e7  # In image pixels: beyond any picture.


class Wipe:
    """`pictures` are the view's own, which shows left of the `divider`, and a second one for the right."""

    def __init__(self, view: ImageView) -> None:
        self._view = view
        self.pictures = view.picture, PictureItem()
        self.divider = pg.InfiniteLine(
            movable=True, pen=pg.mkPen("#ffd54a", width=2), hoverPen=pg.mkPen("w", width=4)
        )
        self.divider.addMarker("<|>", 0.5, 14)
        self.divider.setCursor(Qt.CursorShape.SplitHCursor)
        self.divider.setZValue(10)
        view.box.addItem(self.pictures[1])
        view.box.addItem(self.divider, ignoreBounds=True)
        self.divider.sigPositionChanged.connect(self._split)

    def centre_divider(self) -> None:
        self.divider.setValue(self._view.box.viewRect().center().x())
        self._split()

    def _split(self) -> None:
        for picture, left in zip(
            self.pictures, (self.divider.value() - _FAR, self.divider.value()), strict=True
        ):
            picture.clip = QRectF(left, -_FAR / 2, _FAR, _FAR)
            picture.update()
