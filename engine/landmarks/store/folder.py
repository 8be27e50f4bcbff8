"""A folder of images with its landmarks: the program's own store over any other tool's files."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import PathLike
from bayeslens.engine.images import list_images
from bayeslens.engine.jobs import report
from bayeslens.engine.landmarks.annotation import Annotation, Status, image_status, same_faces
from bayeslens.engine.landmarks.formats.reading import FailureNote
from bayeslens.engine.landmarks.scheme import (
    BUILT_IN_SIZES,
    Scheme,
    built_in_scheme,
    from_named_points,
    is_built_in,
    read_scheme,
    scheme_text,
)
from bayeslens.engine.landmarks.store.directory import (
    SCHEME_FILE,
    Store,
    fingerprint,
    record_name,
    record_text,
)
from bayeslens.engine.landmarks.store.foreign import ForeignFiles, some
from bayeslens.engine.landmarks.store.options import Options, read_options, write_options
from bayeslens.engine.landmarks.store.records import Records

Faces = tuple[Annotation, ...]


@dataclass(frozen=True)
class Saved:
    """What an image's record holds after a save, and anything the user should hear of."""

    faces: Faces
    warning: str | None = None


class LandmarkFolder:
    """Reads and saves the faces of a folder's images, one image at a time. Reading changes no file."""

    def __init__(self, path: PathLike, pts_origin: int | None = None) -> None:
        self.path = Path(path)
        self.images = list_images(self.path)
        self.store = Store(self.path)
        self._notes: dict[str, None] = {}
        self._visited: dict[str, str] = {}
        self._lock = threading.Lock()
        self._records = Records(self.path, self.images, self.store, self._note)
        options = self._stored_options()
        self.pts_origin = options.pts_origin if pts_origin is None else pts_origin
        self._foreign = ForeignFiles(
            self.path, self.images, replace(options, pts_origin=self.pts_origin), self._note
        )
        self.scheme = (
            self._stored_scheme()
            or self._scheme_of_records()
            or self._foreign.likely_scheme()
            or built_in_scheme()
        )
        if self.store.strays():
            self._note(f"This folder could not be written to, so work on it is kept in {self.store.spare}.")
        if overtaken := self.store.overtaken():
            self._note(f"The folder has newer points for {some(overtaken)} than yours in {self.store.spare}.")

    @property
    def notes(self) -> list[str]:
        """What was found amiss so far, a sentence each."""
        return list(self._notes)

    def faces(self, image: str) -> Faces:
        """The image's faces in the folder's scheme. Raises if its record is damaged or from a newer release."""
        scheme = self.scheme
        with self._lock:
            record = self._records.read(image)
        if record:
            return self.of_image(image, (from_named_points(face, scheme, image) for face in record.faces))
        return self.of_image(image, self._foreign.faces(image, scheme))

    def of_image(self, image: str, faces: Iterable[Annotation]) -> Faces:
        """The faces, with their image's name and path."""
        return tuple(
            face if face.path and face.image == image else replace(face, image=image, path=self.path / image)
            for face in faces
        )

    def visit(self, image: str) -> None:
        """Note where the user is, and know the image again should it be renamed before the next save."""
        self.store.remember_image(image)
        self._visited[image] = fingerprint(self.path / image)

    def scan(self) -> Iterator[tuple[str, Faces]]:
        """Every image with its faces. An unreadable record gives a note and no faces."""
        for at, image in enumerate(self.images):
            if at % 64 == 0:
                report(at / len(self.images), "Reading landmarks")
            try:
                yield image, self.faces(image)
            except BayesLensError as error:
                self._note(FailureNote(error))
                yield image, ()

    def save(
        self, image: str, faces: Sequence[Annotation], base: Sequence[Annotation] | None = None
    ) -> Saved:
        """Replace the image's faces. `base` is what they were made from, so that others' edits since are kept."""
        if any(len(face.points) != len(self.scheme) for face in faces):
            raise BayesLensError(
                f"A face of {image} does not have the {len(self.scheme)} points of the scheme."
            )
        faces, warning = tuple(faces), None
        with self._lock, self.store.locked():
            image, mark = self._identify(image)
            record = self._records.read(image)  # It raises for a file that must not be overwritten.
            self._records.settle()
            if record and base is not None:
                theirs = tuple(from_named_points(face, self.scheme, image) for face in record.faces)
                if not same_faces(theirs, base) and not same_faces(theirs, faces):
                    faces, warning = self._merge(image, tuple(base), faces, theirs)
                elif len(theirs) == len(base) == len(faces):
                    pairs = zip(faces, theirs, strict=True)
                    faces = tuple(replace(own, other_points=other.other_points) for own, other in pairs)
            if self.store.find(SCHEME_FILE) is None:
                self.store.write(SCHEME_FILE, scheme_text(self.scheme))
            text = record_text(image, mark or (record.fingerprint if record else ""), faces, self.scheme)
            trouble = self.store.write(f"faces/{record_name(image)}", text)
            if not trouble:
                self.store.bring_home()
        return Saved(faces, warning or trouble)

    def set_scheme(self, scheme: Scheme, *, edited: bool = False) -> str | None:
        """Mark by another scheme from now on. Points that it lacks stay in the records. Returns any warning.

        `edited` says that it was made from the present scheme, which the folder's other files go on following.
        """
        if existing := self.store.find(SCHEME_FILE):
            old = read_scheme(existing)  # It raises for a file that must not be overwritten.
            if old.name != scheme.name and not is_built_in(old):
                self.store.set_aside(existing, keep=True)
        if edited and self._foreign and not self._foreign.options.file_points:
            write_options(self.store, replace(read_options(self.store), file_points=self.scheme.keys))
            self._foreign.options = replace(self._foreign.options, file_points=self.scheme.keys)
        warning = self.store.write(SCHEME_FILE, scheme_text(scheme))
        self.scheme = scheme
        return warning

    def set_pts_origin(self, origin: int) -> None:
        """Store what this folder's .pts files call the first pixel. It holds from the next opening."""
        write_options(self.store, replace(read_options(self.store), pts_origin=origin))

    def set_aside(self, image: str) -> Path | None:
        """Move the image's record out of the way if it is unreadable, so that the image can be marked afresh."""
        try:
            self.faces(image)
        except BayesLensError:
            path = self._records.path(image)
            return path and self.store.set_aside(path)
        return None

    def _note(self, text: str) -> None:
        self._notes[text] = None

    def _identify(self, image: str) -> tuple[str, str]:
        """The present name and the fingerprint of the picture that the user saw under this name."""
        seen, present = self._visited.get(image), fingerprint(self.path / image)
        if seen and present and seen != present:
            for other in list_images(self.path):
                if fingerprint(self.path / other) == seen:
                    return other, seen
            self._visited[image] = present  # It was retouched.
        return image, present or seen or ""

    def _stored_options(self) -> Options:
        try:
            return read_options(self.store)
        except BayesLensError as error:
            self._note(str(error))
            return Options()

    def _stored_scheme(self) -> Scheme | None:
        path = self.store.find(SCHEME_FILE)
        try:
            return read_scheme(path) if path else None
        except BayesLensError as error:
            self._note(f"{error} The scheme was worked out from the points instead.")
            return None

    def _scheme_of_records(self) -> Scheme | None:
        """Records name their points, so they outlive the loss of the scheme's file."""
        sample = islice(self._records.readable(), 200)
        keys = tuple(dict.fromkeys(key for _, record in sample for face in record.faces for key in face))
        for scheme in map(built_in_scheme, sorted(BUILT_IN_SIZES) if keys else ()):
            if set(keys) <= set(scheme.keys):
                return scheme
        try:
            return Scheme(f"{len(keys)} points", keys)
        except BayesLensError:  # There are no points, or they make no scheme.
            return None

    def _merge(self, image: str, base: Faces, own: Faces, theirs: Faces) -> tuple[Faces, str]:
        """Combine this window's edit with another's, point by point. Where both changed, theirs is kept aside."""
        clash = not len(base) == len(own) == len(theirs)
        merged = []
        for before, mine, other in zip(base, own, theirs, strict=False) if not clash else ():
            edited = _differences(before, mine)
            clash |= bool((edited & _differences(before, other) & _differences(mine, other)).any())
            points = np.where(edited[:, None], mine.points, other.points)
            merged.append(replace(other, points=points, states=np.where(edited, mine.states, other.states)))
        text = f"Another window changed {image} meanwhile"
        if not clash:
            return tuple(merged), f"{text}; both sets of changes were kept."
        path = self._records.path(image)
        assert path
        return tuple(
            merged
        ) or own, f"{text}; yours was saved, and its version is in {self.store.set_aside(path, keep=True)}."


def _differences(first: Annotation, second: Annotation) -> np.ndarray:
    moved = (np.nan_to_num(first.points) != np.nan_to_num(second.points)).any(axis=1)
    return moved | (first.states != second.states)


@dataclass(frozen=True)
class FolderLandmarks:
    """A folder's accepted faces. A face that is only partly marked has NaN for the rest."""

    scheme: Scheme
    annotations: list[Annotation]
    images: list[str]
    unfinished: list[str]
    notes: list[str]


def read_folder(path: PathLike, *, pts_origin: int | None = None) -> FolderLandmarks:
    """Every face that a person placed or accepted, from the folder's store or else from other tools' files."""
    folder = LandmarkFolder(path, pts_origin)
    annotations, unfinished = [], []
    for image, faces in folder.scan():
        annotations += [face.without_suggestions() for face in faces if face.confirmed.any()]
        if image_status(faces) != Status.DONE:
            unfinished.append(image)
    return FolderLandmarks(folder.scheme, annotations, folder.images, unfinished, folder.notes)


def write_annotations(path: PathLike, scheme: Scheme, annotations: Iterable[Annotation]) -> None:
    """Put faces in a folder's store, in place of those it has for the same images (`Annotation.image`)."""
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
