"""Everything that the canvas draws over the image, in screen coordinates."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from bayeslens.engine.images import to_display
from bayeslens.engine.landmarks.annotation import Annotation, PointState
from bayeslens.engine.landmarks.editing.editor import Editor
from bayeslens.gui.landmarks.canvas import drawing
from bayeslens.gui.widgets.picture import to_qimage

_EDGE = 9
_LEAST_DOUBT, _FRAME_MARGIN = 13, 11
_BOX_MARGIN, _STALK = 14, 22
_LOUPE_SIZE, _LOUPE_POWER, _LOUPE_CLEARANCE = 168, 3.5, 50
_LINK_PENS = (QPen(QColor(0, 0, 0, 90), 1), QPen(QColor(255, 255, 255, 150), 1))


@dataclass(frozen=True)
class Projection:
    """From image to screen: `origin` + `scale` · position, in a viewport of `size`."""

    origin: np.ndarray
    scale: float
    size: np.ndarray
    image_size: np.ndarray

    def to_screen(self, positions: np.ndarray) -> np.ndarray:
        return self.origin + self.scale * positions

    def to_image(self, places: np.ndarray) -> np.ndarray:
        return (places - self.origin) / self.scale

    def in_reach(self, positions: np.ndarray) -> np.ndarray:
        """Screen places, with points that lie outside both the image and the view held at the view's edge."""
        places = self.to_screen(positions)
        outside = ((positions < -0.5) | (positions > self.image_size - 0.5)).any(axis=1)
        return np.where(outside[:, None], np.clip(places, _EDGE, self.size - _EDGE), places)


def handles(editor: Editor, projection: Projection) -> np.ndarray | None:
    """The four corners of a selected group, clockwise from top left, and then the knob that turns it."""
    if len(points := editor.movable) < 2:
        return None
    places = projection.to_screen(editor.face.points[points])
    left, top = np.maximum(places.min(axis=0) - _BOX_MARGIN, (_EDGE, _EDGE + _STALK))
    right, bottom = np.minimum(places.max(axis=0) + _BOX_MARGIN, projection.size - _EDGE)
    return np.array(
        [(left, top), (right, top), (right, bottom), (left, bottom), ((left + right) / 2, top - _STALK)]
    )


def draw_faces(painter: QPainter, editor: Editor, projection: Projection, *, numbers: bool) -> None:
    links = np.array(editor.scheme.links, int).reshape(-1, 2)
    bounds = QRectF(0, 0, *projection.size)
    painter.setOpacity(0.55)
    for index, other in enumerate(editor.faces):
        if index != editor.face_index:
            _draw_face(painter, other, links, projection, min(_radius(other, projection), 2.5))
    painter.setOpacity(1)
    face = editor.face
    if len(editor.faces) > 1 or editor.stored_face.details.identity:
        _draw_frames(painter, editor, projection)
    places = _draw_face(painter, face, links, projection, _radius(face, projection))
    if least := editor.least_certain:
        drawing.draw_doubt(painter, places[least[0]], max(least[1] * projection.scale, _LEAST_DOUBT))
    if numbers:
        for at in np.flatnonzero(face.located & ((places > 0) & (places < projection.size)).all(axis=1)):
            drawing.draw_label(painter, places[at, 0] + 4, places[at, 1] - 3, str(at), bounds)
    drawing.draw_rings(painter, places[editor.movable], 7 if len(editor.movable) < 30 else 5)
    if (corners := handles(editor, projection)) is not None:
        _draw_handles(painter, corners)
    if editor.first_eye is not None:
        drawing.draw_markers(
            painter, projection.to_screen(editor.first_eye[None]), np.array([PointState.PLACED]), 3.5
        )
    if editor.crosshair is not None and editor.placing:
        drawing.draw_cross(painter, *projection.to_screen(editor.crosshair))


def face_title(index: int, face: Annotation) -> str:
    return f"{index + 1}  {face.details.identity}" if face.details.identity else f"Face {index + 1}"


def _draw_frames(painter: QPainter, editor: Editor, projection: Projection) -> None:
    """A frame and a title for each face. The active one's comes last, so that nothing covers it."""
    bounds = QRectF(0, 0, *projection.size)
    for index, face in sorted(enumerate(editor.faces), key=lambda pair: pair[0] == editor.face_index):
        if face.located.any():
            places, active = projection.to_screen(face.points[face.located]), index == editor.face_index
            low, high = places.min(axis=0) - _FRAME_MARGIN, places.max(axis=0) + _FRAME_MARGIN
            box = QRectF(QPointF(*low), QPointF(*high)).intersected(bounds.adjusted(-9, -9, 9, 9))
            if not box.isEmpty():
                drawing.draw_frame(painter, box, active)
                fill = drawing.ACTIVE if active else drawing.LABEL
                height = painter.fontMetrics().height()
                foot = box.top() if box.top() >= height else box.bottom() + height
                drawing.draw_label(
                    painter, box.left() - 1, min(foot, bounds.bottom()), face_title(index, face), bounds, fill
                )


