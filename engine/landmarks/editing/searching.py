"""Looking for a face in the shown image, unasked or on request."""

from collections.abc import Callable
from typing import Any, Protocol

from bayeslens.engine.landmarks.annotation import Annotation
from bayeslens.engine.landmarks.editing.editor import Editor
from bayeslens.engine.landmarks.geometry import usable_eyes
from bayeslens.engine.landmarks.learning.assist import FACES_FOR_EYES, with_suggestions
from bayeslens.engine.landmarks.learning.eyes import DOUBTFUL


class Runner(Protocol):
    """Runs the newest request in the background, and calls `on_result` on the thread that made it."""

    def submit(self, work: Callable[[], Any], on_result: Callable[[Any], object], *, text: str) -> None: ...


class FaceSearch:
    def __init__(self, editor: Editor, runner: Runner) -> None:
        self._editor, self._runner = editor, runner

    def offer(self) -> None:
        """Look for a face if the image is untouched. Call it when the image or the models change."""
        if self._awaits_offer():
            self._search(asked=False)

    def suggest_again(self) -> None:
        """Suggest from the eyes that the user placed, or else look for a face."""
        editor = self._editor
        face, finder, remark = editor.stored_face, editor.assistant.eye_finder, editor.remarked.emit
        if not editor.ready or editor.assistant.suggester is None:
            remark("Suggestions need a scheme that says which points are the eyes, and a finished face.")
        elif face.finished:
            remark("This face is finished. Clear the points to suggest again, or begin a new face.")
        elif usable_eyes(eyes := editor.scheme.eye_centres(face.points)) and (
            face.confirmed.any() or not finder
        ):
            editor.suggest_from(eyes)
        elif finder:
            self._search(asked=True)
        else:
            remark(f"Click the eyes; they are found for you after {FACES_FOR_EYES} finished faces.")

    def _awaits_offer(self) -> bool:
        editor = self._editor
        return (
            editor.ready
            and editor.helping
            and not editor.faces
            and not editor.session.touched
            and not editor.is_begun
        )

    def _search(self, *, asked: bool) -> None:
        editor = self._editor
        finder, suggester, pixels = editor.assistant.eye_finder, editor.assistant.suggester, editor.pixels
        if finder is None or suggester is None or pixels is None:
            return
        faces, index, face = editor.faces, editor.face_index, editor.stored_face
        others = [editor.scheme.eye_centres(other.points) for at, other in enumerate(faces) if at != index]

        def work() -> Annotation | None:
            eyes, score = finder.search(pixels, [eyes for eyes in others if usable_eyes(eyes)])
            found = score >= DOUBTFUL and usable_eyes(eyes)
            return with_suggestions(face, suggester, pixels, eyes) if found else None

        def done(found: Annotation | None) -> None:
            unchanged = editor.pixels is pixels and editor.faces is faces and editor.face_index == index
            if not unchanged or not (asked or self._awaits_offer()):
                return
            if found is None:
                editor.remarked.emit("No face was found here; click the eyes.")
            elif asked:
                editor.commit("suggesting points", found)
            else:
                editor.session.offer(editor.session.marks.with_faces([found]))

        self._runner.submit(work, done, text="Looking for a face")
