"""Real noise: a network makes the first estimate, and nonlocal passes then even out what repeats in the picture.

The other order, which serves white noise best, scored 0.2 dB less on real photos and took half as long again.
"""

import numpy as np

from bayeslens.engine.denoising.groups.passes import removed_noise, smallest_side
from bayeslens.engine.denoising.groups.plan import even_tiles, with_halo
from bayeslens.engine.denoising.groups.pyramid import blotches
from bayeslens.engine.denoising.groups.recipes import AFTER_NETWORK, AGAINST_BLOTCHES
from bayeslens.engine.denoising.groups.whitening import local_level, local_variance
from bayeslens.engine.denoising.learned.bands import run_in_bands
from bayeslens.engine.denoising.learned.features import flattened, grain_input
from bayeslens.engine.denoising.noise.model import Grain
from bayeslens.engine.denoising.patchwise.patches import at_least
from bayeslens.engine.denoising.patchwise.plan import NoisyImage
from bayeslens.engine.denoising.tiles import Tile
from bayeslens.engine.jobs import single_blas_thread, stage

# These were fitted along with `AFTER_NETWORK`. The network is told these shares of the noise in brightness and in
# colour, and leaves the rest to the passes.
_FOR_THE_NETWORK = np.array([0.86, 0.75, 0.75])
# The passes take colour noise to be the sum of these multiples of the noise in brightness and of itself, in
# quadrature, and the last multiple of that in the halved copies.
_FROM_BRIGHTNESS, _FROM_COLOUR, _IN_BLOTCHES = 0.8, 1.4, np.array([1, 2, 2])


class GrainPlan:
    """For an H×W or H×W×3 image. Each of the `strengths` multiplies the noise of one opponent channel."""

    def __init__(self, pixels: np.ndarray, noise: Grain, strengths: np.ndarray, effort: str) -> None:
        count = len(strengths)
        self._noise, self._recipe = flattened(noise, count), AFTER_NETWORK[effort]
        self._image = NoisyImage(pixels, self._noise.sigma)
        self.tiles = even_tiles(pixels.shape)
        amplitudes = np.sqrt(np.ravel(self._noise.spectrum))
        brightness = amplitudes[0] * noise.understated
        left = [brightness, *np.hypot(_FROM_BRIGHTNESS * brightness, _FROM_COLOUR * amplitudes[1:])]
        # What each step takes the noise to be, in σ: C×1×1.
        self._network_unit, self._pass_unit, self._blotch_unit = (
            (strengths * unit).astype(np.float32).reshape(-1, 1, 1)
            for unit in (amplitudes * _FOR_THE_NETWORK[:count], left, left * _IN_BLOTCHES[:count])
        )

    def render(self, tile: Tile) -> np.ndarray:
        region, inside = with_halo(tile, self._image.pixels.shape)
        part = at_least(self._image.pixels[region], smallest_side(self._recipe))
        origin = region[0].start, region[1].start
        with single_blas_thread():
            noisy, level = self._image.planes(part), local_level(self._noise, part)
            with stage(0, 0.6):
                inputs = grain_input(noisy / self._network_unit, level)
                removed = run_in_bands("grain", inputs, len(self.tiles) == 1)[: len(noisy)]
                removed *= level
                removed *= self._network_unit / self._pass_unit
            with stage(0.6, 0.9):
                variance = local_variance(self._noise, part)
                removed = removed_noise(noisy / self._pass_unit, removed, variance, self._recipe, origin)
                removed *= self._pass_unit
            with stage(0.9, 1):
                estimate = (noisy - removed) / self._blotch_unit
                removed += blotches(estimate, AGAINST_BLOTCHES, origin) * self._blotch_unit
            removed -= removed.mean(axis=(1, 2), keepdims=True)
            return self._image.without(tile, removed[:, inside[0], inside[1]])
