"""One face's points, and how far along an image is."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from bayeslens.engine.errors import BayesLensError

MAX_POINTS = 5_000
MAX_COORDINATE = 1e7

Lines = tuple[tuple[int, ...], ...]
Box = tuple[float, float, float, float]  # Left, top, width and height, in pixels.
Curve = tuple[tuple[float, float], ...]
Indices = int | Sequence[int] | np.ndarray
Faces = tuple["Annotation", ...]  # Those of one image.


class PointState(IntEnum):
    MISSING = 0  # The face has no such point, or it cannot be told where.
    UNSET = 1  # Nobody has dealt with it yet.
    SUGGESTED = 2
    PLACED = 3
    HIDDEN = 4  # Covered, but its position is given.


# Plain numbers, since NumPy takes microseconds to find out what an enumeration's member is.
_SUGGESTED, _PLACED = PointState.SUGGESTED.value, PointState.PLACED.value


class Status(Enum):
    UNTOUCHED = "untouched"
    PARTIAL = "partial"
    SUGGESTED = "suggested"
    NO_FACE = "without a face"
    DONE = "done"

    @property
    def is_settled(self) -> bool:
        """Whether nothing in the image waits for a person."""
        return self in (Status.DONE, Status.NO_FACE)


@dataclass(frozen=True, slots=True)
class Details:
    """What another tool recorded about a face besides its points. It is false where there is nothing.

    `identity` names the person or specimen. `scale` is the length of one pixel, in the user's own unit.
    `box` and the (x, y) along `curves` are in the same pixels as the points.
    """

    identity: str = ""
    scale: float | None = None
    box: Box | None = None
    curves: tuple[Curve, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.identity or self.scale or self.box or self.curves)


@dataclass(frozen=True, eq=False, slots=True)
class Annotation:
    """One face. Positions are (x, y) on the upright image, with (0, 0) at the centre of the top-left pixel.

    `points` is K×2, NaN where a point has no position. `states` holds K `PointState` values; by default a point
    is placed, or missing if NaN. `image` is the image's name and `path` its file, if that was found. `size` is
    its (width, height), and `names` and `lines` describe the points, where a landmark file gives them.
    `other_points` keeps (x, y, state) of points that the current scheme lacks, by name.
    `details` has the face's identity, scale and box. `first_number` is 0 or 1 where the file numbers
    each point, so that points it lacks at the end leave no trace. An `automatic` face was found by the program and
    nobody has touched it, so a better suggestion may replace it. `spreads` holds the expected error of each
    suggestion, in pixels, and is not stored.
    """

    points: np.ndarray
    image: str = ""
    states: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint8))
    path: Path | None = None
    size: tuple[int, int] | None = None
    names: tuple[str, ...] = ()
    lines: Lines = ()
    other_points: Mapping[str, tuple[float, float, int]] = field(default_factory=dict)
    details: Details = Details()
    first_number: int | None = None
    automatic: bool = False
    spreads: np.ndarray | None = None

    def __post_init__(self) -> None:
        points = np.array(self.points, float)
        if points.ndim != 2 or points.shape[1] != 2 or not 1 <= len(points) <= MAX_POINTS:
            raise BayesLensError(
                f"A face must have 1 to {MAX_POINTS:,} points of x and y, not shape {points.shape}."
            )
        states = np.array(self.states, np.uint8)
        if not states.size:
            states = np.full(len(points), _PLACED, np.uint8)
        elif states.shape != (len(points),):
            raise BayesLensError(f"A face of {len(points)} points cannot have {states.size} states.")
        if not np.abs(points).max() <= MAX_COORDINATE or states.min() < _SUGGESTED:
            located = states >= PointState.SUGGESTED
            states[located & np.isnan(points).any(axis=1)] = PointState.MISSING
            points[states < PointState.SUGGESTED] = np.nan
            if (np.abs(points) > MAX_COORDINATE).any():
                raise BayesLensError(f"A coordinate is beyond the limit of {MAX_COORDINATE:,.0f} pixels.")
        object.__setattr__(self, "points", points)
        object.__setattr__(self, "states", states)

    @classmethod
    def blank(cls, count: int, image: str = "") -> "Annotation":
        return cls(np.full((count, 2), np.nan), image, np.full(count, PointState.UNSET))

    @property
    def located(self) -> np.ndarray:
        """Which points have a position, suggested or not."""
        return self.states >= _SUGGESTED

    @property
    def confirmed(self) -> np.ndarray:
        """Which points have a position that a person gave or accepted."""
        return self.states >= _PLACED

    @property
    def pending(self) -> np.ndarray:
        """Which points still wait for a person."""
        return (self.states == PointState.UNSET) | (self.states == PointState.SUGGESTED)

    @property
    def finished(self) -> bool:
        return not self.pending.any()

    def with_points(
        self,
        indices: Indices,
        positions: ArrayLike | None = None,
        state: PointState | np.ndarray | None = None,
    ) -> "Annotation":
        """A copy in which some points have other positions, another state, or both."""
        points, states = self.points.copy(), self.states.copy()
        if positions is not None:
            points[indices] = np.clip(positions, -MAX_COORDINATE, MAX_COORDINATE)
        if state is not None:
            states[indices] = state
        return replace(self, points=points, states=states, automatic=False)

    def without_suggestions(self) -> "Annotation":
        suggested = self.states == _SUGGESTED
        return self.with_points(suggested, state=PointState.UNSET) if suggested.any() else self

    def same_as(self, other: "Annotation") -> bool:
        return np.array_equal(self.states, other.states) and np.array_equal(
            self.points, other.points, equal_nan=True
        )


def same_faces(first: Sequence[Annotation], second: Sequence[Annotation]) -> bool:
    """Whether they have the same points and the same names."""
    return len(first) == len(second) and all(
        a.same_as(b) and a.details.identity == b.details.identity for a, b in zip(first, second, strict=True)
    )


def image_status(faces: Iterable[Annotation]) -> Status:
    counts = np.zeros(len(PointState))
    for face in faces:
        if face.automatic:  # It may have been found in another scheme.
            counts[PointState.SUGGESTED] += 1
        else:
            counts += np.bincount(face.states, minlength=len(PointState))
    if counts[PointState.UNSET] == counts.sum():
        return Status.UNTOUCHED
    if counts[PointState.UNSET]:
        return Status.PARTIAL
    return Status.SUGGESTED if counts[PointState.SUGGESTED] else Status.DONE
