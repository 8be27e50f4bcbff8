"""What marking does to the shown image: placing, moving and accepting points. Positions are (x, y) in pixels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayeslens.engine.landmarks.annotation import Annotation, PointState, same_faces
from bayeslens.engine.landmarks.editing.events import Event
from bayeslens.engine.landmarks.editing.selection import Selection
from bayeslens.engine.landmarks.editing.session import Session
from bayeslens.engine.landmarks.geometry import EyeFrame, as_complex, as_pairs, usable_eyes
from bayeslens.engine.landmarks.learning import assist
from bayeslens.engine.landmarks.learning.assist import Assistant
from bayeslens.engine.landmarks.marks import Spot

_FACE_REACH = 1.5  # A click within this many of a face's radii from its middle is on that face.


class Editor(Selection):
    def __init__(self, session: Session, assistant: Assistant) -> None:
        super().__init__(session, assistant)
        #: Only positions changed, in the middle of a drag.
        self.previewed: Event[[]] = Event()
        self.remarked: Event[[str]] = Event()

    def click(self, position: np.ndarray) -> None:
        """A click on the bare image places a point that has no position yet. It never moves or accepts one."""
        if not self.placing or len(self.selection) > 1:
            self.face_index = self._face_at(position)
            self.select([])
        elif (
            self.pixels is not None
            and ((position >= -0.5) & (position + 0.5 <= self.pixels.shape[1::-1])).all()
        ):
            self.place(position)
        else:
            self.remarked.emit(
                "That is beside the image. To put a point there, place it inside and drag it out."
            )

    def dismiss_face(self) -> None:
        """Remove the active face, and have none offered in its place again."""
        index = self.face_index
        if self.ready:
            marks = self.session.marks.dismissing(self.faces[index : index + 1])
            self.session.edit_marks("dismissing a face", marks, index)
            self.choose_unfinished_face(index)

    def set_no_face(self, no_face: bool) -> None:
        """Say that the image has no face, which drops any suggested ones, or take that back."""
        if no_face and any(
            face.confirmed.any() or face.other_points for face in self.session.marks.own_faces
        ):
            self.remarked.emit("This image has marked points. Dismiss its faces first.")
            self.changed.emit()
        elif self.ready:
            marks = replace(self.session.marks, faces=() if no_face else self.faces, no_face=no_face)
            self.session.edit_marks("marking as without a face", marks)
            self.choose_face(0)

    def forget_dismissals(self) -> None:
        if self.ready:
            marks = replace(self.session.marks, dismissed=(), no_face=False)
            self.session.edit_marks("bringing back the dismissed faces", marks, self.face_index)

    def name_face(self, name: str) -> None:
        face = self.stored_face
        if self.face_index < len(self.faces):
            details = replace(face.details, identity=" ".join(name.split()))
            named = replace(face, details=details, automatic=False)
            self.commit("naming a face", named, run=("name", self.face_index))

    @property
    def takes_offers(self) -> bool:
        """False while the user is in the middle of something that new suggestions would upset."""
        return not self.holding and not (self.is_begun and self.face_index == len(self.faces))

    def take_offer(self, found: Sequence[Annotation]) -> None:
        """Show the faces that were found unasked. A face whose points the user has selected stays as it is."""
        session, model = self.session, self.assistant.model
        if not self.ready or model is None:
            return
        before, index = session.marks, self.face_index
        busy = index if self.is_begun else None
        marks = assist.with_found(before, found, model, filling=not session.touched, busy=busy)
        if marks.faces == before.faces:
            return
        session.offer(marks)
        if busy is not None:
            self.face_index = next(
                at for at, face in enumerate(marks.faces) if face.same_as(before.faces[index])
            )
            self.changed.emit()
        elif before.faces and index == len(before.faces):
            self.new_face()
        elif len(marks.faces) == len(before.faces):
            self.choose_face(index)
        else:
            self.choose_unfinished_face(index)

    def place(self, position: np.ndarray) -> None:
        """Put the current point here and go on to the next."""
        if not self.ready or self.current is None:
            return
        if self.asking_for_eye == 0:
            self.first_eye = position
            self.changed.emit()
        elif self.asking_for_eye == 1:
            eyes = self._in_order(np.array([self.first_eye, position]))
            if usable_eyes(eyes):
                self.suggest_from(EyeFrame.of(eyes))
            else:
                self.remarked.emit("The two eyes cannot be at the same place.")
        else:
            point, before = self.current, self.stored_face
            after = before.with_points(point, position, PointState.PLACED)
            pair = [at for eye in self.scheme.eyes or () for at in eye]
            if self._helper and len(pair) == 2 and np.flatnonzero(after.located).tolist() == sorted(pair):
                after = after.with_points(pair, self._in_order(after.points[pair]))
            self.commit("placing a point", self._with_help(before, after))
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
            face = self.stored_face
            waiting = [at for at in self.movable if face.states[at] == PointState.SUGGESTED]
            self.commit("accepting a point", face.with_points(waiting, state=PointState.PLACED))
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
        before, points = self.stored_face, self.movable
        corrected = len(points) == 1 and before.states[points[0]] == PointState.SUGGESTED
        self._preview = before.with_points(points, positions, PointState.PLACED if corrected else None)
        if self._helper and len(points) == 1:
            self._preview = assist.pulled_along(before, self._preview, self._helper)
        self.previewed.emit()

    def finish_move(self, text: str = "moving", run: object = None) -> None:
        """Keep what `preview` shows."""
        after, self._preview = self._preview, None
        if after is not None:
            alone = len(self.movable) == 1
            self.commit(
                f"{text} {'a point' if alone else 'points'}",
                self._with_help(self.stored_face, after) if alone else after,
                run,
            )

    def accept(self) -> bool:
        """Accept every suggestion of the face. Returns whether there were any."""
        face = self.stored_face
        suggested = face.states == PointState.SUGGESTED
        if not self.ready or not suggested.any():
            return False
        self.commit("accepting the suggestions", face.with_points(suggested, state=PointState.PLACED))
        self.choose_unfinished_face(self.face_index)
        return True

    def accept_all(self) -> None:
        """Accept the suggestions of every face in the image."""
        if self.ready:
            faces = [
                face.with_points(face.states == PointState.SUGGESTED, state=PointState.PLACED)
                for face in self.faces
            ]
            self.session.edit("accepting all faces", tuple(faces), self.face_index)
            self.choose_unfinished_face(self.face_index)

    def toggle_hidden(self) -> None:
        face, points = self.stored_face, self.movable
        if not points:
            self.remarked.emit("Place the point first: a hidden point still has a position.")
            return
        hidden = (face.states[points] == PointState.HIDDEN).all()
        self.commit(
            "hiding or showing",
            face.with_points(points, state=PointState.PLACED if hidden else PointState.HIDDEN),
        )

    def mark_missing(self) -> None:
        if self.ready and (points := self._chosen):
            self.commit("marking as missing", self.stored_face.with_points(points, state=PointState.MISSING))
            self._advance(points[-1])

    def clear_points(self) -> None:
        if self.ready and (points := self._chosen):
            self.commit("clearing points", self.stored_face.with_points(points, state=PointState.UNSET))
            self.select([min(points)])

    def swap_sides(self) -> None:
        """Exchange the selected points with their twins; with no selection, all of them."""
        face, twins = self.stored_face, self.scheme.mirror_order
        points = sorted({*self.selection, *twins[self.selection].tolist()}) or list(range(len(twins)))
        swapped = face.with_points(points, face.points[twins[points]], face.states[twins[points]])
        self.commit("swapping left and right", swapped)

    def copy_previous(self) -> None:
        """Bring the faces of the nearest earlier image that has any, as suggestions. Settled points stay."""
        earlier = map(self.session.faces_of, reversed(self.session.images[: max(self.session.row, 0)]))
        marked = ([face for face in faces if face.located.any() and not face.automatic] for faces in earlier)
        sources = next(filter(None, marked), [])
        if not self.ready or not sources:
            self.remarked.emit("No earlier image has points to copy.")
            return
        faces = [*self.faces, *[Annotation.blank(len(self.scheme))] * (len(sources) - len(self.faces))]
        for at, source in enumerate(sources):
            taken = faces[at].pending & source.located
            faces[at] = faces[at].with_points(taken, source.points[taken], PointState.SUGGESTED)
        self.session.edit("copying from the previous image", tuple(faces), self.face_index)
        self.select(np.flatnonzero(self.face.states == PointState.SUGGESTED).tolist())

    def suggest_from(self, frame: EyeFrame) -> None:
        """Suggest every point that still waits, for the face that has this frame."""
        if (model := self.assistant.model) and self.pixels is not None:
            self.take_suggestions(model.suggest_at(self.pixels, frame))

    def take_suggestions(self, found: Annotation) -> None:
        """Give the active face the found one's points for all that still wait."""
        if model := self.assistant.model:
            self.commit("suggesting points", assist.with_suggestions(self.stored_face, found, model))
            self.select([])

    def _in_order(self, eyes: np.ndarray) -> np.ndarray:
        """People mistake the sitter's right for their own far more often than faces are upside down."""
        across, down = eyes[1] - eyes[0]
        if across < -abs(down):
            self.remarked.emit("The eyes were clicked from right to left, so they changed places.")
            return eyes[::-1]
        return eyes

    def _with_help(self, before: Annotation, after: Annotation) -> Annotation:
        if self._helper is None or self.pixels is None:
            return after
        return assist.after_correction(before, after, self._helper, self.pixels)

    def _face_at(self, position: np.ndarray) -> int:
        """The index of the face that a position lies on, or else of the active one."""
        distances = {
            at: float(np.hypot(spot.x - position[0], spot.y - position[1])) / spot.radius
            for at, face in enumerate(self.faces)
            if (spot := Spot.of(face))
        }
        near = [at for at, distance in distances.items() if distance < _FACE_REACH]
        return min(near, key=distances.__getitem__, default=self.face_index)

    def commit(self, text: str, face: Annotation, run: object = None) -> None:
        """Put a face in place of the one being worked on, as one step of undo."""
        faces, index = self.faces, self.face_index
        if self.ready and not same_faces([face], [self.stored_face]):
            self.session.edit(text, (*faces[:index], face, *faces[index + 1 :]), index, run)
        else:
            self.changed.emit()
