"""The panes in view as a figure for a paper or a slide."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from bayeslens.engine.denoising.compare.figure import CLEAN, ERROR_COLOURS, comparison_figure
from bayeslens.engine.denoising.compare.results import NOISY
from bayeslens.engine.figures import Box
from bayeslens.gui.denoise.session import Session
from bayeslens.gui.denoise.viewer import Viewer
from bayeslens.gui.widgets.bridge import JobRunner
from bayeslens.gui.widgets.picture import colour_table

if TYPE_CHECKING:
    from bayeslens.gui.widgets.panes_dialog import PanesDialog


class FigureExport(QObject):
    #: A remark for the status bar.
    saved = Signal(str)

    def __init__(self, session: Session, viewer: Viewer, writer: JobRunner) -> None:
        super().__init__(viewer)
        self._session, self._viewer, self._writer = session, viewer, writer

    @cached_property
    def dialog(self) -> "PanesDialog":
        from bayeslens.gui.widgets.panes_dialog import PanesDialog

        dialog = PanesDialog(self._viewer, self._writer)
        dialog.saved.connect(self.saved)
        return dialog

    def ask(self) -> None:
        """Show the dialog. If the panes are zoomed in, the box starts as the part in view."""
        viewer, results = self._viewer, self._session.results
        names = [name for name in viewer.contents if name in (CLEAN, *results) and viewer.drawing(name)]
        if NOISY not in results or not names:
            return
        ordered = sorted(results.values(), key=lambda result: result.name != NOISY)
        figure = comparison_figure(ordered, names, viewer.levels.values, colour_table(ERROR_COLOURS))
        if viewer.look == "difference":
            drawn = [(viewer.title(name), viewer.drawing(name)) for name in names]
            panes = [
                replace(pane, title=title, drawings={"image": drawing})
                for pane, (title, drawing) in zip(figure.panes, drawn, strict=True)
                if drawing
            ]
            figure = replace(figure, panes=tuple(panes))
        if part := viewer.visible_part():
            rows, columns = part
            box = Box(columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start)
            figure = replace(figure, box=box if box != figure.whole else None)
        self.dialog.ask_about(
            figure, f"{figure.title.rpartition('.')[0]}-comparison".lstrip("-"), viewer.look
        )
