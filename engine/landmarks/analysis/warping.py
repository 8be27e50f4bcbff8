"""Cutting a picture out of a photo, rigidly or through a mesh of triangles, without aliasing.

Positions are complex, in pixels. Pixels are H×W×C in their own units, and come back as float32.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial import Delaunay

from bayeslens.engine.jobs import thread_count
from bayeslens.engine.landmarks.analysis import sampling
from bayeslens.engine.landmarks.analysis.eye_places import Size
from bayeslens.engine.landmarks.analysis.framing import Placement
from bayeslens.engine.landmarks.geometry import as_complex, as_pairs
from bayeslens.engine.simd import LANES

_KERNEL_TYPES = (np.uint8, np.uint16, np.float32)  # Each costs a compilation, so the rest become float32.
_LEAST_SHRINKING = (
    1.1  # Below this only the finest tenth of the spectrum can alias, where photos hold little.
)
_STRETCH = (
    1.25  # A cubic as wide as the step still passes some detail beyond Nyquist; a quarter wider does not.
)
_PIXELS_AT_ONCE = 32 << 20  # Each takes some 50 bytes on its way.
_ANCHORS_A_SIDE = 4
_ANCHOR_GAP = 0.25  # Of the extent of the points and the picture. The warp fades out over this distance.
_LEAST_AREA = 1e-6  # Twice that of a triangle, in pixels. A thinner one covers none.


@dataclass(frozen=True, eq=False)
class Warp:
    """Pixel (x, y) of a picture shows the position m₀ + x m₁ + y m₂, for m = maps[owners[y, x]]."""

    owners: np.ndarray
    maps: np.ndarray

    @classmethod
    def rigid(cls, placement: Placement, size: Size) -> "Warp":
        factor = placement.factor
        return cls(np.zeros(size, np.int32), np.array([[placement.offset, factor, 1j * factor]], complex))


class Window:
    """The part of a photo round some positions, with the detail removed that a step of that length would alias."""

    def __init__(self, pixels: np.ndarray, positions: np.ndarray, step: float) -> None:
        height, width, channels = np.atleast_3d(pixels).shape
        photo = np.ascontiguousarray(pixels, pixels.dtype if pixels.dtype in _KERNEL_TYPES else np.float32)
        self._across, self._down = _Axis(positions.real, width, step), _Axis(positions.imag, height, step)
        columns, rows = self._across.taps, self._down.taps
        self._shape = len(rows), len(columns), channels
        self._values = _with_spare(math.prod(self._shape))
        used = photo[rows[0, 0] : rows[-1, -1] + 1, columns[0, 0] : columns[-1, -1] + 1]
        self._range = float(used.min()), float(used.max())  # A cubic overshoots, and must not pass these.
        photo = photo.reshape(height, -1)
        if rows.shape[1] == columns.shape[1] == 1:
            sampling.copy(photo, channels, rows.ravel(), columns.ravel(), self._values)
        else:
            line, down, across = _with_spare(used[0].size), self._down.weights, self._across.weights
            sampling.thin(photo, channels, rows, down, columns, across, line, self._values)

    def sample(self, warp: Warp, gain: float = 1.0) -> tuple[np.ndarray, np.ndarray]:
        """The H×W×C picture times `gain`, and H×W booleans that are false where it repeats the photo's edge."""
        across, down, size = self._across, self._down, warp.owners.shape
        maps = warp.maps - (complex(across.start, down.start), 0, 0)
        maps = maps.real / across.spacing + 1j * maps.imag / down.spacing
        values, inside = _with_spare(math.prod(size) * self._shape[2]), np.empty(size, bool)
        limits = np.array([self._range, across.edges, down.edges])
        sampling.sample(self._values, self._shape, warp.owners, maps, limits, gain, values, inside)
        return values[:-LANES].reshape(*size, -1), inside


