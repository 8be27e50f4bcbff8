"""The histogram, with the levels that the panes show as black and white."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFormLayout, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from bayeslens.engine.images import histogram
from bayeslens.gui.denoise.levels import Levels
from bayeslens.gui.denoise.session import Session
from bayeslens.gui.widgets.controls import decimals_for, number_box
from bayeslens.gui.widgets.plot import Plot
from bayeslens.gui.widgets.text import add_row, plain_label, plain_tip
from bayeslens.gui.widgets.theme import SERIES_COLOURS

# How far the boxes reach either way, in multiples of the data's range.
_REACH = 10


class LevelsPanel(QWidget):
    def __init__(self, session: Session, levels: Levels) -> None:
        super().__init__()
        self._session, self._levels = session, levels
        self.plot = Plot("Pixel value")
        self.plot.hideAxis("left")
        self.plot.setFixedHeight(190)
        self.plot.setToolTip(
            plain_tip("How many pixels have each value, on a logarithmic scale. Drag the lines.")
        )
        self.bars = pg.PlotCurveItem(
            np.zeros(1), np.zeros(0), stepMode="center", fillLevel=0, brush=SERIES_COLOURS[0], pen=None
        )
        self.span = pg.LinearRegionItem(brush=(128, 128, 128, 30), pen=pg.mkPen(SERIES_COLOURS[1], width=2))
        self.plot.addItem(self.bars)
        self.plot.addItem(self.span, ignoreBounds=True)
        self.black, self.white = number_box(0, 1), number_box(0, 1)
        self.auto, self.reset = QPushButton("Auto"), QPushButton("Reset")
        self.auto.setToolTip(
            plain_tip("Stretch each image over the range of its data, leaving out hot pixels.")
        )
        self.reset.setToolTip(plain_tip("Show the whole range, from 0 to the image's white."))

        form, buttons, layout = QFormLayout(), QHBoxLayout(), QVBoxLayout(self)
        for name, box in (("Black", self.black), ("White", self.white)):
            add_row(
                form,
                name,
                box,
                f"The value, in the image's own units, that every pane shows as {name.lower()}.",
            )
            box.valueChanged.connect(lambda: levels.set_values(self.black.value(), self.white.value()))
        buttons.addWidget(self.auto)
        buttons.addWidget(self.reset)
        layout.setContentsMargins(6, 6, 6, 6)
        layout.addWidget(self.plot)
        layout.addLayout(form)
        layout.addLayout(buttons)
        layout.addWidget(
            plain_label("This changes the view only, and no exported result.", wrap=True, muted=True)
        )
        layout.addStretch()

        self.span.sigRegionChanged.connect(lambda: levels.set_values(*self.span.getRegion()))
        self.span.sigRegionChangeFinished.connect(self._frame)
        self.auto.clicked.connect(lambda: levels.set_stretch(True))
        self.reset.clicked.connect(lambda: levels.set_stretch(False))
        levels.changed.connect(self._follow)
        session.image_changed.connect(self._show_histogram)

    def showEvent(self, event: QShowEvent) -> None:
        self._show_histogram()

    def _show_histogram(self) -> None:
        opened = self._session.opened
        if not self.isVisible():
            return
        self.setEnabled(opened is not None)
        counts, edges = histogram(opened.plane) if opened else (np.zeros(0), np.zeros(1))
        self.bars.setData(edges, np.log1p(counts))
        if opened:
            low, high = opened.levels.data
            reach = _REACH * max(opened.image.white, abs(low), abs(high))
            for box in (self.black, self.white):
                with QSignalBlocker(box):
                    box.setDecimals(decimals_for(high - low or opened.image.white))
                    box.setRange(-reach, reach)
                    box.setSingleStep(10.0 ** (1 - max(1, box.decimals())))
        self._follow()

    def _follow(self) -> None:
        values = self._levels.values
        for box, value in zip((self.black, self.white), values, strict=True):
            with QSignalBlocker(box):
                box.setValue(value)
        if not (self.span.moving or any(line.moving for line in self.span.lines)):
            with QSignalBlocker(self.span):
                self.span.setRegion(values)
            self._frame()

    def _frame(self) -> None:
        ends = [*self._levels.values, *(self._session.opened.levels.data if self._session.opened else ())]
        self.plot.setXRange(min(ends), max(ends), padding=0.12)
