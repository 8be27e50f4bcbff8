"""A picture with marks drawn over it, and such a view of the photo of one face."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from bayeslens.engine.images import quantise
from bayeslens.engine.landmarks.geometry import as_pairs
from bayeslens.engine.landmarks.view import View
from bayeslens.gui.landmarks.uses.chosen import ChosenFaces
from bayeslens.gui.widgets.image_view import ImageView

_ROOM = 0.1  # Round a face's points, as a share of their extent.
_LEAST_EXTENT = 24  # Pixels.


def as_bytes(picture: np.ndarray) -> np.ndarray:
    """Values from 0 to 1, as the screen takes them. It is for the job that makes the picture to call."""
    return quantise(picture * np.float32(255), np.uint8)


def extent_of(positions: np.ndarray) -> QRectF | None:
    """A rectangle round complex positions, with some room."""
    pairs = as_pairs(positions[~np.isnan(positions)])
    if not len(pairs):
        return None
    low, high = pairs.min(axis=0), pairs.max(axis=0)
    room = max(_ROOM * (high - low).max(), _LEAST_EXTENT / 2)
    return QRectF(QPointF(*(low - room)), QPointF(*(high + room)))


class MarkedView(ImageView):
    def __init__(self) -> None:
        super().__init__()
        #: Draws over the picture, in the screen's coordinates.
        self.overlay: Callable[[QPainter], object] = lambda painter: None
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)

    def show_picture(self, pixels: np.ndarray | None) -> None:
        """Show 8-bit sRGB. The zoom stays while the size does."""
        before = self.picture.boundingRect()
        self.picture.set_image(pixels, (0, 255))
        if self.fitted or before != self.picture.boundingRect():
            self.fit()
        self.viewport().update()

    def to_screen(self, positions: np.ndarray) -> np.ndarray:
        """(…) complex positions in the picture to (…, 2) places in the view."""
        origin, unit = (
            self.viewportTransform().map(self.box.mapViewToScene(QPointF(at, at))) for at in (0.0, 1.0)
        )
        return as_pairs(positions) * (unit - origin).toTuple() + origin.toTuple()

    def drawForeground(self, painter: QPainter, _: object) -> None:
        painter.save()
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.overlay(painter)
        painter.restore()


class FaceView(MarkedView):
    """It reads the photo in the background, and draws no marks over another face's photo meanwhile."""

    def __init__(self, chosen: ChosenFaces, name: str) -> None:
        super().__init__()
        self._photos = chosen.photos
        self._runner = chosen.tab.add_runner(f"landmarks-use-{name}-photo", cancellable=False)
        self._shown: tuple[Path | None, QRectF | None] | None = None

    def show_face(self, path: Path | None, positions: np.ndarray, notice: str = "") -> None:
        """Show the part of the photo round these complex positions."""
        wanted = path, extent_of(positions)
        self.set_notice(notice)
        self.viewport().update()
        if wanted == self._shown:
            return
        if self._shown is None or path != self._shown[0]:
            self.picture.set_image(None)
            self._runner.cancel()
            if path:
                self._runner.submit(
                    lambda: self._photos.view(path),
                    self._show_photo,
                    on_error=self.set_notice,
                    text="Reading the photo",
                )
        self._shown, self.fitted = wanted, True
        self.set_extent(wanted[1])

    def forget(self) -> None:
        """Read the photo again next time."""
        self._shown = None

    def _show_photo(self, view: View) -> None:
        self.picture.set_image(view.pixels, view.levels, profile=view.plane.metadata.icc_profile)
        if self.fitted:
            self.fit()
