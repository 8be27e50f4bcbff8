"""What the inverse sees of a face around each block of pixels, and how blocks are blended into a face."""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
import scipy

from bayeslens.engine.faces.alignment import DEFAULT_SIZE
from bayeslens.engine.faces.resampling import apply_separably, gaussian_blur
from bayeslens.engine.kernels import kernel

BLOCK = 8
_PATCH = 12
# Rings of ever coarser context: samples across, and half their spacing on a face of the default size.
_LEVEL_RINGS, _RAGGEDNESS_RINGS = ((7, 2), (5, 5), (5, 10)), ((5, 2), (3, 6))
_BUMPS = (10, 7)


@dataclass(frozen=True, eq=False)
class BlockPositions:
    """The face of each block, and its centre, which lies on even coordinates."""

    faces: np.ndarray
    rows: np.ndarray
    columns: np.ndarray

    @classmethod
    def at_random(cls, count: int, shape: tuple[int, ...], random: np.random.Generator) -> "BlockPositions":
        rows, columns = (2 * random.integers(side // 2 + 1, size=count) for side in shape[2:])
        return cls(random.integers(shape[0], size=count), rows, columns)

    @classmethod
    def covering(cls, face: int, size: tuple[int, ...], stride: int) -> "BlockPositions":
        rows, columns = (grid.ravel() for grid in np.mgrid[: size[0] + 1 : stride, : size[1] + 1 : stride])
        return cls(np.full_like(rows, face), rows, columns)

    def cut(self, planes: np.ndarray) -> np.ndarray:
        """The blocks' own pixels, one block a row."""
        out = np.empty((len(self.faces), planes.shape[1] * BLOCK**2), np.float32)
        _gather(planes, self.faces, self.rows, self.columns, BLOCK, 1, out, 0)
        return out

    def blend(self, pixels: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
        """C×H×W from the overlapping blocks of one face. Each fades towards its edges, so no seam shows."""
        fade = np.sin(np.pi * (np.arange(BLOCK) + 0.5) / BLOCK) ** 2
        sums = np.zeros((pixels.shape[1] // BLOCK**2 + 1, size[0] + BLOCK, size[1] + BLOCK), np.float32)
        _scatter(pixels, self.rows, self.columns, np.outer(fade, fade).astype(np.float32), sums)
        inner = sums[:, BLOCK // 2 : -BLOCK // 2, BLOCK // 2 : -BLOCK // 2]
        return inner[:-1] / inner[-1]


class BlockDescriber:
    """Describes blocks by the pixels near and far, the mean clean face there, the place, and the whole face."""

    def __init__(
        self, planes: np.ndarray, codes: np.ndarray, mean_face: np.ndarray, mirrored: np.ndarray
    ) -> None:
        self._planes, self._mirrored = planes, mirrored.astype(np.intp)
        # Light often comes from one side, so mirrored faces must not pass for plain ones.
        self._codes = np.c_[codes, 2.0 * mirrored - 1].astype(np.float32)
        self._mean_faces = np.stack([mean_face, mean_face[..., ::-1]])
        size = planes.shape[2:]
        scale = np.sqrt(np.prod(size) / np.prod(DEFAULT_SIZE))

        def context(source: np.ndarray, count: int, spacing: int) -> tuple[np.ndarray, int, int]:
            step = max(round(spacing * scale), 1)
            return apply_separably(source, *(_half_size_means(side, 2 * step) for side in size)), count, step

        self._contexts = [context(planes, *ring) for ring in _LEVEL_RINGS]
        # A ragged contour lies on a gentle slope of brightness and a clean one on a steep one.
        corners = np.empty((len(planes), 1, *size), np.float32)
        _corner_energy(planes, corners)
        for ring in _RAGGEDNESS_RINGS:
            energy, count, step = context(corners, *ring)
            self._contexts.append((1.5 * np.sqrt(np.abs(energy)), count, step))
        self._places = [_place_table(side, count) for side, count in zip(size, _BUMPS, strict=True)]

    def describe(self, blocks: BlockPositions) -> np.ndarray:
        faces, rows, columns = blocks.faces, blocks.rows, blocks.columns
        rest = np.hstack([self._codes[faces], self._places[0][rows], self._places[1][columns]])
        sources = [
            (self._planes, faces, rows, columns, _PATCH, 1),
            (self._mean_faces, self._mirrored[faces], rows, columns, BLOCK, 1),
            *(
                (coarse, faces, rows // 2, columns // 2, count, step)
                for coarse, count, step in self._contexts
            ),
        ]
        starts = np.cumsum([0] + [source[0].shape[1] * source[4] ** 2 for source in sources])
        out = np.empty((len(faces), starts[-1] + rest.shape[1]), np.float32)
        for source, start in zip(sources, starts, strict=False):
            _gather(*source, out, start)
        out[:, starts[-1] :] = rest
        return out


def own_detail(features: np.ndarray, channels: int) -> np.ndarray:
    """From described blocks, the fine detail of their own pixels: N×C×8×8."""
    patches = features[:, : channels * _PATCH**2].reshape(-1, _PATCH**2)
    return (patches @ _high_pass()).reshape(-1, channels, BLOCK, BLOCK)


@cache
def _high_pass() -> np.ndarray:
    impulses = np.eye(_PATCH**2, dtype=np.float32).reshape(-1, _PATCH, _PATCH)
    inner = slice((_PATCH - BLOCK) // 2, (_PATCH + BLOCK) // 2)
    return (impulses - gaussian_blur(impulses, 2.0))[:, inner, inner].reshape(_PATCH**2, -1)


@lru_cache(32)
def _half_size_means(length: int, width: int) -> np.ndarray:
    return scipy.ndimage.uniform_filter1d(np.eye(length, dtype=np.float32), width, axis=0, mode="nearest")[
        ::2
    ].copy()


def _place_table(length: int, count: int) -> np.ndarray:
    """For each coordinate: overlapping bumps along the axis, and its phase in JPEG's blocks."""
    at = np.arange(length + 1)[:, None]
    distance = (at - np.linspace(0, length, count)) / (0.6 * length / (count - 1))
    bumps = 2 * np.exp(-0.5 * np.minimum(distance**2, 30))
    return np.hstack([bumps, 0.5 * np.cos(at * np.pi / 4 - (0, np.pi / 2))]).astype(np.float32)


@kernel
def _corner_energy(planes: np.ndarray, out: np.ndarray) -> None:
    """The squared second difference across of the second difference down, as a mean over the channels."""
    count, channels, height, width = planes.shape
    out[:] = 0
    bends = np.empty(width, np.float32)
    for face in range(count):
        for channel in range(channels):
            plane = planes[face, channel]
            for i in range(1, height - 1):
                for j in range(width):
                    bends[j] = plane[i, j] - (plane[i - 1, j] + plane[i + 1, j]) / 2
                for j in range(1, width - 1):
                    out[face, 0, i, j] += (bends[j] - (bends[j - 1] + bends[j + 1]) / 2) ** 2 / channels


@kernel
def _gather(
    planes: np.ndarray,
    faces: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    count: int,
    step: int,
    out: np.ndarray,
    start: int,
) -> None:
    """Copy count×count samples, `step` apart, from around each centre into `out` from column `start`."""
    _, channels, height, width = planes.shape
    reach = count // 2 * step
    for block in range(len(faces)):
        line, at, left = out[block], start, columns[block] - reach
        inside = left >= 0 and left + count * step <= width
        for channel in range(channels):
            for i in range(count):
                pixels = planes[
                    faces[block], channel, min(max(rows[block] - reach + i * step, 0), height - 1)
                ]
                # Unsigned indices spare the test for negative ones.
                if inside:
                    for j in range(count):
                        line[np.uint64(at + j)] = pixels[np.uint64(left + j * step)]
                else:
                    for j in range(count):
                        line[at + j] = pixels[min(max(left + j * step, 0), width - 1)]
                at += count


@kernel
def _scatter(
    pixels: np.ndarray, rows: np.ndarray, columns: np.ndarray, fade: np.ndarray, sums: np.ndarray
) -> None:
    """Add faded blocks into padded planes; the last plane collects the weights."""
    channels = len(sums) - 1
    for block in range(len(rows)):
        for i in range(BLOCK):
            for j in range(BLOCK):
                row, column = rows[block] + i, columns[block] + j
                sums[channels, row, column] += fade[i, j]
                for channel in range(channels):
                    sums[channel, row, column] += (
                        fade[i, j] * pixels[block, (channel * BLOCK + i) * BLOCK + j]
                    )
