"""Putting a file's entries on their images."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.jobs import checkpoint
from bayeslens.engine.landmarks.annotation import Annotation
from bayeslens.engine.landmarks.documents import quoted
from bayeslens.engine.landmarks.formats import evidence
from bayeslens.engine.landmarks.formats.entry import Entry, Unit
from bayeslens.engine.landmarks.formats.format import Format
from bayeslens.engine.landmarks.formats.image_index import folded
from bayeslens.engine.landmarks.formats.landmark_file import LandmarkFile
from bayeslens.engine.landmarks.formats.locate import base_name, image_stem, path_parts, shared_ending
from bayeslens.engine.landmarks.formats.orientation import Geometry, turned_upright
from bayeslens.engine.landmarks.scheme import dlib_scheme
from bayeslens.engine.landmarks.scheme_matching import are_dlib_five, in_built_in_order

MAX_NAME = 4096  # The longest path on Linux.
_MANY_FACES = 1000  # Beyond this, opening every image takes seconds.
_SAME_BOX = 1e-3  # Pixels; wider than any format's rounding of fractions.


def placed_faces(file: LandmarkFile, entries: list[Entry], form: Format) -> list[Annotation]:
    """The entries in pixels of their upright images. What was changed or left out is noted on `file`."""
    for entry in entries:
        if len(entry.image) > MAX_NAME:
            cause = f"{quoted(entry.image)} is {len(entry.image):,} letters long, which is no image's name"
            raise file.unusable(f"{cause}; pixels inside a file are not read", entry.place)
    paths = _find_images(file, {entry.image for entry in entries}, form)
    placer = _Placer(file, form, in_haste=len(entries) > _MANY_FACES)
    found = [(entry, entry.path or paths[entry.image]) for entry in entries]
    placed = [(one, path) for entry, path in found if (one := placer.place(entry, path))]
    fives = [entry for entry, _ in placed if len(entry.points) == 5 and not entry.names and not entry.literal]
    if fives and are_dlib_five(np.array([entry.points for entry in fives])):
        for entry in fives:
            entry.names = dlib_scheme().names
    return [_annotation(file, entry, path, form) for entry, path in placed]


def _find_images(file: LandmarkFile, names: set[str], form: Format) -> dict[str, Path | None]:
    if form.one_file_per != "set":  # The file's own name counts first: renaming leaves its text stale.
        return {name: file.own_image or file.image_named(name) for name in names}
    paths = {name: file.image_named(name) if name else file.own_image for name in names}
    # Of anna/1.jpg and bert/1.jpg, at most one is the 1.jpg that was found.
    claims: dict[Path, list[str]] = {}
    for name, path in paths.items():
        if path:
            claims.setdefault(path, []).append(name)
    for path, rivals in claims.items():
        if len({_folders(name) for name in rivals}) > 1:
            for name in rivals:
                folders = _folders(name)
                fit = shared_ending(name, path)
                if fit < len(folders) and any(
                    _folders(other) != folders and shared_ending(other, path) >= fit for other in rivals[:50]
                ):
                    paths[name] = None
    return paths


def _folders(name: str) -> tuple[str, ...]:
    return tuple(path_parts(folded(name))[:-1])


class _Placer:
    def __init__(self, file: LandmarkFile, form: Format, *, in_haste: bool) -> None:
        self._file, self._form, self._in_haste = file, form, in_haste
        self._origin = file.pts_origin if form.has_origin else 0
        self._geometries: dict[Path, Geometry | str] = {}

    def place(self, entry: Entry, path: Path | None) -> Entry | None:
        checkpoint()
        name = entry.image if self._form.one_file_per == "set" else ""

        def tell(remark: str, particular: str = "") -> None:
            self._file.note(
                remark, f"{name} with {particular}" if name and particular else name or particular
            )

        misleading = not entry.literal and evidence.may_mislead(entry.points)
        if misleading and entry.unit is not Unit.UPWARDS:
            entry = evidence.without_placeholders(entry, self._origin, self._form.marks_missing, tell)
        found = self._geometry(path) if path and (misleading or not self._is_plain(entry)) else None
        image = found if isinstance(found, Geometry) else None
        size = entry.size or (image.size if image else None)
        if misleading:
            entry = evidence.with_unit_settled(entry, size, tell)
        if entry.unit is Unit.PIXELS and self._origin:
            entry = entry.moved(lambda points: points - self._origin)
        if entry.size and entry.orientation and entry.orientation > 1:
            stored = evidence.in_pixels(entry, entry.size)
            entry = replace(turned_upright(stored, entry.size, entry.orientation), orientation=1)
        if image:
            entry = evidence.on_upright_image(entry, image, self._form.exif, tell)
            entry = evidence.at_real_size(entry, image.size, tell)
            entry.size = entry.size and image.size
        elif size:
            entry = evidence.in_pixels(entry, size)
        elif entry.unit is not Unit.PIXELS:
            named = f" {entry.image!r}" if entry.image else ""
            cause = f". {str(found).rstrip('.')}" if found else f"{named}, which was not found"
            self._file.left_out.append(
                str(self._file.error(entry.place, f"the points need their image{cause}"))
            )
            return None
        return entry

    def _is_plain(self, entry: Entry) -> bool:
        """Whether, in a long list, a face is so plainly upright and in pixels that its image can stay closed."""
        return (
            self._in_haste
            and entry.unit is Unit.PIXELS
            and not entry.size
            and (entry.orientation == 1 or evidence.is_upright_face(entry))
        )

    def _geometry(self, path: Path) -> Geometry | str:
        """The image's geometry, or why it cannot be read."""
        if path not in self._geometries:
            try:
                self._geometries[path] = Geometry.of(path)
            except BayesLensError as error:
                self._geometries[path] = str(error)
        return self._geometries[path]


def _annotation(file: LandmarkFile, entry: Entry, path: Path | None, form: Format) -> Annotation:
    name, details = entry.image, entry.details
    if not entry.path and (form.one_file_per != "set" or not name):
        name = base_name(str(path)) if path else name or image_stem(file.path.name)
    # A box that a format demanded, and that only repeats the points, is no fact about the face.
    if details.box and max(abs(a - b) for a, b in zip(details.box, entry.bounds(), strict=True)) < _SAME_BOX:
        details = replace(details, box=None)
    try:
        face = Annotation(
            entry.points,
            name,
            entry.states,
            path,
            entry.size,
            entry.names,
            entry.lines,
            details=details,
            first_number=entry.first_number,
        )
    except BayesLensError as error:
        raise file.error(entry.place, str(error)[0].lower() + str(error)[1:-1]) from error
    return in_built_in_order(face)
