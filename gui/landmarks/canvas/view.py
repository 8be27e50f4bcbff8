"""The image with its points, under the mouse and the arrow keys."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QGraphicsView

from bayeslens.engine.landmarks.annotation import PointState
from bayeslens.engine.landmarks.editing.editor import Editor
from bayeslens.engine.landmarks.geometry import as_complex, as_pairs
from bayeslens.engine.landmarks.view import View
from bayeslens.gui.landmarks.canvas import drawing, overlay
from bayeslens.gui.landmarks.canvas.overlay import Projection
from bayeslens.gui.widgets.image_view import ImageView

_GRAB_DISTANCE, _CLICK_SLACK, _DRAG_SLACK = 9, 6, 2  # Screen pixels.
_ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
_ADDING = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier
_FINE = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier

_Kind = Literal["point", "group", "scale", "turn", "box"]


@dataclass
class _Gesture:
    """A press of the left button. It is a click until the mouse has gone far enough."""

    kind: _Kind
    place: np.ndarray
    position: np.ndarray
    adding: bool
    basis: tuple  # The state of the editor that it works on.
    hit: tuple[int, int] | None = None  # Face and point.
    start: np.ndarray | None = None  # The moving points as complex numbers, once it is a drag.


class Canvas(ImageView):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor = editor
        self._gesture: _Gesture | None = None
        self._mouse: np.ndarray | None = None
        self._pan_from: np.ndarray | None = None
        self._by_keys = False
        self._framed: tuple | None = None  # The face that the view was last zoomed to, while it follows.
        self._range, self._tone = (0.0, 255.0), (0.0, 0.0)
        self.show_loupe, self.show_numbers = True, False
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)
        self.setAccessibleName("Image with landmarks")
        self.viewport().setCursor(Qt.CursorShape.CrossCursor)
        editor.changed.connect(self._editor_changed)
        editor.previewed.connect(self.viewport().update)

    def show_view(self, view: View | None) -> None:
        """The zoom stays from one image to the next if they have the same size."""
        old, pixels = self.picture.pixels, view.pixels if view else None
        self._range = view.levels if view else self._range
        self.picture.set_image(
            pixels, self._levels(), profile=view.plane.metadata.icc_profile if view else None
        )
        if self.fitted or old is None or pixels is None or old.shape[:2] != pixels.shape[:2]:
            self.fit()

    def set_tone(self, brightness: float, contrast: float) -> None:
        """Both run from −1 to 1. They change the view only."""
        self._tone = brightness, contrast
        self.picture.set_levels(self._levels())

    def set_aids(self, loupe: bool, numbers: bool) -> None:
        self.show_loupe, self.show_numbers = loupe, numbers
        self.viewport().update()

    def zoom_by(self, factor: float) -> None:
        """About the point being worked on, if there is one."""
        focus = self._focus()
        if self.picture.pixels is not None and 1e-3 < self.zoom() * factor < 256:
            self.box.scaleBy((1 / factor, 1 / factor), None if focus is None else QPointF(*focus))
            self._moved_by_hand()

    def zoom_to_face(self) -> None:
        """The view then follows from face to face, until the user moves it."""
        face, self._framed = self._editor.face, self._subject()
        if self._editor.ready and face.located.sum() > 2:
            low, high = np.nanmin(face.points, axis=0) - 2, np.nanmax(face.points, axis=0) + 2
            self.box.setRange(QRectF(QPointF(*low), QPointF(*high)), padding=0.15)
            self.fitted = False
        else:
            self.fit()

    def fit_image(self) -> None:
        self._framed = None
        self.fit()

    def follow_keys(self) -> None:
        """Bring the point being worked on into view and into the loupe."""
        self._by_keys = True
        focus, projection = self._focus(), self.projection()
        if focus is not None and not self.fitted:
            place = projection.to_screen(focus)
            shift = (place - np.clip(place, 40, np.maximum(projection.size - 40, 40))) / projection.scale
            self.box.translateBy(tuple(shift))
        self.viewport().update()

    def projection(self) -> Projection:
        self.box.updateMatrix()
        matrix = self.box.childGroup.deviceTransform(self.viewportTransform())
        shape = (1, 1) if self.picture.pixels is None else self.picture.pixels.shape
        size = np.array([self.viewport().width(), self.viewport().height()], float)
        return Projection(
            np.array([matrix.dx(), matrix.dy()]), matrix.m11() or 1.0, size, np.array(shape[1::-1])
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        editor, projection, gesture = self._editor, self.projection(), self._gesture
        with QPainter(self.viewport()) as painter:
            if not editor.ready:
                return
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            overlay.draw_faces(painter, editor, projection, numbers=self.show_numbers)
            mouse = None if self._by_keys else self._mouse
            dragging = gesture is not None and gesture.start is not None
            if gesture and dragging and gesture.kind == "box" and mouse is not None:
                overlay.draw_box(painter, QRectF(QPointF(*gesture.place), QPointF(*mouse)).normalized())
            elif mouse is not None and not dragging and not editor.placing and (hit := self._hit(mouse)):
                drawing.draw_label(
                    painter, mouse[0] + 12, mouse[1] - 8, editor.scheme.names[hit[1]], QRectF(self.rect())
                )
            on_point = self._by_keys or (dragging and gesture and gesture.kind == "point")
            centre = self._focus() if on_point else None if mouse is None else projection.to_image(mouse)
            if self.show_loupe and centre is not None:
                overlay.draw_loupe(painter, editor, projection, centre, self.picture.levels)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        direction = _ARROWS.get(Qt.Key(event.key()))
        if direction is None or not self._editor.ready or self._gesture:
            event.ignore()
            return
        coarse = max(10, round(12 / self.projection().scale))
        modifiers = event.modifiers()
        step = 0.1 if modifiers & _FINE else coarse if modifiers & Qt.KeyboardModifier.ShiftModifier else 1
        self._editor.nudge(np.array(direction) * step)
        self.follow_keys()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setFocus()
        place = self._mouse = _place(event)
        self._by_keys = False
        if event.button() != Qt.MouseButton.LeftButton:
            self._pan_from = place
        elif self._editor.ready:
            self._editor.holding, hit = True, self._hit(place)
            position, adding = self.projection().to_image(place), bool(event.modifiers() & _ADDING)
            self._gesture = _Gesture(self._kind(place, hit), place, position, adding, self._basis(), hit)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        place = self._mouse = _place(event)
        self._by_keys = False
        if self._pan_from is not None:
            self.box.translateBy(tuple((self._pan_from - place) / self.projection().scale))
            self._pan_from = place
            self._moved_by_hand()
        elif gesture := self._gesture:
            # A click may slip a little without becoming a drag.
            on_background = gesture.hit is None and gesture.kind in ("box", "group")
            slack = _CLICK_SLACK if self._editor.placing or on_background else _DRAG_SLACK
            if gesture.start is None and np.abs(place - gesture.place).max() >= slack:
                self._begin_drag(gesture)
            if gesture.start is not None and gesture.kind != "box":
                self._drag(gesture, place)
        self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            self._pan_from = None
            return
        gesture, self._gesture = self._gesture, None
        if gesture and gesture.start is None:
            self._clicked(gesture)
        elif gesture and gesture.kind == "box":
            self._select_box(gesture, _place(event))
        elif gesture:
            self._editor.finish_move()
        self._editor.let_go()

    def leaveEvent(self, event: QEvent) -> None:
        self._mouse = None
        self.viewport().update()

    def _editor_changed(self) -> None:
        gesture = self._gesture
        # What it began on may be gone, as after Undo in mid-drag. A click on the bare image can still go ahead.
        if gesture and gesture.basis != self._basis():
            bare = gesture.kind == "box" and gesture.basis[0] == id(self._editor.pixels)
            self._gesture = gesture if bare else None
        if self._framed and self._editor.ready and self._framed != self._subject():
            self.zoom_to_face()
        self.viewport().update()

    def _basis(self) -> tuple:
        editor = self._editor
        return id(editor.pixels), editor.faces, editor.face_index, editor.selection, editor.current

    def _subject(self) -> tuple:
        editor = self._editor
        # Points that are placed one by one must not make the view jump.
        return id(editor.pixels), editor.face_index, not (editor.face.states == PointState.UNSET).any()

    def _moved_by_hand(self) -> None:
        self.fitted, self._framed = False, None

    def _levels(self) -> tuple[float, float]:
        brightness, contrast = self._tone
        middle, half = 0.5 * 4**-brightness, 0.5 * 4 ** -(brightness + contrast)
        black, white = self._range
        return black + (middle - half) * (white - black), black + (middle + half) * (white - black)

    def _focus(self) -> np.ndarray | None:
        editor = self._editor
        if points := editor.movable:
            return editor.face.points[points].mean(axis=0)
        return editor.crosshair

    def _hit(self, place: np.ndarray) -> tuple[int, int] | None:
        """The nearest point in reach. Among points that coincide, the selected one wins."""
        editor, projection = self._editor, self.projection()
        nearest, found = float(_GRAB_DISTANCE), None
        for index, face in enumerate(editor.faces):
            distances = np.nan_to_num(np.hypot(*(projection.in_reach(face.points) - place).T), nan=np.inf)
            if index == editor.face_index:
                distances[editor.movable] -= 1
            if distances.min() < nearest:
                nearest, found = distances.min(), (index, int(distances.argmin()))
        return found

    def _kind(self, place: np.ndarray, hit: tuple[int, int] | None) -> _Kind:
        editor = self._editor
        corners = overlay.handles(editor, self.projection())
        if corners is not None:
            distances = np.hypot(*(corners - place).T)
            if distances.min() < _GRAB_DISTANCE:
                return "turn" if distances.argmin() == 4 else "scale"
            inside = ((corners[0] < place) & (place < corners[2])).all()
            if (hit[0] == editor.face_index and hit[1] in editor.selection) if hit else inside:
                return "group"
        return "point" if hit else "box"

    def _begin_drag(self, gesture: _Gesture) -> None:
        if gesture.kind == "point" and gesture.hit:
            self._pick(gesture.hit, adding=False)
            self._gesture, gesture.basis = gesture, self._basis()
            point = self._editor.face.points[[gesture.hit[1]]]
            projection = self.projection()
            # A point that is held at the view's edge comes to the mouse.
            gesture.start = as_complex(projection.to_image(projection.in_reach(point)))
        else:
            gesture.start = as_complex(self._editor.face.points[self._editor.movable])

    def _drag(self, gesture: _Gesture, place: np.ndarray) -> None:
        assert gesture.start is not None
        was, now = as_complex(gesture.position), as_complex(self.projection().to_image(place))
        if gesture.kind in ("point", "group"):
            moved = gesture.start + now - was
        else:
            pivot = gesture.start.mean()
            factor = (now - pivot) / (was - pivot or 1) or 1e-3
            moved = pivot + (gesture.start - pivot) * (
                abs(factor) if gesture.kind == "scale" else factor / abs(factor)
            )
        self._editor.preview(as_pairs(moved))

    def _clicked(self, gesture: _Gesture) -> None:
        editor = self._editor
        # While a point waits for its position, a click places it, even on top of another.
        if gesture.hit and (gesture.adding or not editor.placing or len(editor.selection) > 1):
            self._pick(gesture.hit, gesture.adding)
        elif not gesture.adding:
            editor.click(gesture.position)

    def _pick(self, hit: tuple[int, int], adding: bool) -> None:
        editor, (face, point) = self._editor, hit
        if face != editor.face_index:
            editor.choose_face(face)
        rest = [at for at in editor.selection if at != point] if adding else []
        editor.select(rest if adding and point in editor.selection else [*rest, point])

    def _select_box(self, gesture: _Gesture, end: np.ndarray) -> None:
        editor = self._editor
        places = self.projection().in_reach(editor.face.points)
        inside = (
            (places >= np.minimum(gesture.place, end)) & (places <= np.maximum(gesture.place, end))
        ).all(axis=1)
        editor.select(
            sorted({*np.flatnonzero(inside).tolist(), *(editor.selection if gesture.adding else ())})
        )


def _place(event: QMouseEvent) -> np.ndarray:
    return np.array([event.position().x(), event.position().y()])
