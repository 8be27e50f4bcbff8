"""Noise like a camera's, to add to a clean image."""

import numpy as np
from scipy import fft

from bayeslens.engine.denoising.colour import from_planes
from bayeslens.engine.denoising.noise.model import GRAIN_WIDTHS, NoiseModel
from bayeslens.engine.denoising.tiles import float_type
from bayeslens.engine.errors import require_integer
from bayeslens.engine.images import check_image, split_alpha, white_level
from bayeslens.engine.jobs import checkpoint

# Variance by grain width. Demosaicking blurs the noise a little, and that of the colours more.
_BRIGHTNESS_GRAIN = {0.0: 0.2, 0.5: 0.4, 0.7: 0.4}
_COLOUR_GRAIN = {0.0: 0.04, 0.7: 0.2, 1.4: 0.26}
# Photon noise grows in variance with the light. Read noise gives black this share of white's variance.
_READ_NOISE = 0.12


def camera_noise(image: np.ndarray, sigma: float, seed: int = 0) -> tuple[np.ndarray, NoiseModel]:
    """Add noise that grows with brightness and has a grain, with a root mean square of `sigma`.

    Returns floats that are not clipped, and the true model. A seed gives one field of noise, which σ only scales.
    Alpha passes through.
    """
    require_integer("The seed", seed, 0)
    noisy = check_image(image).astype(float_type(np.asarray(image)))
    colour = split_alpha(noisy)[0]
    model = _camera_model(colour, white_level(np.asarray(image)) or 1.0, sigma)
    rng = np.random.default_rng(seed)
    height, width = colour.shape[:2]
    planes = np.empty((len(model.grain), height, width), np.float32)
    for channel, plane in enumerate(planes):
        checkpoint()
        one = NoiseModel(1.0, grain=model.grain[channel : channel + 1])
        rng.standard_normal(dtype=np.float32, out=plane)
        plane *= np.sqrt(one.power(np.arange(height) / (2 * height), np.arange(width) / (2 * width))[0])
        plane[:] = fft.idctn(plane, norm="ortho")
    for top in range(0, height, 256):
        rows = slice(top, top + 256)
        colour[rows] += model.level(colour[rows]) * from_planes(planes[:, rows])
    return noisy, model


def _camera_model(colour: np.ndarray, white: float, sigma: float) -> NoiseModel:
    mixtures = [_BRIGHTNESS_GRAIN] + [_COLOUR_GRAIN] * (2 if colour.ndim == 3 else 0)
    grain = np.array([[mixture.get(width, 0.0) for width in GRAIN_WIDTHS] for mixture in mixtures])
    light = np.linspace(0, 1, 9)
    gains = np.sqrt(_READ_NOISE + (1 - _READ_NOISE) * light)
    step = max(1, min(colour.shape[:2]) // 256)
    gains /= np.sqrt(np.mean(np.interp(colour[::step, ::step], light * white, gains) ** 2))
    grain /= grain.sum(axis=1).mean()
    return NoiseModel(
        sigma, tuple((light * white).tolist()), tuple(gains.tolist()), tuple(map(tuple, grain.tolist()))
    )
