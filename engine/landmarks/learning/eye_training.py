"""Training the eye finder from faces whose eyes are known."""

from collections.abc import Iterator, Sequence

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from PIL import Image

from bayeslens.engine.images import check_image
from bayeslens.engine.jobs import parallel_map, single_blas_thread, stage
from bayeslens.engine.landmarks.geometry import EyeFrame, as_complex, as_pairs
from bayeslens.engine.landmarks.learning.eye_search import (
    COARSE,
    EYE,
    FINE,
    STRAIGHTENING_SPREADS,
    TILTS,
    Grid,
    ImagePyramid,
    at_cell,
    candidates,
    eye_error,
    eye_rows,
    straightened,
)
from bayeslens.engine.landmarks.learning.gradients import ORIENTATIONS
from bayeslens.engine.landmarks.learning.patches import Patch
from bayeslens.engine.landmarks.learning.ridge import fit_linear

_MAX_FACES, _MAX_BACKGROUNDS = 96, 12  # They bound the time.

# The settings below are empirical; the benchmark "eyes" measures them.
_VIEWS, _VIEWS_A_FACE = 400, (6, 40)
_BACKGROUND_WINDOWS = 3000
# How far views are shifted (in eye distances), and turned and scaled (in radians and log scale).
_COARSE_SHIFT, _COARSE_CHANGE = 0.06, 0.07
_FINE_SHIFT, _FINE_CHANGE = 0.015, 0.025
_EYE_SHIFT = 0.03
_BACKGROUND_ERROR, _MISTAKE_ERROR = 0.35, 0.25  # A window that is this far off is not the face.
_TEMPLATE_RIDGE, _REGRESSOR_RIDGE, _JUDGE_RIDGE = 0.3, 1.0, 3.0


