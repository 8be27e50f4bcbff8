"""The open folder: which image is shown, its faces, undo, and getting every edit onto the disk."""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from itertools import islice

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.jobs import publish
from bayeslens.engine.landmarks.annotation import Annotation, Status, image_status, same_faces
from bayeslens.engine.landmarks.store.folder import Faces, LandmarkFolder

Changes = dict[str, tuple[Faces, Faces]]  # By image: before and after.

_UNDO_STEPS = 2000
_SAVING_SLICE = 0.03
_RETRY_MS = 2000
_SCAN_BATCH = 256
_READS_AT_A_KEY = 100


class Session(QObject):
    #: Another image is shown.
    moved = Signal()
    #: The faces of the shown image changed.
    edited = Signal()
    #: Undo or redo touched this face of the shown image.
    revisited = Signal(int)
    statuses_changed = Signal()
    #: The set of finished faces changed.
    lessons_changed = Signal()
    saved = Signal()
    warned = Signal(str)
    #: Edits that could not be saved now have been.
    recovered = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.folder: LandmarkFolder | None = None
        self.image = ""
        #: Why the shown image cannot be edited, if so.
        self.problem = ""
        self.undo_stack = QUndoStack(self, undoLimit=_UNDO_STEPS)
        self.counts: Counter[Status] = Counter()
        self.save_error = ""
        self._rows: dict[str, int] = {}
        self._known: dict[str, Faces] = {}  # The most recently edited come last.
        self._statuses: dict[str, Status] = {}
        self._on_disk: dict[str, Faces] = {}  # Only where that differs from what is known.
        self._unsaved: dict[str, None] = {}
        self._touched: set[str] = set()
        self._last_warning: str | None = None
        self._saver = QTimer(self, singleShot=True)
        self._saver.timeout.connect(self.flush)

    @property
    def images(self) -> list[str]:
        return self.folder.images if self.folder else []

    @property
    def row(self) -> int:
        return self._rows.get(self.image, -1)

    @property
    def faces(self) -> Faces:
        return self._known.get(self.image, ())

    @property
    def unsaved(self) -> list[str]:
        return list(self._unsaved)

    @property
    def untouched(self) -> bool:
        """Whether the shown image has no faces, and not because the user removed them."""
        return not self.faces and not self.problem and self.image not in self._touched

    def open(self, folder: LandmarkFolder | None, image: str | None = None) -> None:
        """Start afresh. The caller has dealt with `unsaved`."""
        self._saver.stop()
        self.folder, self.image, self.problem, self.save_error, self._last_warning = folder, "", "", "", None
        self._rows = {name: row for row, name in enumerate(self.images)}
        self._known, self._statuses, self._on_disk, self._unsaved, self._touched = {}, {}, {}, {}, set()
        self.counts = Counter({Status.UNTOUCHED: len(self.images)})
        self.undo_stack.clear()
        if self.images:
            self.show(image if image in self._rows else self.images[0])
        else:
            self.moved.emit()
        self.statuses_changed.emit()

    def show(self, image: str) -> None:
        """Go to an image, and read its faces again in case another window changed them."""
        if not self.folder or image == self.image:
            return
        self.image, self.problem = image, ""
        self.folder.visit(image)
        if image not in self._unsaved:
            self._on_disk.pop(image, None)
            try:
                self._know(image, self.folder.faces(image))
            except BayesLensError as error:
                self.problem = str(error)
                self._know(image, ())
        self.moved.emit()
        self.statuses_changed.emit()

    def step(self, offset: int) -> None:
        if self.images:
            self.show(self.images[min(max(self.row + offset, 0), len(self.images) - 1)])

    def status(self, image: str) -> Status:
        return self._statuses.get(image, Status.UNTOUCHED)

    def faces_of(self, image: str) -> Faces:
        if image not in self._known and self.folder:
            try:
                self._know(image, self.folder.faces(image))
            except BayesLensError:  # It is reported when the image is shown.
                self._know(image, ())
        return self._known[image]

    def next_unfinished(self) -> str | None:
        """None if there is none, or none among the images whose faces have been read so far."""
        patience = _READS_AT_A_KEY
        for image in self.images[self.row + 1 :] + self.images[: max(self.row, 0)]:
            patience -= image not in self._known
            if patience < 0:
                break
            self.faces_of(image)
            if self.status(image) != Status.DONE:
                return image
        return None

    def finished_faces(self, limit: int) -> list[Annotation]:
        """The last ones to be edited."""
        latest = (face for faces in reversed(self._known.values()) for face in faces if face.finished)
        return list(islice(latest, limit))[::-1]

    def scanner(self) -> Callable[[], None]:
        """A job that publishes batches for `absorb`."""
        assert self.folder
        scan = self.folder.scan()

        def work() -> None:
            while batch := list(islice(scan, _SCAN_BATCH)):
                publish(batch)

        return work

    def absorb(self, batch: list[tuple[str, Faces]]) -> None:
        for image, faces in batch:
            if image not in self._known:  # What is known already is newer.
                self._know(image, faces)
        self.statuses_changed.emit()

    def collector(self) -> Callable[[], list[Annotation]]:
        """A job that gives every accepted face, those of other windows and those not yet saved included."""
        assert self.folder
        folder, unsaved = self.folder, {image: self._known[image] for image in self._unsaved}
        return lambda: [
            face.without_suggestions()
            for image, faces in folder.scan()
            for face in unsaved.get(image, faces)
            if face.confirmed.any()
        ]

    def edit(self, text: str, faces: Faces, face_index: int, run: object = None) -> None:
        """Change the shown image, as one step of undo. Successive edits of an equal `run` make one step."""
        if not self.problem and not same_faces(faces, self.faces):
            self.undo_stack.push(_Edit(self, text, {self.image: (self.faces, faces)}, face_index, run))

    def edit_many(self, text: str, faces: Mapping[str, Faces]) -> None:
        changes = {image: (self.faces_of(image), new) for image, new in faces.items()}
        self.undo_stack.push(_Edit(self, text, changes, 0, None))

    def offer(self, face: Annotation) -> None:
        """Show a face that was found unasked. It reaches the disk with the user's first edit."""
        self._on_disk.setdefault(self.image, self.faces)
        self._know(self.image, (face,))
        self.edited.emit()
        self.statuses_changed.emit()

    def set_aside_record(self) -> None:
        assert self.folder
        image, self.image = self.image, ""
        try:
            if path := self.folder.set_aside(image):
                self.warned.emit(f"The unreadable file is now {path}.")
        except BayesLensError as error:
            self.warned.emit(str(error))
        self.show(image)

    def flush(self, *, completely: bool = False) -> None:
        """Save what waits, newest first. A large import goes in slices, so that the window keeps answering."""
        deadline, failure, any_saved = time.monotonic() + _SAVING_SLICE, "", False
        for image in reversed(list(self._unsaved)):
            try:
                self._save(image)
                any_saved = True
            except BayesLensError as error:
                failure = failure or str(error)
                self._unsaved = {image: None, **self._unsaved}  # It must not hold up the others.
            if not completely and time.monotonic() > deadline:
                break
        if self._unsaved:
            self._saver.start(0 if any_saved else _RETRY_MS)
        if failure and not self.save_error:
            self.warned.emit(
                f"{failure} The edit is still in this window, and saving is tried again and again."
            )
        elif self.save_error and not self._unsaved:
            self.recovered.emit()
        self.save_error = (self.save_error or failure) if self._unsaved else ""
        self.statuses_changed.emit()
        if any_saved:
            self.saved.emit()

    def _save(self, image: str) -> None:
        assert self.folder
        result = self.folder.save(image, self._known[image], self._on_disk[image])
        del self._unsaved[image], self._on_disk[image]
        if not same_faces(result.faces, self._known[image]):
            self._know(image, result.faces)
            self.edited.emit()
        if result.warning and result.warning != self._last_warning:
            self.warned.emit(result.warning)
        self._last_warning = result.warning

    def _know(self, image: str, faces: Faces) -> None:
        assert self.folder
        self.counts[self.status(image)] -= 1
        self._known[image] = self.folder.of_image(image, faces)
        self._statuses[image] = image_status(faces)
        self.counts[self._statuses[image]] += 1

    def apply(self, changes: Changes, face_index: int | None) -> None:
        """For undo commands. With `face_index`, also show where it happened."""
        if face_index is not None and self.image not in changes:
            self._touched.update(changes)
            self.show(next(iter(changes)))
        for image, (before, after) in changes.items():
            self._on_disk.setdefault(image, before)
            self._known.pop(image, None)
            self._know(image, after)
            self._touched.add(image)
            self._unsaved.pop(image, None)
            self._unsaved[image] = None
        self.flush()
        if face_index is not None:
            self.revisited.emit(face_index)
        self.edited.emit()
        if any(face.finished for pair in changes.values() for faces in pair for face in faces):
            self.lessons_changed.emit()


class _Edit(QUndoCommand):
    def __init__(self, session: Session, text: str, changes: Changes, face_index: int, run: object) -> None:
        super().__init__(text)
        self._session, self._changes, self._face_index, self._run = session, changes, face_index, run
        self._fresh = True

    def id(self) -> int:
        return -1 if self._run is None else 1

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, _Edit) or (other._run, other._changes.keys()) != (
            self._run,
            self._changes.keys(),
        ):
            return False
        self._changes = {image: (pair[0], other._changes[image][1]) for image, pair in self._changes.items()}
        return True

    def redo(self) -> None:
        self._session.apply(self._changes, None if self._fresh else self._face_index)
        self._fresh = False

    def undo(self) -> None:
        self._session.apply(
            {image: (new, old) for image, (old, new) in self._changes.items()}, self._face_index
        )
