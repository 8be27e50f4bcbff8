"""The noise that the methods assume: its level by brightness, and its spectrum."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QVBoxLayout, QWidget

from bayeslens.engine.denoising.colour import CHANNEL_NAMES
from bayeslens.engine.denoising.compare.shots import Shot
from bayeslens.gui.widgets.plot import Plot
from bayeslens.gui.widgets.text import plain_label, plain_tip
from bayeslens.gui.widgets.theme import SERIES_COLOURS

_FREQUENCIES = np.linspace(0, 0.5, 65)


class NoisePanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.summary = plain_label(wrap=True)
        self._level, self._spectrum = (
            Plot("Pixel value", "Noise σ"),
            Plot("Cycles per pixel", "Relative strength"),
        )
        self._level.setToolTip(plain_tip("How strong the noise is in dark and in bright parts of the image."))
        self._spectrum.setToolTip(
            plain_tip(
                "How the noise divides between coarse blotches (left) and fine grain (right). White noise is flat."
            )
        )
        self._legend = self._spectrum.add_legend(offset=(-4, 4), verticalSpacing=-6)
        self._level_curve = self._level.plot(pen=pg.mkPen(SERIES_COLOURS[0], width=2))
        self._spectrum_curves = [
            self._spectrum.plot(name=name, pen=pg.mkPen(SERIES_COLOURS[colour], width=2))
            for name, colour in zip(CHANNEL_NAMES, (0, 3, 2), strict=True)
        ]
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 6, 6, 6)
        layout.addWidget(self.summary)
        layout.addWidget(self._level, 1)
        layout.addWidget(self._spectrum, 1)

    def show_noise(self, noisy: Shot | None) -> None:
        for curve in (self._level_curve, *self._spectrum_curves):
            curve.clear()
        if noisy is None:
            self.summary.clear()
            return
        scene, noise = noisy.recipe[0], noisy.noise
        origin = "Added" if scene.added else "Estimated" if scene.sigma is None else "As you set it"
        description = noise.describe()
        self.summary.setText(f"{origin}: {description[0].lower()}{description[1:]}")
        values = np.linspace(0, scene.source.white, 65)
        levels, strengths = noise.level(values), np.sqrt(noise.power(_FREQUENCIES)[:, :, 0])
        self._level_curve.setData(values, levels)
        self._level.setYRange(0, 1.2 * float(levels.max()) or 1)
        for curve, strength in zip(self._spectrum_curves, strengths, strict=False):
            curve.setData(_FREQUENCIES, strength)
        self._spectrum.setYRange(0, 1.6 * float(strengths.max()) or 1)
        self._legend.setVisible(len(strengths) > 1)
