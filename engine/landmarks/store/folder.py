"""A tree of images with its landmarks: the program's own stores over any other tool's files."""

import threading
from collections.abc import Iterable, Iterator, Sequence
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
from bayeslens.engine.landmarks.notes import FailureNote, some
from bayeslens.engine.landmarks.scheme import Scheme, built_in_scheme
from bayeslens.engine.landmarks.store import filing
from bayeslens.engine.landmarks.store.directory import Store, saving_lock
from bayeslens.engine.landmarks.store.explaining import note_findings, note_leftovers
from bayeslens.engine.landmarks.store.foreign import ForeignFiles
from bayeslens.engine.landmarks.store.inventory import Inventory
from bayeslens.engine.landmarks.store.keeper import RecordKeeper
from bayeslens.engine.landmarks.store.listing import subfolder_of
from bayeslens.engine.landmarks.store.matching import Match
from bayeslens.engine.landmarks.store.merging import merge_faces
from bayeslens.engine.landmarks.store.notebook import Notebook
from bayeslens.engine.landmarks.store.records import Record, StoredFace
from bayeslens.engine.landmarks.store.settings import TreeSettings

_REPORT_EVERY = 64


@dataclass(frozen=True)
class Saved:
    """What an image's record holds after a save, and anything the user should hear of."""

    faces: Faces
    warning: str | None = None


class LandmarkFolder:
    """Reads and saves the faces of a tree's images, on any thread. Reading changes no file in the tree.

    `images` are the relative names, with "/", that the images had when it was opened.
    """

    def __init__(
        self, path: PathLike, pts_origin: int | None = None, *, scheme: Scheme | None = None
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
        self.scheme = (
            scheme or self.settings.stored_scheme() or self.foreign.likely_scheme or built_in_scheme()
        )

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
        """The image's faces in the folder's scheme. Raises if its record is damaged or from a newer release."""
        with self._lock:
            name = self._inventory.check(image)
            return self.of_image(image, self._faces(name, self._inventory.match(name)))

    def follow_rename(self) -> None:
        """Have `path` follow the folder, if that was renamed where it stands."""
        with self._lock:
            self._inventory.follow_root()

    def has_record(self, image: str) -> bool:
        return self._inventory.match(image) is not None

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
        """Every image with its faces. An unreadable record gives a note and no faces."""
        layers = self._inventory.home.by_image, self._inventory.spare.by_image
        for at, image in enumerate(self.images):
            if at % _REPORT_EVERY == 0:
                report(at / len(self.images), "Reading landmarks")
            # Judging an edit decodes the image, which must not keep a save waiting for the lock.
            matches = [layer[image] for layer in layers if image in layer]
            recorded = any([match.holds for match in matches])  # noqa: C419
            try:
                faces = self.faces(image) if recorded else self._faces(image, None)
            except BayesLensError as error:
                self._notebook.add(FailureNote(error))
                faces = ()
            if any(point[2] >= PointState.PLACED for face in faces for point in face.other_points.values()):
                sentence = f"Points that the scheme {self.scheme.name} lacks are kept, but not shown or exported: {{}}."
                self._notebook.name(sentence, [image])
            yield image, faces
        with self._lock:
            note_leftovers(self._inventory, self._notebook)

    def save(
        self, image: str, faces: Sequence[Annotation], base: Sequence[Annotation] | None = None
    ) -> Saved:
        """Replace the image's faces. `base` is what they were made from, so that others' edits since are kept."""
        if any(len(face.points) != len(self.scheme) for face in faces):
            raise BayesLensError(
                f"A face of {image} does not have the {len(self.scheme)} points of the scheme."
            )
        with self._changing():
            destination = self._keeper.destination(image)
            saved = self._merged(destination.image, tuple(faces), base, destination.matches)
            self.settings.prepare_for_record(
                subfolder_of(destination.image), self.scheme, self.foreign.point_count
            )
            trouble = self._keeper.write(
                destination, [StoredFace.of(face, self.scheme) for face in saved.faces]
            )
        return Saved(saved.faces, saved.warning or trouble)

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

    def _faces(self, image: str, match: Match | None) -> Faces:
        scheme = self.scheme
        if match is None:
            return self.of_image(image, self.foreign.faces(image, scheme))
        faces = [face.arranged(scheme, image) for face in match.faces()]
        if match.needs_check:
            self._notebook.name(
                "These images changed after they were marked, so check their points: {}.", [image]
            )
        self.foreign.note_changes(image, match.record.stamp.modified)
        # The first release saved an edit in one scheme without the points that a file had in another.
        if faces and image_status(faces) == Status.UNTOUCHED:
            beside = [face for face in self.foreign.faces(image, scheme) if face.located.any()]
            faces[: len(beside)] = [
                replace(face, other_points=faces[at].other_points if at < len(faces) else {})
                for at, face in enumerate(beside)
            ]
        return self.of_image(image, faces)

    def _merged(
        self, image: str, faces: Faces, base: Sequence[Annotation] | None, matches: list[Match]
    ) -> Saved:
        if not matches:
            return Saved(faces)
        theirs = self._faces(image, matches[0])  # It raises for a file that must not be overwritten.
        if base is None or not (faces or theirs):
            return Saved(faces)
        merged, clash = merge_faces(tuple(base), faces, theirs)
        text = f"Another window changed {image} meanwhile"
        if clash:
            kept = self._inventory.store_of(image).set_aside(matches[0].record.path, keep=True)
            return Saved(merged, f"{text}; yours was saved, and its version is in {kept}.")
        return Saved(
            merged, None if same_faces(merged, faces) else f"{text}; both sets of changes were kept."
        )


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
    for image, faces in folder.scan():
        annotations += accepted(faces)
        if image_status(faces) != Status.DONE:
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
