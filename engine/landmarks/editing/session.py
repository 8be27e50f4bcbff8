"""The open folder: which image is shown, its faces, and every change to them."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.jobs import publish
from bayeslens.engine.landmarks.annotation import Annotation, Faces, Status, image_status, same_faces
from bayeslens.engine.landmarks.editing.events import Event
from bayeslens.engine.landmarks.editing.history import History, Step
from bayeslens.engine.landmarks.editing.saving import SaveQueue
from bayeslens.engine.landmarks.store.folder import LandmarkFolder, accepted

_SCAN_BATCH = 256
_READS_AT_A_KEY = 100  # Images whose faces one key may have read from the disk.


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
        self._known: dict[str, Faces] = {}  # The most recently edited come last.
        self._statuses: dict[str, Status] = {}
        self._before_offer: dict[str, Faces] = {}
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
    def faces(self) -> Faces:
        return self._known.get(self.image, ())

    @property
    def unsaved(self) -> list[str]:
        return list(self.saves.waiting)

    @property
    def untouched(self) -> bool:
        """Whether the shown image has no points, and not because the user removed them."""
        blank = self.status(self.image) == Status.UNTOUCHED
        return blank and not self.problem and self.image not in self._touched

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
                self._know(image, self.folder.faces(image))
            except BayesLensError as error:
                self.problem = str(error)
                self._know(image, ())
        self.moved.emit()
        self.statuses_changed.emit()

    def status(self, image: str) -> Status:
        return self._statuses.get(image, Status.UNTOUCHED)

    def faces_of(self, image: str) -> Faces:
        if image not in self._known and self.folder:
            try:
                self._know(image, self.folder.faces(image))
            except BayesLensError:  # It is reported when the image is shown.
                self._know(image, ())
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
            if self.status(image) != Status.DONE:
                return image
        return None

    def finished_faces(self, limit: int) -> list[Annotation]:
        """The last ones to be edited."""
        latest = (face for faces in reversed(self._known.values()) for face in faces if face.finished)
        return list(islice(latest, limit))[::-1]

    def scanner(self) -> Callable[[], list[str]]:
        """A job that publishes batches for `absorb`, tidies the stores, and gives the folder's notes."""
        folder = self.folder
        assert folder

        def work() -> list[str]:
            scan = folder.scan()
            while batch := list(islice(scan, _SCAN_BATCH)):
                publish(batch)
            folder.tidy()
            return folder.notes

        return work

    def absorb(self, batch: Iterable[tuple[str, Faces]]) -> None:
        for image, faces in batch:
            if image not in self._known:  # What is known already is newer.
                self._know(image, faces)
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
                stored = dict(LandmarkFolder(path, scheme=scheme).scan())
            except BayesLensError:
                if not unsaved:
                    raise
                stored = {}
            return [face for faces in (stored | unsaved).values() for face in accepted(faces)]

        return work

    def edit(self, text: str, faces: Faces, face_index: int, run: object = None) -> None:
        """Change the shown image, as one step of undo. Successive edits of an equal `run` make one step."""
        if not self.problem and not same_faces(faces, self.faces):
            self._do(Step(text, {self.image: self.faces}, {self.image: faces}, face_index, run))

    def edit_many(self, text: str, faces: Mapping[str, Faces]) -> None:
        self._do(Step(text, {image: self.faces_of(image) for image in faces}, dict(faces)))

    def undo(self) -> None:
        self._replay(self.history.done, self.history.undone, backwards=True)

    def redo(self) -> None:
        self._replay(self.history.undone, self.history.done, backwards=False)

    def offer(self, face: Annotation) -> None:
        """Show a first face that was found unasked. It reaches the disk with the user's first edit."""
        self._before_offer.setdefault(self.image, self.faces)
        self._know(self.image, (face, *self.faces[1:]))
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
        for image, faces in step.after.items():
            self._known.pop(image, None)
            self._know(image, faces)
            self._touched.add(image)
            self.saves.add(image, self._before_offer.pop(image, step.before[image]), self._known[image])
        self.saves.flush()
        if revisiting:
            self.revisited.emit(step.face_index)
        self.edited.emit()
        if any(
            face.finished for side in (step.before, step.after) for faces in side.values() for face in faces
        ):
            self.finished_faces_changed.emit()

    def _take_merged(self, image: str, faces: Faces) -> None:
        self._know(image, faces)
        self.edited.emit()

    def _know(self, image: str, faces: Faces) -> None:
        assert self.folder
        self.counts[self.status(image)] -= 1
        self._known[image] = self.folder.of_image(image, faces)
        self._statuses[image] = image_status(faces)
        self.counts[self._statuses[image]] += 1
