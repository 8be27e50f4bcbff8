"""One pane of the comparison, and the two-sided one with a wipe."""

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QGraphicsRectItem, QHBoxLayout, QWidget

from bayeslens.gui.denoise import labels
from bayeslens.gui.denoise.looks import Drawing
from bayeslens.gui.widgets.choice import Choice
from bayeslens.gui.widgets.controls import flat_button
from bayeslens.gui.widgets.panes import ImagePane
from bayeslens.gui.widgets.picture import PictureItem
from bayeslens.gui.widgets.text import ElidedLabel, plain_tip

_FAR = 1e7


def draw(picture: PictureItem, drawing: Drawing | None) -> None:
    if drawing is None:
        picture.set_image(None)
    else:
        picture.set_image(drawing.pixels, drawing.levels, colours=drawing.colours, profile=drawing.profile)


def _content_choice() -> Choice:
    choice = Choice(labels.contents(adding=True))
    font = choice.font()
    font.setWeight(QFont.Weight.DemiBold)
    choice.setFont(font)
    choice.setMinimumWidth(60)
    return choice


class _OutlinedPane(ImagePane):
    """It can outline the patch that is being explained."""

    def __init__(self) -> None:
        header = QWidget()
        self.header_row = QHBoxLayout(header)
        self.header_row.setContentsMargins(0, 0, 0, 0)
        self.header_row.setSpacing(2)
        super().__init__(header)
        self._outline = QGraphicsRectItem()
        self._outline.setPen(pg.mkPen("#ff3d7f", width=2))
        self._outline.setZValue(5)
        self._outline.hide()
        self.view.box.addItem(self._outline, ignoreBounds=True)
        self.caption.setToolTip(plain_tip(labels.SCORES_TIP))

    def outline(self, patch: QRectF | None) -> None:
        self._outline.setVisible(patch is not None)
        if patch is not None:
            self._outline.setRect(patch)


class ResultPane(_OutlinedPane):
    export_requested = Signal()
    close_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.choice = _content_choice()
        self.export = flat_button("Export…", "Save this image at full size and depth")
        self.remove = flat_button("✕", "Close this pane")
        self.export.clicked.connect(self.export_requested)
        self.remove.clicked.connect(self.close_requested)
        self.header_row.addWidget(self.choice)
        self.header_row.addStretch()
        for button in (self.export, self.remove):
            self.header_row.addWidget(button)


class WipePane(_OutlinedPane):
    def __init__(self) -> None:
        super().__init__()
        self.choices = _content_choice(), _content_choice()
        self.scores = ElidedLabel(), ElidedLabel()
        self.scores[1].setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.header_row.setSpacing(8)
        self.header_row.addWidget(self.choices[0])
        for label in self.scores:
            self.header_row.addWidget(label, 1)
        self.header_row.addWidget(self.choices[1])
        self.pictures = self.view.picture, PictureItem()
        self.divider = pg.InfiniteLine(
            movable=True, pen=pg.mkPen("#ffd54a", width=2), hoverPen=pg.mkPen("w", width=4)
        )
        self.divider.addMarker("<|>", 0.5, 14)
        self.divider.setCursor(Qt.CursorShape.SplitHCursor)
        self.divider.setZValue(10)
        self.view.box.addItem(self.pictures[1])
        self.view.box.addItem(self.divider, ignoreBounds=True)
        self.divider.sigPositionChanged.connect(self._split)
        self.caption.setText("Drag the yellow line. Hold F to swap the sides.")

    def centre_divider(self) -> None:
        self.divider.setValue(self.view.box.viewRect().center().x())
        self._split()

    def _split(self) -> None:
        for picture, left in zip(
            self.pictures, (self.divider.value() - _FAR, self.divider.value()), strict=True
        ):
            picture.clip = QRectF(left, -_FAR / 2, _FAR, _FAR)
            picture.update()
