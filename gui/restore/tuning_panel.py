"""The methods' options: live sliders under curves for the paper's, and a form for any others."""

import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from bayeslens.engine.faces.methods import RESTORERS
from bayeslens.engine.faces.methods.minimax import IMAGE_BANDWIDTH, LANDMARK_BANDWIDTH, MinimaxModel
from bayeslens.engine.faces.methods.pca import PAPER_VARIANCE, VARIANCE, PcaModel
from bayeslens.engine.faces.regression.kernel import Curve
from bayeslens.engine.options import Option
from bayeslens.gui.restore.session import Session
from bayeslens.gui.widgets.controls import flat_button
from bayeslens.gui.widgets.option_form import OptionForm
from bayeslens.gui.widgets.plot import Plot
from bayeslens.gui.widgets.slider import SliderBox
from bayeslens.gui.widgets.text import heading, plain_tip
from bayeslens.gui.widgets.theme import SERIES_COLOURS

_ERROR_CURVE = (
    "The curve is the RMS error, in levels, on people who were left out; the dot marks its lowest point."
)


class Dial(QWidget):
    """A curve with a dot at the automatic value and a line at the value in use, over a slider."""

    def __init__(
        self, session: Session, option: Option, method: str, y_label: str, *, logarithmic: bool
    ) -> None:
        super().__init__()
        title = f"{method}: {option.label.lower()}"
        self.setToolTip(plain_tip(f"{option.tip} {_ERROR_CURVE}" if logarithmic else option.tip))
        self._session, self._option, self._logarithmic = session, option, logarithmic
        self._drawn: object = None
        self.plot = Plot("", y_label)
        self.plot.setMinimumHeight(64)
        self.plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.plot.setLogMode(x=logarithmic)
        self.plot.getAxis("left").setWidth(46)
        if logarithmic:
            self.plot.getAxis("bottom").setStyle(showValues=False)
        self.curve = self.plot.plot(pen=self.plot.line_pen(SERIES_COLOURS[0]))
        self.automatic = self.plot.plot(
            pen=None, symbol="o", symbolSize=9, symbolBrush=SERIES_COLOURS[2], symbolPen=None
        )
        self.line = pg.InfiniteLine(pen=self.plot.line_pen(SERIES_COLOURS[1]))
        self.plot.addItem(self.line, ignoreBounds=True)
        self.slider = SliderBox(1, 100, 1, logarithmic=logarithmic)
        self.slider.box.setAccessibleName(title)
        self.slider.changed.connect(lambda value: session.set_option(option.name, value))
        self.reset = flat_button("Auto", "Go back to the value at the green dot")
        self.reset.clicked.connect(lambda: session.set_option(option.name, option.default))
        policy = self.reset.sizePolicy()
        policy.setRetainSizeWhenHidden(True)  # Or the slider would shrink under the mouse.
        self.reset.setSizePolicy(policy)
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

    def point_at(self, automatic: float) -> None:
        """Show the option's value, which is `automatic` unless the user has set another."""
        chosen = self._session.options[self._option.name]
        by_hand = chosen != self._option.default
        value = chosen if by_hand else automatic
        self.line.setValue(math.log10(value) if self._logarithmic else value)
        self.reset.setVisible(by_hand)
        if not (by_hand and value == self.slider.value()):
            self.slider.set_value(value)


class TuningPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.dials = {
            option.name: Dial(session, option, "Minimax", "Error", logarithmic=True)
            for option in (LANDMARK_BANDWIDTH, IMAGE_BANDWIDTH)
        }
        self.dials[VARIANCE.name] = Dial(session, VARIANCE, "PCA", "Components", logarithmic=False)
        self.form = OptionForm(option for option in RESTORERS.options if option.name not in self.dials)
        self.form.changed.connect(session.set_option)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 6, 6, 4)
        layout.addWidget(self.form)
        for dial in self.dials.values():
            layout.addWidget(dial, 1)
        session.restorers_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        session = self._session
        minimax, pca = (
            getattr(session.restorers.get(method), "model", None) for method in ("minimax", "pca")
        )
        self.setEnabled(session.study is not None and minimax is not None)
        self.form.set_values(session.options)
        if not (isinstance(minimax, MinimaxModel) and isinstance(pca, PcaModel)):
            return
        self._show_bandwidth(LANDMARK_BANDWIDTH, minimax.estimator.instrument_curve)
        self._show_bandwidth(IMAGE_BANDWIDTH, minimax.estimator.measurement_curve)
        shares, dial = np.linspace(0, 1, 201), self.dials[VARIANCE.name]
        dial.draw(pca.shares, shares, np.searchsorted(pca.shares, shares) + 1, PAPER_VARIANCE)
        dial.point_at(PAPER_VARIANCE)

    def _show_bandwidth(self, option: Option, curve: Curve) -> None:
        self.dials[option.name].draw(curve, curve.bandwidths, np.sqrt(curve.errors), curve.best)
        self.dials[option.name].point_at(curve.best)
