"""A noise model as two plots: its level by brightness, and its spectrum."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QVBoxLayout, QWidget

from bayeslens.engine.denoising.colour import CHANNEL_NAMES
from bayeslens.gui.widgets.plot import Plot, legend_text
from bayeslens.gui.widgets.text import plain_tip
from bayeslens.gui.widgets.theme import SERIES_COLOURS

if TYPE_CHECKING:
    from bayeslens.engine.denoising.noise import NoiseModel

_FREQUENCIES = np.linspace(0, 0.5, 65)
_LEVEL_TIP = "How strong the noise is in dark and in bright parts of the image."
_SPECTRUM_TIP = (
    "How the noise divides between coarse blotches (left) and fine grain (right). White noise is flat."
)


class NoisePlots(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._level = Plot("Pixel value", "Noise σ")
        self._spectrum = Plot("Cycles per pixel", "Relative strength")
        self._level.setToolTip(plain_tip(_LEVEL_TIP))
        self._spectrum.setToolTip(plain_tip(_SPECTRUM_TIP))
        colours = [SERIES_COLOURS[index] for index in (0, 3, 2)]
        entries = [("━", colour, name) for colour, name in zip(colours, CHANNEL_NAMES, strict=True)]
        self._legend = QLabel(legend_text(entries), wordWrap=True, alignment=Qt.AlignmentFlag.AlignCenter)
        self._level_curve = self._level.plot(pen=self._level.line_pen(SERIES_COLOURS[0]))
        self._spectrum_curves = [
            self._spectrum.plot(pen=self._spectrum.line_pen(colour)) for colour in colours
        ]
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._level, 1)
        layout.addWidget(self._spectrum, 1)
        layout.addWidget(self._legend)

    def show_noise(self, noise: "NoiseModel | None", span: tuple[float, float]) -> None:
        """The level is drawn over the pixel values in `span`."""
        for curve in (self._level_curve, *self._spectrum_curves):
            curve.clear()
        for plot in (self._level, self._spectrum):
            plot.setVisible(noise is not None)
        self._legend.setVisible(noise is not None and len(noise.spectrum) > 1)
        if noise is None:
            return
        values = np.linspace(*span, 65)
        levels, strengths = noise.level(values), np.sqrt(noise.power(_FREQUENCIES)[:, :, 0])
        self._level_curve.setData(values, levels)
        self._level.setYRange(0, 1.2 * float(levels.max()) or 1)
        for curve, strength in zip(self._spectrum_curves, strengths, strict=False):
            curve.setData(_FREQUENCIES, strength)
        self._spectrum.setYRange(0, 1.2 * float(strengths.max()) or 1)
