"""One face in the terms of a file, before its image has been consulted."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path

import numpy as np

from bayeslens.engine.landmarks.annotation import Box, Details, Lines, PointState
from bayeslens.engine.landmarks.documents import Place

Size = tuple[int, int]  # Width and height, in pixels.

BOX_MARGIN = 0.25  # In sides of the box. A detector's box often cuts off the chin and the ears.


class Unit(Enum):
    PIXELS = "pixels from the top"
    UPWARDS = "pixels from the bottom"
    FRACTIONS = "fractions of the image's sides"


@dataclass(slots=True)
class Entry:
    """What a reader returns and a writer gets. `points` is K×2, x and y in `unit`, NaN where missing.

    `image` is the name in the file, and `size` the size that the file states. `orientation` is the EXIF
    orientation that turns the points upright, where the file tells. `literal` says that BayesLens wrote the
    numbers, so that they mean what they say. The other fields are those of `Annotation`.
    """

    points: np.ndarray
    image: str = ""
    place: Place = ""
    states: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint8))
    size: Size | None = None
    names: tuple[str, ...] = ()
    lines: Lines = ()
    details: Details = field(default_factory=Details)
    first_number: int | None = None
    unit: Unit = Unit.PIXELS
    orientation: int | None = None
    literal: bool = False
    path: Path | None = (
        None  # A reader sets it only where it knows the image better than its name would tell.
    )
    # Only for writers:
    unusual_order: bool = False  # A format that only counts its points must add their names.
    mirror: tuple[int, ...] = ()  # Each point's twin.

    @property
    def located(self) -> np.ndarray:
        return ~np.isnan(self.points).any(axis=1)

    @property
    def hidden(self) -> np.ndarray:
        return self.states == PointState.HIDDEN.value

    def bounds(self) -> Box:
        """The smallest box round the points, or zeros."""
        low, high = np.fmin.reduce(self.points), np.fmax.reduce(self.points)
        left, top, width, height = (
            (0.0,) * 4 if np.isnan(low).any() else (*low.tolist(), *(high - low).tolist())
        )
        return left, top, width, height

    def box(self) -> Box:
        """The face's own box or, for formats that need one, the bounds of its points."""
        return self.details.box or self.bounds()

    def moved(
        self,
        move: Callable[[np.ndarray], np.ndarray],
        corners: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> "Entry":
        """A copy with `move` applied to the N×2 points and curves, and `corners` (or `move`) to the box."""
        details = self.details
        if details.box:
            left, top, width, height = details.box
            ends = (corners or move)(np.array([[left, top], [left + width, top + height]]))
            details = replace(details, box=box_between(*ends.ravel().tolist()))
        if details.curves:
            curves = (move(np.array(curve).reshape(-1, 2)).tolist() for curve in details.curves)
            details = replace(details, curves=tuple(tuple(map(tuple, curve)) for curve in curves))
        return replace(self, points=move(self.points), details=details)


def box_between(x1: float, y1: float, x2: float, y2: float) -> Box | None:
    """The box with these opposite corners, or None if it has no area."""
    width, height = abs(x2 - x1), abs(y2 - y1)
    return (min(x1, x2), min(y1, y2), width, height) if width > 0 and height > 0 else None


def by_image(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(entry.image, []).append(entry)
    return groups


def decimal(value: float, places: int = 6) -> str:
    """A number without an exponent or needless zeros."""
    return f"{value:.{places}f}".rstrip("0").rstrip(".")


def pair_lines(points: np.ndarray, gap: str = " ") -> list[str]:
    return [f"{decimal(x)}{gap}{decimal(y)}" for x, y in points.tolist()]
