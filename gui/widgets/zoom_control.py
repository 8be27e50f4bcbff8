"""The zoom readout and its two buttons, in the corner of an image view."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QWidget

from bayeslens.gui.widgets.controls import flat_button
from bayeslens.gui.widgets.text import plain_label, plain_tip

_MARGIN = 4
# A view must be so many times as wide to get the control at all, and to get both of its buttons.
_ROOM, _ROOM_FOR_BOTH = 1.15, 1.6


class ZoomControl(QWidget):
    def __init__(self, view: QWidget) -> None:
        super().__init__(view)
        self._view = view
        self.readout = plain_label(muted=True)
        self.readout.setToolTip(plain_tip("The zoom. The wheel changes it, and a drag pans."))
        self.readout.setMinimumWidth(self.fontMetrics().horizontalAdvance("888%"))
        self.readout.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.fit = flat_button("Fit", "Show the whole image")
        self.actual = flat_button("1:1", "One pixel of the image to each pixel of the screen")
        layout = QHBoxLayout(self)
        layout.setContentsMargins(6, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.readout)
        layout.addSpacing(4)
        for button in (self.fit, self.actual):
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            layout.addWidget(button)
        self.setCursor(Qt.CursorShape.ArrowCursor)
        self.hide()

    def show_zoom(self, zoom: float | None, fitted: bool) -> None:
        """Screen pixels to one image pixel. None hides the control."""
        if zoom is not None:
            self.readout.setText(f"{zoom:.0%}" if zoom >= 0.01 else "<1%")
            wanted = sum(each.sizeHint().width() for each in (self.readout, self.fit, self.actual))
            roomy = self._view.width() > _ROOM_FOR_BOTH * wanted
            self.fit.setVisible(roomy or not fitted)
            self.actual.setVisible(roomy or fitted)
            self.resize(self.sizeHint())
            self.move(
                self._view.width() - self.width() - _MARGIN, self._view.height() - self.height() - _MARGIN
            )
        self.setVisible(zoom is not None and self._view.width() > _ROOM * self.width())

    def paintEvent(self, event: QPaintEvent) -> None:
        background = self.palette().window().color()
        background.setAlphaF(0.9)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(background)
            painter.drawRoundedRect(self.rect(), 4, 4)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()  # A click beside a button must not reach the image under it.
