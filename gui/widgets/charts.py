"""The engine's `Charts` on the screen."""

import html

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QVBoxLayout, QWidget

from bayeslens.engine.figures import Chart, Charts, Curve
from bayeslens.engine.figures.charts import log_ticks
from bayeslens.gui.widgets.plot import Plot, legend_text

_SAMPLES = {"line": "━━", "dashed": "╍╍", "rings": "○", "points": "●"}
_MARK_SIZES = {"rings": 12, "points": 9}


class ChartsView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.plots: list[ChartPlot] = []
        self._outline: object = None
        #: It lies under the plots, where it covers no curve.
        self.legend = QLabel(wordWrap=True, textFormat=Qt.TextFormat.RichText, margin=4)
        self.legend.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.legend.setMinimumWidth(100)
        self._grid = QGridLayout()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(self._grid, 1)
        layout.addWidget(self.legend)

    def show_charts(self, figure: Charts) -> None:
        """It is quick where only the points have changed."""
        outline = [
            (
                chart.x_label,
                chart.y_label,
                chart.log_x,
                chart.log_y,
                [(curve.label, curve.colour, curve.style) for curve in chart.curves],
            )
            for chart in figure.charts
        ]
        if outline != self._outline:
            self._outline = outline
            self._replace_plots(figure)
        for plot, chart in zip(self.plots, figure.charts, strict=True):
            plot.show_points(chart)
        entries: dict[tuple[str, str], str] = {}
        for chart in figure.charts:
            for curve in chart.curves:
                if chart.points(curve).size:
                    entries.setdefault((curve.label, curve.ink), _SAMPLES[curve.style])
        self.legend.setText(legend_text((sample, ink, label) for (label, ink), sample in entries.items()))

    def _replace_plots(self, figure: Charts) -> None:
        for plot in self.plots:
            self._grid.removeWidget(plot)
            plot.hide()
            plot.deleteLater()
        self.plots = [ChartPlot(chart) for chart in figure.charts]
        for index, plot in enumerate(self.plots):
            self._grid.addWidget(plot, *divmod(index, figure.across))
        for row in range(self._grid.rowCount()):
            self._grid.setRowStretch(row, int(row * figure.across < len(self.plots)))
        for column in range(self._grid.columnCount()):
            self._grid.setColumnStretch(column, int(column < figure.across))


class ChartPlot(Plot):
    def __init__(self, chart: Chart) -> None:
        super().__init__(html.escape(chart.x_label), html.escape(chart.y_label))
        self.plotItem.setLogMode(chart.log_x, chart.log_y)
        self.plotItem.showGrid(x=True, y=True, alpha=0.12)
        self.plotItem.layout.setContentsMargins(6, 10, 14, 6)
        self.curves = [self._add_curve(curve) for curve in chart.curves]
        self._bars: dict[int, pg.ErrorBarItem] = {}

    def show_points(self, chart: Chart) -> None:
        points = [chart.points(curve) for curve in chart.curves]
        for at, (curve, (x, y, spread)) in enumerate(zip(chart.curves, points, strict=True)):
            self.curves[at].setData(x, y, symbol="o" if curve.marked else None)
            if spread.any() and at not in self._bars:
                self._bars[at] = pg.ErrorBarItem(pen=self.line_pen(curve.ink, 1))
                self.addItem(self._bars[at])
            if bars := self._bars.get(at):
                x = np.log10(x) if chart.log_x else x
                bars.setData(x=x, y=y, height=2 * spread, beam=0.015 * np.ptp(x) if len(x) else 0)
                bars.setVisible(bool(spread.any()))
        every = np.hstack([np.empty((3, 0)), *points])
        for side, values, logarithmic in (("bottom", every[0], chart.log_x), ("left", every[1], chart.log_y)):
            if logarithmic and len(values):
                # pyqtgraph's own labels between the powers of ten run into each other.
                ticks = log_ticks(values.min(), values.max())
                self.getAxis(side).setTicks([[(np.log10(value), text) for value, text in ticks.items()]])

    def _add_curve(self, curve: Curve) -> pg.PlotDataItem:
        dashes = Qt.PenStyle.DashLine if curve.style == "dashed" else Qt.PenStyle.SolidLine
        hollow = curve.style == "rings"
        return self.plot(
            name=html.escape(curve.label),
            pen=self.line_pen(curve.ink, style=dashes) if curve.joined else None,
            symbol=None,
            symbolSize=_MARK_SIZES.get(curve.style, 5),
            symbolBrush=None if hollow else curve.ink,
            symbolPen=self.line_pen(curve.ink) if hollow else None,
        )
