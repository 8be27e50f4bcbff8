"""The box in which the noise is measured."""

from typing import TYPE_CHECKING

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QObject, QRectF, Signal

from bayeslens.engine.denoising.tiles import Tile
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import Image
from bayeslens.gui.denoise.session import Session
from bayeslens.gui.denoise.viewer import Viewer
from bayeslens.gui.widgets.bridge import JobRunner

if TYPE_CHECKING:
    from bayeslens.engine.denoising.noise import NoiseModel

# It starts as this share of the view's shorter side, and never gets smaller than so many pixels.
_START_SHARE, _SMALLEST = 0.2, 24


class NoiseBox(QObject):
    """It lies on the first pane. Whenever it comes to rest, the session gets the noise inside it."""

    toggled = Signal(bool)

    def __init__(self, session: Session, viewer: Viewer, runner: JobRunner) -> None:
        super().__init__(session)
        self._session, self._viewer, self._runner = session, viewer, runner
        self.outline: pg.RectROI | None = None
        self._holder: pg.ViewBox | None = None
        viewer.arranged.connect(self._follow_viewer)
        session.image_changed.connect(lambda: self.set_active(False))

    @property
    def active(self) -> bool:
        return self._holder is not None

    def set_active(self, active: bool) -> None:
        """Without its box, the noise that was measured stays in use."""
        image = self._session.image
        if active and image and not self._session.added:
            if not self.active:
                self._place(image)
                self._hold(self._viewer.lead_view.box)
                self._measure()
        else:
            self._runner.cancel()
            self._hold(None)
        self.toggled.emit(self.active)

    def _place(self, image: Image) -> None:
        if self.outline is None:
            pen = pg.mkPen("#ffd54a", width=2)
            self.outline = pg.RectROI((0, 0), (1, 1), pen=pen, handlePen=pen, rotatable=False)
            self.outline.setZValue(20)
            self.outline.sigRegionChangeFinished.connect(self._measure)
        whole = QRectF(-0.5, -0.5, *image.size[::-1])
        seen = self._viewer.lead_view.box.viewRect().intersected(whole)
        side = min(max(_SMALLEST, _START_SHARE * min(seen.width(), seen.height())), *image.size)
        corner = np.clip(
            np.array(seen.center().toTuple()) - side / 2, -0.5, np.array(image.size[::-1]) - side - 0.5
        )
        self.outline.maxBounds = whole
        self.outline.setSize((side, side), update=False)
        self.outline.setPos(tuple(corner), finish=False)

    def _hold(self, holder: pg.ViewBox | None) -> None:
        if holder is not self._holder:
            if self._holder is not None:
                self._holder.removeItem(self.outline)
            if holder is not None:
                holder.addItem(self.outline, ignoreBounds=True)
            self._holder = holder

    def _follow_viewer(self) -> None:
        if self.active:
            self.set_active(False) if self._session.added else self._hold(self._viewer.lead_view.box)

    def _measure(self) -> None:
        plane = self._session.plane
        if plane and self.outline is not None and self.active:
            (left, top), (width, height) = self.outline.pos() + 0.5, self.outline.size()
            box = (
                slice(max(0, round(top)), round(top + height)),
                slice(max(0, round(left)), round(left + width)),
            )
            self._runner.submit(
                lambda: _noise_in(plane, box), self._session.give_noise, text="Measuring the noise"
            )


def _noise_in(plane: Image, box: Tile) -> "NoiseModel":
    from bayeslens.engine.denoising.noise import measure_noise

    if plane.missing is not None and plane.missing[box].any():
        raise BayesLensError("The box holds missing pixels; move it to where there are none.")
    return measure_noise(plane.values, box)
