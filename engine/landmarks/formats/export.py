"""Writing faces in another tool's format, and saying what that format could not hold."""

import itertools
import os
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from bayeslens.engine.errors import BayesLensError, require_choice, require_integer
from bayeslens.engine.files import PathLike, explaining_os_errors, write_atomically
from bayeslens.engine.images import is_image_name
from bayeslens.engine.jobs import report
from bayeslens.engine.landmarks.annotation import Annotation, PointState
from bayeslens.engine.landmarks.formats import FORMATS, SUFFIXES, Format
from bayeslens.engine.landmarks.formats.locate import base_name, folded, stem
from bayeslens.engine.landmarks.formats.source import by_image, image_sides
from bayeslens.engine.landmarks.notes import some
from bayeslens.engine.landmarks.scheme import Scheme, in_scheme, scheme_of, usual_scheme


class FilesExist(BayesLensError):
    """An export would replace files, and was not allowed to."""


@dataclass(frozen=True)
class Export:
    """What was written. `notes` names every face that was left out and every detail that was lost."""

    files: list[Path]
    face_count: int
    notes: list[str]

    def summary(self) -> str:
        where = f"{len(self.files):,} files in {self.files[0].parent}" if self.files[1:] else self.files[0]
        return f"Wrote {self.face_count:,} face{'s' * (self.face_count != 1)} to {where}."


def write_landmarks(
    path: PathLike,
    annotations: Sequence[Annotation],
    format: str | None = None,
    *,
    scheme: Scheme | None = None,
    pts_origin: int = 1,
    overwrite: bool = False,
    always_name_points: bool = False,
) -> Export:
    """Export faces, without their suggestions. `format` is a key of `FORMATS`; by default the suffix decides.

    `path` is a file, or a folder for formats that need several. `scheme` supplies names and links.
    """
    target = Path(path)
    key = format or SUFFIXES.get(target.suffix.lower())
    if key is None:
        raise BayesLensError(
            f"The name {target} does not tell the format; choose one of {', '.join(FORMATS)}."
        )
    require_choice("The format", key, FORMATS)
    require_integer("The origin of .pts files", pts_origin, 0, 1)
    form = FORMATS[key]
    faces, notes = _writable(_told_apart([face.without_suggestions() for face in annotations]), form, scheme)
    if key == "pts":
        faces = [replace(face, points=face.points + pts_origin) for face in faces]
    files = _arrange(faces, form, target)
    with explaining_os_errors("write", target):
        stale = _stale_files(files) if form.one_file_per == "face" and target not in files else []
        if not overwrite and (existing := [str(file) for file in (*files, *stale) if file.exists()]):
            raise FilesExist(f"{some(existing, 3)} already exist{'' if existing[1:] else 's'}.")
        next(iter(files)).parent.mkdir(parents=True, exist_ok=True)
    for at, (file, group) in enumerate(files.items()):
        report(at / len(files), "Exporting landmarks")
        named = [replace(face, image=_reference(face, form, file.parent)) for face in group]
        write_atomically(file, form.write(named))
    with explaining_os_errors("write", target):
        for file in stale:
            file.unlink()
    return Export(list(files), len(faces), notes)


def _stale_files(files: Collection[Path]) -> list[Path]:
    """Further faces of the same images from an earlier export, which would be read back with this one."""
    stale = []
    for first in files:
        for number in itertools.count(2):
            further = first.with_name(f"{first.stem}.face{number}{first.suffix}")
            if further not in files:
                if not further.exists():
                    break
                stale.append(further)
    return stale


def _told_apart(faces: list[Annotation]) -> list[Annotation]:
    """Images of one name from different folders get their paths as names, or they would pass for one image."""
    uses = Counter(image for image, _ in {(face.image, face.path) for face in faces if face.path})
    return [
        replace(face, image=face.path.as_posix()) if face.path and uses[face.image] > 1 else face
        for face in faces
    ]


