"""Which face and which of its points the user is working on."""

from collections.abc import Sequence

import numpy as np

from bayeslens.engine.landmarks.annotation import Annotation, Faces, PointState
from bayeslens.engine.landmarks.editing.events import Event
from bayeslens.engine.landmarks.editing.session import Session
from bayeslens.engine.landmarks.learning.assist import Assistant, doubts
from bayeslens.engine.landmarks.learning.model import FolderModel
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
        #: Whether the mouse is pressed on the image, when nothing may move under it.
        self.holding = False
        self._doubted: tuple[Annotation, FolderModel, tuple[int, float]] | None = None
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
        if self._helper and eyes and len(eyes[0]) + len(eyes[1]) > 2 and not self._by_choice:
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
    def _helper(self) -> FolderModel | None:
        """The model, if it is to suggest points as the user marks."""
        model = self.assistant.model
        return model if self.helping and model and model.has_shape else None

    @property
    def least_certain(self) -> tuple[int, float] | None:
        """The suggestion that is likeliest to be off, and its expected error in pixels."""
        face, model = self.stored_face, self._helper
        suggested = np.flatnonzero(face.states == PointState.SUGGESTED)
        if not model or not len(suggested):
            return None
        if not self._doubted or self._doubted[:2] != (face, model):
            errors = doubts(face, model)[suggested]
            self._doubted = face, model, (int(suggested[errors.argmax()]), float(errors.max()))
        return self._doubted[2]

    @property
    def is_begun(self) -> bool:
        """Whether the user has set out to mark, though nothing is stored yet."""
        return self.first_eye is not None or self.crosshair is not None or self._by_choice

    def show_image(self, pixels: np.ndarray | None) -> None:
        self.pixels, self.holding = pixels, False
        self.choose_unfinished_face(0)

    def let_go(self) -> None:
        self.holding = False
        self.changed.emit()

    def set_helping(self, helping: bool) -> None:
        self.helping, self.first_eye = helping, None
        if not helping:
            self.session.withdraw_offer()
        self.choose_face(self.face_index)

    def choose_face(self, index: int) -> None:
        self.face_index = min(index, max(len(self.faces) - 1, 0))
        self.select([])

    def choose_unfinished_face(self, start: int) -> None:
        """The first from this index on and round again, or else the one at the index."""
        waiting = [at for at, face in enumerate(self.faces) if not face.finished]
        self.choose_face(min(waiting, key=lambda at: (at < start, at), default=start))

    def new_face(self) -> None:
        self.face_index = len(self.faces)
        self.select([])

    def step_face(self, offset: int) -> None:
        self.choose_face((self.face_index + offset) % max(len(self.faces), 1))

    def select(self, points: Sequence[int]) -> None:
        self.selection, self._by_choice, self.first_eye = list(points), bool(points), None
        self.current = points[-1] if points else self._next_pending(None)
        self.crosshair = self._preview = None
        self.changed.emit()

    def select_all(self) -> None:
        self.select(np.flatnonzero(self.face.located).tolist())

    def select_least_certain(self) -> None:
        if least := self.least_certain:
            self.select([least[0]])

    def step_point(self, offset: int) -> None:
        start = self.current if self.current is not None else min(-offset, 0)
        self.select([(start + offset) % len(self.scheme)])

    def _next_pending(self, after: int | None) -> int | None:
        """The points that the rest is suggested from, then any other with no position, then the least certain."""
        face, model = self.stored_face, self._helper
        unset = face.states == PointState.UNSET
        if not unset.any() and (least := self.least_certain):
            return least[0]
        first = [at for at in model.framing.first_points if unset[at]] if model else []
        first = [] if self._by_choice or (face.states == PointState.SUGGESTED).any() else first
        pending = np.flatnonzero(unset if model else face.pending).tolist()
        later = [at for at in pending if after is not None and at > after]
        return next(iter(first + later + pending), None)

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
