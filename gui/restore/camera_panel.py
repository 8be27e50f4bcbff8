"""The learned camera, and the verdict of its check."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from bayeslens.engine.faces.camera.detail import DetailModel
from bayeslens.engine.faces.camera.model import CameraModel
from bayeslens.engine.faces.camera.simulation import TONE_LEVELS, Camera
from bayeslens.engine.faces.resampling import channels_last
from bayeslens.engine.faces.restorer import Restorer
from bayeslens.gui.restore.face_row import ROW_FACES, FaceRow
from bayeslens.gui.restore.session import Session
from bayeslens.gui.widgets.plot import Plot
from bayeslens.gui.widgets.text import plain_label, plain_tip
from bayeslens.gui.widgets.theme import SERIES_COLOURS

_CHANNEL_COLOURS = {1: [SERIES_COLOURS[0]], 3: [SERIES_COLOURS[3], SERIES_COLOURS[2], SERIES_COLOURS[0]]}


class CameraPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._shown: Restorer | None = None
        self.verdict, self.figures = plain_label(wrap=True), plain_label(wrap=True, muted=True)
        self.verdict.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.figures.setToolTip(
            plain_tip(
                "A regressor learns landmarks from simulated faces alone, and its answers are compared with the "
                "true ones. If the camera is right, it does as well on the real degraded faces."
            )
        )
        self.tone, self.blur = Plot("tone ± noise"), Plot("blur, pixels")
        self.tone.setToolTip("The level that comes out for each that goes in, with a band of one σ of noise")
        self.blur.setToolTip("How the camera spreads a line of light: across in blue, down in orange")
        self.blur.hideAxis("left")
        self.simulated, self.real = (
            FaceRow("Clean faces through the learned camera"),
            FaceRow("Real degraded faces"),
        )
        plots = QHBoxLayout()
        plots.setSpacing(2)
        plots.addWidget(self.tone, 3)
        plots.addWidget(self.blur, 2)
        for plot in (self.tone, self.blur):
            plot.setMinimumSize(80, 110)
            plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            plot.getAxis("bottom").setStyle(maxTextLevel=0)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 6, 6, 4)
        layout.addWidget(self.verdict)
        layout.addWidget(self.figures)
        layout.addLayout(plots, 3)
        layout.addWidget(self.simulated, 2)
        layout.addWidget(self.real, 2)
        session.restorers_changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        session = self._session
        restorer = session.chosen if session.loaded else session.restorers.get("camera")
        if not self.isVisible() or (restorer and restorer is self._shown):
            return
        self._shown = restorer
        for plot in (self.tone, self.blur):
            plot.clear()
        for row in (self.simulated, self.real):
            row.show_faces([])
        self.figures.clear()
        for widget in (self.tone, self.blur, self.simulated, self.real):
            widget.setVisible(bool(restorer and (session.study or isinstance(widget, Plot))))
        if not (restorer and isinstance(model := restorer.model, CameraModel | DetailModel)):
            self.verdict.setText("Learning the camera…" if session.fitting else "No camera has been learned.")
            return
        self.verdict.setText(restorer.reason)
        if verdict := restorer.verdict:
            self.figures.setText(
                "Correlations, where 1 is perfect:\n"
                f"{verdict.likeness:.2f}  real and simulated mean face\n"
                f"{verdict.real_transfer:.2f}  inferred landmarks, real faces\n"
                f"{verdict.simulated_transfer:.2f}  the same, simulated faces"
            )
        self._draw(model.camera)
        if study := session.study:
            clean, real = (
                _of_several_people(faces.planes) for faces in (study.sets.clean, study.sets.degraded)
            )
            self.simulated.show_faces(channels_last(model.camera.simulate(clean, real.shape[2:])))
            self.real.show_faces(channels_last(real))

    def _draw(self, camera: Camera) -> None:
        every = slice(None, None, 8)
        curves, levels = camera.tone_curve()[:, every], TONE_LEVELS[every]
        middle = curves.mean(axis=0)
        edges = [pg.PlotCurveItem(levels, middle + sign * camera.noise_at(middle)) for sign in (-1, 1)]
        self.tone.addItem(pg.FillBetweenItem(*edges, brush=SERIES_COLOURS[0] + "50"))
        for curve, colour in zip(curves, _CHANNEL_COLOURS[len(curves)], strict=True):
            self.tone.plot(levels, curve, pen=self.tone.line_pen(colour))
        self.tone.setRange(xRange=(0, 255), yRange=(0, 255))
        kernel = np.pad(camera.blur_kernel(), 2)
        for axis in (1, 0):
            spread = kernel.sum(axis=axis)
            self.blur.plot(
                np.arange(len(spread)) - len(spread) // 2,
                spread,
                pen=self.blur.line_pen(SERIES_COLOURS[axis]),
            )


def _of_several_people(planes: np.ndarray) -> np.ndarray:
    return planes[:: max(len(planes) // ROW_FACES, 1)][:ROW_FACES]
