"""The faces to restore and their results, worked out in small steps so that the face in view comes first."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from bayeslens.engine.faces.datasets.sets import FaceInPhoto
from bayeslens.engine.faces.methods import restore_methods
from bayeslens.engine.faces.photos import AlignedFace, NoFaceError, Result, restore_faces
from bayeslens.engine.faces.restorer import Restorer
from bayeslens.engine.faces.workflow.export import Face, LazyPhotoRestorer, cut_face
from bayeslens.engine.faces.workflow.scores import FaceResults, given_results
from bayeslens.engine.faces.workflow.setup import REAL
from bayeslens.engine.faces.workflow.sheet import SHEET_FACES
from bayeslens.engine.faces.workflow.whole import Photo, photos_of
from bayeslens.engine.images import ImageFile, open_image
from bayeslens.gui.restore.session import Session
from bayeslens.gui.widgets.bridge import JobRunner

# Faces in one step. A slider has to wait for the step that is running.
_STEP_FACES, _SLOW_STEP_FACES = 24, 2


@dataclass(eq=False)
class Entry:
    face: Face
    aligned: AlignedFace | None = None
    problem: str = ""
    #: The photo is sound, but no face was found in it.
    faceless: bool = False
    results: dict[str, Result] = field(default_factory=dict)
    made_by: dict[str, Restorer] = field(default_factory=dict)

    def face_results(self) -> FaceResults:
        return FaceResults(self.face.name, dict(self.results))

    def forget(self) -> None:
        self.aligned, self.problem, self.faceless = None, "", False
        self.results, self.made_by = {}, {}


class Gallery(QObject):
    entries_changed = Signal()
    updated = Signal()

    def __init__(self, session: Session, runner: JobRunner, parent: QObject) -> None:
        super().__init__(parent)
        self.entries: list[Entry] = []
        self.row = 0
        self.new_images: list[ImageFile] = []
        self.working = False
        self.active = False
        self._wanted_name = ""
        self._photos: dict[tuple[Path, str], Photo] = {}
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
    def page_start(self) -> int:
        return self.row // SHEET_FACES * SHEET_FACES

    @property
    def page(self) -> list[Entry]:
        """The faces on the contact sheet."""
        return self.entries[self.page_start : self.page_start + SHEET_FACES]

    def page_results(self) -> list[FaceResults]:
        return [entry.face_results() for entry in self.page]

    def photo_of(self, face: FaceInPhoto) -> Photo:
        return self._photos[face.root, face.image]

    def set_active(self, active: bool) -> None:
        """Faces are restored by every method only while they are compared."""
        self.active = active
        self.resume()

    def is_final(self, entries: Sequence[Entry]) -> bool:
        return bool(entries and self._session.restorers) and self._next_step(entries) is None

    def set_new_images(self, images: Sequence[ImageFile]) -> None:
        self.new_images, self._wanted_name = list(images), images[0].name if images else ""
        self._list_entries()

    def show(self, row: int) -> None:
        before = self.page
        self.row, self._wanted_name = row, self.entries[row].face.name
        for entry in before:
            if isinstance(entry.face, FaceInPhoto) and entry not in self.page:
                entry.forget()
        self.resume()

    def forget_photo(self, path: Path) -> None:
        """Its faces are to be cut out again."""
        self.entries = [
            Entry(entry.face) if isinstance(entry.face, FaceInPhoto) and entry.face.path == path else entry
            for entry in self.entries
        ]
        self.resume()

    def resume(self) -> None:
        if self.active and self.current and not self.working:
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
            # What an experiment has learned never touches the user's photos.
            new = self.new_images if session.setup.mode == REAL else []
            faces = [FaceInPhoto(image.root, image.name) for image in new]
            faces += session.study.faces if session.study else ()
        self.entries = [Entry(face) for face in faces]
        photos = photos_of(face for face in faces if isinstance(face, FaceInPhoto))
        self._photos = {(photo.root, photo.name): photo for photo in photos}
        self.row = next((at for at, face in enumerate(faces) if face.name == self._wanted_name), 0)
        self.entries_changed.emit()
        self.resume()

    def _next_step(self, entries: Sequence[Entry]) -> Callable[[], None] | None:
        usable = [entry for entry in entries if not entry.problem]
        if given := [entry for entry in usable if isinstance(entry.face, AlignedFace) and not entry.aligned]:
            return partial(self._score_inputs, given[:_STEP_FACES])
        photo_restorer = self._session.photo_restorer()
        for entry in usable:
            unopened = not (entry.aligned or entry.faceless)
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
        def work() -> AlignedFace | None:
            try:
                return cut_face(photo_restorer(), face, open_image(face.path))
            except NoFaceError:
                return None

        def keep(aligned: AlignedFace | None) -> None:
            entry.aligned, entry.faceless = aligned, aligned is None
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
