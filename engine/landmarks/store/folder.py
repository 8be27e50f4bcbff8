"""A tree of images with its landmarks: the program's own stores over any other tool's files."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import PathLike
from bayeslens.engine.jobs import checkpoint, report
from bayeslens.engine.landmarks.annotation import (
    Annotation,
    Faces,
    PointState,
    Status,
    image_status,
    same_faces,
)
from bayeslens.engine.landmarks.marks import Marks
from bayeslens.engine.landmarks.notes import FailureNote, some
from bayeslens.engine.landmarks.scheme import Scheme, built_in_scheme
from bayeslens.engine.landmarks.store import filing
from bayeslens.engine.landmarks.store.directory import Store, saving_lock
from bayeslens.engine.landmarks.store.explaining import note_findings, note_leftovers
from bayeslens.engine.landmarks.store.foreign import ForeignFiles
from bayeslens.engine.landmarks.store.inventory import Inventory
from bayeslens.engine.landmarks.store.keeper import Destination, RecordKeeper
from bayeslens.engine.landmarks.store.listing import subfolder_of
from bayeslens.engine.landmarks.store.matching import Match
from bayeslens.engine.landmarks.store.merging import merge_marks
from bayeslens.engine.landmarks.store.notebook import Notebook
from bayeslens.engine.landmarks.store.records import Record, StoredMarks
from bayeslens.engine.landmarks.store.settings import TreeSettings

_REPORT_EVERY = 64


@dataclass(frozen=True)
class Saved:
    """What an image's record holds after a save, and anything the user should hear of."""

    marks: Marks
    warning: str | None = None

    @property
    def faces(self) -> Faces:
        return self.marks.faces


