"""The steps of a search for eyes, which both the finder and its training take."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bayeslens.engine.jobs import checkpoint
from bayeslens.engine.kernels import kernel
from bayeslens.engine.landmarks.geometry import EyeFrame
from bayeslens.engine.landmarks.learning import gradients
from bayeslens.engine.landmarks.learning.gradients import ORIENTATIONS
from bayeslens.engine.landmarks.learning.patches import Patch
from bayeslens.engine.landmarks.learning.ridge import apply_linear

SMALLEST_FACE = 1 / 40  # The eye distance, as a share of the image's longer side.

_LEAST_SPAN = 12.0  # Pixels between the eyes.
_LARGEST_FACE = 0.75  # The eye distance, as a share of the shorter side.

# The settings below and the three grids are empirical; the benchmark "eyes" measures them.
_CELL, _CELL_BLUR = 4, 1.9  # In pixels of a view.
TILTS = np.exp(1j * np.radians([0, -20, 20]))
_SCALE_STEP = 2 ** (1 / 3)
_CANDIDATES = 12
_SAME_PLACE = 0.3  # Candidates closer than this, in eye distances, are one.
STRAIGHTENING_SPREADS = (0.13, 0.05)  # Of the samples that each step learns from, in eye distances.
_LARGEST_STEP = 0.4  # Of one straightening, in eye distances, log scale and radians.
_CONTRAST_FLOOR = 0.1


@dataclass(frozen=True)
class Grid:
    """Cells over part of a face. `top` is the first row's place in eye units."""

    resolution: int
    rows: int
    columns: int
    top: float

    @property
    def size(self) -> int:
        return self.rows * self.columns * ORIENTATIONS

    @property
    def corner(self) -> complex:
        return complex(-(self.columns - 1) / 2 * _CELL / self.resolution, self.top)

    def describe(self, patch: Patch, frame: EyeFrame) -> np.ndarray:
        shape = ((self.rows + 1) * _CELL + 1, (self.columns + 1) * _CELL + 1)
        view = patch.view(frame, self.corner - (1 + 1j) * _CELL / self.resolution, self.resolution, shape)
        return _cells(view)[1:-1, 1:-1].ravel()

    def mirrored(self, rows: np.ndarray) -> np.ndarray:
        return rows[..., gradients.mirrored_order(self.rows, self.columns)]


COARSE, FINE, EYE = Grid(16, 9, 8, -0.55), Grid(22, 11, 10, -0.45), Grid(52, 6, 8, -0.19)


def _cells(view: np.ndarray) -> np.ndarray:
    return _even_contrast(gradients.pooled(gradients.orientations(view), _CELL_BLUR, _CELL))


@kernel
def _even_contrast(cells: np.ndarray) -> np.ndarray:
    """Divide each cell by the strength of the gradients in and round it."""
    height, width, _ = cells.shape
    energy = np.zeros((height + 2, width + 2), np.float32)
    for y in range(height):
        for x in range(width):
            for channel in range(ORIENTATIONS):
                energy[y + 1, x + 1] += cells[y, x, channel] ** 2
    for y in range(height):
        for x in range(width):
            total = np.float32(_CONTRAST_FLOOR)
            for row in range(3):
                total += energy[y + row, x] + energy[y + row, x + 1] + energy[y + row, x + 2]
            for channel in range(ORIENTATIONS):
                cells[y, x, channel] *= 3 / np.sqrt(total)
    return cells


