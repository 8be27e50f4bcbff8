"""A scoreboard's two tables and its plots."""

from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QLabel, QVBoxLayout, QWidget

from bayeslens.engine.denoising.compare.results import duration
from bayeslens.engine.denoising.compare.scoreboard import summary
from bayeslens.engine.denoising.compare.scoreboard.board import Board, Cell
from bayeslens.engine.denoising.compare.scoreboard.summary import number
from bayeslens.engine.images import natural_key
from bayeslens.engine.wording import counted
from bayeslens.gui.denoise.scoreboard.table import Entry, ScoreTable
from bayeslens.gui.widgets.charts import ChartsView
from bayeslens.gui.widgets.choice import Choice
from bayeslens.gui.widgets.plot import legend_text
from bayeslens.gui.widgets.text import ElidedLabel, heading, labelled, plain_tip

_HEADER_TIPS = {
    summary.PSNR: "The mean over the images. Higher is better, and the best at each σ is bold.",
    summary.GAIN: "The mean, over the images, of this method's PSNR less the baseline's.",
    summary.INTERVAL: "Student's interval for the gain. A gain is grey if its interval includes 0: it may be chance.",
    "Time": "The median time for an image. That of a patch estimator includes the fit of its prior.",
}
_OPENS = "Click to open this comparison."


class Results(QWidget):
    #: The user wants to see this `Cell`.
    picked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._board: Board | None = None
        self._summaries: list[summary.Summary] = []
        self._cases: list[tuple[str, float | None]] = []
        self._first_method_column = 1
        self._baselines: dict[str, tuple[str, str]] = {}
        self.means, self.each = ScoreTable("Means"), ScoreTable("Each image")
        self.baseline, self.caption, self.problems = Choice({}), ElidedLabel(), ElidedLabel()
        self.plots = [ChartsView(), ChartsView()]
        # One key for both plots, which are too small to hold one each.
        self.key = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self.key.setMinimumWidth(1)
        self._baseline_group = labelled(
            "Gain over", self.baseline, "The method that the others are compared with."
        )
        top, middle = QHBoxLayout(), QHBoxLayout()
        top.addWidget(self.caption, 1)
        top.addWidget(self._baseline_group)
        middle.addWidget(heading("PSNR of each image"))
        middle.addWidget(self.problems, 1)
        tables, plots = QVBoxLayout(), QVBoxLayout()
        tables.addLayout(top)
        tables.addWidget(self.means, 1)
        tables.addLayout(middle)
        tables.addWidget(self.each, 1)
        for plot in self.plots:
            plots.addWidget(plot, 1)
        plots.addWidget(self.key)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(tables, 13)
        layout.addLayout(plots, 7)
        self.baseline.chosen.connect(lambda: self._board and self.show_board(self._board))
        self.means.picked.connect(self._pick_typical)
        self.each.picked.connect(self._pick_cell)

    def show_board(self, board: Board) -> None:
        self._board, setup = board, board.setup
        baselines = {method: (setup.title(method), "") for method in setup.methods}
        if baselines != self._baselines:
            chosen = self.baseline.value() if self._baselines else None
            self._baselines = baselines
            self.baseline.set_options(baselines)
            usual = chosen, "mmse", summary.default_baseline(setup)
            self.baseline.set_value(next(each for each in usual if each in baselines))
        self._baseline_group.setVisible(len(baselines) > 1)
        self.caption.setText(summary.describe(board))
        self.caption.setToolTip(plain_tip(self.caption.text()))
        self._show_means(board)
        self._show_each(board)
        figure = summary.charts(board)
        for at, plot in enumerate(self.plots):
            plot.setVisible(at < len(figure.charts))
            if at < len(figure.charts):
                plot.show_charts(replace(figure, charts=figure.charts[at : at + 1]))
                plot.legend.hide()
        inks = {curve.label: curve.ink for chart in figure.charts for curve in chart.curves}
        self.key.setText(legend_text(("●", ink, label) for label, ink in inks.items()))

    def _show_means(self, board: Board) -> None:
        summaries = self._summaries = summary.summarise(board, self.baseline.value())
        columns = summary.summary_columns(board.setup, summaries, self.baseline.value())
        best, names = summary.best_cells(board.setup, summaries), list(columns)

        def entry(row: int, column: int) -> Entry:
            name, gain = names[column], summaries[row].gain
            unclear = name in (summary.GAIN, summary.INTERVAL) and not (gain and gain.is_clear)
            tip = "Click to open the image on which this method's gain is most typical."
            return Entry(*columns[name][row], tip, (row, name) in best, unclear)

        self.means.show_entries(
            [Entry(name, tip=_HEADER_TIPS.get(name, "")) for name in names], len(summaries), entry
        )

    def _show_each(self, board: Board) -> None:
        setup, scores = board.setup, board.scores
        cases = self._cases = [(image, level) for image in setup.images for level in setup.levels]
        leading = ["Image", *["σ"] * (setup.levels != (None,))]
        self._first_method_column = len(leading)

        def entry(row: int, column: int) -> Entry:
            image, level = cases[row]
            if column < len(leading):
                return Entry(number(level, "g"), level) if column else Entry(image, natural_key(image), image)
            score = scores.get((image, level, setup.methods[column - len(leading)]))
            if score is None or score.psnr is None:
                return Entry("failed" if score else "", tip=score.problem if score else "", muted=True)
            rivals = [scores.get((image, level, method)) for method in setup.methods]
            best = len(rivals) > 1 and all(each and (each.psnr or 0) <= score.psnr for each in rivals)
            facts = [f"SSIM {number(score.ssim, '.4f') or 'unknown'}", duration(score.seconds)]
            return Entry(
                number(score.psnr, ".2f"), score.psnr, f"{', '.join(filter(None, facts))}. {_OPENS}", best
            )

        self.each.show_entries(
            [Entry(name) for name in (*leading, *map(setup.title, setup.methods))], len(cases), entry
        )
        problems = [score.problem for score in scores.values() if score.problem]
        self.problems.setText(
            f"  {counted(len(problems), 'failure')}. {problems[0]}"
            if problems
            else "  Click a score to see it."
        )
        self.problems.setToolTip(plain_tip(problems[0] if problems else ""))

    def _pick_cell(self, row: int, column: int) -> None:
        assert self._board
        at = column - self._first_method_column
        self.picked.emit(
            (*self._cases[row], self._board.setup.methods[at] if at >= 0 else self.baseline.value())
        )

    def _pick_typical(self, row: int) -> None:
        assert self._board
        chosen = self._summaries[row]
        cell: Cell = (
            summary.typical_image(self._board, chosen, self.baseline.value()),
            chosen.level,
            chosen.method,
        )
        self.picked.emit(cell)