def _writable(
    faces: list[Annotation], form: Format, scheme: Scheme | None
) -> tuple[list[Annotation], list[str]]:
    """The faces that the format can hold, with names, lines and sizes filled in."""
    if not faces:
        raise BayesLensError("There are no accepted points to export.")
    usual = scheme or usual_scheme(faces)
    usual_names = set(usual.names)
    kept: list[Annotation] = []
    left_out: dict[str, list[str]] = {}
    for face in faces:
        if face.names and usual_names.issuperset(face.names):
            face = in_scheme(face, usual) or face  # Files that name their points may list them in any order.
        if form.size != "unused" and face.path:
            with suppress(BayesLensError):
                face = replace(face, size=image_sides(face.path))
        if reason := _objection(face, form, usual):
            left_out.setdefault(reason, []).append(face.image)
            continue
        own = usual if len(face.points) == len(usual) else scheme_of(face)
        kept.append(replace(face, names=face.names or own.names, lines=face.lines or own.lines))
    notes = [
        f"{len(images):,} face{'s were' if images[1:] else ' was'} left out because {reason}: "
        f"{some([image if image.isprintable() else repr(image) for image in images])}."
        for reason, images in left_out.items()
    ]
    if not kept:
        raise BayesLensError(f"Nothing was exported. {' '.join(notes)}")
    hidden = sum(int((face.states == PointState.HIDDEN).sum()) for face in kept)
    if hidden and not form.holds_hidden:
        notes.append(f"{form.title} cannot mark a point as hidden, so {hidden:,} of them appear as placed.")
    if partial := [face.image for face in kept if not face.finished]:
        notes.append(f"Points that are not yet marked or accepted appear as missing in {some(partial)}.")
    return kept, notes


def _objection(face: Annotation, form: Format, usual: Scheme) -> str | None:
    if form.one_file_per == "set" and (len(face.points) != len(usual) or face.names not in ((), usual.names)):
        return f"the other faces have another scheme, of {len(usual)} points, and {form.title} holds only one"
    if not form.holds_missing and not face.located.all():
        return f"{form.suffix} cannot hold a missing or unmarked point"
    if form.size == "needed" and not face.size:
        return f"{form.suffix} needs the size of the image, which was not found"
    if (form.one_file_per == "set" or form.links_image) and not _is_plain_text(face.image):
        return "the image's name has characters that a text file cannot hold"
    return form.objection(face)


def _is_plain_text(name: str) -> bool:
    return not any(
        letter < " " or "\ud800" <= letter <= "\udfff" or letter in "\ufffe\uffff" for letter in name
    )


def _arrange(faces: list[Annotation], form: Format, target: Path) -> dict[Path, list[Annotation]]:
    """Which faces go in which file."""
    with explaining_os_errors("write", target):
        is_file = not target.is_dir() and (
            target.suffix.lower() in SUFFIXES or (form.one_file_per == "set" and bool(target.suffix))
        )
    if form.one_file_per == "set":
        return {target if is_file else target / f"landmarks{form.suffix}": faces}
    groups = by_image(faces)
    names = {image: _file_name(image) for image in groups}
    stems = {image: stem(name) if is_image_name(name) else name for image, name in names.items()}
    stem_uses, name_uses = Counter(map(folded, stems.values())), Counter(map(folded, names.values()))
    files: dict[Path, list[Annotation]] = {}
    for image, group in groups.items():
        name = stems[image] if stem_uses[folded(stems[image])] == 1 else names[image]
        if name_uses[folded(names[image])] > 1:
            raise BayesLensError(
                f"Two images are both named {names[image]}; choose a format with one file for all."
            )
        parts = [group] if form.one_file_per == "image" else [[face] for face in group]
        for number, part in enumerate(parts, 1):
            files[target / f"{name}{f'.face{number}' if number > 1 else ''}{form.suffix}"] = part
    if not is_file:
        return files
    if len(files) > 1:
        raise BayesLensError(
            f"These faces need {len(files):,} {form.suffix} files, so give a folder, not {target}."
        )
    return {target: faces}


def _file_name(image: str) -> str:
    """The last part of a name from a file, which must not lead out of the folder."""
    name = "".join("_" if letter < " " or letter == ":" else letter for letter in base_name(image))
    try:
        os.fsencode(name)
    except UnicodeError:
        name = name.encode(errors="replace").decode()
    return name.lstrip(".") or "face"


def _reference(face: Annotation, form: Format, folder: Path) -> str:
    """How a file in `folder` should name the face's image."""
    if face.path and form.links_image and not (folder / face.path.name).exists():
        with suppress(ValueError):  # On Windows, the two may be on different drives.
            return Path(
                os.path.relpath(face.path.parent.resolve() / face.path.name, folder.resolve())
            ).as_posix()
    return face.path.name if face.path and (form.links_image or face.image.startswith("..")) else face.image
