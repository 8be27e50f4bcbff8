"""What a user measures on every face: distances, ratios and angles, and the scale of lengths."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bayeslens.engine.errors import BayesLensError, require_choice
from bayeslens.engine.landmarks.scheme import Scheme

#: The keys of one or more points, which stand for their mean.
Place = tuple[str, ...]

#: How many places each kind takes. A ratio is the first distance over the second, an angle has its corner in
#: the middle, and a tilt is the angle from the first line to the second.
PLACE_COUNTS = {"distance": 2, "ratio": 4, "angle": 3, "tilt": 4}
SCALE_KINDS = ("auto", "pixels", "own", "known", "given")
MOST_MEASUREMENTS = 1000
LONGEST_SCALE = 1e7

_LONGEST_NAME = 200
_LEAST_LENGTH = 1e-9  # Pixels. A shorter line has no direction, and nothing can be divided by it.

_STANDARD = (
    ("inner eye corners", "right eye, inner corner", "left eye, inner corner"),
    ("outer eye corners", "right eye, outer corner", "left eye, outer corner"),
    ("temple width", "right temple", "left temple"),
    ("mouth width", "right mouth corner", "left mouth corner"),
    ("lip height", "upper lip, outer centre", "lower lip, outer centre"),
)


@dataclass(frozen=True)
class Measurement:
    name: str
    kind: str
    places: tuple[Place, ...]

    def __post_init__(self) -> None:
        require_choice("The kind of a measurement", self.kind, PLACE_COUNTS)
        _require_name("A measurement's name", self.name)
        if len(self.places) != PLACE_COUNTS[self.kind] or not all(self.places):
            raise BayesLensError(
                f"The {self.kind} “{self.name}” needs {PLACE_COUNTS[self.kind]} points, not {len(self.places)}."
            )
        if any(set(self.places[start]) == set(self.places[end]) for start, end in self.lines):
            raise BayesLensError(f"A line of “{self.name}” starts and ends at the same point.")

    @property
    def lines(self) -> tuple[tuple[int, int], ...]:
        """The pairs of its places that are joined."""
        return {2: ((0, 1),), 3: ((1, 0), (1, 2)), 4: ((0, 1), (2, 3))}[len(self.places)]

    def values(self, positions: np.ndarray, scheme: Scheme) -> np.ndarray:
        """For (…, K) complex positions: pixels, a pure number, or degrees. NaN where a point is missing.

        An angle is from 0 to 180. A tilt is from −180 to 180, and positive anticlockwise as the image is seen.
        """
        places = located(self.places, positions, scheme)
        first, *others = (places[..., end] - places[..., start] for start, end in self.lines)
        if not others:
            return np.abs(first)
        with np.errstate(invalid="ignore", divide="ignore"):
            quotient = np.where(np.abs(others[0]) > _LEAST_LENGTH, first / others[0], np.nan)
        if self.kind == "ratio":
            return np.abs(quotient)
        degrees = np.where(np.abs(first) > _LEAST_LENGTH, np.angle(quotient, deg=True), np.nan)
        return np.abs(degrees) if self.kind == "angle" else degrees


@dataclass(frozen=True)
class Scale:
    """How pixels become lengths in `unit`.

    "own" takes each face's scale, such as a TPS file's SCALE, and "auto" does so if every face has one.
    "known" says that the distance between two `places` is `length` in every face.
    "given" says that a pixel is `length` long in every image.
    """

    kind: str = "auto"
    unit: str = ""
    length: float = 1.0
    places: tuple[Place, ...] = ()

    def __post_init__(self) -> None:
        require_choice("The kind of scale", self.kind, SCALE_KINDS)
        _require_name("The unit", self.unit or "none")
        if not 0 < self.length <= LONGEST_SCALE:
            raise BayesLensError(
                f"The length of a scale must be above 0 and at most {LONGEST_SCALE:,.0f}, not {self.length:g}."
            )
        if self.kind == "known":
            self.distance  # noqa: B018  (Making it checks it.)

    @property
    def distance(self) -> Measurement:
        """What a "known" scale knows."""
        return Measurement("the known distance", "distance", self.places)


@dataclass(frozen=True)
class Measurements:
    """All that a folder remembers of its measuring. `not_in_shape` has points, such as a ruler's, by their keys."""

    items: tuple[Measurement, ...] = ()
    scale: Scale = field(default_factory=Scale)
    not_in_shape: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if len(self.items) > MOST_MEASUREMENTS:
            raise BayesLensError(f"There can be at most {MOST_MEASUREMENTS:,} measurements.")
        seen: set[str] = set()
        for item in self.items:
            if item.name.casefold() in seen:
                raise BayesLensError(f"Two measurements are both named “{item.name}”.")
            seen.add(item.name.casefold())

    def adding(self, item: Measurement) -> "Measurements":
        return replace(self, items=(*self.items, item))

    def removing(self, name: str) -> "Measurements":
        return replace(self, items=tuple(item for item in self.items if item.name != name))

    def renaming(self, name: str, new_name: str) -> "Measurements":
        items = (replace(item, name=new_name.strip()) if item.name == name else item for item in self.items)
        return replace(self, items=tuple(items))

    def free_name(self, kind: str) -> str:
        """Such as "distance 2"."""
        taken = {item.name.casefold() for item in self.items}
        return next(name for at in range(1, len(taken) + 2) if (name := f"{kind} {at}") not in taken)

    def outside_shape(self, scheme: Scheme) -> list[int]:
        """The indices of `not_in_shape`."""
        return _indices(self.not_in_shape, scheme)


