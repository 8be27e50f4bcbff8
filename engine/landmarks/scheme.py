"""Schemes: which points a face has, and how they relate."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from bayeslens import resources
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import PathLike
from bayeslens.engine.landmarks.annotation import MAX_POINTS, Annotation, Lines, PointState
from bayeslens.engine.landmarks.documents import Document, json_text
from bayeslens.engine.landmarks.likeness import FACE_LIKE, similarity, upright_likeness

BUILT_IN_SIZES = (22, 5, 20, 58, 68, 98, 189)
_FOLDER = Path(resources.__file__).parent / "schemes"
_FORMAT, _VERSION = "bayeslens-scheme", 1

_UNSET = (np.nan, np.nan, PointState.UNSET.value)

Eyes = tuple[tuple[int, ...], tuple[int, ...]]


@dataclass(frozen=True)
class Scheme:
    """The points of a face. In names, "right" is the sitter's right, on the image's left.

    `lines` are runs of points to join. `eyes` holds two lists of points whose means are the eye centres,
    image-left first. `mirror` pairs each point with its twin on the other side. `template` is a typical
    face, in any units. `keys` name the points in a store; they stay when a point is renamed.
    """

    name: str
    names: tuple[str, ...]
    lines: Lines = ()
    eyes: Eyes | None = None
    mirror: tuple[tuple[int, int], ...] = ()
    template: tuple[tuple[float, float], ...] = ()
    keys: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        count = len(self.names)
        object.__setattr__(self, "keys", self.keys or self.names)
        if not 1 <= count <= MAX_POINTS:
            raise BayesLensError(f"A scheme must have 1 to {MAX_POINTS:,} points, not {count:,}.")
        for labels in (self.names, self.keys):
            label, uses = Counter(labels).most_common(1)[0]
            if uses > 1:
                raise BayesLensError(f"Two points are both named {label!r}.")
        if not all(name.strip() for name in self.names):
            raise BayesLensError("Every point needs a name.")
        if (
            len(self.keys) != count
            or len(self.template) not in (0, count)
            or not np.isfinite(self.template).all()
        ):
            raise BayesLensError("A scheme's keys and template must cover every point.")
        if any(not 0 <= at < count for run in (*self.lines, *self.mirror, *(self.eyes or ())) for at in run):
            raise BayesLensError(f"A link, eye or mirror pair names a point beyond the scheme's {count}.")
        if self.eyes and (len(self.eyes) != 2 or not all(self.eyes) or set(self.eyes[0]) & set(self.eyes[1])):
            raise BayesLensError("Each of the two eyes needs at least one point of its own.")
        if len({at for pair in self.mirror if len(pair) == 2 for at in pair}) != 2 * len(self.mirror):
            raise BayesLensError("A mirror pair needs two points that are in no other pair.")

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def links(self) -> tuple[tuple[int, int], ...]:
        return links_of(self.lines)

    @cached_property
    def key_of(self) -> dict[str, str]:
        """A point's key, from its name or the name that it first had."""
        return dict(zip(self.keys + self.names, self.keys * 2, strict=True))

    @cached_property
    def mirror_order(self) -> np.ndarray:
        """For each point, its twin or itself."""
        order = np.arange(len(self))
        for first, second in self.mirror:
            order[first], order[second] = second, first
        return order

    def eye_centres(self, points: np.ndarray) -> np.ndarray:
        """(…, K, 2) points to (…, 2, 2) centres, image-left first; NaN if a point of that eye is missing."""
        if self.eyes is None:
            raise BayesLensError(
                "This scheme does not say which points are the eyes; set them in the Landmarks tab."
            )
        return eye_centres(points, self.eyes)


def eye_centres(points: np.ndarray, eyes: Sequence[Sequence[int]]) -> np.ndarray:
    """(…, K, 2) points to (…, 2, 2): the mean of each eye's points."""
    return np.stack([points[..., list(eye), :].mean(axis=-2) for eye in eyes], axis=-2)


def links_of(lines: Lines) -> tuple[tuple[int, int], ...]:
    """The pairs of points that the lines join."""
    return tuple((a, b) for line in lines for a, b in pairwise(line) if a != b)


