"""Choosing the points of a measurement by clicking them on a face."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QPainter, QPen

from bayeslens.engine.landmarks.analysis.measurements import Measurement, Place, absent_points, located
from bayeslens.engine.landmarks.annotation import Annotation, PointState
from bayeslens.engine.landmarks.geometry import as_complex
from bayeslens.engine.landmarks.scheme import Scheme
from bayeslens.gui.landmarks.canvas import drawing
from bayeslens.gui.landmarks.uses.chosen import ChosenFaces
from bayeslens.gui.landmarks.uses.face_view import FaceView

_REACH = 14  # Pixels of the screen within which a click takes a point.
_LINE_COLOURS = (QColor("#ffd54a"), QColor("#4db2ff"))
_MANY_POINTS = 80


@dataclass
class Request:
    """One click is wanted for each prompt. `done` gets places or, if the clicks are `free`, complex positions."""

    prompts: Sequence[str]
    done: Callable[[list], object]
    free: bool = False
    picked: list = field(default_factory=list)
    #: The keys of the points that Shift has gathered for the next place.
    gathered: list[str] = field(default_factory=list)


class PickingView(FaceView):
    #: What to click next has changed.
    prompted = Signal()

    def __init__(self, chosen: ChosenFaces) -> None:
        super().__init__(chosen, "measure")
        self.request: Request | None = None
        #: What is drawn, with its value as text; and the points that are drawn as left out.
        self.measurement: tuple[Measurement, str] | None = None
        self.dimmed: Sequence[int] = ()
        self._face: tuple[Annotation, Scheme] | None = None
        self._mouse: complex | None = None
        self.overlay = self._draw
        self.clicked.connect(self._pick)
        self.hovered.connect(self._hover)

    @property
    def prompt(self) -> str:
        return self.request.prompts[len(self.request.picked)] if self.request else ""

    def set_face(self, face: Annotation | None, scheme: Scheme) -> None:
        self._face = (face, scheme) if face else None
        if face:
            self.show_face(face.path, as_complex(face.points))
        else:
            self.show_face(None, np.empty(0, complex), "This image has no marked face; choose another.")
        if self.request and self.request.free:  # A ruler's two ends lie in one photo.
            self.request.picked.clear()
            self.prompted.emit()

    def ask(self, request: Request | None) -> None:
        self.request = request
        self.viewport().setCursor(Qt.CursorShape.CrossCursor if request else Qt.CursorShape.ArrowCursor)
        if request and request.free and self.picture.pixels is not None:
            self.fitted = False
            self.box.setRange(self.picture.boundingRect(), padding=0)
        self.viewport().update()
        self.prompted.emit()

    def _nearest(self, position: complex | None) -> int | None:
        if not self._face or position is None:
            return None
        gaps = self.to_screen(as_complex(self._face[0].points)) - self.to_screen(np.array(position))
        distances = np.nan_to_num(np.hypot(*gaps.T), nan=np.inf)
        return int(distances.argmin()) if distances.min() <= _REACH else None

    def _hover(self, position: QPointF | None) -> None:
        self._mouse = None if position is None else complex(*position.toTuple())
        self.viewport().update()

    def _pick(self, clicked: QPointF) -> None:
        request, position = self.request, complex(*clicked.toTuple())
        if not request or not self._face:
            return
        if request.free:
            request.picked.append(position)
        elif (point := self._nearest(position)) is not None:
            request.gathered.append(self._face[1].keys[point])
            if not QGuiApplication.keyboardModifiers() & Qt.KeyboardModifier.ShiftModifier:
                request.picked.append(tuple(dict.fromkeys(request.gathered)))
                request.gathered.clear()
        if len(request.picked) < len(request.prompts):
            self.viewport().update()
            self.prompted.emit()
        else:
            self.ask(None)
            request.done(request.picked)

    def _positions(self, places: Sequence[Place]) -> np.ndarray:
        assert self._face
        face, scheme = self._face
        if not places or absent_points(places, scheme):
            return np.full(len(places), complex(np.nan, np.nan))
        return located(places, as_complex(face.points), scheme)

    def _draw(self, painter: QPainter) -> None:
        if not self._face:
            return
        (face, scheme), request = self._face, self.request
        places, states = self.to_screen(as_complex(face.points)), face.states.copy()
        states[list(self.dimmed)] = PointState.MISSING
        drawing.draw_markers(painter, places, states, 2.0 if len(places) > _MANY_POINTS else 3.0)
        bounds = QRectF(self.viewport().rect())
        if request:
            picked = np.array(request.picked, complex) if request.free else self._positions(request.picked)
            ends = np.r_[picked, np.nan if self._mouse is None else self._mouse]
            lines = ((0, 1), (1, 2)) if len(request.prompts) == 3 else ((0, 1), (2, 3))
            self._draw_lines(painter, ends, [line for line in lines if max(line) < len(ends)])
            drawing.draw_rings(
                painter,
                self.to_screen(np.r_[picked, self._positions([(key,) for key in request.gathered])]),
                6,
            )
        elif self.measurement:
            measurement, text = self.measurement
            ends = self._positions(measurement.places)
            self._draw_lines(painter, ends, measurement.lines)
            drawing.draw_rings(painter, self.to_screen(ends), 5)
            x, y = self.to_screen(ends[1] if measurement.kind == "angle" else ends[:2].mean())
            if x == x:
                drawing.draw_label(painter, x + 8, y - 8, text, bounds)
        if (point := self._nearest(self._mouse)) is not None and not (request and request.free):
            drawing.draw_rings(painter, places[point : point + 1], 7)
            drawing.draw_label(
                painter, places[point, 0] + 10, places[point, 1] + 26, scheme.names[point], bounds
            )

    def _draw_lines(self, painter: QPainter, ends: np.ndarray, lines: Sequence[tuple[int, int]]) -> None:
        for line, colour in zip(lines, _LINE_COLOURS, strict=False):
            drawing.draw_links(
                painter, self.to_screen(ends), np.array([line]), QPen(drawing.RIM, 4), QPen(colour, 2)
            )
