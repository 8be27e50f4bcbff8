"""Schemes: which points a face has, and how they relate."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from bayeslens import resources
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import PathLike
from bayeslens.engine.landmarks.annotation import MAX_POINTS, Annotation, Lines, PointState
from bayeslens.engine.landmarks.documents import Document, Node, json_text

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


def read_scheme(path: PathLike) -> Scheme:
    """Read a scheme file, as docs/formats.md describes it."""
    return scheme_from(Document(Path(path)).json())


def scheme_from(root: Node) -> Scheme:
    """A scheme that is a file, or a part of one."""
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
        raise BayesLensError(f"{root.document.path}: {error}") from error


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
