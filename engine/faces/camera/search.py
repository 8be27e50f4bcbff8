"""Tuning the fields of a trial camera until its faces have the statistics of the real ones.

The constants here and in the other modules that fit the camera were set by trial on the London and IMM faces
(see docs/benchmarks/faces.md), unless a comment gives another origin. Lengths are in pixels, levels run to 255.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import scipy

from bayeslens.engine.faces.camera.simulation import Camera
from bayeslens.engine.faces.statistics import Target, levels, texture
from bayeslens.engine.jobs import checkpoint

NOISES = ("dark_noise", "middle_noise", "bright_noise")
SHADES = ("shade_across", "shade_down", "vignette")
# Pixel values in the few faces that give the slopes of a search: ten grey faces of the default size.
FEW_VALUES = 120_000
# Squared misfit for each statistic. `Target` scales the statistics so that other people alone give this much.
GOOD_FIT = 1.0

_FEWEST_FACES = 6
_SLOPE_STEP = 0.15  # Of a field's large step: wide enough to see past rounding and JPEG.
_TOLERANCE, _MOST_TRIALS = 0.05, 7  # Of one round of least squares.
_MOST_FURTHER_ROUNDS = 3
_LARGEST_EXPONENT = 9  # Keeps a wild step from overflowing.


class _Range(NamedTuple):
    """A field whose `low` is positive steps in logarithms."""

    large_step: float
    low: float
    high: float


_RANGES = {
    "blur": _Range(0.4, 0.25, 24),
    "blur_ratio": _Range(0.5, 0.05, 2),
    "blur_angle": _Range(0.4, -9, 9),
    "grain": _Range(0.7, 0.2, 120),
    "specks": _Range(1.0, 1e-4, 0.8),
    "softening": _Range(0.3, 0.25, 1.2),
    "photo_pitch": _Range(0.25, 0.3, 16),
    "jpeg_quality": _Range(0.7, 2, 95),
    "exposure": _Range(0.15, 0.5, 2),
    "gamma": _Range(0.3, 0.1, 10),
    "gain": _Range(0.3, 0.01, 30),
    "offset": _Range(25, -400, 400),
    "red_gain": _Range(0.2, 0.1, 10),
    "blue_gain": _Range(0.2, 0.1, 10),
    **dict.fromkeys(NOISES, _Range(0.8, 0.05, 160)),
    **dict.fromkeys(SHADES, _Range(0.4, -1, 3)),
}


class Lead(NamedTuple):
    """How clearly one fit must beat another: `factor` times its misfit, plus `margin`, is still the smaller."""

    factor: float
    margin: float


_WORTH_ANOTHER_ROUND = Lead(factor=1.3, margin=0)


@dataclass(frozen=True)
class Fit:
    """A camera, and the sum of its statistics' squared misfits."""

    camera: Camera
    misfit: float

    def beats(self, simpler: "Fit", lead: Lead) -> bool:
        return lead.factor * self.misfit + lead.margin < simpler.misfit


class Search:
    """Least squares between `clean` faces through a trial camera and the `real` ones, both N×C×H×W.

    `people` counts those of the real and of the clean set.
    """

    def __init__(self, clean: np.ndarray, real: np.ndarray, people: tuple[int, int]) -> None:
        self.clean, self.few, self.real = clean, thinned(clean, FEW_VALUES), real
        self._people = people
        self.set_targets(real)

    def set_targets(self, simulated: np.ndarray) -> None:
        """Weigh the statistics by how they vary among the real faces and among these."""
        self.texture = Target.of(texture, self.real, simulated, self._people)
        self.levels = Target.of(levels, self.real, simulated, self._people)

    def rough_texture_misfit(self, camera: Camera) -> float:
        return np.sum(_misfit(camera, self.few, self.texture) ** 2)

    def best_of(self, cameras: Sequence[Camera]) -> Camera:
        return cameras[0] if len(cameras) == 1 else min(cameras, key=self.rough_texture_misfit)

    def is_good(self, fit: Fit) -> bool:
        return fit.misfit < GOOD_FIT * len(self.texture.mean)

    def settle_texture(self, camera: Camera) -> Fit:
        """Tune again while that still helps much: one round does not go far from a poor start."""
        fit = self.tune_texture(camera)
        for _ in range(_MOST_FURTHER_ROUNDS):
            if self.is_good(fit):
                break
            before, fit = fit, self.tune_texture(fit.camera)
            if not fit.beats(before, _WORTH_ANOTHER_ROUND):
                break
        return fit

    def tune_texture(self, camera: Camera) -> Fit:
        """Tune the amount of each fault that the camera has."""
        amounts = ("blur", "grain", *NOISES, "specks", "softening", "photo_pitch")
        names = [name for name in amounts if getattr(camera, name)]
        if camera.photo_pitch and camera.jpeg_quality:
            names.append("jpeg_quality")
        if camera.blur_ratio != 1:
            names += ["blur_ratio", "blur_angle"]
        if camera.blur_shape == "motion":
            names.append("blur_angle")
        return self.tune(camera, names, self.texture)

    def tune(self, camera: Camera, names: Sequence[str], target: Target) -> Fit:
        """Least squares over the named fields. A few faces give the changes, and all of them the starting point."""
        start = _misfit(camera, self.clean, target)
        untuned = Fit(camera, float(start @ start))
        if not names:
            return untuned
        shift = start - _misfit(camera, self.few, target)
        known = {np.zeros(len(names)).tobytes(): start}

        def misfit(steps: np.ndarray) -> np.ndarray:
            if steps.tobytes() not in known:
                known[steps.tobytes()] = _misfit(_stepped(camera, names, steps), self.few, target) + shift
            return known[steps.tobytes()]

        def slopes(steps: np.ndarray) -> np.ndarray:
            changes = [misfit(steps + nudge) - misfit(steps) for nudge in _SLOPE_STEP * np.eye(len(names))]
            return np.array(changes).T / _SLOPE_STEP

        solution = scipy.optimize.least_squares(
            misfit, np.zeros(len(names)), slopes, ftol=_TOLERANCE, max_nfev=_MOST_TRIALS
        )
        tuned = _stepped(camera, names, solution.x)
        end = _misfit(tuned, self.clean, target)
        return Fit(tuned, float(end @ end)) if end @ end < untuned.misfit else untuned


def thinned(planes: np.ndarray, values: int) -> np.ndarray:
    """Faces from all over an N×C×H×W stack, with about this many values between them."""
    count = max(values // planes[0].size, _FEWEST_FACES)
    if count >= len(planes):
        return planes
    return planes[np.random.default_rng(0).permutation(len(planes))[:count]]


def changed(camera: Camera, fields: dict[str, Any]) -> Camera:
    return replace(camera, **fields)


def _misfit(camera: Camera, faces: np.ndarray, target: Target) -> np.ndarray:
    checkpoint()
    return target.misfit(camera.capture(faces, np.random.default_rng(0)))


def _stepped(camera: Camera, names: Sequence[str], steps: np.ndarray) -> Camera:
    fields = {}
    for name, step in zip(names, steps, strict=True):
        value, (size, low, high) = getattr(camera, name), _RANGES[name]
        if low > 0:
            moved = value * np.exp(np.clip(size * step, -_LARGEST_EXPONENT, _LARGEST_EXPONENT))
        else:
            moved = value + size * step
        fields[name] = float(np.clip(moved, low, high))
    return changed(camera, fields)
