"""The mean scores of an experiment."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QVBoxLayout, QWidget

from bayeslens.engine.faces.methods import compared_methods
from bayeslens.engine.faces.workflow.scores import mean_scores, result_titles
from bayeslens.engine.wording import counted
from bayeslens.gui.restore.gallery import Entry
from bayeslens.gui.widgets.text import ElidedLabel, heading, plain_label


class ScoreTable(QWidget):
    """Mean PSNR and SSIM over the test faces."""

    def __init__(self) -> None:
        super().__init__()
        self.title = heading("")
        self.cells = {name: (ElidedLabel(), ElidedLabel()) for name in ("input", *compared_methods())}
        grid = QGridLayout()
        grid.setSpacing(3)
        rows = [("", plain_label("dB", muted=True), plain_label("SSIM", muted=True))]
        rows += [(result_titles()[name].split()[0], *cells) for name, cells in self.cells.items()]
        for row, (title, *cells) in enumerate(rows):
            grid.addWidget(ElidedLabel(title), row, 0)
            for column, cell in enumerate(cells, 1):
                cell.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                grid.addWidget(cell, row, column)
        self.moral = plain_label(wrap=True, muted=True)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(2, 0, 4, 0)
        layout.addWidget(self.title)
        layout.addLayout(grid)
        layout.addWidget(self.moral)
        layout.addStretch()

    def show_scores(self, entries: list[Entry]) -> None:
        means = mean_scores([entry.face_results() for entry in entries])
        self.title.setText(counted(len(entries), "test face"))
        for name, (psnr, ssim) in self.cells.items():
            psnr.setText(f"{means[name][0]:.1f}" if name in means else "…")
            ssim.setText(f"{means[name][1]:.2f}" if name in means else "…")
        gain = means["minimax"][0] - means["mean"][0] if {"minimax", "mean"} <= means.keys() else None
        if gain is None or abs(gain) < 0.05:
            self.moral.setText("" if gain is None else "Minimax is no better than the mean face.")
        else:
            self.moral.setText(
                f"Minimax is {abs(gain):.1f} dB {'above' if gain > 0 else 'below'} the mean face."
            )
