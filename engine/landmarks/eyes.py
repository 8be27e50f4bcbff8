"""Finding the eyes of faces like those it was trained on, degraded or not, anywhere in an image.

A linear template scans the image at every size and three tilts. The best places are straightened by regression
and judged again; the winner's eyes are then placed one by one.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from PIL import Image

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import check_image
from bayeslens.engine.jobs import checkpoint, parallel_map, single_blas_thread, stage
from bayeslens.engine.kernels import kernel
from bayeslens.engine.landmarks import features
from bayeslens.engine.landmarks.features import (
    ORIENTATIONS,
    Frame,
    Patch,
    apply_ridge,
    fit_ridge,
    usable_eyes,
)

DOUBTFUL = 0.45  # A score below this is probably no face.
SMALLEST_FACE = 1 / 40  # The eye distance, as a share of the image's longer side.

_CELL = 4
_TILTS = np.exp(1j * np.radians([0, -20, 20]))
_SCALE_STEP = 2 ** (1 / 3)
_CANDIDATES = 12
_MAX_FACES, _MAX_SCENES = 96, 12
_STRAYS = (0.13, 0.05)  # Of the samples that each straightening step learns from, in eye distances.


@dataclass(frozen=True)
class _Grid:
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

    def describe(self, patch: Patch, frame: Frame) -> np.ndarray:
        shape = ((self.rows + 1) * _CELL + 1, (self.columns + 1) * _CELL + 1)
        view = patch.view(frame, self.corner - (1 + 1j) * _CELL / self.resolution, self.resolution, shape)
        return _cells(view)[1:-1, 1:-1].ravel()

    def mirrored(self, rows: np.ndarray) -> np.ndarray:
        return rows[..., features.mirrored_order(self.rows, self.columns)]


_COARSE, _FINE, _EYE = _Grid(16, 9, 8, -0.55), _Grid(22, 11, 10, -0.45), _Grid(52, 6, 8, -0.19)


def _cells(view: np.ndarray) -> np.ndarray:
    return _even_contrast(features.pooled(features.orientations(view), 1.9, _CELL))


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
            total = np.float32(0.1)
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


class _Scene:
    """An image at every size at which it could hold a face."""

    def __init__(self, image: np.ndarray) -> None:
        height, width = image.shape[:2]
        span = max(12.0, SMALLEST_FACE * max(height, width))
        self._base = Patch.of(image, span / _COARSE.resolution)
        self._octaves = {self._base.step: self._base}
        self.spans = [span]
        while self.spans[-1] * _SCALE_STEP < 0.75 * min(height, width):
            self.spans.append(self.spans[-1] * _SCALE_STEP)
        self._size = complex(width, height)

    def patch(self, span: float, grid: _Grid) -> Patch:
        """The image reduced about as far as the grid needs for a face of this size."""
        factor = int(max(1, span / grid.resolution / self._base.step))
        step = factor * self._base.step
        if step not in self._octaves:
            reduced = Patch.of(self._base.pixels, factor)
            origin = self._base.origin + reduced.origin * self._base.step
            self._octaves[step] = Patch(reduced.pixels, origin, reduced.step * self._base.step)
        return self._octaves[step]

    def describe(self, frame: Frame, grid: _Grid) -> np.ndarray:
        return grid.describe(self.patch(abs(frame.span), grid), frame)

    def levels(self) -> Iterator[tuple[Frame, np.ndarray]]:
        """Cells at each size, with the frame of the window at their first place. Faces may overhang the edges."""
        for span in self.spans:
            checkpoint()
            extent = self._size / span * _COARSE.resolution
            shape = (
                max(int(extent.imag) + 16, 4 * _COARSE.rows),
                max(int(extent.real) + 16, 4 * _COARSE.columns),
            )
            corner = -0.5 - 0.5j
            view = self.patch(span, _COARSE).view(Frame(0, span), corner, _COARSE.resolution, shape)
            yield Frame((corner - _COARSE.corner) * span, span), _cells(view)


def _at_cell(first: Frame, row: int, column: int, tilt: complex = 1) -> Frame:
    return first.moved(complex(column, row) * _CELL / _COARSE.resolution, tilt)


def _gap(first: Frame, second: Frame) -> float:
    """How far the worse eye is from where the second frame has it, in eye distances."""
    shift, change = first.centre - second.centre, (first.span - second.span) / 2
    return max(abs(shift + change), abs(shift - change)) / abs(second.span)


def _candidates(levels: Sequence[tuple[Frame, np.ndarray]], templates: np.ndarray) -> list[Frame]:
    found = []
    kernels = np.ascontiguousarray(templates[:-1].T).reshape(len(_TILTS), _COARSE.rows, -1)
    for first, cells in levels:
        scores = _correlate(cells, kernels) + templates[-1, :, None, None]
        flat, count = scores.ravel(), min(scores.size, 2 * _CANDIDATES)
        for at in np.argpartition(flat, -count)[-count:]:
            found.append((float(flat[at]), first, at, scores.shape))
    frames: list[Frame] = []
    for _, first, at, shape in sorted(found, key=lambda entry: -entry[0]):
        tilt, row, column = np.unravel_index(at, shape)
        frame = _at_cell(first, int(row), int(column), _TILTS[tilt])
        if all(_gap(frame, other) > 0.3 for other in frames):
            frames.append(frame)
            if len(frames) == _CANDIDATES:
                break
    return frames


def _straightened(scene: _Scene, frame: Frame, steps: np.ndarray) -> Frame:
    for weights in steps[[0, 0, 1, 1]]:
        x, y, scale, turn = np.clip(apply_ridge(weights, scene.describe(frame, _FINE)), -0.4, 0.4).tolist()
        frame = frame.moved(complex(x, y), np.exp(complex(scale, turn)))
    return frame


def _eye_rows(patch: Patch, frame: Frame, offsets: np.ndarray) -> np.ndarray:
    """Both eyes, each seen as the image-left one, from these complex offsets."""
    left = _EYE.describe(patch, frame.moved(-0.5 + offsets[0], 1))
    return np.stack([left, _EYE.mirrored(_EYE.describe(patch, frame.moved(0.5 - offsets[1].conjugate(), 1)))])


def _close_patch(image: np.ndarray, frame: Frame) -> Patch:
    return Patch.of(image, abs(frame.span) / _EYE.resolution, frame.centre, 1.5 * abs(frame.span))


@dataclass(frozen=True)
class EyeFinder:
    """Made by `fit_eye_finder`. Each part is a set of linear weights."""

    templates: np.ndarray
    straighteners: np.ndarray
    judge: np.ndarray
    placer: np.ndarray

    def find(self, image: ArrayLike) -> np.ndarray:
        """The 2×2 eye centres of the likeliest face, image-left first."""
        return self.search(image)[0]

    def search(self, image: ArrayLike, avoid: Sequence[np.ndarray] = ()) -> tuple[np.ndarray, float]:
        """The eye centres and a score: near 1 for a face like those learned, under `DOUBTFUL` for none.

        `avoid` holds the eye centres of faces that are known already.
        """
        pixels = check_image(image)
        scene = _Scene(pixels)
        frames = [
            _straightened(scene, f, self.straighteners)
            for f in _candidates(list(scene.levels()), self.templates)
        ]
        scores = apply_ridge(self.judge, np.array([scene.describe(frame, _FINE) for frame in frames]))[:, 0]
        for known in map(Frame.of, avoid):
            scores[[abs(frame.centre - known.centre) < abs(known.span) for frame in frames]] = -1
        frame = frames[scores.argmax()]
        patch, offsets = _close_patch(pixels, frame), np.zeros(2, complex)
        for _ in range(3):
            offsets += features.as_complex(
                np.clip(apply_ridge(self.placer, _eye_rows(patch, frame, offsets)), -0.1, 0.1)
            )
        return frame.to_pixels(np.array([-0.5 + offsets[0], 0.5 - offsets[1].conjugate()])), float(
            scores.max()
        )

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "EyeFinder":
        shapes = {
            "templates": (_COARSE.size + 1, len(_TILTS)),
            "straighteners": (len(_STRAYS), _FINE.size + 1, 4),
            "judge": (_FINE.size + 1, 1),
            "placer": (_EYE.size + 1, 2),
        }
        for name, shape in shapes.items():
            part = np.asarray(arrays.get(name, ()))
            if part.shape != shape or part.dtype.kind != "f" or not (np.abs(part) < 1e6).all():
                raise BayesLensError(f"The stored eye finder is damaged: its {name} are absent or malformed.")
        return cls(**{name: np.asarray(arrays[name], np.float32) for name in shapes})


def fit_eye_finder(images: Sequence[ArrayLike], eye_centres: ArrayLike, *, seed: int = 0) -> EyeFinder:
    """Learn from N images, whole photos or tight crops, and their N×2×2 eye centres, image-left first."""
    centres = np.asarray(eye_centres, float)
    if centres.shape != (len(images), 2, 2):
        raise BayesLensError(f"The eye centres of {len(images)} images must be N×2×2, not {centres.shape}.")
    usable = np.flatnonzero(usable_eyes(centres))
    if not len(usable):
        raise BayesLensError("No face has both eyes marked and apart, so there is nothing to learn from.")
    chosen = usable[np.linspace(0, len(usable) - 1, min(len(usable), _MAX_FACES)).astype(int)]
    repeats = int(np.clip(400 // len(chosen), 6, 40))
    scenic = set(chosen[:: -(-len(chosen) // _MAX_SCENES)])

    def study(at: int) -> _Lesson:
        random = np.random.default_rng([seed, at])
        return _Lesson(check_image(images[at]), Frame.of(centres[at]), repeats, at in scenic, random)

    with single_blas_thread():
        with stage(0, 0.5, "Learning to find the eyes"):
            lessons = parallel_map(study, chosen)
        with stage(0.5, 1, "Learning to find the eyes"):
            return _fit(lessons, np.random.default_rng(seed))


class _Lesson:
    """What one face teaches: views of it from frames that are a little or far off."""

    def __init__(
        self, image: np.ndarray, frame: Frame, repeats: int, scenic: bool, random: np.random.Generator
    ):
        def jitter(spread: float, count: int = repeats) -> np.ndarray:
            return features.as_complex(random.normal(0, spread, (count, 2)))

        def views(grid: _Grid, shifts: np.ndarray, changes: np.ndarray) -> np.ndarray:
            """From frames that `moved(shift, exp(change))` takes to the true one."""
            patch = Patch.of(close.pixels, abs(frame.span) / grid.resolution / close.step)
            patch = Patch(patch.pixels, close.origin + patch.origin * close.step, patch.step * close.step)
            starts = [frame.moved(0, np.exp(-c)).moved(-s, 1) for s, c in zip(shifts, changes, strict=True)]
            return np.array([grid.describe(patch, start) for start in starts])

        close = Patch.of(image, abs(frame.span) / _EYE.resolution, frame.centre, 3 * abs(frame.span))
        few = repeats // 2
        self.frame = frame
        self.tilted = [views(_COARSE, jitter(0.06, few), jitter(0.07, few) + np.log(tilt)) for tilt in _TILTS]
        self.upright = views(_FINE, jitter(0.015, few), jitter(0.025, few))
        self.astray = []
        for stray in _STRAYS:
            shifts, changes = jitter(stray), jitter(stray)
            moves = np.column_stack([features.as_pairs(shifts), features.as_pairs(changes)])
            self.astray.append((views(_FINE, shifts, changes), moves))
        offsets = jitter(0.03, 2 * repeats).reshape(-1, 2)
        frames = [frame] * len(offsets)
        self.eye_rows = np.vstack(
            [_eye_rows(close, f, pair) for f, pair in zip(frames, offsets, strict=True)]
        )
        self.eye_moves = features.as_pairs(-offsets.ravel())
        self.scene = _Scene(image) if scenic else None
        self.levels = list(self.scene.levels()) if self.scene else []


def _clutter(random: np.random.Generator) -> np.ndarray:
    """Overlapping boxes and blobs: a background to reject, for training faces that come without one."""
    noise = Image.fromarray(random.random((24, 24), np.float32)).resize((256, 256), Image.Resampling.BICUBIC)
    canvas = np.array(noise)
    canvas[:128] = canvas[:128] > 0.5
    for x, y, width, height in random.integers((0, 0, 2, 2), (256, 256, 50, 50), (60, 4)):
        canvas[y : y + height, x : x + width] = random.random()
    return canvas


def _background(
    levels: list[tuple[Frame, np.ndarray]], face: Frame | None, count: int, random: np.random.Generator
) -> Iterator[np.ndarray]:
    """Windows that do not hold the face."""
    for first, cells in levels:
        windows = sliding_window_view(cells, (_COARSE.rows, _COARSE.columns, ORIENTATIONS))
        places = random.integers(0, windows.shape[:2], (count // len(levels) + 1, 2)).tolist()
        for row, column in places:
            if face is None or _gap(_at_cell(first, row, column), face) > 0.35:
                yield windows[row, column].ravel()


def _separate(grid: _Grid, classes: Sequence[np.ndarray], others: np.ndarray, strength: float) -> np.ndarray:
    """For each class, Fisher's direction against `others`, scaled to score 1 on the class and 0 on them."""
    from scipy.linalg import solve

    rest = others.mean(axis=0)
    centred = np.vstack([others - rest, *(rows - rows.mean(axis=0) for rows in classes)])
    scatter = centred.T @ centred
    scatter = scatter + grid.mirrored(grid.mirrored(scatter).T)
    scatter.flat[:: len(scatter) + 1] += strength * np.trace(scatter) / len(scatter) + 1e-3
    rest = (rest + grid.mirrored(rest)) / 2
    gaps = np.array([rows.mean(axis=0) - rest for rows in classes]).T
    weights = solve(scatter, gaps, assume_a="pos", check_finite=False)
    weights /= (weights * gaps).sum(axis=0) + 1e-9
    return np.vstack([weights, -rest @ weights]).astype(np.float32)