def _radius(face: Annotation, projection: Projection) -> float:
    """Smaller markers where many points crowd a small face."""
    count = int(face.located.sum())
    if count < 10:
        return 3.5
    spread = float(np.nanstd(face.points, axis=0).mean()) * projection.scale
    return 3.5 if spread > 7 * count**0.5 else 2.5 if spread > 3 * count**0.5 else drawing.DOT


def _draw_face(
    painter: QPainter, face: Annotation, links: np.ndarray, projection: Projection, radius: float
) -> np.ndarray:
    true, places = projection.to_screen(face.points), projection.in_reach(face.points)
    # A dark line beside the light one shows on any image, and costs far less than a wide pen.
    drawing.draw_links(painter, true + 0.8, links, _LINK_PENS[0])
    drawing.draw_links(painter, true, links, _LINK_PENS[1])
    held = face.located & (true != places).any(axis=1)
    drawing.draw_markers(painter, places[~held], face.states[~held], radius)
    for at in np.flatnonzero(held):
        drawing.draw_pointer(painter, places[at], true[at], face.states[at])
    return places


def draw_box(painter: QPainter, box: QRectF) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(drawing.RIM, 1), QPen(drawing.WHITE, 1, Qt.PenStyle.DashLine)):
        painter.setPen(pen)
        painter.drawRect(box)


def _draw_handles(painter: QPainter, corners: np.ndarray) -> None:
    draw_box(painter, QRectF(QPointF(*corners[0]), QPointF(*corners[2])))
    knob = QPointF(*corners[4])
    painter.drawLine(QLineF(knob, knob + QPointF(0, _STALK)))
    painter.setPen(QPen(drawing.RIM, 1))
    painter.setBrush(drawing.WHITE)
    painter.drawEllipse(knob, 5, 5)
    for x, y in corners[:4].tolist():
        painter.drawRect(QRectF(x - 4, y - 4, 8, 8))


def _loupe_frame(projection: Projection, centre: np.ndarray, face: Annotation) -> QRectF:
    """The top left corner, unless the top right one keeps further from the mouse or covers less of the face."""
    mouse, places = projection.to_screen(centre), projection.to_screen(face.points)

    def hindrance(left: float) -> tuple[bool, int]:
        middle, reach = np.array([left, 8]) + _LOUPE_SIZE / 2, _LOUPE_SIZE / 2
        covered = (np.abs(places - middle) < reach + _LOUPE_CLEARANCE).all(axis=1)
        return bool((np.abs(mouse - middle) < reach + _LOUPE_CLEARANCE).all()), int(covered.sum())

    return QRectF(min((8, projection.size[0] - _LOUPE_SIZE - 8), key=hindrance), 8, _LOUPE_SIZE, _LOUPE_SIZE)


def draw_loupe(
    painter: QPainter, editor: Editor, projection: Projection, centre: np.ndarray, levels: tuple[float, float]
) -> None:
    """The image round `centre`, enlarged, in a corner that is out of the way."""
    assert editor.pixels is not None
    frame = _loupe_frame(projection, centre, editor.stored_face)
    middle, scale = (
        np.array([frame.center().x(), frame.center().y()]),
        max(_LOUPE_POWER * projection.scale, 1.0),
    )
    lens = Projection(middle - scale * centre, scale, projection.size, projection.image_size)
    reach = _LOUPE_SIZE / scale / 2 + 2
    left, top = np.clip(centre - reach, 0, projection.image_size).astype(int)
    right, bottom = np.clip(centre + reach, 0, projection.image_size).astype(int)
    painter.save()
    painter.setClipRect(frame)
    painter.fillRect(frame, QColor(40, 40, 40))
    if right > left and bottom > top:
        part = to_qimage(to_display(editor.pixels[top:bottom, left:right], levels))
        corner = QPointF(*lens.to_screen(np.array([left, top]) - 0.5))
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, scale < 8)
        painter.drawImage(QRectF(corner, part.size().toSizeF() * scale), part)
    places = lens.to_screen(editor.face.points)
    near = (np.abs(places - middle) < _LOUPE_SIZE).all(axis=1) & (np.abs(places - middle) > 0.01).any(axis=1)
    drawing.draw_markers(painter, places[near], editor.face.states[near], 2.5)
    drawing.draw_cross(painter, *middle)
    painter.restore()
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(drawing.RIM, 3), QPen(drawing.WHITE, 1)):
        painter.setPen(pen)
        painter.drawRect(frame)
