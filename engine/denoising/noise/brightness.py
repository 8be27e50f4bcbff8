"""How the noise's variance changes with brightness."""

import math

import numpy as np

from bayeslens.engine.denoising.noise.blocks import flattest

#: Variances within this ratio of each other count as equal.
SAME_VARIANCE = 1.3

_BINS = 10
# No reading is trusted more closely than this, as a parabola is only roughly right.
_LEAST_ERROR = 0.04
_REWEIGHTINGS = 8


def variance_curve(
    brightness: np.ndarray, activity: np.ndarray, reading: np.ndarray, variance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Brightnesses, and the variance at each, with a mean of 1 over the blocks. The arguments are `flattest`'s.

    It is a parabola, which fits both a raw sensor's straight line and the hump that a tone curve makes of it.
    """
    knots = np.linspace(*np.quantile(brightness, [0.005, 0.995]), _BINS + 1)
    bins = np.searchsorted(knots[1:-1], brightness)
    points = []
    for members in (np.flatnonzero(bins == index) for index in range(_BINS)):
        if len(members) >= max(20, len(bins) // 100):
            chosen, level, error = flattest(activity[:, members], reading[:, members], variance)
            points.append(
                (brightness[members[chosen]].mean(), level + 1e-16, math.hypot(error, _LEAST_ERROR))
            )
    if len(points) >= 3:
        places, levels, errors = np.transpose(points)
        parabola = _parabola_under(places, levels, errors)
        fitted = np.polyval(parabola, places)
        if fitted.max() > SAME_VARIANCE * fitted.min():
            curve = np.polyval(parabola, np.clip(knots, places[0] - 0.05, places[-1] + 0.05))
            curve = np.maximum(curve, levels.min() / 1.5)
            return knots, curve / np.interp(brightness, knots, curve).mean()
    return knots, np.ones_like(knots)


def _parabola_under(places: np.ndarray, levels: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Texture can only raise a reading, so those above the curve lose their weight sooner than those below."""
    start = np.quantile(levels, 0.3)
    fitted, design = np.full(len(levels), start), np.vander(places, 3)
    for _ in range(_REWEIGHTINGS):
        misfit = np.log(levels / fitted) / errors
        weights = 1 / (errors * np.sqrt(fitted * levels) * np.hypot(1, misfit / np.where(misfit > 0, 1, 4)))
        # The last row prefers a straight line.
        system = np.vstack([design * weights[:, None], [1 / start, 0, 0]])
        parabola = np.linalg.lstsq(system, np.append(levels * weights, 0))[0]
        fitted = np.maximum(design @ parabola, levels.min() / 2)
    return parabola
