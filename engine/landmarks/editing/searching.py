"""Looking for faces in the shown image and in the next ones, unasked or on request."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from bayeslens.engine.landmarks.annotation import Annotation
from bayeslens.engine.landmarks.editing.editor import Editor
from bayeslens.engine.landmarks.editing.events import Event
from bayeslens.engine.landmarks.finding import FoundFace
from bayeslens.engine.landmarks.learning.model import FolderModel
from bayeslens.engine.landmarks.marks import Marks, face_distance


class Runner(Protocol):
    """Runs the newest request in the background, and calls back on the thread that made it."""

    def submit(
        self,
        work: Callable[[], Any],
        on_result: Callable[[Any], object],
        *,
        on_error: Callable[[str], object] | None = None,
    ) -> None: ...


@dataclass(frozen=True)
class _Search:
    """What a model found in an image. `detected` is None if it did not ask the shipped detector."""

    pixels: np.ndarray
    model: FolderModel
    detected: Sequence[FoundFace] | None = None
    faces: Sequence[Annotation] = ()


class FaceSearch:
    """`runner` does the searches that nobody asked for, and `asked_runner` the others."""

    def __init__(self, editor: Editor, runner: Runner, asked_runner: Runner) -> None:
        self._editor, self._runner, self._asked_runner = editor, runner, asked_runner
        self.failed: Event[[str]] = Event()
        self._upcoming: Sequence[np.ndarray] = ()
        self._done: dict[int, _Search] = {}  # By the id of the pixels, which each keeps alive.
        self._under_way: _Search | None = None
        self._postponed = False
        editor.changed.connect(lambda: self.offer() if self._postponed and editor.takes_offers else None)

    @property
    def looking(self) -> bool:
        """Whether the first search of the shown image is still to come."""
        editor = self._editor
        return editor.ready and editor.helping and self._result(editor.pixels) is None

    def look_ahead(self, images: Sequence[np.ndarray]) -> None:
        """Have the faces of these images ready, the likeliest next one first."""
        self._upcoming = images
        self._go_on()

    def offer(self) -> None:
        """Show what is found in the shown image. Call it when the image or the model changes."""
        editor = self._editor
        search = self._result(editor.pixels) if editor.helping else None
        self._postponed = search is not None and not editor.takes_offers
        if search and not self._postponed:
            editor.take_offer(search.faces)
        self._go_on()

    def offer_dismissed(self) -> None:
        self._editor.forget_dismissals()
        self.offer()

    def suggest_again(self) -> None:
        """Suggest from the points that the user placed, or else look for the face."""
        editor = self._editor
        face, model, pixels = editor.stored_face, editor.assistant.model, editor.pixels
        if not editor.ready or model is None or pixels is None:
            return
        if face.finished:
            editor.remarked.emit(
                "This face is finished. Clear the points to suggest again, or begin a new face."
            )
        elif not model.has_shape and not model.uses_detector:
            editor.remarked.emit(
                "Mark one face by hand. Its points are suggested on the others from then on."
            )
        elif face.confirmed.any() and (frame := model.framing.frame(face.points)):
            editor.suggest_from(frame)
        else:
            self._look_for(face, model, pixels)

    def _look_for(self, face: Annotation, model: FolderModel, pixels: np.ndarray) -> None:
        editor = self._editor
        faces, index = editor.faces, editor.face_index
        others = Marks(faces[:index] + faces[index + 1 :])

        def work() -> Annotation | None:
            free = list(filter(others.has_room_for, model.find(pixels)))
            nearest = min(free, key=lambda found: face_distance(face, found), default=None)
            return nearest or model.search(pixels, others.faces)

        def done(found: Annotation | None) -> None:
            if editor.pixels is pixels and editor.faces == faces and editor.face_index == index:
                if found:
                    editor.take_suggestions(found)
                else:
                    editor.remarked.emit(f"No {'other ' * bool(others.faces)}face was found here.")

        self._asked_runner.submit(work, done)

    def _result(self, pixels: np.ndarray | None) -> _Search | None:
        """The last search of an image, though the model may have learned since."""
        search = self._done.get(id(pixels))
        return search if search and search.model.scheme == self._editor.scheme else None

    def _go_on(self) -> None:
        """Search the most urgent image that the present model has not seen."""
        editor, model = self._editor, self._editor.assistant.model
        images = [pixels for pixels in (editor.pixels, *self._upcoming) if pixels is not None]
        self._done = {key: self._done[key] for key in map(id, images) if key in self._done}
        if model is None or not editor.helping:
            return
        waiting = [
            one for one in images if id(one) not in self._done or self._done[id(one)].model is not model
        ]
        running = self._under_way
        # A search that is still wanted gives way only to that of the shown image.
        if not waiting or (running and running.model is model and running.pixels is waiting[0]):
            return
        if running and any(running.pixels is one for one in waiting) and waiting[0] is not editor.pixels:
            return
        pixels, earlier = waiting[0], self._done.get(id(waiting[0]))
        started = self._under_way = _Search(pixels, model, earlier.detected if earlier else None)

        def work() -> _Search:
            detected = started.detected
            if detected is None and model.uses_detector:
                detected = model.detect(pixels)
            return _Search(pixels, model, detected, model.find(pixels, detected))

        def fail(text: str) -> None:
            self.failed.emit(text)
            self._keep(started)

        self._runner.submit(work, self._keep, on_error=fail)

    def _keep(self, search: _Search) -> None:
        self._under_way, self._done[id(search.pixels)] = None, search
        if search.pixels is self._editor.pixels:
            self.offer()
            self._editor.changed.emit()
        else:
            self._go_on()
