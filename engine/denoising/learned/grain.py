"""Real noise: a network makes the first estimate, and nonlocal passes then even out what repeats in the picture.

The other order, which serves white noise best, scored 0.2 dB less on real photos and took half as long again.
"""

import numpy as np

from bayeslens.engine.denoising.groups.passes import removed_noise, smallest_side
from bayeslens.engine.denoising.groups.plan import even_tiles, with_halo
from bayeslens.engine.denoising.groups.recipes import AFTER_NETWORK
from bayeslens.engine.denoising.groups.whitening import Whitener, local_level, local_variance
from bayeslens.engine.denoising.learned.bands import run_in_bands
from bayeslens.engine.denoising.learned.features import grain_input
from bayeslens.engine.denoising.noise import NoiseModel
from bayeslens.engine.denoising.patchwise.patches import at_least
from bayeslens.engine.denoising.patchwise.plan import NoisyImage
from bayeslens.engine.denoising.tiles import Tile
from bayeslens.engine.jobs import single_blas_thread, stage


class GrainPlan:
    """For an H×W or H×W×3 image, and noise that is white in each channel, as `flattened` gives it."""

    def __init__(self, pixels: np.ndarray, noise: NoiseModel, effort: str) -> None:
        self._image, self._noise, self._recipe = NoisyImage(pixels, noise.sigma), noise, AFTER_NETWORK[effort]
        self._whitener = Whitener(noise, pixels.shape)
        self.tiles = even_tiles(pixels.shape)

    def in_units_of_noise(self, part: np.ndarray) -> np.ndarray:
        """C×H×W opponent channels of some of the image's pixels."""
        return self._whitener.whiten(self._image.planes(part))

    def render(self, tile: Tile) -> np.ndarray:
        region, inside = with_halo(tile, self._image.pixels.shape)
        part = at_least(self._image.pixels[region], smallest_side(self._recipe))
        with single_blas_thread():
            noisy, level = self.in_units_of_noise(part), local_level(self._noise, part)
            with stage(0, 0.6):
                removed = run_in_bands("grain", grain_input(noisy, level), len(self.tiles) == 1)[: len(noisy)]
                removed *= level
            with stage(0.6, 1):
                origin = region[0].start, region[1].start
                removed = removed_noise(
                    noisy, removed, local_variance(self._noise, part), self._recipe, origin
                )
            removed -= removed.mean(axis=(1, 2), keepdims=True)
            return self._image.without(tile, self._whitener.restore(removed[:, inside[0], inside[1]]))
