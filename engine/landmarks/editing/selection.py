"""Which face and which of its points the user is working on."""

from collections.abc import Sequence

import numpy as np

from bayeslens.engine.landmarks.annotation import Annotation, Faces, PointState
from bayeslens.engine.landmarks.editing.events import Event
from bayeslens.engine.landmarks.editing.session import Session
from bayeslens.engine.landmarks.learning.assist import Assistant
from bayeslens.engine.landmarks.learning.suggester import Suggester
from bayeslens.engine.landmarks.scheme import Scheme, built_in_scheme


class Selection:
    """`current` is the point that a click or Space deals with; `selection` is what keys and handles move."""

    def __init__(self, session: Session, assistant: Assistant) -> None:
        self.session, self.assistant = session, assistant
        self.changed: Event[[]] = Event()
        #: The shown image, H×W or H×W×C, once it is decoded.
        self.pixels: np.ndarray | None = None
        self.helping = True
        self.face_index = 0  # One past the last face while a new one is begun.
        self.current: int | None = None
        self.selection: list[int] = []
        self.first_eye: np.ndarray | None = None
        #: The keyboard's stand-in for the mouse.
        self.crosshair: np.ndarray | None = None
        self._preview: Annotation | None = None
        self._by_choice = False
        session.edited.connect(self._follow_faces)
        session.revisited.connect(self.choose_face)

    @property
    def scheme(self) -> Scheme:
        return self.session.folder.scheme if self.session.folder else built_in_scheme()

    @property
    def ready(self) -> bool:
        return self.pixels is not None and bool(self.session.image) and not self.session.problem

    @property
    def faces(self) -> Faces:
        return self.session.faces

    @property
    def face(self) -> Annotation:
        """The face being worked on, as it looks in the middle of a drag too."""
        return self._preview or self.stored_face

    @property
    def asking_for_eye(self) -> int | None:
        """Which eye's centre the next click gives, in schemes that have no point there."""
        eyes = self.scheme.eyes
        if self._suggester and eyes and len(eyes[0]) + len(eyes[1]) > 2 and not self._by_choice:
            return None if (self.face.states != PointState.UNSET).any() else int(self.first_eye is not None)
        return None

    @property
    def placing(self) -> bool:
        """Whether a click has a point to place that has no position yet."""
        return self.ready and self.current is not None and not self.face.located[self.current]

    @property
    def movable(self) -> list[int]:
        """The selected points that have a position; with no selection, the current point."""
        return [at for at in self._chosen if self.face.located[at]]

    @property
    def _chosen(self) -> list[int]:
        return self.selection or ([] if self.current is None else [self.current])

    @property
    def stored_face(self) -> Annotation:
        faces = self.faces
        return faces[self.face_index] if self.face_index < len(faces) else Annotation.blank(len(self.scheme))

    @property
    def _suggester(self) -> Suggester | None:
        return self.assistant.suggester if self.helping else None

    @property
    def is_begun(self) -> bool:
        """Whether the user has set out to mark, though nothing is stored yet."""
        return self.first_eye is not None or self.crosshair is not None or self._by_choice

    def show_image(self, pixels: np.ndarray | None) -> None:
        self.pixels = pixels
        self.choose_face(next((at for at, face in enumerate(self.faces) if not face.finished), 0))

    def set_helping(self, helping: bool) -> None:
        self.helping, self.first_eye = helping, None
        self.changed.emit()

    def choose_face(self, index: int) -> None:
        self.face_index = min(index, max(len(self.faces) - 1, 0))
        self.select([])

    def new_face(self) -> None:
        self.face_index = len(self.faces)
        self.select([])

    def next_face(self) -> None:
        self.choose_face((self.face_index + 1) % max(len(self.faces), 1))

    def select(self, points: Sequence[int]) -> None:
        self.selection, self._by_choice, self.first_eye = list(points), bool(points), None
        self.current = points[-1] if points else self._next_pending(None)
        self.crosshair = self._preview = None
        self.changed.emit()

    def select_all(self) -> None:
        self.select(np.flatnonzero(self.face.located).tolist())

    def step_point(self, offset: int) -> None:
        start = self.current if self.current is not None else min(-offset, 0)
        self.select([(start + offset) % len(self.scheme)])

    def _next_pending(self, after: int | None) -> int | None:
        """Eyes that are single points come first, since the rest is suggested from them."""
        face = self.stored_face
        eyes = [
            eye[0]
            for eye in self.scheme.eyes or ()
            if len(eye) == 1 and face.states[eye[0]] == PointState.UNSET
        ]
        pending = np.flatnonzero(face.pending).tolist()
        later = [at for at in pending if after is not None and at > after]
        return next(iter((eyes if self._suggester and not self._by_choice else []) + later + pending), None)

    def _advance(self, point: int) -> None:
        self.selection, self.crosshair, self._preview = [], None, None
        self.current = self._next_pending(point)
        self.changed.emit()

    def _follow_faces(self) -> None:
        self._preview = None
        self.face_index = min(self.face_index, len(self.faces))
        if self.current is None:
            self.current = self._next_pending(None)
        self.changed.emit()
