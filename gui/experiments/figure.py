"""An experiment's table as plots."""

import html

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from bayeslens.engine.experiments.description import Experiment, Panel, Series, Table
from bayeslens.gui.widgets.plot import Plot
from bayeslens.gui.widgets.theme import SERIES_COLOURS

_MOST_DOTS = 25


class Figure(QWidget):
    def __init__(self, experiment: Experiment) -> None:
        super().__init__()
        self.plots = [PanelPlot(panel) for panel in experiment.panels]
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        across = 2 if len(self.plots) == 4 else len(self.plots)
        for index, plot in enumerate(self.plots):
            layout.addWidget(plot, index // across, index % across)
            layout.setRowStretch(index // across, 1)
            layout.setColumnStretch(index % across, 1)

    def show_table(self, table: Table | None) -> None:
        for plot in self.plots:
            plot.show_table(table)


class PanelPlot(Plot):
    def __init__(self, panel: Panel) -> None:
        super().__init__(html.escape(panel.x_label), html.escape(panel.y_label))
        self._panel = panel
        self.plotItem.setLogMode(panel.log_x, panel.log_y)
        for side, logarithmic in (("bottom", panel.log_x), ("left", panel.log_y)):
            if logarithmic:  # The labels between the powers of ten would run into each other.
                self.getAxis(side).setTickSpacing(5, 1)
                self.getAxis(side).setStyle(maxTextLevel=1)
        self.plotItem.showGrid(x=True, y=True, alpha=0.12)
        self.plotItem.layout.setContentsMargins(6, 10, 14, 6)
        self._legend = self.add_legend(offset=(-8, 8), verticalSpacing=-4)
        self.curves = {series.column: self._curve(series) for series in panel.series}
        self._bars = {
            series: pg.ErrorBarItem(pen=SERIES_COLOURS[series.colour])
            for series in panel.series
            if series.spread
        }
        for bars in self._bars.values():
            self.addItem(bars)

    def show_table(self, table: Table | None) -> None:
        panel = self._panel
        rows = [
            row
            for row in (table.rows if table else ())
            if not panel.only or row[panel.only[0]] == panel.only[1]
        ]

        def column(name: str | None) -> np.ndarray:
            return np.array([row.get(name or "") for row in rows], float)

        x = column(panel.x)
        for series in panel.series:
            y, curve = column(series.column), self.curves[series.column]
            known = np.isfinite(y) & ((y > 0) | (not panel.log_y))
            curve.setData(x[known], y[known])
            if series.style == "line":
                curve.setSymbol("o" if len(x) <= _MOST_DOTS else None)
        for series, bars in self._bars.items():
            bars.setData(
                x=x,
                y=column(series.column),
                height=2 * column(series.spread),
                beam=0.015 * np.ptp(x) if rows else 0,
            )
            bars.setVisible(bool(rows))
        self._move_legend_clear()

    def _curve(self, series: Series) -> pg.PlotDataItem:
        colour, name = SERIES_COLOURS[series.colour], html.escape(series.label)
        if series.style == "rings":
            return self.plot(
                name=name,
                pen=None,
                symbol="o",
                symbolSize=12,
                symbolBrush=None,
                symbolPen=pg.mkPen(colour, width=2),
            )
        dashes = Qt.PenStyle.DashLine if series.style == "dashed" else Qt.PenStyle.SolidLine
        return self.plot(
            name=name,
            pen=pg.mkPen(colour, width=2, style=dashes),
            symbol=None,
            symbolSize=5,
            symbolBrush=colour,
            symbolPen=None,
        )

    def _move_legend_clear(self) -> None:
        """Put the legend where it covers the least of the curves."""
        lines = [
            np.array(curve.getData())
            for curve in self.curves.values()
            if curve.xData is not None and len(curve.xData)
        ]
        if not lines:
            return
        along = np.linspace(0, 1, 60)
        points = np.hstack(
            [[np.interp(along, np.linspace(0, 1, len(axis)), axis) for axis in line] for line in lines]
        )
        x, y = (points - points.min(axis=1, keepdims=True)) / np.maximum(
            np.ptp(points, axis=1, keepdims=True), 1e-300
        )
        area = self.getViewBox().boundingRect()
        width, height = (
            self._legend.width() / max(area.width(), 1) + 0.03,
            self._legend.height() / max(area.height(), 1) + 0.03,
        )

        def covered(place: tuple[float, float]) -> int:
            left, top = place[0] * (1 - width), place[1] * (1 - height)
            return int(
                np.count_nonzero((x >= left) & (x <= left + width) & (1 - y >= top) & (1 - y <= top + height))
            )

        place = min(
            ((1, 0), (0, 0), (1, 1), (0, 1), (1, 0.5), (0, 0.5), (0.5, 1), (0.5, 0), (1, 0.75), (1, 0.25)),
            key=covered,
        )
        self._legend.anchor(place, place, (8 - 16 * place[0], 8 - 16 * place[1]))
