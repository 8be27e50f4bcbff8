"""Live sliders for the minimax bandwidths and PCA's variance, each under its curve."""

import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from bayeslens.engine.faces.regression.kernel import Curve
from bayeslens.engine.faces.regression.models import PCA_VARIANCE, MinimaxModel, PcaModel
from bayeslens.gui.restore.session import Session
from bayeslens.gui.widgets.controls import flat_button
from bayeslens.gui.widgets.plot import Plot
from bayeslens.gui.widgets.slider import SliderBox
from bayeslens.gui.widgets.text import heading, plain_tip
from bayeslens.gui.widgets.theme import SERIES_COLOURS


class Dial(QWidget):
    """A curve with a dot at the automatic value and a line at the value in use, over a slider."""

    def __init__(
        self, session: Session, name: str, title: str, y_label: str, tip: str, *, logarithmic: bool
    ) -> None:
        super().__init__()
        self.setToolTip(plain_tip(tip))
        self._logarithmic = logarithmic
        self._drawn: object = None
        self.plot = Plot("", y_label)
        self.plot.setLogMode(x=logarithmic)
        self.plot.getAxis("left").setWidth(46)
        if logarithmic:
            self.plot.getAxis("bottom").setStyle(showValues=False)
        self.curve = self.plot.plot(pen=pg.mkPen(SERIES_COLOURS[0], width=2))
        self.automatic = self.plot.plot(
            pen=None, symbol="o", symbolSize=9, symbolBrush=SERIES_COLOURS[2], symbolPen=None
        )
        self.line = pg.InfiniteLine(pen=pg.mkPen(SERIES_COLOURS[1], width=2))
        self.plot.addItem(self.line, ignoreBounds=True)
        self.slider = SliderBox(1, 100, 1, logarithmic=logarithmic)
        self.slider.box.setAccessibleName(title)
        self.slider.changed.connect(lambda value: session.tune(name, value))
        self.reset = flat_button("Auto", "Go back to the value at the green dot")
        self.reset.clicked.connect(lambda: session.tune(name, None))
        row = QHBoxLayout()
        row.addWidget(self.slider, 1)
        row.addWidget(self.reset)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(heading(title))
        layout.addWidget(self.plot, 1)
        layout.addLayout(row)

    def draw(self, key: object, x: np.ndarray, y: np.ndarray, automatic: float) -> None:
        """Draw the curve, unless it is that of the same `key` again."""
        if key is not self._drawn:
            self._drawn = key
            self.curve.setData(x, y)
            self.automatic.setData([automatic], [np.interp(automatic, x, y)])
            decimals = max(2 - math.floor(math.log10(x[0])), 0) if self._logarithmic else 3
            self.slider.set_range(x[0], x[-1], decimals=decimals)

    def point_at(self, value: float, by_hand: bool) -> None:
        self.line.setValue(math.log10(value) if self._logarithmic else value)
        self.reset.setEnabled(by_hand)
        if not (by_hand and value == self.slider.value()):
            self.slider.set_value(value)


class TuningPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        curve = "The curve is the RMS error, in levels, on people who were left out; the dot marks its lowest point."
        self.dials = {
            name: Dial(session, name, title, label, tip, logarithmic=name != "variance")
            for name, title, label, tip in (
                ("landmark_bandwidth", "Minimax: landmark bandwidth", "error",
                 f"How far apart two sets of landmarks may be for their faces to be averaged. {curve}"),
                ("image_bandwidth", "Minimax: image bandwidth", "error",
                 f"How unlike the input a degraded face may be and still count. {curve}"),
                ("variance", "PCA: share of the variance", "components",
                 "How much of the clean faces' variance the subspace holds. The dot marks the paper's 95%."),
            )
        }  # fmt: skip
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 6, 6, 4)
        for dial in self.dials.values():
            layout.addWidget(dial)
        session.restorers_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        session = self._session
        minimax, pca = (
            getattr(session.restorers.get(method), "model", None) for method in ("minimax", "pca")
        )
        self.setEnabled(session.study is not None and minimax is not None)
        if not (isinstance(minimax, MinimaxModel) and isinstance(pca, PcaModel)):
            return
        estimator = minimax.estimator
        self._show_bandwidth("landmark_bandwidth", estimator.instrument_curve, estimator.instrument_bandwidth)
        self._show_bandwidth("image_bandwidth", estimator.measurement_curve, estimator.measurement_bandwidth)
        shares = np.linspace(0, 1, 201)
        self.dials["variance"].draw(pca.shares, shares, np.searchsorted(pca.shares, shares) + 1, PCA_VARIANCE)
        self.dials["variance"].point_at(pca.variance, "variance" in session.tuning)

    def _show_bandwidth(self, name: str, curve: Curve, value: float) -> None:
        self.dials[name].draw(curve, curve.bandwidths, np.sqrt(curve.errors), curve.best)
        self.dials[name].point_at(value, name in self._session.tuning)