class LandmarkFolder:
    """Reads and saves the faces of a tree's images, on any thread. Reading changes no file in the tree.

    `images` are the relative names, with "/", that the images had when it was opened. `default_scheme`
    is for a tree that has neither a scheme nor points.
    """

    def __init__(
        self,
        path: PathLike,
        pts_origin: int | None = None,
        *,
        scheme: Scheme | None = None,
        default_scheme: Scheme | None = None,
    ) -> None:
        self._inventory = Inventory(Path(path))
        self.images = list(self._inventory.listing.images)
        self._notebook, self._lock = Notebook(), threading.RLock()
        self._keeper = RecordKeeper(self._inventory)
        note_findings(self._inventory, self._notebook)
        self.settings = TreeSettings(self._inventory, self._notebook)
        self.pts_origin = self.settings.pts_origin() if pts_origin is None else pts_origin
        self._find_foreign = partial(ForeignFiles, self._inventory, self.settings, self._notebook, pts_origin)
        self._foreign = self._find_foreign()
        scheme = scheme or self.settings.stored_scheme() or self.foreign.likely_scheme
        self.scheme = scheme or default_scheme or built_in_scheme()

    @property
    def path(self) -> Path:
        """Where the folder is now."""
        return self._inventory.root

    @property
    def store(self) -> Store:
        """That of the top folder."""
        return self._inventory.store("")

    @property
    def foreign(self) -> ForeignFiles:
        """Other tools' files. They are looked for again after images were renamed, since they go by name."""
        with self._lock:
            if not self._foreign.is_current():
                self._foreign = self._find_foreign()
            return self._foreign

    @property
    def notes(self) -> list[str]:
        """What was found amiss so far, a sentence each. After `scan` they are complete."""
        return self._notebook.sentences()

    def faces(self, image: str) -> Faces:
        return self.marks(image).faces

    def marks(self, image: str) -> Marks:
        """The image's marks in the folder's scheme. Raises if its record is damaged or from a newer release."""
        with self._lock:
            name = self._inventory.check(image)
            marks = self._marks(name, self._inventory.match(name))
            return replace(marks, faces=self.of_image(image, marks.faces))

    def follow_rename(self) -> None:
        """Have `path` follow the folder, if that was renamed where it stands."""
        with self._lock:
            self._inventory.follow_root()

    def has_record(self, image: str) -> bool:
        """Whether the store has marks of the image that count instead of other tools' files."""
        match = self._inventory.match(image)
        return match is not None and not match.record.automatic

    def of_image(self, image: str, faces: Iterable[Annotation]) -> Faces:
        """The faces, with their image's name and path."""
        path = self.path / image
        return tuple(
            face if (face.image, face.path) == (image, path) else replace(face, image=image, path=path)
            for face in faces
        )

    def visit(self, image: str) -> bool:
        """Note where the user is, and which file has this name now: edits go to that, whatever it is called later.

        Returns whether the name stood for another image at the last visit.
        """
        self.store.remember_image(image)
        with self._lock:
            return self._keeper.visit(image)

    def scan(self) -> Iterator[tuple[str, Faces]]:
        """Every image with its faces."""
        return ((image, marks.faces) for image, marks in self.scan_marks())

    def scan_marks(self) -> Iterator[tuple[str, Marks]]:
        """Every image with its marks. An unreadable record gives a note and no marks."""
        layers = self._inventory.home.by_image, self._inventory.spare.by_image
        for at, image in enumerate(self.images):
            if at % _REPORT_EVERY == 0:
                report(at / len(self.images), "Reading landmarks")
            # Judging an edit decodes the image, which must not keep a save waiting for the lock.
            matches = [layer[image] for layer in layers if image in layer]
            recorded = any([match.holds for match in matches])  # noqa: C419
            try:
                marks = self.marks(image) if recorded else self._marks(image, None)
            except BayesLensError as error:
                self._notebook.add(FailureNote(error))
                marks = Marks()
            unshown = (point for face in marks.faces for point in face.other_points.values())
            if any(point[2] >= PointState.PLACED for point in unshown):
                sentence = f"Points that the scheme {self.scheme.name} lacks are kept, but not shown or exported: {{}}."
                self._notebook.name(sentence, [image])
            yield image, marks
        with self._lock:
            note_leftovers(self._inventory, self._notebook)

    def save(
        self, image: str, faces: Sequence[Annotation], base: Sequence[Annotation] | None = None
    ) -> Saved:
        """Replace the image's faces, and leave what is dismissed. `base` is as in `save_marks`."""
        return self.save_marks(image, Marks(tuple(faces)), None if base is None else Marks(tuple(base)))

    def save_marks(self, image: str, marks: Marks, base: Marks | None) -> Saved:
        """Replace the image's marks. `base` is what they were made from, so that others' edits since are kept."""
        if any(len(face.points) != len(self.scheme) for face in marks.faces):
            raise BayesLensError(
                f"A face of {image} does not have the {len(self.scheme)} points of the scheme."
            )
        with self._changing():
            destination = self._keeper.destination(image)
            saved = self._merged(destination.image, marks, base, destination.matches)
            trouble = self._write(destination, saved.marks)
        return Saved(saved.marks, saved.warning or trouble)

    def save_suggestions(self, image: str, scheme: Scheme, suggest: Callable[[Marks], Marks]) -> Saved:
        """Store what `suggest` makes of the image's marks, in `scheme`, with no edit coming in between.

        Other tools' files go on counting for the image, and one whose points need a check is left alone.
        """
        with self._changing():
            destination = self._keeper.destination(image)
            match = next(iter(destination.matches), None)
            before = self._marks(destination.image, match)
            if scheme != self.scheme or destination.is_gone or (match and match.needs_check):
                return Saved(before)
            stored = after = suggest(before)
            if not self.has_record(destination.image):
                stored = Marks(tuple(face for face in after.faces if face.automatic))
                after = Marks(before.own_faces + stored.faces)
            if after.same_as(before) or not stored.faces:
                return Saved(before)
            return Saved(after, self._write(destination, stored))

    def tidy(self) -> None:
        """Bring the stores up to date with renamed and edited images, and with folders that take files again."""
        inventory = self._inventory
        with suppress(BayesLensError):  # A later save says what is wrong.
            with self._changing():
                self._keeper.tidy_names()
                filing.move_into_folders(inventory)
                for subfolder in inventory.listing.stores:
                    inventory.store(subfolder).move_into_folder()
            for image in [image for image, match in list(inventory.home.by_image.items()) if match.edit]:
                checkpoint()
                with self._changing():
                    filing.follow_edit(inventory, image)

    def set_scheme(self, scheme: Scheme, *, edited: bool = False) -> str | None:
        """Mark by another scheme from now on. Points that it lacks stay in the records. Returns any warning.

        `edited` says that it was made from the present scheme, which the folder's other files go on following.
        """
        with self._changing():
            self._inventory.follow_root()
            if count := self.foreign.point_count:
                self.settings.keep_file_order(count, self.scheme, scheme, edited=edited)
            warning = self.settings.set_scheme("", scheme)
            self.scheme = scheme
        return warning

    def known_schemes(self) -> list[Scheme]:
        """The schemes that show the points of this tree's subfolders, earlier work and other tools' files."""
        return [*self.settings.known_schemes(), *filter(None, [self.foreign.likely_scheme])]

    def kept_records(self) -> list[Record]:
        """The records that no image has."""
        with self._lock:
            return self._inventory.unmatched()

    def set_aside(self, image: str) -> Path | None:
        """Move the image's record out of the way if it is unreadable, so that the image can be marked afresh."""
        try:
            self.faces(image)
        except BayesLensError:
            match = self._inventory.match(self._inventory.check(image))
            return self.set_record_aside(match.record) if match else None
        return None

    def set_record_aside(self, record: Record) -> Path:
        with self._changing():
            path = self._inventory.store_of(record.image).set_aside(record.path)
            self._inventory.refresh()
        return path

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._lock, saving_lock():
            yield

    def _write(self, destination: Destination, marks: Marks) -> str | None:
        self.settings.prepare_for_record(
            subfolder_of(destination.image), self.scheme, self.foreign.point_count
        )
        return self._keeper.write(destination, StoredMarks.of(marks, self.scheme))

    def _marks(self, image: str, match: Match | None) -> Marks:
        scheme = self.scheme
        if match is None:
            return Marks(self.of_image(image, self.foreign.faces(image, scheme)))
        marks = match.marks().arranged(scheme, image)
        if match.record.automatic:  # Mere suggestions never hide what another tool's file says.
            return self._marks(image, None).adding(self.of_image(image, marks.faces))
        if match.needs_check:
            self._notebook.name(
                "These images changed after they were marked, so check their points: {}.", [image]
            )
        self.foreign.note_changes(image, match.record.stamp.modified)
        faces = list(marks.faces)
        # The first release saved an edit in one scheme without the points that a file had in another.
        if faces and image_status(faces) == Status.UNTOUCHED:
            beside = [face for face in self.foreign.faces(image, scheme) if face.located.any()]
            faces[: len(beside)] = [
                replace(face, other_points=faces[at].other_points if at < len(faces) else {})
                for at, face in enumerate(beside)
            ]
        return replace(marks, faces=self.of_image(image, faces))

    def _merged(self, image: str, marks: Marks, base: Marks | None, matches: list[Match]) -> Saved:
        if not matches:
            return Saved(marks)
        theirs = self._marks(image, matches[0])  # It raises for a file that must not be overwritten.
        if base is None:
            return Saved(theirs.with_faces(marks.faces))
        merged, clash = merge_marks(base, marks, theirs)
        text = f"Another window changed {image} meanwhile"
        if clash:
            kept = self._inventory.store_of(image).set_aside(matches[0].record.path, keep=True)
            return Saved(merged, f"{text}; yours was saved, and its version is in {kept}.")
        unchanged = same_faces(accepted(merged.faces), accepted(marks.faces))
        return Saved(merged, None if unchanged else f"{text}; both sets of changes were kept.")


