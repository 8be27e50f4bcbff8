"""One pane of the comparison, and the two-sided one with a wipe."""

from functools import cached_property

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QFont, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QGraphicsRectItem, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from bayeslens.engine.figures import Drawing
from bayeslens.gui.denoise import labels
from bayeslens.gui.widgets.choice import Choice
from bayeslens.gui.widgets.controls import flat_button
from bayeslens.gui.widgets.panes import ImagePane
from bayeslens.gui.widgets.picture import PictureItem
from bayeslens.gui.widgets.text import ElidedLabel, plain_label, plain_tip
from bayeslens.gui.widgets.wipe import Wipe

_LINE_HEIGHT = 3
# In characters. A longer title shows in full in the open list.
_CHOICE_WIDTH = 15


def draw(picture: PictureItem, drawing: Drawing | None) -> None:
    if drawing is None:
        picture.set_image(None)
    else:
        picture.set_image(drawing.pixels, drawing.levels, colours=drawing.colours, profile=drawing.profile)


class ContentChoice(Choice):
    def __init__(self) -> None:
        super().__init__(labels.contents(adding=True))
        self._offered: object = None
        font = self.font()
        font.setWeight(QFont.Weight.DemiBold)
        self.setFont(font)
        self.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(_CHOICE_WIDTH)
        self.setMinimumWidth(60)

    def show_content(self, content: str, offered: dict[str, tuple[str, str]]) -> None:
        if offered != self._offered:
            self._offered = offered
            self.set_options(offered)
        self.set_value(content)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 16)
        super().showPopup()


class _Message(QWidget):
    """It lies over a view that has nothing to show, and says why."""

    def __init__(self) -> None:
        super().__init__()
        self.setAutoFillBackground(True)
        self.setBackgroundRole(QPalette.ColorRole.AlternateBase)
        self.label = plain_label(wrap=True)
        self.label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.button = QPushButton()
        self.button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        layout = QVBoxLayout(self)
        layout.addStretch()
        layout.addWidget(self.label)
        layout.addWidget(self.button, 0, Qt.AlignmentFlag.AlignHCenter)
        layout.addStretch()


class _ProgressLine(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.share = 0.0
        self.setFixedHeight(_LINE_HEIGHT)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().mid())
            painter.fillRect(0, 0, round(self.share * self.width()), self.height(), self.palette().accent())


class _Pane(ImagePane):
    """It can outline the patch that is being explained, show progress, and say why it is empty."""

    #: The button under the message was pressed.
    run_requested = Signal()

    def __init__(self) -> None:
        header = QWidget()
        self.header_row = QHBoxLayout(header)
        self.header_row.setContentsMargins(0, 0, 0, 0)
        self.header_row.setSpacing(2)
        super().__init__(header)
        self.message_text, self.progress = "", 1.0
        self._outline = QGraphicsRectItem()
        self._outline.setPen(pg.mkPen("#ff3d7f", width=2))
        self._outline.setZValue(5)
        self._outline.hide()
        self.view.box.addItem(self._outline, ignoreBounds=True)
        self.caption.setToolTip(plain_tip(labels.SCORES_TIP))

    @cached_property
    def message(self) -> _Message:
        message = _Message()
        message.button.clicked.connect(self.run_requested)
        self._overlay.insertWidget(0, message, 1000)
        return message

    def outline(self, patch: QRectF | None) -> None:
        self._outline.setVisible(patch is not None)
        if patch is not None:
            self._outline.setRect(patch)

    def show_message(self, text: str, button: str = "") -> None:
        if text != self.message_text:
            self.message_text = text
            self.message.label.setText(text)
            self.message.setToolTip(plain_tip(text))
            self.message.button.setText(button)
            self.message.button.setVisible(bool(button))
            self.message.setVisible(bool(text))

    def show_progress(self, share: float) -> None:
        """A line along the foot of the view, until `share` is 1. A number there would read as the zoom."""
        if share != self.progress:
            self.progress = self._line.share = share
            self._line.setVisible(share < 1)
            self._line.update()

    @cached_property
    def _line(self) -> _ProgressLine:
        self._overlay.addWidget(line := _ProgressLine())
        return line

    @cached_property
    def _overlay(self) -> QVBoxLayout:
        layout = QVBoxLayout(self.view)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.setSizeConstraint(QVBoxLayout.SizeConstraint.SetNoConstraint)
        layout.addStretch()
        return layout


class ResultPane(_Pane):
    export_requested = Signal()
    close_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.choice = ContentChoice()
        self.export = flat_button("Export…", "Save this image at full size and depth", "export")
        self.remove = flat_button("Close", "Close this pane", "close")
        self.export.clicked.connect(self.export_requested)
        self.remove.clicked.connect(self.close_requested)
        self.header_row.addWidget(self.choice)
        self.header_row.addStretch()
        for button in (self.export, self.remove):
            self.header_row.addWidget(button)


class WipePane(_Pane):
    def __init__(self) -> None:
        super().__init__()
        self.choices = ContentChoice(), ContentChoice()
        self.scores = ElidedLabel(), ElidedLabel()
        self.scores[1].setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.header_row.setSpacing(8)
        self.header_row.addWidget(self.choices[0])
        for label in self.scores:
            self.header_row.addWidget(label, 1)
        self.header_row.addWidget(self.choices[1])
        self._wipe = Wipe(self.view)
        self.pictures, self.divider = self._wipe.pictures, self._wipe.divider
        self.caption.setText("Drag the yellow line. Hold F to swap the sides.")

    def centre_divider(self) -> None:
        self._wipe.centre_divider()
