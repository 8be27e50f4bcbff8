"""How the noise's variance changes with brightness."""

import numpy as np

from bayeslens.engine.denoising.noise.blocks import flattest

_BINS = 10
# All in logarithms of variance: the least error of a reading, and the usual slope and bend from bin to bin.
_LEAST_ERROR, _SLOPE, _BEND = 0.04, 0.4, 0.25
# Chance alone gives one bin up to this many times the activity of another.
_SAME_ACTIVITY = 1.8


def variance_curve(
    brightness: np.ndarray, activity: np.ndarray, reading: np.ndarray, variance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Brightnesses, and the variance at each, with a mean of 1 over the blocks. The arguments are `flattest`'s."""
    darkest, brightest = np.quantile(brightness, [0.005, 0.995])
    edges = np.linspace(darkest, brightest, _BINS + 1)
    knots, bins = (edges[1:] + edges[:-1]) / 2, np.searchsorted(edges[1:-1], brightness)
    levels, errors, picture = np.ones(_BINS), np.full(_BINS, np.inf), np.full(_BINS, np.inf)
    for index in range(_BINS):
        members = np.flatnonzero(bins == index)
        if len(members) >= max(20, len(bins) // 100):
            chosen, level, errors[index] = flattest(activity[:, members], reading[:, members], variance)
            levels[index] = level + 1e-9
            picture[index] = np.take_along_axis(activity, members[chosen], axis=1).mean() / levels[index]
    read = np.isfinite(errors)
    if np.count_nonzero(read) >= 2:
        # At some brightnesses even the flattest blocks hold texture, and part of their reading is that.
        excess = np.maximum(np.where(read, picture, 0) - _SAME_ACTIVITY * picture.min(), 0)
        doubt = np.log1p(2 * _leakage(activity, reading) * excess)
        logs = np.log(
            np.maximum(levels * np.exp(-doubt), max(levels[read].min(), np.median(levels[read]) / 15))
        )
        curve = np.exp(_smoothed(logs, np.hypot(np.hypot(errors, doubt), _LEAST_ERROR)))
        return knots, curve / np.interp(brightness, knots, curve).mean()
    return knots, np.ones(_BINS)


def _leakage(activity: np.ndarray, reading: np.ndarray) -> float:
    """By how much the picture raises a block's reading, for each unit of activity."""
    order = np.argsort(activity[0] + activity[1])
    quiet, busy = np.array_split(order, 2)
    rise = [np.median(scores[:, busy]) - np.median(scores[:, quiet]) for scores in (reading, activity)]
    return float(np.clip(rise[0] / (rise[1] + 1e-9), 0.01, 1))


def _smoothed(values: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The likeliest smooth curve through readings with these errors."""
    slopes, bends = (np.diff(np.eye(len(values)), order, axis=0) for order in (1, 2))
    roughness = slopes.T @ slopes / _SLOPE**2 + bends.T @ bends / _BEND**2
    return np.linalg.solve(np.diag(errors**-2) + roughness, values / errors**2)