def _fit(lessons: list[_Lesson], random: np.random.Generator) -> EyeFinder:
    def straightener(step: int) -> np.ndarray:
        rows, moves = (
            np.vstack(part) for part in zip(*(lesson.astray[step] for lesson in lessons), strict=True)
        )
        return fit_ridge(
            np.vstack([rows, _FINE.mirrored(rows)]), np.vstack([moves, moves * (-1, 1, 1, -1)]), 1.0
        )

    straighteners = np.array(parallel_map(straightener, range(len(_STRAYS))))
    placer = fit_ridge(
        np.vstack([le.eye_rows for le in lessons]), np.vstack([le.eye_moves for le in lessons]), 1.0
    )

    clutter = _Scene(_clutter(random))
    scenes = [(le.scene, le.levels, le.frame) for le in lessons if le.scene] + [
        (clutter, list(clutter.levels()), None)
    ]
    background = [
        row for _, levels, face in scenes for row in _background(levels, face, 3000 // len(scenes), random)
    ]
    tilted = [np.vstack([lesson.tilted[at] for lesson in lessons]) for at in range(len(_TILTS))]
    classes = [np.vstack([tilted[at], _COARSE.mirrored(tilted[twin])]) for at, twin in enumerate((0, 2, 1))]
    templates = _separate(_COARSE, classes, np.array(background), 0.3)

    def false_faces(entry: tuple) -> list[np.ndarray]:
        scene, levels, face = entry
        frames = _candidates(levels, templates)
        frames += [_straightened(scene, frame, straighteners) for frame in frames]
        return [scene.describe(frame, _FINE) for frame in frames if face is None or _gap(frame, face) > 0.25]

    mistakes = np.array([row for rows in parallel_map(false_faces, scenes) for row in rows])
    upright = np.vstack([lesson.upright for lesson in lessons])
    judge = _separate(_FINE, [np.vstack([upright, _FINE.mirrored(upright)])], mistakes, 3.0)
    return EyeFinder(templates, straighteners, judge, placer)