@kernel
def _correlate(cells: np.ndarray, templates: np.ndarray) -> np.ndarray:
    """Each of T×rows×(columns·8) templates at every place."""
    count, rows, length = templates.shape
    lines = cells.reshape(len(cells), -1)
    scores = np.zeros((count, len(cells) - rows + 1, cells.shape[1] - length // ORIENTATIONS + 1), np.float32)
    for template in range(count):
        for y in range(scores.shape[1]):
            for row in range(rows):
                line, weights = lines[y + row], templates[template, row]
                for x in range(scores.shape[2]):
                    total = np.float32(0)
                    for at in range(length):
                        total += line[np.uint64(x * ORIENTATIONS + at)] * weights[at]
                    scores[template, y, x] += total
    return scores


class ImagePyramid:
    """An image at every size at which it could hold a face."""

    def __init__(self, image: np.ndarray) -> None:
        height, width = image.shape[:2]
        span = max(_LEAST_SPAN, SMALLEST_FACE * max(height, width))
        self._base = Patch.of(image, span / COARSE.resolution)
        self._octaves = {self._base.step: self._base}
        self.spans = [span]
        while self.spans[-1] * _SCALE_STEP < _LARGEST_FACE * min(height, width):
            self.spans.append(self.spans[-1] * _SCALE_STEP)
        self._size = complex(width, height)

    def patch(self, span: float, grid: Grid) -> Patch:
        """The image reduced about as far as the grid needs for a face of this size."""
        factor = int(max(1, span / grid.resolution / self._base.step))
        step = factor * self._base.step
        if step not in self._octaves:
            self._octaves[step] = self._base.reduced(step)
        return self._octaves[step]

    def describe(self, frame: EyeFrame, grid: Grid) -> np.ndarray:
        return grid.describe(self.patch(abs(frame.span), grid), frame)

    def levels(self) -> Iterator[tuple[EyeFrame, np.ndarray]]:
        """Cells at each size, with the frame of the window at their first place. Faces may overhang the edges."""
        for span in self.spans:
            checkpoint()
            extent = self._size / span * COARSE.resolution
            shape = (
                max(int(extent.imag) + COARSE.resolution, _CELL * COARSE.rows),
                max(int(extent.real) + COARSE.resolution, _CELL * COARSE.columns),
            )
            corner = -0.5 - 0.5j
            view = self.patch(span, COARSE).view(EyeFrame(0, span), corner, COARSE.resolution, shape)
            yield EyeFrame((corner - COARSE.corner) * span, span), _cells(view)


def at_cell(first: EyeFrame, row: int, column: int, tilt: complex = 1) -> EyeFrame:
    return first.moved(complex(column, row) * _CELL / COARSE.resolution, tilt)


def eye_error(first: EyeFrame, second: EyeFrame) -> float:
    """How far the worse eye is from where the second frame has it, in eye distances."""
    shift, change = first.centre - second.centre, (first.span - second.span) / 2
    return max(abs(shift + change), abs(shift - change)) / abs(second.span)


def candidates(levels: Sequence[tuple[EyeFrame, np.ndarray]], templates: np.ndarray) -> list[EyeFrame]:
    """The places that the templates score highest, best first."""
    found = []
    kernels = np.ascontiguousarray(templates[:-1].T).reshape(len(TILTS), COARSE.rows, -1)
    for first, cells in levels:
        scores = _correlate(cells, kernels) + templates[-1, :, None, None]
        flat, count = scores.ravel(), min(scores.size, 2 * _CANDIDATES)
        for at in np.argpartition(flat, -count)[-count:]:
            found.append((float(flat[at]), first, at, scores.shape))
    frames: list[EyeFrame] = []
    for _, first, at, shape in sorted(found, key=lambda entry: -entry[0]):
        tilt, row, column = np.unravel_index(at, shape)
        frame = at_cell(first, int(row), int(column), complex(TILTS[tilt]))
        if all(eye_error(frame, other) > _SAME_PLACE for other in frames):
            frames.append(frame)
            if len(frames) == _CANDIDATES:
                break
    return frames


def straightened(pyramid: ImagePyramid, frame: EyeFrame, steps: np.ndarray) -> EyeFrame:
    """The frame, moved twice by each of the two regressors towards the face that is there."""
    for weights in steps[[0, 0, 1, 1]]:
        move = apply_linear(weights, pyramid.describe(frame, FINE))
        x, y, scale, turn = np.clip(move, -_LARGEST_STEP, _LARGEST_STEP).tolist()
        frame = frame.moved(complex(x, y), np.exp(complex(scale, turn)))
    return frame


def eye_rows(patch: Patch, frame: EyeFrame, offsets: np.ndarray) -> np.ndarray:
    """Both eyes, each seen as the image-left one, from these complex offsets."""
    left = EYE.describe(patch, frame.moved(-0.5 + offsets[0], 1))
    return np.stack([left, EYE.mirrored(EYE.describe(patch, frame.moved(0.5 - offsets[1].conjugate(), 1)))])


def close_patch(image: np.ndarray, frame: EyeFrame) -> Patch:
    return Patch.of(image, abs(frame.span) / EYE.resolution, frame.centre, 1.5 * abs(frame.span))
