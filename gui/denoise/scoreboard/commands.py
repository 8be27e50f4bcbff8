"""The scoreboard's commands, which are there before its page is built."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from bayeslens.gui.widgets.tab import Tab

if TYPE_CHECKING:
    from bayeslens.gui.denoise.scoreboard.page import ScoreboardPage


class ScoreboardCommands(QObject):
    def __init__(self, tab: Tab, page: Callable[[], "ScoreboardPage"]) -> None:
        super().__init__(tab)
        add = partial(tab.add_action, "File")
        self.run = tab.add_action(
            "Compare",
            "Score",
            lambda: page().run(),
            "Ctrl+R",
            icon="run",
            tip="Score the ticked methods on all the open images. Scores that still hold are kept.",
        )
        self.exports = [
            add(
                "Export the &table…",
                lambda: page().export_table(),
                icon="table",
                tip="The means, as LaTeX or Markdown",
            ),
            add("Export the &plots…", lambda: page().export_plots(), icon="chart", tip="As PDF, SVG or PNG"),
            add(
                "Export e&very score…",
                lambda: page().export_scores(),
                tip="A row for each image, σ and method, as CSV",
            ),
            add(
                "&Save the scoreboard…",
                lambda: page().save(),
                tip="To open again, or to go on with",
            ),
        ]

    def follow(self, page: "ScoreboardPage | None") -> None:
        """`page` is None while the panes are shown."""
        self.run.setVisible(page is not None)
        for action in self.exports:
            action.setVisible(page is not None and page.scoring.board is not None)
        if page:
            self.run.setText(page.run_text)
            self.run.setEnabled(page.can_run)
