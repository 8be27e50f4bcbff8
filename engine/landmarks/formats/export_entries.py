"""Preparing faces for a writer, and saying what its format cannot hold."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.jobs import checkpoint
from bayeslens.engine.landmarks.annotation import Annotation, PointState
from bayeslens.engine.landmarks.formats.entry import Entry
from bayeslens.engine.landmarks.formats.format import DETAILS, Format
from bayeslens.engine.landmarks.formats.locate import path_parts, shared_start
from bayeslens.engine.landmarks.formats.orientation import Geometry, as_stored
from bayeslens.engine.landmarks.notes import some
from bayeslens.engine.landmarks.scheme import Scheme
from bayeslens.engine.landmarks.scheme_matching import has_usual_order, in_scheme, scheme_of, usual_scheme


def writable_entries(
    annotations: Sequence[Annotation], form: Format, scheme: Scheme | None, *, always_name_points: bool
) -> tuple[list[Entry], list[str]]:
    """The faces that the format can hold, in the frame that its tools expect, and notes on what is lost."""
    if not annotations:
        raise BayesLensError("There are no accepted points to export.")
    faces = _told_apart([face.without_suggestions() for face in annotations])
    usual = scheme or usual_scheme(faces)
    geometry_of, mirror_of = cache(_geometry), cache(lambda own: tuple(own.mirror_order.tolist()))
    usual_mirror, usual_is_plain = mirror_of(usual), has_usual_order(usual.names)
    kept: list[tuple[Annotation, Entry]] = []
    left_out: dict[str, list[str]] = {}
    for face in faces:
        checkpoint()
        face = _in_usual_order(face, usual)
        own = usual if len(face.points) == len(usual) and face.names in ((), usual.names) else scheme_of(face)
        entry = Entry(face.points, face.image, states=face.states, size=face.size, details=face.details)
        entry.path, entry.names, entry.lines = face.path, own.names, face.lines or own.lines
        entry.mirror = usual_mirror if own is usual else mirror_of(own)
        entry.unusual_order = always_name_points or not (
            usual_is_plain if own is usual else has_usual_order(own.names)
        )
        if face.path and (geometry := geometry_of(face.path)):
            entry.size = geometry.size
            if geometry.orientation > 1:
                entry = (
                    as_stored(entry, geometry)
                    if form.exif.endswith("ignored")
                    else replace(entry, orientation=1)
                )
        if reason := _objection(entry, form, usual):
            left_out.setdefault(reason, []).append(face.image)
        else:
            kept.append((face, entry))
    notes = [
        f"{len(images):,} face{'s were' if images[1:] else ' was'} left out because {reason}: {some(images)}."
        for reason, images in left_out.items()
    ]
    if not kept:
        raise BayesLensError(f"Nothing was exported. {' '.join(notes)}")
    return [entry for _, entry in kept], notes + _losses(kept, form)


def _geometry(path: Path) -> Geometry | None:
    with suppress(BayesLensError):
        return Geometry.of(path)
    return None


def _told_apart(faces: list[Annotation]) -> list[Annotation]:
    """Images of one name from different folders get their paths as names, or they would pass for one image."""
    # A name with ".." leads to its image only from the file that it was read in.
    detours = {
        face.image: path_parts(face.image) for face in faces if face.path and face.image.startswith("..")
    }
    shared = shared_start(parts[:-1] for parts in detours.values())
    names = [
        "/".join(detours[face.image][shared:]) if face.image in detours else face.image for face in faces
    ]
    uses = Counter(
        name for name, _ in {(name, face.path) for name, face in zip(names, faces, strict=True) if face.path}
    )
    told = []
    for name, face in zip(names, faces, strict=True):
        name = face.path.absolute().as_posix() if face.path and uses[name] > 1 else name
        told.append(face if name == face.image else replace(face, image=name))
    return told


def _in_usual_order(face: Annotation, usual: Scheme) -> Annotation:
    """Files that name or number their points may list them in any order, and lack some."""
    if face.names:
        fits = face.names != usual.names and usual.key_of.keys() >= set(face.names)
    else:
        fits = face.first_number is not None and len(face.points) < len(usual)
    return (in_scheme(face, usual) or face) if fits else face


def _objection(entry: Entry, form: Format, usual: Scheme) -> str | None:
    if (form.one_file_per == "set" or form.one_scheme) and entry.names != usual.names:
        return f"the other faces have another scheme, of {len(usual)} points, and {form.title} holds only one"
    if not form.holds_missing and not entry.located.all():
        return f"{form.suffix} cannot hold a missing or unmarked point"
    if form.size == "needed" and not entry.size:
        return f"{form.title} needs the size of the image, which was not found"
    if (form.one_file_per == "set" or form.links_image) and not _is_plain_text(entry.image):
        return "the image's name has characters that a text file cannot hold"
    if "identity" in form.holds_details and not _is_plain_text(entry.details.identity):
        return "the face's identity has characters that a text file cannot hold"
    return form.objection(entry)


def _is_plain_text(name: str) -> bool:
    return name.isprintable() or not any(
        letter < " " or "\ud800" <= letter <= "\udfff" or letter in "\ufffe\uffff" for letter in name
    )


def _losses(kept: list[tuple[Annotation, Entry]], form: Format) -> list[str]:
    faces, notes = [face for face, _ in kept], []
    hidden = 0 if form.holds_hidden else sum(face.states.tolist().count(PointState.HIDDEN) for face in faces)
    if hidden:
        notes.append(f"{form.title} cannot mark a point as hidden, so {hidden:,} of them appear as placed.")
    if partial := [face.image for face in faces if PointState.UNSET in face.states.tolist()]:
        notes.append(f"Points that are not yet marked or accepted appear as missing in {some(partial)}.")
    for detail in DETAILS:
        if detail not in form.holds_details and (
            images := [face.image for face in faces if getattr(face.details, detail)]
        ):
            notes.append(f"{form.title} cannot hold the {detail} of {some(images)}.")
    others = (
        name for face in faces for name, point in face.other_points.items() if point[2] >= PointState.PLACED
    )
    if names := some(others):
        notes.append(f"Points that the scheme lacks were not exported: {names}.")
    if form.exif == "either" and (turned := [entry.image for _, entry in kept if entry.orientation]):
        notes.append(
            f"Points are on the upright image; a tool that ignores EXIF will misplace those of {some(turned)}."
        )
    return notes
