"""Noise to add to a clean image."""

import numpy as np
from numpy.typing import ArrayLike

from bayeslens.engine.denoising.tiles import float_type
from bayeslens.engine.errors import require_integer, require_number
from bayeslens.engine.images import check_image, join_alpha, split_alpha
from bayeslens.engine.jobs import report

MAX_ADDED_SIGMA = 10**15
_DRAWS_AT_ONCE = 1 << 20


def add_noise(image: ArrayLike, sigma: float, seed: int = 0) -> np.ndarray:
    """The image plus white Gaussian noise, as floats and not clipped. Alpha is left alone.

    A seed gives one field, ``numpy.random.default_rng(seed).standard_normal``, which `sigma` scales.
    """
    colour, alpha = split_alpha(check_image(image))
    return join_alpha(with_field(colour, noise_field(colour.shape, seed), sigma), alpha)


def noise_field(shape: tuple[int, ...], seed: int) -> np.ndarray:
    require_integer("The seed", seed, 0)
    rng, field = np.random.default_rng(seed), np.empty(shape, np.float32)
    values = field.reshape(-1)
    for start in range(0, len(values), _DRAWS_AT_ONCE):
        report(start / len(values))
        values[start : start + _DRAWS_AT_ONCE] = rng.standard_normal(min(_DRAWS_AT_ONCE, len(values) - start))
    return field


def with_field(colour: np.ndarray, field: np.ndarray, sigma: float) -> np.ndarray:
    require_number("The σ to add", sigma, 0, MAX_ADDED_SIGMA)
    noisy = np.multiply(field, float(sigma), dtype=float_type(colour))
    noisy += colour
    return noisy
