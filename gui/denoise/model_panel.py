"""The fitted prior, and what it expects of each place in the image."""

import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QGridLayout, QWidget

from bayeslens.engine.denoising.compare.results import ModelReport
from bayeslens.gui.widgets.heatmap import Heatmap
from bayeslens.gui.widgets.image_view import ViewLink
from bayeslens.gui.widgets.plot import Plot
from bayeslens.gui.widgets.text import heading, plain_tip
from bayeslens.gui.widgets.theme import SERIES_COLOURS

GRID_TIP = " Each square is a pattern (atom): the flat one at the top left, finer ones to the right and down."
_SIZES_TITLE = "Atoms in a patch, Pₖ"


def atom_heatmap(title: str, tip: str, colours: str = "viridis") -> Heatmap:
    heatmap = Heatmap(title, colours, lambda x, y: f"atom {y}, {x}")
    heatmap.setToolTip(plain_tip(tip + GRID_TIP))
    heatmap.view.box.setMouseEnabled(False, False)
    return heatmap


def levels_without_flat_atom(grid: np.ndarray, logarithmic: bool = False) -> tuple[float, float]:
    """The flat atom is so much stronger than the others that it would wash them out."""
    rest = grid.ravel()[1:]
    return float(rest.min()) if logarithmic else 0.0, float(rest.max())


class ModelPanel(QWidget):
    def __init__(self, link: ViewLink) -> None:
        super().__init__()
        self.probability = atom_heatmap(
            "Atom odds, pᵢ",
            "How readily a patch uses each pattern, relative to a typical one, on a logarithmic scale.",
        )
        self.spread = atom_heatmap(
            "Atom spread, sᵢ", "How strong each pattern typically is where it is used."
        )
        self.support_size, self.error = Heatmap("Expected atoms"), Heatmap("Expected error", "inferno")
        self.support_size.setToolTip(
            plain_tip("How many patterns each block probably holds. Detail takes more.")
        )
        self.error.setToolTip(
            plain_tip(
                "How far off the model expects MMSE's pixels to be in each block, without seeing the clean image."
            )
        )
        self._sizes_title = heading(_SIZES_TITLE)
        self.sizes = Plot()
        self.sizes.setToolTip(plain_tip("The share of patches that use each number of patterns, k."))
        self._size_probability = np.zeros(0)
        self._bars = pg.PlotCurveItem(
            np.zeros(1), np.zeros(0), stepMode="center", fillLevel=0, brush=SERIES_COLOURS[0], pen=None
        )
        self.sizes.addItem(self._bars)
        self.sizes.setLimits(xMin=-0.5, yMin=0)
        self.sizes.scene().sigMouseMoved.connect(self._read_size)
        for heatmap in (self.support_size, self.error):
            link.add(heatmap.view)
        if not link.views[0].fitted:
            link.follow(link.views[0])
        link.hovered.connect(self.support_size.show_value)
        link.hovered.connect(self.error.show_value)

        layout = QGridLayout(self)
        layout.setContentsMargins(6, 6, 6, 0)
        layout.setVerticalSpacing(2)
        for column, (above, below) in enumerate(
            ((self.probability, self.support_size), (self.spread, self.error))
        ):
            layout.addWidget(above, 0, column)
            layout.addWidget(below, 1, column)
            layout.setColumnStretch(column, 1)
        layout.addWidget(self._sizes_title, 2, 0, 1, 2)
        layout.addWidget(self.sizes, 3, 0, 1, 2)
        for row, stretch in ((0, 5), (1, 5), (3, 2)):
            layout.setRowStretch(row, stretch)

    def show_report(self, report: ModelReport) -> None:
        prior, maps = report.prior, report.maps
        self._size_probability = prior.size_probability if prior else np.zeros(0)
        self._bars.setData(np.arange(len(self._size_probability) + 1) - 0.5, self._size_probability)
        self.sizes.setXRange(-0.5, (len(prior) if prior else 64) + 0.5, padding=0)
        if prior is None:
            for heatmap in (self.probability, self.spread, self.support_size, self.error):
                heatmap.set_values(None)
            return
        size = math.isqrt(len(prior))
        odds, spread = prior.atom_probability.reshape(size, size), prior.atom_std.reshape(size, size)
        odds = odds / np.median(
            odds
        )  # Only ratios matter, and the flat atom leaves the others next to nothing.
        self.probability.set_values(odds, levels_without_flat_atom(odds, True), logarithmic=True)
        self.spread.set_values(spread, levels_without_flat_atom(spread))
        if maps:
            for heatmap, values in (
                (self.support_size, maps.support_size),
                (self.error, maps.expected_error),
            ):
                heatmap.set_values(values, (0, float(values.max())), cell=size)

    def _read_size(self, position: QPointF) -> None:
        size = round(self.sizes.getViewBox().mapSceneToView(position).x())
        known = 0 <= size < len(self._size_probability)
        self._sizes_title.setText(
            f"{_SIZES_TITLE}: {self._size_probability[size]:.3f} at k = {size}" if known else _SIZES_TITLE
        )
