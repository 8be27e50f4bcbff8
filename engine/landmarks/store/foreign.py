"""Landmark files that other tools left among a folder's images."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.jobs import checkpoint
from bayeslens.engine.landmarks.annotation import Annotation
from bayeslens.engine.landmarks.documents import NotLandmarks
from bayeslens.engine.landmarks.formats import FORMATS, SUFFIXES
from bayeslens.engine.landmarks.formats.locate import ImageFinder, base_name, face_number, folded
from bayeslens.engine.landmarks.formats.reading import FailureNote, read_file
from bayeslens.engine.landmarks.scheme import Scheme, in_scheme, usual_scheme
from bayeslens.engine.landmarks.store.options import Options

_SET_SUFFIXES = tuple(suffix for suffix, key in SUFFIXES.items() if FORMATS[key].one_file_per == "set")
_MANY_FILES = 50
_SCHEME_SAMPLE = 12


class ForeignFiles:
    """Files that cover a whole set are read at once; the file of a single image is read when it is asked for."""

    def __init__(
        self, folder: Path, images: list[str], options: Options, note: Callable[[str], None]
    ) -> None:
        self._folder, self._note, self.options = folder, note, options
        self._own_files: dict[str, list[str]] = {}
        self._from_sets: dict[str, dict[str, list[Annotation]]] = {}
        orphans = []
        names: list[str] = []
        with suppress(OSError):
            suffixes = tuple(SUFFIXES)
            names = [n for n in os.listdir(folder) if n.lower().endswith(suffixes) and n[0] != "."]  # noqa: PTH208
        self._finder = ImageFinder(folder, images if names else ())
        # Thousands of .json or .txt files named after images each belong to their image.
        few_sets = sum(name.lower().endswith(_SET_SUFFIXES) for name in names) <= _MANY_FILES
        for name in sorted(names):
            owners = self._finder.owners(name)
            if name.lower().endswith(_SET_SUFFIXES) and (few_sets or not owners):
                self._add_set(name)
            elif len(owners) == 1:
                self._own_files.setdefault(owners[0], []).append(name)
            elif name.lower().endswith(".asf"):  # It names its image.
                self._add_set(name)
            elif owners:
                clear_name = f"{owners[0]}{Path(name).suffix}"
                note(f"{name} could belong to {' or '.join(owners)}; name it like {clear_name} to say which.")
            else:
                orphans.append(name)
        if orphans:
            note(f"No image was found for {some(orphans)}.")

    def __bool__(self) -> bool:
        return bool(self._own_files or self._from_sets)

    def faces(self, image: str, scheme: Scheme) -> list[Annotation]:
        """The image's faces from the first file that fits the scheme, or failing that overlaps it."""
        overlapping: list[Annotation] = []
        unfit = None
        for faces in self._candidates(image):
            fitted = [(face, in_scheme(self._named(face), scheme)) for face in faces]
            usable = [new for _, new in fitted if new is not None]
            if exact := [new for old, new in fitted if new is not None and len(old.points) == len(scheme)]:
                return usable if faces[0].names else exact
            overlapping = overlapping or usable
            unfit = faces[0]
        if unfit and not overlapping:
            self._note(
                f"Faces of {len(unfit.points)} points are left out: they do not fit the scheme {scheme.name}."
            )
        return overlapping

    def likely_scheme(self) -> Scheme | None:
        """The scheme that most of the first few images follow."""
        images = islice({**self._own_files, **self._from_sets}, _SCHEME_SAMPLE)
        samples = [faces[0] for image in images for faces in islice(self._candidates(image), 1)]
        # A table of boxes looks like one of two points.
        samples = [
            face for face in samples if len(face.points) > 2 or face.size or face.image in self._own_files
        ]
        return usual_scheme(samples) if samples else None

    def _named(self, face: Annotation) -> Annotation:
        names = self.options.file_points
        return replace(face, names=names) if not face.names and len(names) == len(face.points) else face

    def _candidates(self, image: str) -> Iterator[list[Annotation]]:
        """The oldest source comes first, so that an export beside the images does not displace the original."""
        from_sets = self._from_sets.get(image, {})
        sources: dict[str, list[str]] = {}
        for name in sorted([*self._own_files.get(image, ()), *from_sets], key=face_number):
            shared = name in from_sets and not self._finder.owners(name)
            sources.setdefault(name if shared else Path(name).suffix.lower(), []).append(name)
        for names in sorted(
            sources.values(), key=lambda names: self._written_at(names[0]) if len(sources) > 1 else 0
        ):
            if faces := [face for name in names for face in from_sets.get(name) or self._read(name)]:
                yield faces

    def _written_at(self, name: str) -> int:
        with suppress(OSError):
            return (self._folder / name).stat().st_mtime_ns
        return 0

    def _add_set(self, name: str) -> None:
        found = self._read(name)
        groups, absent = group_by_image([face for face in found if self._is_here(face)], self._finder)
        absent += [face.image for face in found if not self._is_here(face)]
        for image, faces in groups.items():
            self._from_sets.setdefault(image, {})[name] = faces
        if absent:
            self._note(f"{name} has faces of images that are not in this folder: {some(absent)}.")

    def _is_here(self, face: Annotation) -> bool:
        parent = face.path.parent if face.path else None
        return parent is not None and (parent == self._folder or parent.resolve() == self._folder.resolve())

    def _read(self, name: str) -> list[Annotation]:
        checkpoint()
        try:
            faces = read_file(self._folder / name, self._finder, self.options.pts_origin)
        except NotLandmarks:
            return []
        except BayesLensError as error:
            self._note(FailureNote(error))
            return []
        for note in faces.notes:
            self._note(note)
        return [face for face in faces if face.located.any()]


def group_by_image(
    faces: list[Annotation], finder: ImageFinder
) -> tuple[dict[str, list[Annotation]], list[str]]:
    """Faces by the folder's image of their name, and the names that fit no image or more than one."""
    claims: dict[str, dict[str, list[Annotation]]] = {}
    absent = []
    for face in faces:
        if len(owners := finder.matches(base_name(face.image))) == 1:
            home = folded(face.image.replace("\\", "/").removeprefix("./").rpartition("/")[0])
            claims.setdefault(owners[0], {}).setdefault(home, []).append(face)
        else:
            absent.append(face.image)
    groups = {}
    for image, homes in claims.items():
        # Of a/1.jpg and b/1.jpg, only one can be this folder's 1.jpg.
        own = [
            home for home in homes if len(homes) == 1 or base_name(home) in ("", folded(finder.folder.name))
        ]
        if len(own) == 1:
            groups[image] = homes.pop(own[0])
        absent += [face.image for group in homes.values() for face in group]
    return groups, absent


def some(names: list[str], shown: int = 10) -> str:
    names = [name or "an unnamed image" for name in dict.fromkeys(names)]
    return ", ".join(names[:shown]) + (f" and {len(names) - shown:,} more" if len(names) > shown else "")
