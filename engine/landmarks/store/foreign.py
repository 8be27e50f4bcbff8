"""Landmark files that other tools left in a tree of images."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np

from bayeslens.engine.jobs import checkpoint
from bayeslens.engine.landmarks.annotation import Annotation
from bayeslens.engine.landmarks.formats.locate import ImageFinder, base_name, face_number
from bayeslens.engine.landmarks.formats.reading import is_landmark_name, may_cover_many, read_if_landmarks
from bayeslens.engine.landmarks.notes import some
from bayeslens.engine.landmarks.scheme import Scheme, is_built_in
from bayeslens.engine.landmarks.scheme_matching import in_scheme, scheme_of, usual_scheme
from bayeslens.engine.landmarks.store.content import stamp_of
from bayeslens.engine.landmarks.store.copies import ExportedCopies
from bayeslens.engine.landmarks.store.inventory import Inventory
from bayeslens.engine.landmarks.store.listing import subfolder_of
from bayeslens.engine.landmarks.store.notebook import Notebook
from bayeslens.engine.landmarks.store.records import StoredFace
from bayeslens.engine.landmarks.store.settings import TreeSettings

_FEW_FILES = 50  # So many are read at once, whatever their names.
_SCHEME_SAMPLE = 12
_SAME_POINT = 0.75  # Pixels. dlib's format rounds each coordinate to a whole one.


@dataclass(frozen=True)
class FacesInFiles:
    """An image's faces in one file, or in files of one kind that hold a face each."""

    files: list[str]
    faces: list[Annotation]


