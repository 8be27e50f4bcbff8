"""Denoising counted light: the noise is made even, filtered, and the light that this loses is put back."""

from collections.abc import Callable

import numpy as np
import scipy

from bayeslens.engine.denoising.groups.plan import HALO, with_halo
from bayeslens.engine.denoising.noise import ShotNoise
from bayeslens.engine.denoising.tiles import Tile

# Two box blurs of this side reach across the halo. Over such an area the result holds the input's light.
_MEAN_SIDE = HALO + 1
# Where the result is black, light is put back as if it held this many photons a pixel.
_LEAST_PHOTONS = 0.01


def keeping_light(
    pixels: np.ndarray, noise: ShotNoise, light_in: Callable[[Tile], np.ndarray]
) -> Callable[[Tile], np.ndarray]:
    """A `Plan.render` from a function that denoises any region of `pixels`.

    No inverse of the transform is unbiased for every detector, so what is missing nearby is added, to each pixel
    in proportion to the variance of its noise.
    """

    def render(tile: Tile) -> np.ndarray:
        region, inside = with_halo(tile, pixels.shape)
        light = light_in(region)
        variance = np.maximum((light - noise.offset) / noise.gain, 0) + (noise.read_noise / noise.gain) ** 2
        variance += _LEAST_PHOTONS
        return (light + variance * _nearby(pixels[region] - light) / _nearby(variance))[inside]

    return render


def _nearby(values: np.ndarray) -> np.ndarray:
    for _ in range(2):
        values = scipy.ndimage.uniform_filter(values, _MEAN_SIDE, axes=(0, 1))
    return values
