"""The key to a colour map."""

import numpy as np
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from bayeslens.gui.widgets.picture import to_qimage

_BAR_HEIGHT = 8


class ColourBar(QWidget):
    def __init__(self, colours: np.ndarray) -> None:
        super().__init__()
        self.set_colours(colours)
        self.labels = ("", "", "")
        self.setFixedHeight(_BAR_HEIGHT + self.fontMetrics().height() + 1)

    def set_colours(self, colours: np.ndarray) -> None:
        self._strip = to_qimage(colours[None])
        self.update()

    def set_levels(
        self, low: float, high: float, *, saturated: bool = False, logarithmic: bool = False
    ) -> None:
        """`saturated` says that some values lie above the bar."""
        middle = (low * high) ** 0.5 if logarithmic else (low + high) / 2
        low_text, middle_text, high_text = (short_number(value) for value in (low, middle, high))
        self.labels = low_text, middle_text, f"≥ {high_text}" if saturated else high_text
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        flags = Qt.AlignmentFlag
        with QPainter(self) as painter:
            painter.drawImage(QRect(0, 0, self.width(), _BAR_HEIGHT), self._strip)
            crowded = self.fontMetrics().horizontalAdvance("   ".join(self.labels)) * 1.3 > self.width()
            for text, side in zip(
                self.labels, (flags.AlignLeft, flags.AlignHCenter, flags.AlignRight), strict=True
            ):
                if not (crowded and side == flags.AlignHCenter):
                    painter.drawText(self.rect(), side | flags.AlignBottom, text)


def short_number(value: float) -> str:
    """Three significant digits, with no exponent for everyday sizes."""
    return f"{value:.0f}" if 1000 <= abs(value) < 1e6 else f"{value:.3g}"