def train(
    images: Sequence[ArrayLike], centres: np.ndarray, usable: np.ndarray, seed: int
) -> tuple[np.ndarray, ...]:
    """The weights of an `EyeFinder`, from the faces at the indices `usable`."""
    chosen = usable[np.linspace(0, len(usable) - 1, min(len(usable), _MAX_FACES)).astype(int)]
    repeats = int(np.clip(_VIEWS // len(chosen), *_VIEWS_A_FACE))
    with_background = set(chosen[:: -(-len(chosen) // _MAX_BACKGROUNDS)])

    def sample(at: int) -> _FaceSamples:
        random = np.random.default_rng([seed, at])
        return _FaceSamples(
            check_image(images[at]), EyeFrame.of(centres[at]), repeats, at in with_background, random
        )

    with single_blas_thread():
        with stage(0, 0.5, "Learning to find the eyes"):
            samples = parallel_map(sample, chosen)
        with stage(0.5, 1, "Learning to find the eyes"):
            return _fit(samples, np.random.default_rng(seed))


class _FaceSamples:
    """What one face teaches: views of it from frames that are a little or far off."""

    def __init__(
        self,
        image: np.ndarray,
        frame: EyeFrame,
        repeats: int,
        with_background: bool,
        random: np.random.Generator,
    ):
        def jitter(spread: float, count: int = repeats) -> np.ndarray:
            return as_complex(random.normal(0, spread, (count, 2)))

        def views(grid: Grid, shifts: np.ndarray, changes: np.ndarray) -> np.ndarray:
            """From frames that `moved(shift, exp(change))` takes to the true one."""
            patch = close.reduced(abs(frame.span) / grid.resolution)
            starts = [frame.moved(0, np.exp(-c)).moved(-s, 1) for s, c in zip(shifts, changes, strict=True)]
            return np.array([grid.describe(patch, start) for start in starts])

        close = Patch.of(image, abs(frame.span) / EYE.resolution, frame.centre, 3 * abs(frame.span))
        few = repeats // 2
        self.frame = frame
        self.tilted = [
            views(COARSE, jitter(_COARSE_SHIFT, few), jitter(_COARSE_CHANGE, few) + np.log(tilt))
            for tilt in TILTS
        ]
        self.upright = views(FINE, jitter(_FINE_SHIFT, few), jitter(_FINE_CHANGE, few))
        self.displaced = []
        for spread in STRAIGHTENING_SPREADS:
            shifts, changes = jitter(spread), jitter(spread)
            moves = np.column_stack([as_pairs(shifts), as_pairs(changes)])
            self.displaced.append((views(FINE, shifts, changes), moves))
        offsets = jitter(_EYE_SHIFT, 2 * repeats).reshape(-1, 2)
        self.eye_rows = np.vstack([eye_rows(close, frame, pair) for pair in offsets])
        self.eye_moves = as_pairs(-offsets.ravel())
        self.pyramid = ImagePyramid(image) if with_background else None
        self.levels = list(self.pyramid.levels()) if self.pyramid else []


def _clutter(random: np.random.Generator) -> np.ndarray:
    """Overlapping boxes and blobs: a background to reject, for training faces that come without one."""
    noise = Image.fromarray(random.random((24, 24), np.float32)).resize((256, 256), Image.Resampling.BICUBIC)
    canvas = np.array(noise)
    canvas[:128] = canvas[:128] > 0.5
    for x, y, width, height in random.integers((0, 0, 2, 2), (256, 256, 50, 50), (60, 4)):
        canvas[y : y + height, x : x + width] = random.random()
    return canvas


def _background(
    levels: list[tuple[EyeFrame, np.ndarray]], face: EyeFrame | None, count: int, random: np.random.Generator
) -> Iterator[np.ndarray]:
    """Windows that do not hold the face."""
    for first, cells in levels:
        windows = sliding_window_view(cells, (COARSE.rows, COARSE.columns, ORIENTATIONS))
        places = random.integers(0, windows.shape[:2], (count // len(levels) + 1, 2)).tolist()
        for row, column in places:
            if face is None or eye_error(at_cell(first, row, column), face) > _BACKGROUND_ERROR:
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


def _fit(samples: list[_FaceSamples], random: np.random.Generator) -> tuple[np.ndarray, ...]:
    def straightener(step: int) -> np.ndarray:
        rows, moves = (
            np.vstack(part) for part in zip(*(one.displaced[step] for one in samples), strict=True)
        )
        return fit_linear(
            np.vstack([rows, FINE.mirrored(rows)]),
            np.vstack([moves, moves * (-1, 1, 1, -1)]),
            _REGRESSOR_RIDGE,
        )

    straighteners = np.array(parallel_map(straightener, range(len(STRAIGHTENING_SPREADS))))
    placer = fit_linear(
        np.vstack([one.eye_rows for one in samples]),
        np.vstack([one.eye_moves for one in samples]),
        _REGRESSOR_RIDGE,
    )

    clutter = ImagePyramid(_clutter(random))
    pyramids = [(one.pyramid, one.levels, one.frame) for one in samples if one.pyramid] + [
        (clutter, list(clutter.levels()), None)
    ]
    background = [
        row
        for _, levels, face in pyramids
        for row in _background(levels, face, _BACKGROUND_WINDOWS // len(pyramids), random)
    ]
    tilted = [np.vstack([one.tilted[at] for one in samples]) for at in range(len(TILTS))]
    classes = [np.vstack([tilted[at], COARSE.mirrored(tilted[twin])]) for at, twin in enumerate((0, 2, 1))]
    templates = _separate(COARSE, classes, np.array(background), _TEMPLATE_RIDGE)

    def false_faces(entry: tuple) -> list[np.ndarray]:
        pyramid, levels, face = entry
        frames = candidates(levels, templates)
        frames += [straightened(pyramid, frame, straighteners) for frame in frames]
        return [
            pyramid.describe(frame, FINE)
            for frame in frames
            if face is None or eye_error(frame, face) > _MISTAKE_ERROR
        ]

    mistakes = np.array([row for rows in parallel_map(false_faces, pyramids) for row in rows])
    upright = np.vstack([one.upright for one in samples])
    judge = _separate(FINE, [np.vstack([upright, FINE.mirrored(upright)])], mistakes, _JUDGE_RIDGE)
    return templates, straighteners, judge, placer
