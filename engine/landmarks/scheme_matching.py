"""Which scheme the faces in a file follow, and their points in the order of another."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from bayeslens.engine.landmarks.annotation import MAX_POINTS, Annotation
from bayeslens.engine.landmarks.likeness import FACE_LIKE, similarity, upright_likeness
from bayeslens.engine.landmarks.scheme import (
    BUILT_IN_SIZES,
    Scheme,
    built_in_scheme,
    dlib_scheme,
    from_named_points,
    is_built_in,
    numbered_names,
)


def _built_in_named(names: Collection[str]) -> Scheme | None:
    """The built-in scheme that has exactly these names, in any order."""
    if len(names) not in BUILT_IN_SIZES:
        return None
    candidates = built_in_scheme(len(names)), dlib_scheme()
    return next((scheme for scheme in candidates if scheme.key_of.keys() == set(names)), None)


def scheme_of(face: Annotation) -> Scheme:
    """The scheme that a face from a file follows: a built-in one where its points allow, else a plain one."""
    count = len(face.points)
    if not face.names and count in BUILT_IN_SIZES:
        return built_in_scheme(count)
    return _built_in_named(face.names) or Scheme(
        f"{count} points", face.names or numbered_names(count), face.lines
    )


def usual_scheme(faces: Sequence[Annotation]) -> Scheme:
    """The scheme that most of these faces follow. Files that name or number their points may each lack a few."""
    fullest = max(faces, key=lambda face: len(face.points))
    sizes = Counter(len(face.points) for face in faces)
    if len(sizes) > 1 and all(face.first_number is not None for face in faces):
        scheme = scheme_of(fullest)
        if scheme.template or not fullest.located.all():
            return scheme
        return replace(scheme, template=tuple(map(tuple, fullest.points.tolist())))
    listings = dict.fromkeys(face.names for face in faces)
    model = fullest
    if not all(names and not set(names).isdisjoint(fullest.names) for names in listings):
        model = max(faces, key=lambda face: (sizes[len(face.points)], len(face.points)))
    scheme = scheme_of(model)
    if is_built_in(scheme) or not model.names:
        return scheme
    names = dict.fromkeys(model.names)
    for listed in listings:
        if not names.keys().isdisjoint(listed):
            names |= dict.fromkeys(listed)
    if len(names) == len(scheme) or len(names) > MAX_POINTS:
        return scheme
    return _built_in_named(names) or Scheme(f"{len(names)} points", tuple(names), model.lines)


def has_usual_order(names: Sequence[str]) -> bool:
    """Whether a file that only counts its points would be read with these names."""
    count = len(names)
    return tuple(names) == (
        built_in_scheme(count).names if count in BUILT_IN_SIZES else numbered_names(count)
    )


def are_dlib_five(points: np.ndarray, *, expected: bool = False) -> bool:
    """Whether faces of five unnamed points (N×5×2) lie as dlib orders them.

    Where that is `expected`, it is enough that they lie more as dlib's do than as CelebA's, at any tilt.
    """
    if expected:
        dlib, celeba = (
            np.abs(similarity(points, one.template)) for one in (dlib_scheme(), built_in_scheme(5))
        )
        return bool(dlib.sum() > celeba.sum())
    return bool(np.median(upright_likeness(points, dlib_scheme().template)) > FACE_LIKE)


def in_scheme(face: Annotation, scheme: Scheme, file_order: Sequence[str] = ()) -> Annotation | None:
    """A face from a file in the scheme's order, or None if the two have no point in common.

    Points go by name, and failing that by position. `file_order` has the keys that positions stand for,
    where the scheme has been edited since the files were made.
    """
    names = face.names
    if scheme.key_of.keys().isdisjoint(names):
        names = _names_by_position(face, scheme, tuple(file_order))
    if names == scheme.names:
        return replace(face, names=(), lines=()) if face.names or face.lines else face
    if scheme.key_of.keys().isdisjoint(names):
        return None
    rows = zip(names, face.points.tolist(), face.states.tolist(), strict=True)
    named = {scheme.key_of.get(name, name): (x, y, state) for name, (x, y), state in rows}
    arranged = from_named_points(named, scheme, face.image)
    return replace(arranged, path=face.path, size=face.size, details=face.details)


def _names_by_position(face: Annotation, scheme: Scheme, file_order: tuple[str, ...]) -> tuple[str, ...]:
    count = len(face.points)
    if count == len(file_order):
        return file_order
    if count == len(scheme):
        # dlib's five points and CelebA's are different places on a face.
        is_other = _built_in_named(face.names) or (
            scheme.name == "dlib"
            and count == 5
            and upright_likeness(face.points, built_in_scheme(5).template) > FACE_LIKE
        )
        return () if is_other and is_built_in(scheme) else scheme.names
    order = file_order or scheme.keys
    most_of_it = len(order) / 2 < count < len(order)
    if face.first_number is not None and most_of_it and not (count in BUILT_IN_SIZES and is_built_in(scheme)):
        skipped = face.first_number == 1 and _lacks_first_point(face, scheme, order)
        return order[skipped : skipped + count]
    return built_in_scheme(count).names if count in BUILT_IN_SIZES and not face.names else ()


def _lacks_first_point(face: Annotation, scheme: Scheme, order: tuple[str, ...]) -> bool:
    """Whether a face numbered from 1 is in truth numbered from 0, as its shape tells."""
    place_of = dict(zip(scheme.keys, scheme.template, strict=False))
    template = np.array([place_of.get(key, (np.nan, np.nan)) for key in order])
    count = len(face.points)
    from_one, from_zero = (abs(similarity(face.points, template[at : at + count])) for at in (0, 1))
    return bool(from_zero > from_one)


def in_built_in_order(face: Annotation) -> Annotation:
    """A face with the names of a built-in scheme, in any letter case, in that scheme's order; any other as it is."""
    names = tuple(map(str.lower, face.names))
    scheme = _built_in_named(names)
    if scheme is None or face.names == scheme.names:
        return face
    order = [names.index(name) for name in scheme.names]
    return replace(face, points=face.points[order], states=face.states[order], names=scheme.names, lines=())
