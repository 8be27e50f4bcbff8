"""The plots that explain one patch: what each estimator keeps of its atoms, and how many atoms it may hold."""

from typing import TYPE_CHECKING

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import Qt

from bayeslens.engine.denoising.methods import DENOISERS
from bayeslens.engine.figures import SERIES_COLOURS
from bayeslens.engine.wording import power_of_ten
from bayeslens.gui.widgets.plot import Plot, legend_text

if TYPE_CHECKING:
    from bayeslens.engine.denoising.patchwise.explanation import PatchExplanation
    from bayeslens.engine.denoising.patchwise.shrinkage import AtomCurves

# As in the experiments' plots.
_COLOURS = {
    "map": SERIES_COLOURS[3],
    "mmse": SERIES_COLOURS[0],
    "random-omp": SERIES_COLOURS[1],
    "median": SERIES_COLOURS[4],
}
_GREY = SERIES_COLOURS[5]
# The plot of sizes goes down to the likeliest support of the likeliest size, and at least to the first of these.
_LOWEST = (1e-4, 1e-100)
_TICKS = {1: "1", 0.1: "10%", 0.01: "1%"} | {10.0**power: power_of_ten(power) for power in (-4, -12, -40)}


class _SmallPlot(Plot):
    def __init__(self, x_label: str, y_label: str) -> None:
        super().__init__(x_label, y_label)
        self.plotItem.disableAutoRange()
        for side in ("bottom", "left"):
            self.getAxis(side).setStyle(maxTickLevel=0, tickLength=3)

    def add_line(self, colour: str) -> pg.PlotDataItem:
        return self.plot(pen=self.line_pen(colour))

    def add_dots(self, colour: str, size: int = 6) -> pg.PlotDataItem:
        return self.plot(pen=None, symbol="o", symbolSize=size, symbolBrush=colour, symbolPen=None)


def key(*entries: tuple[str, str]) -> str:
    """A legend as one line of HTML, from each (estimator, text). The text defaults to the estimator's title."""
    return legend_text(("●", _COLOURS[name], text or DENOISERS[name].title) for name, text in entries)


class SharePlot(_SmallPlot):
    """Each dot is an atom. Those beyond the plot's ends are drawn at the ends."""

    def __init__(self) -> None:
        super().__init__("Evidence for the atom (log odds)", "Share kept")
        self.atoms = {"random-omp": self.add_dots(_COLOURS["random-omp"], 4)}
        self.curves = {name: self.add_line(_COLOURS[name]) for name in ("map", "mmse")}
        self.atoms |= {name: self.add_dots(_COLOURS[name]) for name in self.curves}
        self.getAxis("left").setTicks([[(0, "0"), (0.5, "½"), (1, "1")]])
        self.setYRange(0, 1, padding=0.06)

    def show_patch(self, patch: "PatchExplanation") -> None:
        shares = patch.shares
        low, high = shares.evidence[[0, -1]]
        jump = float(np.clip(shares.threshold, low, high))
        self.curves["map"].setData([low, jump, jump, high], [0, 0, 1, 1])
        self.curves["mmse"].setData(shares.evidence, shares.inclusion)
        evidence = np.clip(patch.shrinkage.evidence, low, high)
        for name, kept in (
            ("map", patch.map_support),
            ("mmse", patch.inclusion),
            ("random-omp", patch.random_omp_share),
        ):
            self.atoms[name].setData(evidence, kept.ravel())
        self.setXRange(low, high, padding=0.03)


class SizePlot(_SmallPlot):
    """Its scale is squeezed towards 0, since single supports are so much less likely than sizes."""

    def __init__(self) -> None:
        super().__init__("Atoms in the patch", "Probability")
        bars = _COLOURS["mmse"] + "a0"
        self.total = pg.PlotCurveItem(
            np.zeros(1), np.zeros(0), stepMode="center", brush=bars, pen=None, antialias=False
        )
        self.getAxis("left").setTicks([[(float(_squeezed(value)), text) for value, text in _TICKS.items()]])
        self.addItem(self.total)
        self.likeliest, self.chosen = self.add_line(_COLOURS["map"]), self.add_dots(_COLOURS["map"], 11)

    def show_patch(self, patch: "PatchExplanation") -> None:
        total, likeliest, kept = (
            _squeezed(patch.sizes.total),
            _squeezed(patch.sizes.likeliest),
            patch.map_size,
        )
        floor = float(np.clip(likeliest[total.argmax()] - 0.2, *_squeezed(_LOWEST[::-1])))
        self.total.setData(np.arange(len(total) + 1) - 0.5, np.maximum(total, floor), fillLevel=floor)
        self.likeliest.setData(likeliest)
        self.chosen.setData([kept], [max(likeliest[kept], floor)])
        self.setYRange(floor, total.max() + 0.1 * (total.max() - floor), padding=0)
        shown = max(kept, np.flatnonzero(total >= floor).max(initial=0), 8)
        self.setXRange(-0.5, shown + 0.5, padding=0.03)


class AtomPlot(_SmallPlot):
    """The dots are where the patch's own coefficient lies."""

    def __init__(self) -> None:
        super().__init__("Noisy coefficient", "Estimate")
        self._unchanged = self.plot(pen=self.line_pen(_GREY, 1, Qt.PenStyle.DashLine))
        self.curves = {name: self.add_line(_COLOURS[name]) for name in reversed(_COLOURS)}
        self.atoms = {name: self.add_dots(_COLOURS[name], 9) for name in self.curves}

    def show_atom(self, curves: "AtomCurves") -> None:
        reach, at = curves.noisy[-1], curves.actual
        self._unchanged.setData([0, reach], [0, reach])
        for name, estimates in curves.estimates.items():
            self.curves[name].setData(curves.noisy, estimates)
            self.atoms[name].setData([curves.noisy[at]], [estimates[at]])
        highest = max(estimates[-1] for estimates in curves.estimates.values()) or reach
        self.setRange(xRange=(0, reach), yRange=(0, min(reach, 1.2 * highest)), padding=0.04)


def _squeezed(probability: ArrayLike) -> np.ndarray:
    return -np.log1p(-np.log10(np.clip(probability, 1e-300, 1)))
