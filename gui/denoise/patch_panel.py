"""Why the estimators differ on one patch."""

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QGridLayout, QWidget

from bayeslens.engine.denoising.compare.results import ModelReport
from bayeslens.gui.denoise.model_panel import atom_heatmap
from bayeslens.gui.widgets.colour_bar import short_number
from bayeslens.gui.widgets.text import plain_label

_INVITATION = "Click a patch in any pane to see why the estimators differ there."
_DOUBTFUL = (0.1, 0.9)


class PatchPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.coefficients = atom_heatmap(
            "Coefficients", "How much of each pattern the noisy patch holds.", "CET-D1"
        )
        self.inclusion = atom_heatmap(
            "Probability (MMSE)",
            "The chance that each pattern is in the clean patch. MMSE keeps that share of it.",
        )
        self.support = atom_heatmap("MAP's support", "The patterns that MAP keeps (1) and drops (0).")
        self.shares = atom_heatmap(
            "Random-OMP's share", "The share of Random-OMP's runs that drew each pattern."
        )
        self.summary = plain_label(_INVITATION, wrap=True)
        self._heatmaps = self.coefficients, self.inclusion, self.support, self.shares
        layout = QGridLayout(self)
        layout.setContentsMargins(6, 6, 6, 0)
        layout.addWidget(self.summary, 0, 0, 1, 2)
        for index, heatmap in enumerate(self._heatmaps):
            layout.addWidget(heatmap, 1 + index // 2, index % 2)
            layout.setRowStretch(1 + index // 2, 1)
            layout.setColumnStretch(index % 2, 1)
            heatmap.view.hovered.connect(self._read_all)

    def show_report(self, report: ModelReport) -> None:
        patch = report.patch
        if patch is None:
            self.summary.setText(_INVITATION)
            for heatmap in self._heatmaps:
                heatmap.set_values(None)
            return
        reach = float(np.abs(patch.coefficients.ravel()[1:]).max()) or 1.0
        self.coefficients.set_values(patch.coefficients, (-reach, reach))
        for heatmap, values in zip(
            self._heatmaps[1:], (patch.inclusion, patch.map_support, patch.random_omp_share), strict=True
        ):
            heatmap.set_values(values, (0, 1))
        doubtful = np.count_nonzero((patch.inclusion > _DOUBTFUL[0]) & (patch.inclusion < _DOUBTFUL[1]))
        self.summary.setText(
            f"The patch at x {patch.left}, y {patch.top} probably holds {patch.inclusion.sum():.1f} atoms; "
            f"MAP keeps {patch.map_support.sum():.0f}. In doubt: {doubtful}. MAP must keep or drop each of those, "
            f"while MMSE keeps a share. Expected error: {short_number(patch.expected_error)} a pixel."
        )

    def _read_all(self, position: QPointF | None) -> None:
        for heatmap in self._heatmaps:
            heatmap.show_value(position)