class ForeignFiles:
    """Files that may cover many images are read at once; the file of a single image is read when it is asked for."""

    def __init__(
        self, inventory: Inventory, settings: TreeSettings, notebook: Notebook, pts_origin: int | None
    ) -> None:
        self._inventory, self._settings, self._notebook, self._origin = (
            inventory,
            settings,
            notebook,
            pts_origin,
        )
        self._root, self._listing = inventory.root, inventory.listing
        self._own_files: dict[str, list[str]] = {}
        self._from_sets: dict[str, dict[str, list[Annotation]]] = {}
        self._copies = cache(lambda subfolder: ExportedCopies(inventory.store(subfolder)))
        names = list(filter(is_landmark_name, inventory.listing.other_files))
        self._finder = ImageFinder(inventory.root, inventory.listing.images if names else ())
        if not names:
            _note_labels_outside(inventory.root, notebook)
        few = sum(map(may_cover_many, names)) <= _FEW_FILES
        for name in names:
            checkpoint()
            owners = self._finder.owners(name)
            if may_cover_many(name) and (few or len(owners) != 1):
                self._add_set(name)
            elif len(owners) == 1:
                self._own_files.setdefault(owners[0], []).append(name)
            elif owners:
                clear_name = f"{base_name(owners[0])}{Path(name).suffix}"
                notebook.add(
                    f"{name} could belong to {' or '.join(owners[:3])}; put it beside its image as "
                    f"{clear_name} to say which."
                )
            else:
                notebook.name("No image was found for {}.", [name])

    def __bool__(self) -> bool:
        return bool(self._own_files or self._from_sets)

    def is_current(self) -> bool:
        """Whether the tree's images and other files are still those that were found when this was made."""
        root, listing, old = self._inventory.root, self._inventory.listing, self._listing
        if listing is not old and (root, listing.images, listing.other_files) == (
            self._root,
            old.images,
            old.other_files,
        ):
            self._listing = listing
        return listing is self._listing

    def files_of(self, image: str) -> list[str]:
        return [*self._own_files.get(image, ()), *self._from_sets.get(image, ())]

    def faces(self, image: str, scheme: Scheme) -> list[Annotation]:
        """The image's faces from the oldest source that fits the scheme, or failing that overlaps it.

        Points that the scheme lacks are in `other_points`, so that an edit does not lose sight of them.
        """
        sources = list(self._sources(image))
        if not sources:
            return []
        order = partial(self._settings.file_order, subfolder_of(image))
        arranged = [
            [_arranged(face, scheme, order(len(face.points))) for face in source.faces] for source in sources
        ]

        def fit(at: int) -> tuple[bool, bool, bool]:
            whole = any(len(face.points) == len(scheme) for face in sources[at].faces)
            shown = any(face.located.any() for face in arranged[at])
            return shown, not self._is_export(sources[at].files[0]), whole

        best = max(range(len(sources)), key=fit)
        for source, faces in zip(sources, arranged, strict=True):
            if faces is not arranged[best] and not _agree(faces, arranged[best]):
                sentence = (
                    "These files are not used, since an older or better fitting one has other points: {}."
                )
                self._notebook.name(sentence, source.files)
        return arranged[best]

    def note_changes(self, image: str, marked_at: int) -> None:
        """Name the files that were written after the image's record, and so are newer than what is shown."""
        for name in self.files_of(image):
            stamp = stamp_of(self._inventory.root / name)
            if stamp and stamp.modified > marked_at and not self._is_export(name):
                sentence = "Where you have edited an image, your points count and not those in these newer files: {}."
                self._notebook.name(sentence, [name])

    @cached_property
    def likely_scheme(self) -> Scheme | None:
        """The scheme that most images follow. Files that name their points are all read: each may add a name."""
        samples = self._sample
        if samples and all(_may_lack_points(face) for face in samples):
            samples = [face for image in self._images for face in self._first_faces(image)]
        return usual_scheme(samples) if samples else None

    @property
    def point_count(self) -> int:
        """How many points most faces have; 0 if there are none."""
        counts = Counter(len(face.points) for face in self._sample)
        return max(counts, key=counts.__getitem__, default=0)

    @property
    def _images(self) -> list[str]:
        return list({**self._own_files, **self._from_sets})

    @cached_property
    def _sample(self) -> list[Annotation]:
        images = self._images
        return [
            face
            for image in images[:: len(images) // _SCHEME_SAMPLE + 1]
            for face in self._first_faces(image)
        ]

    def _first_faces(self, image: str) -> list[Annotation]:
        return next((source.faces for source in self._sources(image)), [])

    def _sources(self, image: str) -> Iterator[FacesInFiles]:
        """The oldest comes first, so that an export beside the images does not displace the original."""
        from_sets, root = self._from_sets.get(image, {}), self._inventory.root
        groups: dict[str, list[str]] = {}
        for name in sorted(self.files_of(image), key=face_number):
            if self._copies(subfolder_of(name)).is_of_another_image(root / name, root / image):
                sentence = (
                    "These exports were made for another image of the same name, and are not used there: {}."
                )
                self._notebook.name(sentence, [name])
            else:
                shared = name in from_sets and not self._finder.owners(name)
                groups.setdefault(
                    name if shared else subfolder_of(name) + Path(name).suffix.lower(), []
                ).append(name)
        for names in sorted(groups.values(), key=self._written_at) if len(groups) > 1 else groups.values():
            if faces := [
                face for name in names for face in from_sets.get(name) or self._read_own(name, image)
            ]:
                yield FacesInFiles(names, faces)

    def _is_export(self, name: str) -> bool:
        return self._copies(subfolder_of(name)).is_export(self._inventory.root / name)

    def _written_at(self, names: list[str]) -> int:
        stamp = stamp_of(self._inventory.root / names[0])
        return stamp.modified if stamp else 0

    def _add_set(self, name: str) -> None:
        groups, absent = by_image_name(self._read(name, name), self._finder)
        for image, faces in groups.items():
            if image in self._inventory.listing.images:
                self._from_sets.setdefault(image, {})[name] = faces
            else:
                absent.append(image)
        if absent and (groups or len(set(absent)) > 1):
            self._notebook.add(f"{name} has faces of images that are not in this folder: {some(absent)}.")
        elif absent:
            self._notebook.name("No image was found for {}.", [name])

    def _read_own(self, name: str, image: str) -> list[Annotation]:
        faces = self._read(name, image)
        own = [face for face in faces if not may_cover_many(name) or self._finder.name_of(face.path) == image]
        if len(own) < len(faces):
            sentence = (
                "These files are named after one image, so their faces of other images are not used: {}."
            )
            self._notebook.name(sentence, [name])
        return own

    def _read(self, name: str, image: str) -> list[Annotation]:
        checkpoint()
        origin = self._settings.pts_origin(subfolder_of(image)) if self._origin is None else self._origin
        faces = read_if_landmarks(self._finder.folder / name, self._finder, origin)
        self._notebook.add(*faces.notes)
        located = [face for face in faces if face.located.any()]
        if len(located) < len(faces):
            self._notebook.name("Faces whose points are all missing are left out of {}.", [name])
        return located


def _note_labels_outside(root: Path, notebook: Notebook) -> None:
    """Someone who opens `images` should hear of the `labels` beside it."""
    root = root.absolute()
    for inside in [root, *root.parents][:2]:
        if inside.name.lower() in ("images", "imgs", "img", "jpegimages"):
            above = inside.parent
            if beside := ImageFinder(above, ()).label_folders(inside.name):
                notebook.add(
                    f"To see the points in {some(beside)}, which lies outside this folder, open {above}."
                )


def by_image_name(
    faces: list[Annotation], finder: ImageFinder
) -> tuple[dict[str, list[Annotation]], list[str]]:
    """Faces by the name of their image in the finder's tree, and the names, as written, of images that it lacks."""
    groups: dict[str, list[Annotation]] = {}
    absent = []
    for face in faces:
        if name := finder.name_of(face.path):
            groups.setdefault(name, []).append(face)
        else:
            absent.append(face.image)
    return groups, absent


def _may_lack_points(face: Annotation) -> bool:
    """Whether other files of its kind may have points that this one does not."""
    return (bool(face.names) or face.first_number is not None) and not is_built_in(scheme_of(face))


def _arranged(face: Annotation, scheme: Scheme, order: tuple[str, ...]) -> Annotation:
    if fitted := in_scheme(face, scheme, order):
        return fitted
    is_ordered = not face.names and len(order) == len(face.points)
    return StoredFace.of(face, Scheme("", order) if is_ordered else scheme_of(face)).arranged(
        scheme, face.image
    )


def _agree(first: list[Annotation], second: list[Annotation]) -> bool:
    return len(first) == len(second) and all(
        a.other_points.keys() <= b.other_points.keys()
        and np.allclose(a.points[a.located], b.points[a.located], rtol=0, atol=_SAME_POINT)
        for a, b in zip(first, second, strict=True)
    )