@dataclass(frozen=True)
class FolderLandmarks:
    """A tree's accepted faces. A face that is only partly marked has NaN for the rest."""

    scheme: Scheme
    annotations: list[Annotation]
    images: list[str]
    unfinished: list[str]
    notes: list[str]


def read_folder(path: PathLike, *, pts_origin: int | None = None) -> FolderLandmarks:
    """Every face that a person placed or accepted in a folder and its subfolders.

    They come from the program's own stores, or else from other tools' files. `.image` is a relative path with "/".
    """
    folder = LandmarkFolder(path, pts_origin)
    annotations, unfinished = [], []
    for image, marks in folder.scan_marks():
        annotations += accepted(marks.faces)
        if not marks.status.is_settled:
            unfinished.append(image)
    return FolderLandmarks(folder.scheme, annotations, folder.images, unfinished, folder.notes)


def accepted(faces: Iterable[Annotation]) -> list[Annotation]:
    return [face.without_suggestions() for face in faces if face.confirmed.any()]


def write_annotations(path: PathLike, scheme: Scheme, annotations: Iterable[Annotation]) -> None:
    """Put faces in a tree's stores, in place of those it has for the same images (`Annotation.image`)."""
    folder = LandmarkFolder(path)
    groups: dict[str, list[Annotation]] = {}
    for face in annotations:
        groups.setdefault(face.image, []).append(face)
    if absent := sorted(groups.keys() - set(folder.images)):
        raise BayesLensError(f"These images are not in {path}: {some([repr(name) for name in absent])}.")
    if any(len(face.points) != len(scheme) for faces in groups.values() for face in faces):
        raise BayesLensError(f"Every face must have the {len(scheme)} points of the scheme.")
    folder.set_scheme(scheme)
    for at, (image, faces) in enumerate(groups.items()):
        report(at / len(groups), "Saving landmarks")
        folder.save(image, faces)
