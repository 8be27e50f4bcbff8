"""What marking does to the shown image: placing, moving, selecting and accepting, with the helpers' part in it."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QObject, Signal

from bayeslens.engine.landmarks.annotation import Annotation, PointState
from bayeslens.engine.landmarks.geometry import as_complex, as_pairs, usable_eyes
from bayeslens.engine.landmarks.learning import assist
from bayeslens.engine.landmarks.learning.eyes import DOUBTFUL
from bayeslens.engine.landmarks.learning.suggester import Suggester
from bayeslens.engine.landmarks.scheme import Scheme, built_in_scheme
from bayeslens.engine.landmarks.store.folder import Faces
from bayeslens.gui.landmarks.state.learner import Learner
from bayeslens.gui.landmarks.state.session import Session
from bayeslens.gui.widgets.bridge import JobRunner


class Editor(QObject):
    """`current` is the point that a click or Space deals with; `selection` is what keys and handles move."""

    changed = Signal()
    #: Only positions changed, in the middle of a drag.
    previewed = Signal()
    remarked = Signal(str)

    def __init__(self, session: Session, learner: Learner, runner: JobRunner) -> None:
        super().__init__(session)
        self._session, self._learner, self._runner = session, learner, runner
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
        learner.changed.connect(self._offer_face)

    @property
    def scheme(self) -> Scheme:
        return self._session.folder.scheme if self._session.folder else built_in_scheme()

    @property
    def ready(self) -> bool:
        return self.pixels is not None and bool(self._session.image) and not self._session.problem

    @property
    def faces(self) -> Faces:
        return self._session.faces

    @property
    def face(self) -> Annotation:
        return self._preview or self._stored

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
    def _stored(self) -> Annotation:
        faces = self.faces
        return faces[self.face_index] if self.face_index < len(faces) else Annotation.blank(len(self.scheme))

    @property
    def _helper(self) -> Suggester | None:
        return self._learner.suggester if self.helping else None

    def show_image(self, pixels: np.ndarray | None) -> None:
        self._runner.cancel()
        self.pixels = pixels
        self.choose_face(next((at for at, face in enumerate(self.faces) if not face.finished), 0))
        self._offer_face()

    def set_helping(self, helping: bool) -> None:
        self.helping, self.first_eye = helping, None
        self._offer_face()

    def choose_face(self, index: int) -> None:
        self.face_index = min(index, max(len(self.faces) - 1, 0))
        self.select([])

    def new_face(self) -> None:
        self.face_index = len(self.faces)
        self.select([])

    def next_face(self) -> None:
        self.choose_face((self.face_index + 1) % max(len(self.faces), 1))

    def delete_face(self) -> None:
        faces, index = self.faces, self.face_index
        if self.ready:
            self._session.edit("deleting a face", faces[:index] + faces[index + 1 :], index)
            self.choose_face(index)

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

    def place(self, position: np.ndarray) -> None:
        """Put the current point here and go on to the next."""
        if not self.ready or self.current is None:
            return
        if self.asking_for_eye == 0:
            self.first_eye = position
            self.changed.emit()
        elif self.asking_for_eye == 1:
            self._suggest_from(self._in_order(np.array([self.first_eye, position])))
        else:
            point, before = self.current, self._stored
            after = before.with_points(point, position, PointState.PLACED)
            eyes = [at for eye in self.scheme.eyes or () for at in eye]
            if self._helper and len(eyes) == 2 and np.flatnonzero(after.located).tolist() == sorted(eyes):
                after = after.with_points(eyes, self._in_order(after.points[eyes]))
            self._commit("placing a point", self._helped(before, after))
            self._advance(point)

    def confirm(self) -> None:
        """Space: place the current point at the crosshair, or accept it where it is."""
        if self.placing:
            position = self.aim()
            self.place(position)
            if self.placing:
                self.crosshair = position
                self.changed.emit()
        elif self.ready and (point := self.current) is not None:
            face = self._stored
            waiting = [at for at in self.movable if face.states[at] == PointState.SUGGESTED]
            self._commit("accepting a point", face.with_points(waiting, state=PointState.PLACED))
            self._advance(point)

    def aim(self) -> np.ndarray:
        """Where the crosshair is, or would appear."""
        assert self.pixels is not None
        return (np.array(self.pixels.shape[1::-1]) - 1) / 2 if self.crosshair is None else self.crosshair

    def nudge(self, shift: np.ndarray) -> None:
        if self.placing and not self.movable:
            self.crosshair = self.aim() + shift
            self.previewed.emit()
        elif self.ready and (points := self.movable):
            self.preview(self.face.points[points] + shift)
            self.finish_move("nudging", run=("nudge", self.face_index, points))

    def transform(self, factor: complex) -> None:
        """Turn and scale the selected points about their middle."""
        if self.ready and len(points := self.movable) > 1:
            positions = as_complex(self.face.points[points])
            self.preview(as_pairs(positions.mean() + (positions - positions.mean()) * factor))
            self.finish_move("turning or scaling", run=("transform", self.face_index, points))

    def preview(self, positions: np.ndarray) -> None:
        """Show the movable points at these positions. One point alone is thereby corrected, and so accepted."""
        before, points = self._stored, self.movable
        corrected = len(points) == 1 and before.states[points[0]] == PointState.SUGGESTED
        self._preview = before.with_points(points, positions, PointState.PLACED if corrected else None)
        if self._helper and len(points) == 1:
            self._preview = assist.pulled_along(before, self._preview, self._helper)
        self.previewed.emit()

    def finish_move(self, text: str = "moving", run: object = None) -> None:
        after, self._preview = self._preview, None
        if after is not None:
            alone = len(self.movable) == 1
            self._commit(
                f"{text} {'a point' if alone else 'points'}",
                self._helped(self._stored, after) if alone else after,
                run,
            )

    def accept(self) -> bool:
        """Accept every suggestion of the face. Returns whether there were any."""
        face = self._stored
        suggested = face.states == PointState.SUGGESTED
        if not self.ready or not suggested.any():
            return False
        self._commit("accepting the suggestions", face.with_points(suggested, state=PointState.PLACED))
        self.choose_face(next((at for at, one in enumerate(self.faces) if not one.finished), self.face_index))
        return True

    def toggle_hidden(self) -> None:
        face, points = self._stored, self.movable
        if not points:
            self.remarked.emit("Place the point first: a hidden point still has a position.")
            return
        hidden = (face.states[points] == PointState.HIDDEN).all()
        self._commit(
            "hiding or showing",
            face.with_points(points, state=PointState.PLACED if hidden else PointState.HIDDEN),
        )

    def mark_missing(self) -> None:
        if self.ready and (points := self._chosen):
            self._commit("marking as missing", self._stored.with_points(points, state=PointState.MISSING))
            self._advance(points[-1])

    def clear_points(self) -> None:
        if self.ready and (points := self._chosen):
            self._commit("clearing points", self._stored.with_points(points, state=PointState.UNSET))
            self.select([min(points)])

    def swap_sides(self) -> None:
        """Exchange the selected points with their twins; with no selection, all of them."""
        face, twins = self._stored, self.scheme.mirror_order
        points = sorted({*self.selection, *twins[self.selection].tolist()}) or list(range(len(twins)))
        swapped = face.with_points(points, face.points[twins[points]], face.states[twins[points]])
        self._commit("swapping left and right", swapped)

    def copy_previous(self) -> None:
        """Bring the faces of the nearest earlier image that has any, as suggestions. Settled points stay."""
        earlier = map(self._session.faces_of, reversed(self._session.images[: max(self._session.row, 0)]))
        sources = next((faces for faces in earlier if any(face.located.any() for face in faces)), ())
        if not self.ready or not sources:
            self.remarked.emit("No earlier image has points to copy.")
            return
        faces = [*self.faces, *[Annotation.blank(len(self.scheme))] * (len(sources) - len(self.faces))]
        for at, source in enumerate(sources):
            taken = faces[at].pending & source.located
            faces[at] = faces[at].with_points(taken, source.points[taken], PointState.SUGGESTED)
        self._session.edit("copying from the previous image", tuple(faces), self.face_index)
        self.select(np.flatnonzero(self.face.states == PointState.SUGGESTED).tolist())

    def suggest_again(self) -> None:
        """Suggest from the eyes that the user placed, or else look for a face."""
        suggester, face = self._learner.suggester, self._stored
        if not self.ready or suggester is None:
            self.remarked.emit(
                "Suggestions need a scheme that says which points are the eyes, and a finished face."
            )
        elif face.finished:
            self.remarked.emit(
                "This face is finished. Clear the points to suggest again, or begin a new face."
            )
        elif usable_eyes(eyes := self.scheme.eye_centres(face.points)) and (
            face.confirmed.any() or not self._learner.eye_finder
        ):
            self._suggest_from(eyes)
        elif self._learner.eye_finder:
            self._search(asked=True)
        else:
            self.remarked.emit(
                f"Click the eyes; they are found for you after {assist.FACES_FOR_EYES} finished faces."
            )

    def _offer_face(self) -> None:
        if self._awaits_offer():
            self._search(asked=False)
        self.changed.emit()

    def _awaits_offer(self) -> bool:
        begun = self.first_eye is not None or self.crosshair is not None or self._by_choice
        return self.ready and self.helping and self._session.untouched and not begun

    def _search(self, *, asked: bool) -> None:
        finder, suggester, pixels, face = (
            self._learner.eye_finder,
            self._learner.suggester,
            self.pixels,
            self._stored,
        )
        if finder is None or suggester is None or pixels is None:
            return
        faces, index = self.faces, self.face_index
        others = [self.scheme.eye_centres(other.points) for at, other in enumerate(faces) if at != index]

        def work() -> Annotation | None:
            eyes, score = finder.search(pixels, [eyes for eyes in others if usable_eyes(eyes)])
            found = score >= DOUBTFUL and usable_eyes(eyes)
            return assist.with_suggestions(face, suggester, pixels, eyes) if found else None

        def done(found: Annotation | None) -> None:
            if self.faces is not faces or self.face_index != index or not (asked or self._awaits_offer()):
                return
            if found is None:
                self.remarked.emit("No face was found here; click the eyes.")
            elif asked:
                self._commit("suggesting points", found)
            else:
                self._session.offer(found)

        self._runner.submit(work, done, text="Looking for a face")

    def _suggest_from(self, eyes: np.ndarray) -> None:
        suggester = self._learner.suggester
        if not usable_eyes(eyes):
            self.remarked.emit("The two eyes cannot be at the same place.")
        elif suggester and self.pixels is not None:
            self._commit(
                "suggesting points", assist.with_suggestions(self._stored, suggester, self.pixels, eyes)
            )
            self.select([])

    def _in_order(self, eyes: np.ndarray) -> np.ndarray:
        """People mistake the sitter's right for their own far more often than faces are upside down."""
        across, down = eyes[1] - eyes[0]
        if across < -abs(down):
            self.remarked.emit("The eyes were clicked from right to left, so they changed places.")
            return eyes[::-1]
        return eyes

    def _helped(self, before: Annotation, after: Annotation) -> Annotation:
        if self._helper is None or self.pixels is None:
            return after
        return assist.after_correction(before, after, self._helper, self.pixels)

    def _commit(self, text: str, face: Annotation, run: object = None) -> None:
        faces, index = self.faces, self.face_index
        if self.ready and not face.same_as(self._stored):
            self._session.edit(text, (*faces[:index], face, *faces[index + 1 :]), index, run)
        else:
            self.changed.emit()

    def _next_pending(self, after: int | None) -> int | None:
        """Eyes that are single points come first, since the rest is suggested from them."""
        face = self._stored
        eyes = [
            eye[0]
            for eye in self.scheme.eyes or ()
            if len(eye) == 1 and face.states[eye[0]] == PointState.UNSET
        ]
        pending = np.flatnonzero(face.pending).tolist()
        later = [at for at in pending if after is not None and at > after]
        return next(iter((eyes if self._helper and not self._by_choice else []) + later + pending), None)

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
