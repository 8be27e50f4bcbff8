"""The two training sets, checked and brought to common units."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.faces.alignment import MAX_SIDE, rescale_points
from bayeslens.engine.faces.datasets.sets import MIN_PEOPLE
from bayeslens.engine.faces.regression.kernel import compact
from bayeslens.engine.faces.regression.minimax import MAX_EXAMPLES, Labels, group_numbers
from bayeslens.engine.faces.resampling import to_planes
from bayeslens.engine.landmarks.store.foreign import some

MAX_VALUES = 250_000_000
_WHITES = (1.0, 255.0, 1023.0, 4095.0, 16383.0, 65535.0)
_MIN_SIDE = 4


@dataclass(frozen=True, eq=False)
class Examples:
    """`planes` is N×C×H×W with `white` scaled to 255; `points` is N×K×2 on a clean face, with none missing."""

    planes: np.ndarray
    points: np.ndarray
    groups: np.ndarray
    white: float

    @property
    def rows(self) -> np.ndarray:
        return self.planes.reshape(len(self.planes), -1)

    @property
    def instruments(self) -> np.ndarray:
        return self.points.reshape(len(self.points), -1)

    @property
    def people(self) -> int:
        return int(self.groups.max()) + 1

    @cached_property
    def compact_rows(self) -> np.ndarray:
        return compact(self.rows)


def prepare_examples(
    clean: np.ndarray,
    clean_points: np.ndarray,
    degraded: np.ndarray,
    degraded_points: np.ndarray,
    clean_subjects: Labels | None,
    degraded_subjects: Labels | None,
) -> tuple[Examples, Examples]:
    x, y = checked_planes("clean", clean), checked_planes("degraded", degraded)
    x_groups, y_groups = (
        _checked_groups("clean", x, clean_subjects),
        _checked_groups("degraded", y, degraded_subjects),
    )
    if clean_subjects is not None and degraded_subjects is not None:
        require_other_people(clean_subjects, degraded_subjects)
    x_points = _checked_points("clean", clean_points, len(x))
    y_points = _checked_points("degraded", degraded_points, len(y))
    if x_points.shape[1] != y_points.shape[1]:
        raise BayesLensError(
            f"The clean faces have {x_points.shape[1]} landmarks and the degraded faces {y_points.shape[1]}: "
            "give the same points for both."
        )
    x_known, y_known = (np.isfinite(points).all(axis=2).any(axis=0) for points in (x_points, y_points))
    shared = x_known & y_known
    if not shared.any():
        raise BayesLensError(
            "No landmark is marked in both sets: mark the same points on some faces of each."
        )
    x_points, y_points = x_points[:, shared], y_points[:, shared]
    y_points = _on_clean_face(y_points, y.shape[2:], x.shape[2:], np.nanmean(x_points, axis=0))
    points = fill_missing(np.concatenate([x_points, y_points]))

    x_white = _white(float(x.max()))
    bright = float(np.percentile(y[:: max(len(y) // 16, 1)], 99.5)) or float(y.max())
    y_white = x_white if x_white / 20 < bright <= 2 * x_white else _white(bright / 1.6)
    return (
        Examples(scaled(x, 255 / x_white), points[: len(x)], x_groups, x_white),
        Examples(scaled(y, 255 / y_white), points[len(x) :], y_groups, y_white),
    )


def scaled(planes: np.ndarray, factor: float) -> np.ndarray:
    return planes if factor == 1 else planes * np.float32(factor)


def require_other_people(clean_subjects: Labels, degraded_subjects: Labels) -> None:
    if both := sorted(set(map(str, clean_subjects)) & set(map(str, degraded_subjects))):
        raise BayesLensError(
            f"The clean and the degraded faces must show different people, but both have {some(both)}: "
            "take each person out of one set, or correct who is who."
        )


def checked_planes(kind: str, images: np.ndarray) -> np.ndarray:
    try:
        stack = np.asarray(images)
    except ValueError:
        raise BayesLensError(f"The {kind} faces differ in size: align them first.") from None
    if stack.dtype.kind not in "biuf" or stack.ndim < 3 or stack.shape[3:] not in ((), (1,), (3,)):
        raise BayesLensError(
            f"The {kind} faces must be numbers, N×H×W or N×H×W×3, not of shape {stack.shape}."
        )
    if not _MIN_SIDE <= min(stack.shape[1:3]) <= max(stack.shape[1:3]) <= MAX_SIDE:
        raise BayesLensError(
            f"The {kind} faces must be aligned crops of {_MIN_SIDE} to {MAX_SIDE} pixels a side, "
            f"not {stack.shape[1]}×{stack.shape[2]}."
        )
    if stack.size > MAX_VALUES:
        raise BayesLensError(f"The {kind} faces hold over {MAX_VALUES:,} values: use fewer or smaller faces.")
    if stack.size and not -1e12 < float(stack.min()) <= float(stack.max()) < 1e12:
        raise BayesLensError(f"The {kind} faces have NaN, infinite or huge values: replace them first.")
    return to_planes(stack)


def fill_missing(points: np.ndarray) -> np.ndarray:
    """Replace each NaN of N×K×2 by its expectation given the face's other points, under a Gaussian model."""
    known = np.repeat(np.isfinite(points).all(axis=2), 2, axis=1)
    if known.all():
        return points
    rows = np.where(known, points.reshape(len(points), -1), 0)
    mean = rows.sum(axis=0) / known.sum(axis=0)
    offsets = np.where(known, rows - mean, 0)
    for _ in range(3):
        _, sizes, axes = np.linalg.svd(offsets, full_matrices=False)
        modes = (axes.T * sizes)[:, :30] / np.sqrt(len(rows))
        noise = (0.1 * np.mean(offsets**2) + 1e-9) * np.eye(modes.shape[1])
        for face in np.flatnonzero(~known.all(axis=1)):
            seen = modes[known[face]]
            amounts = np.linalg.solve(seen.T @ seen + noise, seen.T @ offsets[face, known[face]])
            offsets[face, ~known[face]] = modes[~known[face]] @ amounts
    return (mean + offsets).reshape(points.shape)


