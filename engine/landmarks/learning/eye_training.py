"""Training the eye finder from faces whose eyes are known."""

from collections.abc import Iterator, Sequence

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from PIL import Image

from bayeslens.engine.images import check_image
from bayeslens.engine.jobs import parallel_map, single_blas_thread, stage
from bayeslens.engine.landmarks.learning import features
from bayeslens.engine.landmarks.learning.eye_search import (
    COARSE,
    EYE,
    FINE,
    STRAYS,
    TILTS,
    Grid,
    Scene,
    at_cell,
    candidates,
    eye_rows,
    gap,
    straightened,
)
from bayeslens.engine.landmarks.learning.features import (
    ORIENTATIONS,
    Frame,
    Patch,
    fit_ridge,
)

_MAX_FACES, _MAX_SCENES = 96, 12


def train(
    images: Sequence[ArrayLike], centres: np.ndarray, usable: np.ndarray, seed: int
) -> tuple[np.ndarray, ...]:
    """The weights of an `EyeFinder`, from the faces at the indices `usable`."""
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

        def views(grid: Grid, shifts: np.ndarray, changes: np.ndarray) -> np.ndarray:
            """From frames that `moved(shift, exp(change))` takes to the true one."""
            patch = close.reduced(abs(frame.span) / grid.resolution)
            starts = [frame.moved(0, np.exp(-c)).moved(-s, 1) for s, c in zip(shifts, changes, strict=True)]
            return np.array([grid.describe(patch, start) for start in starts])

        close = Patch.of(image, abs(frame.span) / EYE.resolution, frame.centre, 3 * abs(frame.span))
        few = repeats // 2
        self.frame = frame
        self.tilted = [views(COARSE, jitter(0.06, few), jitter(0.07, few) + np.log(tilt)) for tilt in TILTS]
        self.upright = views(FINE, jitter(0.015, few), jitter(0.025, few))
        self.astray = []
        for stray in STRAYS:
            shifts, changes = jitter(stray), jitter(stray)
            moves = np.column_stack([features.as_pairs(shifts), features.as_pairs(changes)])
            self.astray.append((views(FINE, shifts, changes), moves))
        offsets = jitter(0.03, 2 * repeats).reshape(-1, 2)
        self.eye_rows = np.vstack([eye_rows(close, frame, pair) for pair in offsets])
        self.eye_moves = features.as_pairs(-offsets.ravel())
        self.scene = Scene(image) if scenic else None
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
        windows = sliding_window_view(cells, (COARSE.rows, COARSE.columns, ORIENTATIONS))
        places = random.integers(0, windows.shape[:2], (count // len(levels) + 1, 2)).tolist()
        for row, column in places:
            if face is None or gap(at_cell(first, row, column), face) > 0.35:
                yield windows[row, column].ravel()


def _separate(grid: Grid, classes: Sequence[np.ndarray], others: np.ndarray, strength: float) -> np.ndarray:
    """For each class, Fisher's direction against `others`, scaled to score 1 on the class and 0 on them."""
    rest = others.mean(axis=0)
    centred = np.vstack([others - rest, *(rows - rows.mean(axis=0) for rows in classes)])
    scatter = centred.T @ centred
    scatter = scatter + grid.mirrored(grid.mirrored(scatter).T)
    scatter.flat[:: len(scatter) + 1] += strength * np.trace(scatter) / len(scatter) + 1e-3
    rest = (rest + grid.mirrored(rest)) / 2
    gaps = np.array([rows.mean(axis=0) - rest for rows in classes]).T
    weights = scipy.linalg.solve(scatter, gaps, assume_a="pos", check_finite=False)
    weights /= (weights * gaps).sum(axis=0) + 1e-9
    return np.vstack([weights, -rest @ weights]).astype(np.float32)


def _fit(lessons: list[_Lesson], random: np.random.Generator) -> tuple[np.ndarray, ...]:
    def straightener(step: int) -> np.ndarray:
        rows, moves = (
            np.vstack(part) for part in zip(*(lesson.astray[step] for lesson in lessons), strict=True)
        )
        return fit_ridge(
            np.vstack([rows, FINE.mirrored(rows)]), np.vstack([moves, moves * (-1, 1, 1, -1)]), 1.0
        )

    straighteners = np.array(parallel_map(straightener, range(len(STRAYS))))
    placer = fit_ridge(
        np.vstack([le.eye_rows for le in lessons]), np.vstack([le.eye_moves for le in lessons]), 1.0
    )

    clutter = Scene(_clutter(random))
    scenes = [(le.scene, le.levels, le.frame) for le in lessons if le.scene] + [
        (clutter, list(clutter.levels()), None)
    ]
    background = [
        row for _, levels, face in scenes for row in _background(levels, face, 3000 // len(scenes), random)
    ]
    tilted = [np.vstack([lesson.tilted[at] for lesson in lessons]) for at in range(len(TILTS))]
    classes = [np.vstack([tilted[at], COARSE.mirrored(tilted[twin])]) for at, twin in enumerate((0, 2, 1))]
    templates = _separate(COARSE, classes, np.array(background), 0.3)

    def false_faces(entry: tuple) -> list[np.ndarray]:
        scene, levels, face = entry
        frames = candidates(levels, templates)
        frames += [straightened(scene, frame, straighteners) for frame in frames]
        return [scene.describe(frame, FINE) for frame in frames if face is None or gap(frame, face) > 0.25]

    mistakes = np.array([row for rows in parallel_map(false_faces, scenes) for row in rows])
    upright = np.vstack([lesson.upright for lesson in lessons])
    judge = _separate(FINE, [np.vstack([upright, FINE.mirrored(upright)])], mistakes, 3.0)
    return templates, straighteners, judge, placer
