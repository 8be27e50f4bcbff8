"""The open folder: which image is shown, its faces, and every change to them."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.jobs import publish
from bayeslens.engine.landmarks.annotation import Annotation, Faces, Status
from bayeslens.engine.landmarks.editing.events import Event
from bayeslens.engine.landmarks.editing.history import History, Step
from bayeslens.engine.landmarks.editing.saving import SaveQueue
from bayeslens.engine.landmarks.marks import Marks
from bayeslens.engine.landmarks.store.folder import LandmarkFolder, accepted

_SCAN_BATCH = 256
_READS_AT_A_KEY = 100  # Images whose faces one key may have read from the disk.
_NO_MARKS = Marks()


class Session:
    """It is for one thread. The jobs that `scanner` and `collector` return may run on any other."""

    def __init__(self) -> None:
        #: Another image is shown.
        self.moved: Event[[]] = Event()
        #: The faces of the shown image changed.
        self.edited: Event[[]] = Event()
        #: Undo or redo touched this face of the shown image.
        self.revisited: Event[[int]] = Event()
        self.statuses_changed: Event[[]] = Event()
        self.finished_faces_changed: Event[[]] = Event()
        self.warned: Event[[str]] = Event()
        self.saves = SaveQueue()
        self.saves.merged.connect(self._take_merged)
        self.saves.warned.connect(self.warned.emit)
        self.saves.changed.connect(self.statuses_changed.emit)
        self.open(None)

    def open(self, folder: LandmarkFolder | None, image: str | None = None) -> None:
        """Start afresh. The caller has dealt with `unsaved`."""
        self.folder = folder
        self.image = ""
        #: Why the shown image cannot be edited, if so.
        self.problem = ""
        self.history = History()
        self.counts = Counter({Status.UNTOUCHED: len(self.images)})
        self.rows = {name: row for row, name in enumerate(self.images)}
        self._known: dict[str, Marks] = {}  # The most recently edited come last.
        self._statuses: dict[str, Status] = {}
        self._before_offer: dict[str, Marks] = {}
        self._touched: set[str] = set()
        self.saves.reset(folder)
        if self.images:
            self.show(image if image in self.rows else self.images[0])
        else:
            self.moved.emit()
        self.statuses_changed.emit()

    @property
    def images(self) -> list[str]:
        return self.folder.images if self.folder else []

    @property
    def row(self) -> int:
        return self.rows.get(self.image, -1)

    @property
    def marks(self) -> Marks:
        return self._known.get(self.image, _NO_MARKS)

    @property
    def faces(self) -> Faces:
        return self.marks.faces

    @property
    def unsaved(self) -> list[str]:
        return list(self.saves.waiting)

    @property
    def has_points(self) -> bool:
        """Whether any image that has been read has a point that is more than an offer."""
        return any(face.located.any() for marks in self._known.values() for face in marks.own_faces)

    @property
    def touched(self) -> bool:
        """Whether the shown image has been edited since the folder was opened."""
        return self.image in self._touched

    def show(self, image: str) -> None:
        """Go to an image, and read its faces again in case another window changed them."""
        if not self.folder or image == self.image:
            return
        self.image, self.problem = image, ""
        if image not in self.saves:
            if self.folder.visit(image):
                self.history.forget(image)
                self._touched.discard(image)
            self._before_offer.pop(image, None)
            try:
                self._know(image, self.folder.marks(image))
            except BayesLensError as error:
                self.problem = str(error)
                self._know(image, _NO_MARKS)
        self.moved.emit()
        self.statuses_changed.emit()

    def status(self, image: str) -> Status:
        return self._statuses.get(image, Status.UNTOUCHED)

    def faces_of(self, image: str) -> Faces:
        return self._marks_of(image).faces

    def _marks_of(self, image: str) -> Marks:
        if image not in self._known and self.folder:
            try:
                self._know(image, self.folder.marks(image))
            except BayesLensError:  # It is reported when the image is shown.
                self._know(image, _NO_MARKS)
        return self._known[image]

    def next_unfinished(self, rows: Sequence[int] | None = None) -> str | None:
        """The next among `rows`, or among all. None if there is none whose faces have been read so far."""
        patience, here = _READS_AT_A_KEY, self.row
        rows = range(len(self.images)) if rows is None else rows
        for row in [row for row in rows if row > here] + [row for row in rows if row < here]:
            image = self.images[row]
            patience -= image not in self._known
            if patience < 0:
                break
            self.faces_of(image)
            if not self.status(image).is_settled:
                return image
        return None

    def finished_faces(self, limit: int) -> list[Annotation]:
        """The last ones to be edited."""
        latest = (face for marks in reversed(self._known.values()) for face in marks.faces if face.finished)
        return list(islice(latest, limit))[::-1]

    def scanner(self) -> Callable[[], list[str]]:
        """A job that publishes batches for `absorb`, tidies the stores, and gives the folder's notes."""
        folder = self.folder
        assert folder

        def work() -> list[str]:
            scan = folder.scan_marks()
            while batch := list(islice(scan, _SCAN_BATCH)):
                publish(batch)
            folder.tidy()
            return folder.notes

        return work

    def absorb(self, batch: Iterable[tuple[str, Marks]]) -> None:
        for image, marks in batch:
            if image not in self._known:  # What is known already is newer.
                self._know(image, marks)
        self.statuses_changed.emit()

    def take_suggested(self, image: str, marks: Marks) -> None:
        """Hear of suggestions that a job has stored. The shown image and edited ones may be newer than that."""
        if image != self.image and image not in self._touched:
            self._before_offer.pop(image, None)
            self._know(image, marks)
            self.statuses_changed.emit()

    def collector(self) -> Callable[[], list[Annotation]]:
        """A job that gives every accepted face under its image's present name.

        Those of other windows and those not yet saved are included.
        """
        assert self.folder
        path, scheme, unsaved = self.folder.path, self.folder.scheme, self.saves.waiting

        def work() -> list[Annotation]:
            # A folder that is gone can still give the edits that it could not take.
            try:
                stored = dict(LandmarkFolder(path, scheme=scheme).scan_marks())
            except BayesLensError:
                if not unsaved:
                    raise
                stored = {}
            return [face for marks in (stored | unsaved).values() for face in accepted(marks.faces)]

        return work

    def edit(self, text: str, faces: Faces, face_index: int, run: object = None) -> None:
        """Change the shown image's faces, as one step of undo. Successive edits of an equal `run` make one step."""
        self.edit_marks(text, self.marks.with_faces(faces), face_index, run)

    def edit_marks(self, text: str, marks: Marks, face_index: int = 0, run: object = None) -> None:
        if not self.problem and not marks.same_as(self.marks):
            self._do(Step(text, {self.image: self.marks}, {self.image: marks}, face_index, run))

    def edit_many(self, text: str, faces: Mapping[str, Faces]) -> None:
        before = {image: self._marks_of(image) for image in faces}
        self._do(Step(text, before, {image: before[image].with_faces(faces[image]) for image in faces}))

    def undo(self) -> None:
        self._replay(self.history.done, self.history.undone, backwards=True)

    def redo(self) -> None:
        self._replay(self.history.undone, self.history.done, backwards=False)

    def offer(self, marks: Marks) -> None:
        """Show the image with suggestions that were made unasked. They reach the disk with the user's next edit."""
        self._before_offer.setdefault(self.image, self.marks)
        self._show_marks(marks)

    def withdraw_offer(self) -> None:
        if (before := self._before_offer.pop(self.image, None)) is not None:
            self._show_marks(before)

    def set_aside_record(self) -> None:
        assert self.folder
        image, self.image = self.image, ""
        try:
            if path := self.folder.set_aside(image):
                self.warned.emit(f"The unreadable file is now {path}.")
        except BayesLensError as error:
            self.warned.emit(str(error))
        self.show(image)

    def _do(self, step: Step) -> None:
        self.history.add(step)
        self._apply(step, revisiting=False)

    def _replay(self, source: deque[Step], destination: deque[Step], *, backwards: bool) -> None:
        """Take the next step, on the image that it concerns."""
        if not source:
            return
        step = source[-1]
        if self.image not in step.after:
            self._touched.update(step.after)
            self.show(next(iter(step.after)))
        if source and source[-1] is step:
            destination.append(source.pop())
            self._apply(step.reversed() if backwards else step, revisiting=True)
        else:
            self.warned.emit(
                f"{self.image} is another image now, so the step on the earlier one was dropped."
            )

    def _apply(self, step: Step, *, revisiting: bool) -> None:
        for image, marks in step.after.items():
            self._known.pop(image, None)
            self._know(image, marks)
            self._touched.add(image)
            stored = self._before_offer.pop(image, step.before[image])
            # What is stored now may hold another window's edits, which an undo must leave alone.
            self.saves.add(image, step.before[image] if revisiting else stored, self._known[image])
        self.saves.flush()
        if revisiting:
            self.revisited.emit(step.face_index)
        self.edited.emit()
        if any(_finished(step.before[image]) != _finished(marks) for image, marks in step.after.items()):
            self.finished_faces_changed.emit()

    def _show_marks(self, marks: Marks) -> None:
        self._know(self.image, marks)
        self.edited.emit()
        self.statuses_changed.emit()

    def _take_merged(self, image: str, marks: Marks) -> None:
        self._know(image, marks)
        self.edited.emit()

    def _know(self, image: str, marks: Marks) -> None:
        assert self.folder
        self.counts[self.status(image)] -= 1
        self._known[image] = replace(marks, faces=self.folder.of_image(image, marks.faces))
        self._statuses[image] = marks.status
        self.counts[self._statuses[image]] += 1


def _finished(marks: Marks) -> list[bytes]:
    return [face.points.tobytes() for face in marks.faces if face.finished]