def _checked_groups(kind: str, planes: np.ndarray, subjects: Labels | None) -> np.ndarray:
    if len(planes) > MAX_EXAMPLES:
        raise BayesLensError(f"There are {len(planes):,} {kind} faces, and the limit is {MAX_EXAMPLES:,}.")
    groups = group_numbers(subjects, len(planes))
    if (people := len(set(groups))) < MIN_PEOPLE:
        raise BayesLensError(
            f"The {kind} faces must show at least {MIN_PEOPLE} people, not {people}: "
            "mark more faces, or correct who is who."
        )
    return groups


def _checked_points(kind: str, points: np.ndarray, count: int) -> np.ndarray:
    try:
        array = np.array(points, float)
    except (TypeError, ValueError):
        array = np.empty(0)
    if array.ndim != 3 or array.shape[::2] != (count, 2):
        raise BayesLensError(
            f"The landmarks of the {count} {kind} faces must be {count}×K×2, with NaN where missing."
        )
    array[~(np.abs(array) < 1e9).all(axis=2)] = np.nan
    if np.isnan(array).all():
        raise BayesLensError(f"The {kind} faces have no landmarks: mark some in the Landmarks tab.")
    return array


def _on_clean_face(points: np.ndarray, size: tuple, clean_size: tuple, clean_shape: np.ndarray) -> np.ndarray:
    """Points of smaller or larger faces may be in their own pixels, or already in a clean face's."""
    options = points, rescale_points(points, size, clean_size)
    return min(options, key=lambda option: np.sum((np.nanmean(option, axis=0) - clean_shape) ** 2))


def _white(peak: float) -> float:
    return next((white for white in _WHITES if peak <= 1.25 * white), peak)
