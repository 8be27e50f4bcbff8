"""Why the estimators differ on one patch."""

from typing import TYPE_CHECKING

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QGraphicsRectItem, QGridLayout, QHBoxLayout, QLabel, QVBoxLayout, QWidget

from bayeslens.engine.denoising.compare.results import ModelReport
from bayeslens.gui.denoise import patch_words
from bayeslens.gui.denoise.model_panel import atom_heatmap
from bayeslens.gui.denoise.patch_plots import AtomPlot, SharePlot, SizePlot, key
from bayeslens.gui.widgets.empty_state import EmptyState
from bayeslens.gui.widgets.pages import Pages
from bayeslens.gui.widgets.text import plain_label, plain_tip

if TYPE_CHECKING:
    from bayeslens.engine.denoising.patchwise.explanation import PatchExplanation

_INVITATION = "Click a patch in any pane", "You will see what each estimator keeps of it, and why."
_SHARES_TIP = (
    "Each dot is one of the patch's patterns (atoms). MAP jumps from dropping an atom to keeping it whole. "
    "MMSE keeps the share that is the atom's probability, and Random-OMP's draws scatter round that. "
    "Atoms beyond the ends of the axis are drawn at the ends."
)
_SIZES_TIP = (
    "The bars are the chance that the patch holds that many atoms. The line is the chance of the likeliest "
    "single set of that many, and MAP takes its highest point. The more sets share a size, the lower the line lies. "
    "The scale is squeezed towards the bottom."
)
_CHOOSER_HEIGHT = 104
_ATOM_TIP = "What each estimator would make of this atom's coefficient, if the others stayed as they are."


class PatchPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._patch: PatchExplanation | None = None
        #: The atom that the user chose in this patch.
        self._atom: int | None = None
        self.share_plot, self.size_plot, self.atom_plot = SharePlot(), SizePlot(), AtomPlot()
        for plot, tip in (
            (self.share_plot, _SHARES_TIP),
            (self.size_plot, _SIZES_TIP),
            (self.atom_plot, _ATOM_TIP),
        ):
            plot.setToolTip(plain_tip(tip))
        self.reason, self.summary, self.atom_name = (plain_label(wrap=True) for _ in range(3))
        self.coefficients, self.chooser = (
            atom_heatmap("Coefficients", "How much of each pattern the noisy patch holds.", "CET-D1")
            for _ in range(2)
        )
        self.inclusion = atom_heatmap(
            "Probability (MMSE)",
            "The chance that each pattern is in the clean patch. MMSE keeps that share of it.",
        )
        self.support = atom_heatmap("MAP's support", "The patterns that MAP keeps (1) and drops (0).")
        self.shares = atom_heatmap(
            "Random-OMP's share", "The share of Random-OMP's runs that drew each pattern."
        )
        self._heatmaps = self.coefficients, self.inclusion, self.support, self.shares
        self._mark = QGraphicsRectItem()
        self._mark.setPen(pg.mkPen("k", width=2))
        self.chooser.view.box.addItem(self._mark, ignoreBounds=True)
        self.chooser.view.clicked.connect(self._choose_atom)
        self.pages = Pages()
        self.pages.addTab(self._curves_page(), "Curves")
        self.pages.addTab(self._atom_page(), "One atom")
        self.pages.addTab(self._maps_page(), "Maps")
        self.empty = EmptyState("denoise", *_INVITATION)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 0, 0, 0)
        layout.addWidget(self.pages)
        layout.addWidget(self.empty)
        self.pages.hide()

    def show_report(self, report: ModelReport) -> None:
        patch, last = report.patch, self._patch
        self._patch = patch
        self.pages.setVisible(patch is not None)
        self.empty.setVisible(patch is None)
        if patch is None:
            overall = (
                report.maps and report.prior and patch_words.across_the_image(report.maps, len(report.prior))
            )
            self.empty.set_message(_INVITATION[0], f"{_INVITATION[1]}\n\n{overall or ''}".strip())
            return
        if last is None or (last.top, last.left, last.inclusion.shape) != (
            patch.top,
            patch.left,
            patch.inclusion.shape,
        ):
            self._atom = None
        self.share_plot.show_patch(patch)
        self.size_plot.show_patch(patch)
        self.reason.setText(patch_words.why_map_differs(patch))
        self.summary.setText(f"The patch at x {patch.left}, y {patch.top}: {patch_words.doubts(patch)}")
        reach = float(np.abs(patch.coefficients.ravel()[1:]).max()) or 1.0
        for heatmap in (self.coefficients, self.chooser):
            heatmap.set_values(patch.coefficients, (-reach, reach))
        for heatmap, values in zip(
            self._heatmaps[1:], (patch.inclusion, patch.map_support, patch.random_omp_share), strict=True
        ):
            heatmap.set_values(values, (0, 1))
        self._show_atom(patch)

    def _curves_page(self) -> QWidget:
        page, layout = _page()
        layout.addWidget(_key(("map", ""), ("mmse", ""), ("random-omp", "")))
        layout.addWidget(self.share_plot, 1)
        layout.addWidget(_key(("mmse", "All sets of a size"), ("map", "The likeliest one")))
        layout.addWidget(self.size_plot, 1)
        layout.addWidget(self.reason)
        return page

    def _atom_page(self) -> QWidget:
        page, layout = _page()
        layout.addWidget(_key(("map", ""), ("mmse", ""), ("random-omp", ""), ("median", "")))
        layout.addWidget(self.atom_plot, 1)
        self.chooser.view.setFixedHeight(_CHOOSER_HEIGHT)
        row = QHBoxLayout()
        row.setSpacing(10)
        row.addWidget(self.chooser, 1)
        row.addWidget(self.atom_name, 1, Qt.AlignmentFlag.AlignTop)
        layout.addLayout(row)
        return page

    def _maps_page(self) -> QWidget:
        page, layout = _page()
        grid = QGridLayout()
        for index, heatmap in enumerate(self._heatmaps):
            grid.addWidget(heatmap, index // 2, index % 2)
            grid.setColumnStretch(index % 2, 1)
            heatmap.view.hovered.connect(self._read_all)
        layout.addWidget(self.summary)
        layout.addLayout(grid, 1)
        return page

    def _choose_atom(self, position: QPointF) -> None:
        if self._patch and self.chooser.view.picture.value_at(position.x(), position.y()) is not None:
            row, column = (int(np.floor(at + 0.5)) for at in (position.y(), position.x()))
            self._atom = row * len(self._patch.inclusion) + column
            self._show_atom(self._patch)

    def _show_atom(self, patch: "PatchExplanation") -> None:
        curves = patch.disputed if self._atom is None else patch.shrinkage.atom_curves(self._atom)
        row, column = divmod(curves.atom, len(patch.inclusion))
        self.atom_plot.show_atom(curves)
        self._mark.setRect(column - 0.5, row - 0.5, 1, 1)
        kept = "keeps" if patch.map_support[row, column] else "drops"
        self.atom_name.setText(
            f"Atom {row}, {column} is in the patch with a chance of {patch.inclusion[row, column]:.0%}. "
            f"MAP {kept} it.\n\nClick another square to see its curves."
        )

    def _read_all(self, position: QPointF | None) -> None:
        for heatmap in self._heatmaps:
            heatmap.show_value(position)


def _page() -> tuple[QWidget, QVBoxLayout]:
    page = QWidget()
    layout = QVBoxLayout(page)
    layout.setContentsMargins(0, 4, 0, 0)
    layout.setSpacing(3)
    return page, layout


def _key(*entries: tuple[str, str]) -> QLabel:
    return QLabel(key(*entries), wordWrap=True, textFormat=Qt.TextFormat.RichText)