@cache
def built_in_scheme(size: int = 22) -> Scheme:
    """The scheme of 22 (FGNet), 5 (CelebA), 20 (BioID), 58 (IMM), 68 (iBUG), 98 (WFLW) or 189 (WebMorph)."""
    if size not in BUILT_IN_SIZES:
        raise BayesLensError(f"No built-in scheme has {size} points.")
    return read_scheme(_FOLDER / f"{size}.json")


@cache
def dlib_scheme() -> Scheme:
    """dlib's five points: the corners of the eyes, then the base of the nose."""
    return read_scheme(_FOLDER / "dlib.json")


def built_in_schemes() -> tuple[Scheme, ...]:
    """All of them, the default first and the rest by size."""
    default, *rest = map(built_in_scheme, BUILT_IN_SIZES)
    return default, *sorted([*rest, dlib_scheme()], key=len)


def is_built_in(scheme: Scheme) -> bool:
    return len(scheme) in BUILT_IN_SIZES and scheme in built_in_schemes()


@lru_cache(maxsize=16)
def numbered_names(count: int) -> tuple[str, ...]:
    return tuple(f"point {number}" for number in range(1, count + 1))


def distinct(names: Iterable[str]) -> tuple[str, ...]:
    """The names, with a number added to each repeat."""
    seen: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for name in names:
        base = candidate = " ".join(unicodedata.normalize("NFC", name).split()) or "point"
        while candidate in seen:
            repeats[base] += 1
            candidate = f"{base} {repeats[base] + 1}"
        seen[candidate] = None
    return tuple(seen)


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


def shared_points(first: Scheme, second: Scheme) -> tuple[list[int], list[int]]:
    """The indices, in each scheme, of the points that have the same name in both."""
    if len(first) != len(second) and any(one.names == numbered_names(len(one)) for one in (first, second)):
        return [], []  # Bare numbers say nothing of what a point is.
    index = {name: at for at, name in enumerate(second.names)}
    own = [at for at, name in enumerate(first.names) if name in index]
    return own, [index[first.names[at]] for at in own]


def from_named_points(named: dict[str, tuple[float, float, int]], scheme: Scheme, image: str) -> Annotation:
    """Arrange (x, y, state) by key in the scheme's order. What the scheme lacks goes to `other_points`."""
    rest = dict(named)
    table = np.array([rest.pop(key, _UNSET) for key in scheme.keys], float)
    return Annotation(table[:, :2], image, table[:, 2], other_points=rest)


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


def read_scheme(path: PathLike) -> Scheme:
    """Read a scheme file, as docs/formats.md describes it."""
    root = Document(Path(path)).json()
    root.require_version(_FORMAT, _VERSION)
    points = root.get("points").items()
    names = tuple(point.get("name").of(str) for point in points)

    def runs(key: str) -> tuple:
        return tuple(run.indices(len(names)) for run in root.get(key, []).items())

    parts = (
        root.get("name").of(str),
        names,
        runs("lines"),
        runs("eyes") or None,
        runs("mirror"),
        tuple(point.get("at").pair() for point in points if "at" in point.value),
        tuple(point.get("key", name).of(str) for point, name in zip(points, names, strict=True)),
    )
    try:
        return Scheme(*parts)
    except BayesLensError as error:
        raise BayesLensError(f"{path}: {error}") from error


def scheme_text(scheme: Scheme) -> str:
    """The content of a scheme file, one point a line."""
    points = []
    for at, (name, key) in enumerate(zip(scheme.names, scheme.keys, strict=True)):
        extras = ({"key": key} if key != name else {}) | (
            {"at": scheme.template[at]} if scheme.template else {}
        )
        points.append("    " + json_text({"name": name, **extras}))
    head = {"format": _FORMAT, "version": _VERSION, "name": scheme.name}
    relations = {"eyes": scheme.eyes, "mirror": scheme.mirror, "lines": scheme.lines}
    rows = "".join(f'  "{key}": {json_text(value)},\n' for key, value in (head | relations).items())
    return "{\n" + rows + '  "points": [\n' + ",\n".join(points) + "\n  ]\n}\n"
