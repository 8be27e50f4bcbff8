"""The face in view, by every method, in linked panes."""

from PySide6.QtWidgets import QWidget

from bayeslens.engine.faces.datasets.sets import FaceInPhoto
from bayeslens.engine.faces.methods import RESTORERS, compared_methods, restore_methods
from bayeslens.engine.faces.workflow.scores import result_titles
from bayeslens.gui.restore.gallery import Entry, Gallery
from bayeslens.gui.restore.pictures import show_pixels
from bayeslens.gui.restore.score_table import ScoreTable
from bayeslens.gui.restore.session import Session
from bayeslens.gui.widgets.panes import ImagePane, PaneGrid
from bayeslens.gui.widgets.text import heading, plain_tip

_GIVEN = {"original": "The true face, which no restorer sees", "input": "The degraded face"}


class Board(PaneGrid):
    def __init__(self, session: Session, gallery: Gallery) -> None:
        super().__init__()
        self._session, self._gallery = session, gallery
        self._titles = {name: heading(title) for name, title in result_titles().items()}
        self.panes = {name: ImagePane(title) for name, title in self._titles.items()}
        for name, pane in self.panes.items():
            pane.header.setToolTip(plain_tip(_GIVEN.get(name) or RESTORERS[name].tip))
            pane.setParent(self)
            pane.hide()
            pane.caption.setToolTip("PSNR and SSIM against the original")
            self.link.add(pane.view)
        self.show_only([self.panes[name] for name in (*_GIVEN, *compared_methods())])
        self.scores = ScoreTable()
        self.set_aspect(session.setup.size[1] / session.setup.size[0])
        gallery.updated.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        session, entry = self._session, self._gallery.current
        if entry is None and session.fitting:
            # The old pictures stay, so that a slider does not make them flicker.
            for pane in self.panes.values():
                pane.view.set_notice("updating")
            return
        is_photo = entry is None or isinstance(entry.face, FaceInPhoto)
        results = [
            self.panes[name]
            for name in ("input", *(session.restorers if session.loaded else compared_methods()))
        ]
        panes: list[QWidget] = [*results] if is_photo else [self.panes["original"], *results, self.scores]
        if panes != self.shown:
            self.show_only(panes)
            for pane in results:  # The control would cover a chin.
                pane.view.set_zoom_shown(False)
        for name in self.panes:
            self._show_result(name, entry)
        if not is_photo:
            self.scores.show_scores(self._gallery.scored)

    def _show_result(self, name: str, entry: Entry | None) -> None:
        session, pane, method = self._session, self.panes[name], restore_methods().get(name)
        result, restorer = entry.results.get(name) if entry else None, session.restorers.get(name)
        waiting = bool(entry and not entry.problem and not result)
        coming = waiting and (session.fitting or (self._gallery.working and bool(restorer or not method)))
        slow = bool(method and method.slow)
        if slow or not coming:
            show_pixels(pane.view, result.pixels if result else None)
        scored = result and result.psnr is not None
        pane.caption.setText(f"{result.psnr:.1f} dB   SSIM {result.ssim:.2f}" if result and scored else "")
        if coming:
            notice = "learning" if slow and not restorer else "updating"
        elif waiting:
            notice = "stopped (F5)"
        elif result and result.unfamiliar:
            notice = "not from this camera"
        elif result and restorer and restorer.method == "unchanged":
            notice = "left as it is"
        else:
            notice = (
                "failed its check" if restorer and restorer.verdict and not restorer.verdict.passed else ""
            )
        pane.view.set_notice(notice)
        chosen = session.chosen and session.chosen_name == name
        title = self._titles[name]
        title.setText(title.text().removesuffix(" ★") + (" ★" if chosen else ""))