def standard_measurements(scheme: Scheme) -> Measurements:
    """What a folder starts with: the usual distances for which the scheme has the points."""
    items = [Measurement(name, "distance", ((start,), (end,))) for name, start, end in _STANDARD]
    if scheme.eyes:
        right, left = (tuple(scheme.keys[at] for at in eye) for eye in scheme.eyes)
        items.insert(0, Measurement("eye distance", "distance", (right, left)))
        items.append(Measurement("eyes to chin", "distance", (right + left, ("chin",))))
    return Measurements(tuple(item for item in items if not absent_points(item.places, scheme)))


def absent_points(places: Iterable[Place], scheme: Scheme) -> list[str]:
    """Those of the places' points that the scheme lacks."""
    return [key for place in places for key in place if key not in scheme.key_of]


def located(places: Sequence[Place], positions: np.ndarray, scheme: Scheme) -> np.ndarray:
    """(…, K) complex positions to those of the P places, (…, P); NaN if any point of a place is missing."""
    if absent := absent_points(places, scheme):
        raise BayesLensError(f"The scheme {scheme.name} has no point “{absent[0]}”.")
    return np.stack([positions[..., _indices(place, scheme)].mean(axis=-1) for place in places], -1)


def place_name(place: Place, scheme: Scheme) -> str:
    """Its points' present names, joined by " + "."""
    eyes = [{scheme.keys[at] for at in eye} for eye in scheme.eyes or ()]
    if eyes and len(place) > 2:
        titles = ("right eye's centre", "left eye's centre", "between the eyes")
        for title, keys in zip(titles, (*eyes, eyes[0] | eyes[1]), strict=True):
            if keys == set(place):
                return title
    return " + ".join(key if (at := _index(key, scheme)) is None else scheme.names[at] for key in place)


def place_named(text: str, scheme: Scheme) -> Place:
    """The place that a user typed: a point's name in any letter case, or several joined by "+"."""
    keys = {name.casefold(): key for name, key in zip(scheme.names, scheme.keys, strict=True)}
    if text in scheme.key_of:
        return (scheme.key_of[text],)
    parts = [" ".join(part.split()) for part in ([text] if text.casefold() in keys else text.split("+"))]
    for part in parts:
        if part.casefold() not in keys:
            near = difflib.get_close_matches(part, scheme.names, 3, 0.4) or scheme.names[:3]
            examples = ", ".join(f"“{name}”" for name in near)
            raise BayesLensError(f"The scheme {scheme.name} has no point “{part}”; it has {examples}.")
    return tuple(keys[part.casefold()] for part in parts)


def _indices(keys: Iterable[str], scheme: Scheme) -> list[int]:
    return [at for key in keys if (at := _index(key, scheme)) is not None]


def _index(key: str, scheme: Scheme) -> int | None:
    """A point's first name goes before another's present one, or renaming would change what is measured."""
    return next((labels.index(key) for labels in (scheme.keys, scheme.names) if key in labels), None)


def _require_name(subject: str, name: str) -> None:
    if not name.strip() or len(name) > _LONGEST_NAME or min(name) < " ":
        raise BayesLensError(f"{subject} must be one line of 1 to {_LONGEST_NAME} letters.")