def threads_for(size: Size) -> int:
    """How many pictures of this size to work on at once."""
    return max(1, min(thread_count(), _PIXELS_AT_ONCE // math.prod(size)))


def corners_of(size: Size) -> np.ndarray:
    """The centres of a picture's four corner pixels, in order round it."""
    return np.array([0, 1, 1, 0]) * (size[1] - 1) + 1j * np.array([0, 0, 1, 1]) * (size[0] - 1)


def cut_out(pixels: np.ndarray, placement: Placement, size: Size) -> tuple[np.ndarray, np.ndarray]:
    """`Window.sample` for a picture that is only moved, turned and scaled."""
    window = Window(pixels, placement.to_photo(corners_of(size)), abs(placement.factor))
    return window.sample(Warp.rigid(placement, size))


class Mesh:
    """Triangles between K points in a picture and a ring of anchors round it, which stay where they are."""

    def __init__(self, shape: np.ndarray, size: Size) -> None:
        self.size = size
        pairs = as_pairs(np.r_[shape, corners_of(size)])
        gap = _ANCHOR_GAP * np.ptp(pairs, axis=0).max()
        (left, top), (right, bottom) = pairs.min(axis=0) - gap, pairs.max(axis=0) + gap
        ring = np.array([left, right, right, left]) + 1j * np.array([top, top, bottom, bottom])
        self._anchors = np.linspace(ring, np.roll(ring, -1), _ANCHORS_A_SIDE, endpoint=False).ravel()
        self._triangles = Delaunay(as_pairs(np.r_[shape, self._anchors])).simplices

    def corners(self, shape: np.ndarray) -> np.ndarray:
        """T×3: the triangles, with the K points at these positions."""
        return np.r_[shape, self._anchors][self._triangles]


class Target:
    """A mesh with its points in the places to which faces are warped."""

    def __init__(self, mesh: Mesh, shape: np.ndarray) -> None:
        corners = mesh.corners(shape)
        sides = corners[:, 1:] - corners[:, :1]
        pairs = as_pairs(corners)
        seen = (pairs.max(axis=1) >= 0).all(axis=1) & (pairs.min(axis=1) <= mesh.size[::-1]).all(axis=1)
        self._mesh = mesh
        self._used = seen & (np.abs((sides[:, 0].conj() * sides[:, 1]).imag) > _LEAST_AREA)
        self._owners = np.zeros(mesh.size, np.int32)
        sampling.paint_triangles(corners[self._used], self._owners)
        pairs = np.clip(pairs[self._used], 0, np.subtract(mesh.size[::-1], 1))
        (left, top), (right, bottom) = pairs.min(axis=1).T, pairs.max(axis=1).T
        self._boxes = np.array(
            [np.ones((4, len(pairs))), [left, right, right, left], [top, top, bottom, bottom]]
        )
        self._solvers = np.linalg.inv(np.insert(as_pairs(corners[self._used]), 0, 1, axis=2))

    def sources(self, shape: np.ndarray, placement: Placement) -> np.ndarray:
        """The corners of the triangles in a photo, for a face whose points, once aligned, lie at `shape`."""
        return placement.to_photo(self._mesh.corners(shape)[self._used])

    def warp(self, sources: np.ndarray) -> Warp:
        return Warp(self._owners, np.einsum("tij,tj->ti", self._solvers, sources))

    def reach(self, sources: np.ndarray) -> np.ndarray:
        """Positions in the photo round all that the picture shows of it, since the outer triangles reach far beyond."""
        boxes, corners = (
            as_pairs(np.einsum("ti,ict->tc", self.warp(sources).maps, self._boxes)),
            as_pairs(sources),
        )
        low, high = (
            np.maximum(boxes.min(axis=1), corners.min(axis=1)),
            np.minimum(boxes.max(axis=1), corners.max(axis=1)),
        )
        return as_complex([low.min(axis=0), high.max(axis=0)])


class _Axis:
    """Where a window's samples lie along one axis of the photo, and the pixels and weights that make each."""

    def __init__(self, wanted: np.ndarray, length: int, step: float) -> None:
        step = min(step, length)
        low, high = np.clip([wanted.min(), wanted.max()], 0, length - 1)
        # Half the final spacing keeps the turn that follows from aliasing what the low-pass let through.
        self.spacing = max(step / 2, 1.0)
        self.start = math.floor(low) - self.spacing
        places = self.start + self.spacing * np.arange(math.ceil((high - self.start) / self.spacing) + 3)
        #: Where the photo ends, in the window's samples.
        self.edges = (np.array([-0.5, length - 0.5]) - self.start) / self.spacing
        stretch = 1 + _STRETCH * (step - 1)
        reach = math.ceil(2 * stretch) if step >= _LEAST_SHRINKING else 0
        places = np.clip(places, 0, length - 1)[:, None]
        taps = np.floor(places).astype(np.int64) + np.arange(min(1 - reach, 0), reach + 1)
        weights = _cubic(np.abs(taps - places) / stretch) if reach else np.ones(taps.shape)
        self.taps = np.clip(taps, 0, length - 1)
        self.weights = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _cubic(distance: np.ndarray) -> np.ndarray:
    near, far = (1.5 * distance - 2.5) * distance**2 + 1, -0.5 * (distance - 1) * (distance - 2) ** 2
    return np.where(distance < 1, near, np.where(distance < 2, far, 0))


def _with_spare(count: int) -> np.ndarray:
    values = np.empty(count + LANES, np.float32)
    values[count:] = 0
    return values
