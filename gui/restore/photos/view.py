"""The photo before and after, side by side or under a wipe, with its faces marked."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt

from bayeslens.engine.faces.whole.restoring import RestoredPhoto
from bayeslens.engine.faces.workflow.whole import head_region
from bayeslens.engine.images import Image
from bayeslens.engine.landmarks.geometry import EyeFrame
from bayeslens.gui.restore.layout import row
from bayeslens.gui.restore.photos.session import PhotoSession
from bayeslens.gui.restore.pictures import add_marks
from bayeslens.gui.widgets.image_view import ImageView
from bayeslens.gui.widgets.panes import ImagePane, PaneGrid
from bayeslens.gui.widgets.text import heading
from bayeslens.gui.widgets.wipe import Wipe

# In eye units: the centre of the frame round a face, and from there one of its four corners, as a stroke.
_FRAME_CENTRE = 0.35j
_CORNER = np.array([0.8 + 1.55j, 1.25 + 1.55j, 1.25 + 1.1j, np.nan])
_FRAME = _FRAME_CENTRE + np.concatenate([_CORNER, -_CORNER, _CORNER.conj(), -_CORNER.conj()])


@dataclass(frozen=True)
class _Blend:
    """A result at some strength, of which only the part on screen is ever computed."""

    result: RestoredPhoto
    strength: float

    @property
    def shape(self) -> tuple[int, ...]:
        return self.result.after.shape

    def __getitem__(self, region: Any) -> np.ndarray:
        return self.result.at(self.strength, region)


class _Marks:
    def __init__(self, view: ImageView) -> None:
        pens = pg.mkPen("#00000080", width=3), pg.mkPen("#ffd54a", width=1)
        self.frames = [pg.PlotCurveItem(pen=pen, connect="finite", antialias=True) for pen in pens]
        for frame in self.frames:
            view.box.addItem(frame, ignoreBounds=True)
        self.eyes = add_marks(view, 7)

    def show(self, faces: list[np.ndarray], eyes: list[Any]) -> None:
        strokes = np.reshape([EyeFrame.of(face).to_pixels(_FRAME) for face in faces], (-1, 2))
        for frame in self.frames:
            frame.setData(*strokes.T)
        self.eyes.setData(pos=np.reshape(eyes, (-1, 2)))


class PhotoView(PaneGrid):
    """Positions are in the photo's own pixels, however much the result is enlarged."""

    def __init__(self, session: PhotoSession) -> None:
        super().__init__()
        self._session = session
        self._titles = heading("After"), heading("After")
        self._titles[1].setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.before, self.after = ImagePane("Before"), ImagePane(self._titles[0])
        self.both = ImagePane(row(heading("Before"), self._titles[1]))
        self.wipe, self.wiping = Wipe(self.both.view), False
        self._panes = self.before, self.after, self.both
        for pane in self._panes:
            pane.caption.hide()
            self.add(pane)
        self._befores = self.before.view.picture, self.wipe.pictures[0]
        self._afters = self.after.view.picture, self.wipe.pictures[1]
        for picture in (*self._befores, *self._afters):
            picture.smooth = True
        self.marks, self._wipe_marks = _Marks(self.before.view), _Marks(self.both.view)
        self._drawn: tuple[Image | None, RestoredPhoto | None] = None, None
        self._framed: tuple[Image | None, QRectF | None] = None, None
        for pane in self._panes:
            pane.view.fit_requested.connect(self.show_whole)
        self.link.clicked.connect(self._click)
        self.link.moved.connect(self._keep_divider_in_view)
        session.changed.connect(self._refresh)
        session.strength_changed.connect(self._draw_result)
        self.set_wiping(False)

    def set_wiping(self, wiping: bool) -> None:
        leader = self.both.view if self.wiping else self.before.view
        self.wiping = wiping
        self.show_only([self.both] if wiping else [self.before, self.after])
        if not leader.fitted:
            self.link.follow(leader)
        self.wipe.centre_divider()

    def set_result_title(self, title: str) -> None:
        for label in self._titles:
            label.setText(title)

    def show_whole(self) -> None:
        self._session.select(None)
        self.link.fit()

    def _refresh(self) -> None:
        session = self._session
        image, faces = session.image, session.faces or []
        # The last photo stays until the next is read, so that stepping through a folder does not flicker.
        if (image or not session.runner.busy) and (image, session.result) != self._drawn:
            if image is not self._drawn[0]:
                for picture in self._befores:
                    _draw(picture, image.values if image else None, image)
            self._drawn = image, session.result
            self._draw_result()
        self._frame()
        eyes = [*(eye for face in faces for eye in face), *filter(None, [session.first_eye])]
        self.marks.show(faces if session.selected is None or session.placing else [], eyes * session.placing)
        self._wipe_marks.show(faces * session.placing, eyes * session.placing)
        for pane in self._panes:
            cursor = Qt.CursorShape.CrossCursor if session.placing else Qt.CursorShape.ArrowCursor
            pane.view.viewport().setCursor(cursor)
        for pane in (self.after, self.both):
            pane.view.set_notice(self._notice())

    def _notice(self) -> str:
        session = self._session
        if session.final:
            return "" if session.faces else "no face to restore"
        if session.problem or not session.using:
            return "not restored" if session.problem else "not restored yet"
        return "restoring…" if session.runner.busy else "stopped (F5)"

    def _draw_result(self) -> None:
        image, result = self._drawn
        # Until there is a result the photo stands in for it, under a notice.
        pixels = _Blend(result, self._session.options.strength) if result else image and image.values
        for picture in self._afters:
            _draw(picture, pixels, image)

    def _frame(self) -> None:
        """Go to the selected face or the whole photo, if that is another. Otherwise the user's zoom stays."""
        session, image = self._session, self._session.image
        if image is None:
            return
        rows, columns = slice(0, image.size[0]), slice(0, image.size[1])
        if (faces := session.faces) and (at := session.selected) is not None:
            rows, columns = head_region(faces[at], image.size)
        width, height = columns.stop - columns.start, rows.stop - rows.start
        extent = QRectF(columns.start - 0.5, rows.start - 0.5, width, height)
        if image is not self._framed[0] or extent != self._framed[1]:
            self._framed = image, extent
            self.set_aspect(width / height)
            for pane in self._panes:
                pane.view.set_extent(extent)
            self.link.fit()
            self.wipe.centre_divider()

    def _keep_divider_in_view(self) -> None:
        seen = self.both.view.box.viewRect()
        if not seen.left() < self.wipe.divider.value() < seen.right():
            self.wipe.centre_divider()

    def _click(self, position: QPointF) -> None:
        session, here = self._session, (position.x(), position.y())
        if session.faces is None or self.before.view.picture.value_at(*here) is None:
            return
        if session.placing:
            session.click_eye(*here)
        elif session.faces:
            distances = [abs(EyeFrame.of(face).to_units(here) - _FRAME_CENTRE) for face in session.faces]
            if min(distances) < abs(_CORNER[0]):
                session.select(int(np.argmin(distances)))


def _draw(picture: Any, pixels: Any, image: Image | None) -> None:
    if pixels is None or image is None:
        picture.set_image(None)
    else:
        cell = image.size[0] / pixels.shape[0]
        picture.set_image(pixels, (0, image.white), cell=cell, profile=image.metadata.icc_profile)
