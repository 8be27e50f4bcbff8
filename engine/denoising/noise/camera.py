"""Noise like a camera's, to add to a clean image."""

from dataclasses import replace

import numpy as np
import scipy

from bayeslens.engine.denoising.colour import from_opponent
from bayeslens.engine.denoising.noise.model import NoiseModel, dct_frequencies
from bayeslens.engine.denoising.tiles import float_type
from bayeslens.engine.errors import require_integer
from bayeslens.engine.images import check_image, split_alpha, white_level
from bayeslens.engine.jobs import checkpoint

# White noise under Gaussian blurs, as the variance by blur in pixels. Demosaicking blurs the colours most.
_BRIGHTNESS_GRAIN = {0.0: 0.2, 0.6: 0.8}
_COLOUR_GRAIN = {0.0: 0.04, 0.7: 0.2, 1.4: 0.26}
# Photon noise grows in variance with the light. Read noise gives black this share of white's variance.
_READ_NOISE = 0.12
_BAND = 256


def camera_noise(image: np.ndarray, sigma: float, seed: int = 0) -> tuple[np.ndarray, NoiseModel]:
    """Add noise that grows with brightness and has a grain, with a root mean square of `sigma`.

    Returns floats that are not clipped, and the true model. A seed gives one field of noise, which σ only scales.
    Alpha passes through.
    """
    require_integer("The seed", seed, 0)
    pixels = check_image(image)
    noisy = pixels.astype(float_type(pixels))
    colour = split_alpha(noisy)[0]
    model = _camera_model(colour, white_level(pixels), sigma)
    rng = np.random.default_rng(seed)
    planes = model.power(*map(dct_frequencies, colour.shape[:2]))
    for plane in planes:
        checkpoint()
        plane[:] = scipy.fft.idctn(
            np.sqrt(plane) * rng.standard_normal(plane.shape, np.float32), norm="ortho"
        )
    for top in range(0, len(colour), _BAND):
        rows = slice(top, top + _BAND)
        colour[rows] += model.level(colour[rows]) * from_opponent(planes[:, rows])
    return noisy, model


def _camera_model(colour: np.ndarray, white: float, sigma: float) -> NoiseModel:
    light = np.linspace(0, 1, 9)
    gains = np.sqrt(_READ_NOISE + (1 - _READ_NOISE) * light)
    step = max(1, min(colour.shape[:2]) // 256)
    gains /= np.sqrt(np.mean(np.interp(colour[::step, ::step], light * white, gains) ** 2))
    grains = [_BRIGHTNESS_GRAIN] + [_COLOUR_GRAIN] * (2 if colour.ndim == 3 else 0)
    spectrum = np.array([sum(share * _blurred(blur) for blur, share in grain.items()) for grain in grains])
    return replace(NoiseModel.of(1.0, light * white, gains, spectrum), sigma=sigma)


def _blurred(blur: float) -> np.ndarray:
    """The spectrum of blurred white noise of variance 1."""
    profile = np.exp(-((2 * np.pi * blur * dct_frequencies(24)) ** 2))
    return np.outer(profile, profile) / np.trapezoid(profile, dx=1 / len(profile)) ** 2
