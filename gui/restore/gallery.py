"""The faces to restore and their results, worked out in small steps so that the face in view comes first."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.faces.datasets.eye_corrections import write_eye_correction
from bayeslens.engine.faces.datasets.sets import FaceInPhoto
from bayeslens.engine.faces.methods import restore_methods
from bayeslens.engine.faces.photos import AlignedFace, NoFaceError, Result, restore_faces
from bayeslens.engine.faces.restorer import Restorer
from bayeslens.engine.faces.workflow.export import Face, LazyPhotoRestorer
from bayeslens.engine.faces.workflow.scores import FaceResults, given_results
from bayeslens.engine.faces.workflow.sheet import SHEET_FACES
from bayeslens.engine.faces.workflow.study import DRAWN_FACES_ONLY
from bayeslens.engine.images import ImageFile, open_image, to_display, to_screen
from bayeslens.gui.restore.session import Session
from bayeslens.gui.widgets.bridge import JobRunner

# Faces in one step. A slider has to wait for the step that is running.
_STEP_FACES, _SLOW_STEP_FACES = 24, 2
_WITHHELD = (
    f"{DRAWN_FACES_ONLY}, so yours is left as it is.\n\n"
    "To restore it, choose “Real” and two folders of faces, or load a saved restorer (Ctrl+L). "
    "To see what a method makes of it all the same, choose that method under “Use ★”."
)


@dataclass(eq=False)
class Entry:
    face: Face
    aligned: AlignedFace | None = None
    photo: np.ndarray | None = None
    problem: str = ""
    #: The photo is sound, but no face was found in it.
    faceless: bool = False
    results: dict[str, Result] = field(default_factory=dict)
    made_by: dict[str, Restorer] = field(default_factory=dict)

    def face_results(self) -> FaceResults:
        return FaceResults(self.face.name, dict(self.results))

    def forget(self) -> None:
        self.aligned, self.photo, self.problem, self.faceless = None, None, "", False
        self.results, self.made_by = {}, {}


class Gallery(QObject):
    entries_changed = Signal()
    updated = Signal()
    complained = Signal(str)

    def __init__(self, session: Session, runner: JobRunner, parent: QObject) -> None:
        super().__init__(parent)
        self.entries: list[Entry] = []
        self.row = 0
        self.new_images: list[ImageFile] = []
        self.working = False
        self._wanted_name = ""
        self._session, self._runner = session, runner
        self._runner.busy_changed.connect(self._on_busy)
        session.study_changed.connect(self._list_entries)
        session.restorers_changed.connect(self.resume)

    @property
    def current(self) -> Entry | None:
        return self.entries[self.row] if self.entries else None

    @property
    def scored(self) -> list[Entry]:
        return [entry for entry in self.entries if isinstance(entry.face, AlignedFace)]

    @property
    def restorable(self) -> list[Entry]:
        return self.entries if self._session.takes_photos else self.scored

    @property
    def page_start(self) -> int:
        return self.row // SHEET_FACES * SHEET_FACES

    @property
    def page(self) -> list[Entry]:
        """The faces on the contact sheet."""
        return self.entries[self.page_start : self.page_start + SHEET_FACES]

    def problem_with(self, entry: Entry) -> str:
        withheld = isinstance(entry.face, FaceInPhoto) and not self._session.takes_photos
        return _WITHHELD if withheld else entry.problem

    def is_final(self, entries: Sequence[Entry]) -> bool:
        return bool(entries and self._session.restorers) and self._next_step(entries) is None

    def set_new_images(self, images: Sequence[ImageFile]) -> None:
        self.new_images, self._wanted_name = list(images), images[0].name if images else ""
        self._list_entries()

    def show(self, row: int) -> None:
        previous, before = self.current, self.page
        self.row, self._wanted_name = row, self.entries[row].face.name
        if previous and previous is not self.current:
            previous.photo = None
        for entry in before:
            if isinstance(entry.face, FaceInPhoto) and entry not in self.page:
                entry.forget()
        self.resume()

    def set_eyes(self, eyes: np.ndarray | None) -> None:
        """Correct the eyes in the current photo, and save that. None has them found again."""
        if (entry := self.current) and isinstance(face := entry.face, FaceInPhoto):
            try:
                warning = write_eye_correction(face, eyes)
            except BayesLensError as error:
                warning = f"{error} The eyes stay where you put them only until the faces are read again."
            if warning:
                self.complained.emit(warning)
            self.entries[self.row] = Entry(replace(face, eyes=eyes, eyes_are_final=True), photo=entry.photo)
            self.resume()

    def resume(self) -> None:
        if self.current and not self.working:
            steps = (self._next_step(entries) for entries in ([self.current], self.page, self.scored))
            if step := next(filter(None, steps), None):
                self.working = True
                step()
        self.updated.emit()

    def _list_entries(self) -> None:
        self._runner.cancel()
        session = self._session
        faces: list[Face] = []
        if session.study or session.loaded:
            faces = [FaceInPhoto(image.root, image.name) for image in self.new_images]
            faces += session.study.faces if session.study else ()
        self.entries = [Entry(face) for face in faces]
        self.row = next((at for at, face in enumerate(faces) if face.name == self._wanted_name), 0)
        self.entries_changed.emit()
        self.resume()

    def _next_step(self, entries: Sequence[Entry]) -> Callable[[], None] | None:
        usable = [entry for entry in entries if not self.problem_with(entry)]
        if given := [entry for entry in usable if isinstance(entry.face, AlignedFace) and not entry.aligned]:
            return partial(self._score_inputs, given[:_STEP_FACES])
        photo_restorer = self._session.photo_restorer()
        for entry in usable:
            unopened = not (entry.aligned or entry.faceless) or (
                entry is self.current and entry.photo is None
            )
            if photo_restorer and isinstance(entry.face, FaceInPhoto) and unopened:
                return partial(self._open, entry, entry.face, photo_restorer)
        for name, restorer in self._session.restorers.items():
            if stale := [
                entry for entry in usable if entry.aligned and entry.made_by.get(name) is not restorer
            ]:
                count = _SLOW_STEP_FACES if restore_methods()[name].slow else _STEP_FACES
                return partial(self._restore, stale[:count], name, restorer)
        return None

    def _score_inputs(self, entries: list[Entry]) -> None:
        faces = [entry.face for entry in entries if isinstance(entry.face, AlignedFace)]

        def keep(results: list[dict[str, Result]]) -> None:
            for entry, face, given in zip(entries, faces, results, strict=True):
                entry.aligned, entry.results = face, given

        self._submit(lambda: [given_results(face) for face in faces], keep, entries)

    def _open(self, entry: Entry, face: FaceInPhoto, photo_restorer: LazyPhotoRestorer) -> None:
        known = entry.aligned

        def work() -> tuple[AlignedFace | None, np.ndarray]:
            photo = open_image(face.path)
            try:
                aligned = known or photo_restorer().cut(face, photo)
            except NoFaceError:
                aligned = None
            return aligned, to_screen(to_display(photo.values, (0, photo.white)), photo.metadata.icc_profile)

        def keep(opened: tuple[AlignedFace | None, np.ndarray]) -> None:
            entry.aligned, entry.faceless = opened[0], opened[0] is None
            entry.photo = opened[1] if entry is self.current else None
            entry.results |= given_results(entry.aligned) if entry.aligned else {}

        self._submit(work, keep, [entry])

    def _restore(self, entries: list[Entry], name: str, restorer: Restorer) -> None:
        faces = [entry.aligned for entry in entries if entry.aligned]

        def keep(results: list[Result]) -> None:
            for entry, face, result in zip(entries, faces, results, strict=True):
                if entry.aligned is face:
                    entry.results[name], entry.made_by[name] = result, restorer

        self._submit(lambda: restore_faces(restorer, faces), keep, entries)

    def _submit(self, work: Callable[[], object], keep: Callable, entries: list[Entry]) -> None:
        def finish(value: object) -> None:
            keep(value)
            self.working = False
            self.resume()

        def fail(problem: str) -> None:
            for entry in entries:
                entry.problem = problem
            self.working = False
            self.resume()

        self._runner.submit(work, finish, on_error=fail, text="Restoring faces")

    def _on_busy(self, busy: bool) -> None:
        """After a cancel or a fault no result comes, and the next `resume` must be free to start."""
        if self.working and not busy:
            self.working = False
            self.updated.emit()
