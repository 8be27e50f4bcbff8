"""A scheme while it is being edited. Points refer to each other directly, so reordering breaks nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bayeslens.engine.landmarks.geometry import EyeFrame, as_complex, as_pairs, usable_eyes
from bayeslens.engine.landmarks.scheme import Scheme, distinct


@dataclass(eq=False)
class DraftPoint:
    name: str
    key: str | None  # None for a new point.
    position: tuple[float, float]
    positioned: bool  # Whether the position means anything.
    eye: int | None = None
    twin: "DraftPoint | None" = None


class SchemeDraft:
    def __init__(self, scheme: Scheme, example: np.ndarray) -> None:
        """`example` is a face's K×2 points, which stand in for a template that the scheme lacks."""
        positions = _in_eye_units(np.array(scheme.template) if scheme.template else example, scheme)
        self.points = [
            DraftPoint(name, key, _spare_place(at) if np.isnan(x) else (x, y), not np.isnan(x))
            for at, (name, key, (x, y)) in enumerate(
                zip(scheme.names, scheme.keys, positions.tolist(), strict=True)
            )
        ]
        self.lines = [[self.points[at] for at in line] for line in scheme.lines]
        for side, eye in enumerate(scheme.eyes or ()):
            self.set_eye([self.points[at] for at in eye], side)
        for first, second in scheme.mirror:
            self.toggle_mirror(self.points[first], self.points[second])

    def add(self, position: tuple[float, float] | None = None) -> DraftPoint:
        name = distinct([*(point.name for point in self.points), f"point {len(self.points) + 1}"])[-1]
        self.points.append(
            DraftPoint(name, None, position or _spare_place(len(self.points)), position is not None)
        )
        return self.points[-1]

    def remove(self, gone: Sequence[DraftPoint]) -> None:
        self.points = [point for point in self.points if point not in gone]
        self.lines = [
            kept for line in self.lines if len(kept := [point for point in line if point not in gone]) > 1
        ]
        for point in gone:
            if point.twin:
                point.twin.twin = None

    def shift(self, point: DraftPoint, offset: int) -> None:
        at = self.points.index(point)
        self.points.insert(max(at + offset, 0), self.points.pop(at))

    def toggle_links(self, run: Sequence[DraftPoint]) -> None:
        """Join the points in this order; if they are joined so already, part them."""
        wanted = {frozenset(pair) for pair in pairwise(run)}
        if not wanted <= {frozenset(pair) for line in self.lines for pair in pairwise(line)}:
            self.lines.append(list(run))
            return
        pieces: list[list[DraftPoint]] = []
        for line in filter(None, self.lines):
            pieces.append(line[:1])
            for pair in pairwise(line):
                if frozenset(pair) in wanted:
                    pieces.append([])
                pieces[-1].append(pair[1])
        self.lines = [piece for piece in pieces if len(piece) > 1]

    def toggle_mirror(self, first: DraftPoint, second: DraftPoint) -> None:
        paired = first.twin is second
        for point in (first.twin, second.twin):
            if point:
                point.twin = None
        first.twin, second.twin = (None, None) if paired else (second, first)

    def set_eye(self, members: Sequence[DraftPoint], side: int) -> None:
        for point in self.points:
            point.eye = side if point in members else None if point.eye == side else point.eye

    def clear_eyes(self) -> None:
        for point in self.points:
            point.eye = None

    def links(self) -> list[tuple[int, int]]:
        index = {point: at for at, point in enumerate(self.points)}
        return [(index[first], index[second]) for line in self.lines for first, second in pairwise(line)]

    def scheme(self, name: str) -> Scheme:
        """Raises `BayesLensError` with what is wrong, if anything is."""
        index = {point: at for at, point in enumerate(self.points)}
        left, right = (tuple(at for point, at in index.items() if point.eye == side) for side in (0, 1))
        # A new point may take a name that a renamed one is still stored under.
        old = [point for point in self.points if point.key]
        new = [point for point in self.points if not point.key]
        keys = dict(zip(old + new, distinct(point.key or point.name for point in old + new), strict=True))
        return Scheme(
            name.strip() or "My scheme",
            tuple(point.name for point in self.points),
            tuple(tuple(index[point] for point in line) for line in self.lines),
            (left, right) if left or right else None,
            tuple(
                (at, index[point.twin])
                for point, at in index.items()
                if point.twin and index[point.twin] > at
            ),
            tuple((round(p.position[0], 3), round(p.position[1], 3)) for p in self.points)
            if all(p.positioned for p in self.points)
            else (),
            tuple(point.key or keys[point] for point in self.points),
        )


def _spare_place(index: int) -> tuple[float, float]:
    return -0.9 + 0.2 * (index % 10), -0.8 + 0.2 * (index // 10)


def _in_eye_units(points: np.ndarray, scheme: Scheme) -> np.ndarray:
    if scheme.eyes and usable_eyes(eyes := scheme.eye_centres(points)):
        return as_pairs(EyeFrame.of(eyes).to_units(points))
    positions = as_complex(points)
    if np.isnan(positions).all():
        return points
    return as_pairs((positions - np.nanmean(positions)) * 0.85 / (np.nanstd(positions) or 1) + 0.5j)
