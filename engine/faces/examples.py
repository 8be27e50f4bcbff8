"""The two training sets, checked and brought to common units."""

from dataclasses import dataclass

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.faces.alignment import rescale_points
from bayeslens.engine.faces.limits import MAX_FACES, MIN_PEOPLE
from bayeslens.engine.faces.regression.minimax import Labels, group_numbers
from bayeslens.engine.faces.resampling import to_levels
from bayeslens.engine.faces.stacks import checked_planes
from bayeslens.engine.images import white_for
from bayeslens.engine.landmarks.analysis.expectation import fill_missing
from bayeslens.engine.landmarks.notes import some

# Of the clean faces' white: the range in which the degraded faces' highlights are taken to share it.
_DARKEST_SHARE, _BRIGHTEST_SHARE = 1 / 20, 2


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
        _require_other_people(clean_subjects, degraded_subjects)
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

    x_white, y_white = _whites(np.asarray(clean), np.asarray(degraded))
    return (
        Examples(to_levels(x, x_white), points[: len(x)], x_groups, x_white),
        Examples(to_levels(y, y_white), points[len(x) :], y_groups, y_white),
    )


def _require_other_people(clean_subjects: Labels, degraded_subjects: Labels) -> None:
    if both := sorted(set(map(str, clean_subjects)) & set(map(str, degraded_subjects))):
        raise BayesLensError(
            f"The clean and the degraded faces must show different people, but both have {some(both)}: "
            "take each person out of one set, or correct who is who."
        )


def _checked_groups(kind: str, planes: np.ndarray, subjects: Labels | None) -> np.ndarray:
    if len(planes) > MAX_FACES:
        raise BayesLensError(f"There are {len(planes):,} {kind} faces, and the limit is {MAX_FACES:,}.")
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


def _whites(clean: np.ndarray, degraded: np.ndarray) -> tuple[float, float]:
    """A bad camera's faces may be dark or noisy, so they take the clean faces' white unless that is far off."""
    clean_white = white_for(float(clean.max()), clean.dtype)
    bright = float(degraded.max())
    if degraded.dtype.kind == "f":
        bright = float(np.percentile(degraded[:: max(len(degraded) // 16, 1)], 99.5)) or bright
    near = clean_white * _DARKEST_SHARE < bright <= clean_white * _BRIGHTEST_SHARE
    return clean_white, clean_white if near and degraded.itemsize > 1 else white_for(bright, degraded.dtype)
