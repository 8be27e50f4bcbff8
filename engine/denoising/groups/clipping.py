"""Noise that was clipped at black or white has a mean, which would leave blacks grey and colours dull."""

import math
from functools import reduce

import numpy as np

from bayeslens.engine.denoising.noise import NoiseModel
from bayeslens.engine.denoising.noise.model import thinned
from bayeslens.engine.kernels import kernel

_LEAST_SHARE = 0.002
_WIDEST_STEP = 0.4
_WINDOW = 9
_TABLE_LENGTH = 256

# For a true value this many σ inside the limit: how often noise passes the limit, and the clipped mean.
_DEPTHS = np.linspace(0, 3, 61)
_CLIPPED_SHARES = np.array([math.erfc(depth / math.sqrt(2)) / 2 for depth in _DEPTHS])
_CLIPPED_MEANS = _DEPTHS * (1 - _CLIPPED_SHARES) + np.exp(-(_DEPTHS**2) / 2) / math.sqrt(math.tau)


def clipping_limits(image: np.ndarray, sigma: float) -> list[tuple[float, int]]:
    """The extremes that many pixels share, each with the direction in which the other values lie.

    Where the next value is about as far off as the noise reaches, the pixels are counts and nothing was clipped.
    """
    values, counts = np.unique(thinned(image), return_counts=True)
    if len(values) < 2:
        return []
    least = max(_LEAST_SHARE * counts.sum(), 4)
    return [
        (float(values[end]), inward)
        for end, inward in ((0, 1), (-1, -1))
        if counts[end] >= least
        and abs(float(values[end + inward]) - float(values[end])) < _WIDEST_STEP * sigma
    ]


def unclip(
    denoised: np.ndarray, noisy: np.ndarray, noise: NoiseModel, limits: list[tuple[float, int]]
) -> None:
    """Move each denoised value to the one that, with its noise clipped, would have it as its mean.

    It moves only as far as pixels nearby do lie on the limit, so shadows without clipped noise stay.
    """
    highest = noise.sigma * max(noise.gains or [1.0])
    for limit, inward in limits:
        distances = np.linspace(0, _CLIPPED_MEANS[-1] * highest, _TABLE_LENGTH)
        level = np.maximum(noise.level(limit + inward * distances), 1e-3 * highest)
        means = distances / level
        shifts = (
            inward
            * level
            * np.minimum(np.interp(means, _CLIPPED_MEANS, _CLIPPED_MEANS - _DEPTHS, right=0), means)
        )
        convincing = np.interp(means, _CLIPPED_MEANS, _CLIPPED_SHARES) * _WINDOW**2 / 2
        counts = _count_nearby(noisy == limit)
        _shift(denoised.reshape(-1), counts.reshape(-1), limit, inward * distances[1], shifts, convincing)


def _count_nearby(marked: np.ndarray) -> np.ndarray:
    counts = np.pad(marked, [(_WINDOW // 2,) * 2] * 2 + [(0, 0)] * (marked.ndim - 2), "symmetric").view(
        np.uint8
    )
    counts = reduce(np.add, (counts[shift : shift + marked.shape[0]] for shift in range(_WINDOW)))
    return reduce(np.add, (counts[:, shift : shift + marked.shape[1]] for shift in range(_WINDOW)))


@kernel
def _shift(
    values: np.ndarray,
    counts: np.ndarray,
    limit: float,
    step: float,
    shifts: np.ndarray,
    convincing: np.ndarray,
) -> None:
    for i in range(len(values)):
        if counts[i]:
            place = (values[i] - limit) / step
            if 0 < place < len(shifts) - 1:
                entry, rest = int(place), place - int(place)
                shift = shifts[entry] + rest * (shifts[entry + 1] - shifts[entry])
                values[i] -= shift * min(counts[i] / convincing[entry], 1.0)
