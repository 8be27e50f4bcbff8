"""A pyqtgraph plot that follows the theme."""

import html
from collections.abc import Iterable

import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QPen

pg.setConfigOption("antialias", True)


class Plot(pg.PlotWidget):
    """Titles, axis labels and legend names are HTML: escape a user's text first."""

    def __init__(self, x_label: str = "", y_label: str = "") -> None:
        super().__init__(enableMenu=False)
        self.plotItem.hideButtons()
        self.plotItem.setMouseEnabled(False, False)
        self.setMinimumSize(120, 90)
        self.plotItem.layout.setContentsMargins(1, 4, 8, 4)
        for side in ("bottom", "left"):
            self.plotItem.getAxis(side).setStyle(maxTickLevel=1)
        self.set_labels(x_label, y_label)
        self._follow_palette()

    def set_labels(self, x_label: str, y_label: str) -> None:
        for side, label in (("bottom", x_label), ("left", y_label)):
            axis = self.plotItem.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setLabel(label or None)

    def line_pen(self, colour: str, width: float = 2, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
        """pyqtgraph's own widths are in the screen's pixels, which would halve a line at 200%."""
        return pg.mkPen(colour, width=width * self.devicePixelRatioF(), style=style)

    def add_legend(self, **options: object) -> pg.LegendItem:
        legend = self.plotItem.addLegend(**options)
        self._follow_palette()
        return legend

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self.__dict__.get("plotItem"):
            self._follow_palette()

    def _follow_palette(self) -> None:
        palette = self.palette()
        text, base = palette.text().color(), palette.base().color()
        self.setBackground(base)
        for side in ("bottom", "left"):
            axis = self.plotItem.getAxis(side)
            axis.setPen(palette.placeholderText().color())
            axis.setTextPen(text)
        if legend := self.plotItem.legend:
            base.setAlpha(215)
            legend.setBrush(base)
            legend.setLabelTextColor(text)
            for _, label in legend.items:
                label.setText(label.text, color=text)


def legend_text(entries: Iterable[tuple[str, str, str]]) -> str:
    """HTML that breaks only between entries, from each one's sample (such as "●"), colour and plain label."""
    return "&nbsp; ".join(
        f"<span style='color:{colour}'>{sample}</span>&nbsp;"
        + html.escape(label).replace(" ", "&nbsp;").replace("-", "\u2011")
        for sample, colour, label in entries
    )
