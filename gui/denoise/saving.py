"""Turning what the tab shows into a saved comparison, and back."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, QRectF

from bayeslens.engine.denoising.compare.figure import CLEAN
from bayeslens.engine.denoising.compare.results import NOISY
from bayeslens.engine.denoising.compare.saved import SavedComparison
from bayeslens.gui.denoise.levels import Levels
from bayeslens.gui.denoise.looks import LOOKS
from bayeslens.gui.denoise.session import Session
from bayeslens.gui.denoise.viewer import Viewer
from bayeslens.gui.widgets.browser import Browser


class Saving(QObject):
    def __init__(self, session: Session, viewer: Viewer, levels: Levels, browser: Browser) -> None:
        super().__init__(session)
        self._session, self._viewer, self._levels, self._browser = session, viewer, levels, browser
        self._pending: SavedComparison | None = None
        session.image_changed.connect(self._finish)

    def capture(self) -> SavedComparison:
        session, viewer, view = self._session, self._viewer, self._viewer.lead_view
        assert session.opened
        path = session.opened.image.path or Path()
        return SavedComparison(
            path,
            tuple(viewer.contents),
            session.options,
            session.added,
            session.added_sigma,
            dict(session.given),
            session.references.get(path),
            {name: spec for name, spec in session.own.specs.items() if name in viewer.contents},
            session.opened.index,
            viewer.look,
            viewer.base,
            viewer.wiping,
            None if view.fitted else view.box.viewRect().getRect(),
            None if self._levels.values == session.opened.levels.start else self._levels.values,
        )

    def restore(self, saved: SavedComparison) -> None:
        """Own functions and models get their panes, and wait there until the user lets them run."""
        session, viewer = self._session, self._viewer
        session.stop()
        names = {name: session.own.add(spec) for name, spec in saved.own.items()}
        others = {image: path for image, path in session.references.items() if image != saved.image}
        session.references = others | ({saved.image: saved.reference} if saved.reference else {})
        self._browser.point_at(saved.image)
        session.load(saved.image, saved.index or None)
        self._pending = replace(saved, base=names.get(saved.base or "", saved.base))
        session.adopt(saved.added, saved.options)
        panes = [each for pane in saved.panes if (each := names.get(pane, pane)) in viewer.offered]
        viewer.show_panes(panes or [CLEAN if saved.added else NOISY], wiping=saved.wipe and len(panes) == 2)

    def _finish(self) -> None:
        """What depends on the image waits for it."""
        saved, self._pending = self._pending, None
        session, viewer = self._session, self._viewer
        if saved is None or session.image is None or session.image.path != saved.image:
            return
        session.added_sigma = saved.sigma
        session.given = {
            at: noise for at, noise in saved.given.items() if 0 <= at < session.image.length("C")
        }
        if saved.levels and saved.levels[0] < saved.levels[1]:
            self._levels.set_values(*saved.levels)
        viewer.set_look(saved.look if saved.look in LOOKS else "image", saved.base)
        viewer.show_area(QRectF(*saved.view) if saved.view else None)
