"""Planes as their differences from an estimate, in units of the local noise level."""

import numpy as np
from scipy.ndimage import gaussian_filter

from bayeslens.engine.denoising.noise import NoiseModel
from bayeslens.engine.denoising.stacks.cells import CELL, block_means, enlarged

# Noise is taken to be at least this share of σ at any brightness.
_LEAST_LEVEL = 0.05
# A neighbour may be this share brighter or dimmer all over. More than that is a different picture.
_MOST_BLEACHING = 0.25
# Three standard errors of the difference of two medians, each of a third of N cells, in σ / √N.
_CHANCE = 3 * 1.25 * 2**0.5 / CELL * 6**0.5
# In cells, the Gaussian blur that defines a region's mean light.
_REGION = 2.5
# Further than so many σ, float32 would overflow in the squares.
_FARTHEST = 1e9


class Residuals:
    """`estimate` is H×W or H×W×3, and residuals are H×W×C float32."""

    def __init__(self, estimate: np.ndarray, noise: NoiseModel) -> None:
        self._shape, self._estimate, self._sigma = estimate.shape, np.atleast_3d(estimate), noise.sigma
        self._gain = np.ones((1, 1, 1), np.float32)
        if noise.gains:
            self._gain = np.empty(self._estimate.shape, np.float32)
            for gains, values in zip(self._gain, self._estimate, strict=True):
                gains[:] = np.maximum(noise.gain(values), _LEAST_LEVEL)
        cells = block_means(self._estimate).reshape(-1, self._estimate.shape[2])
        self._dark_and_bright = np.array_split(np.argsort(cells.mean(axis=1)), 3)[::2]
        self._low, self._high = (np.median(cells[part], axis=0) for part in self._dark_and_bright)

    @staticmethod
    def are_in_range(pixels: np.ndarray, noise: NoiseModel) -> bool:
        spread = float(pixels.max()) - float(pixels.min())
        return spread / _FARTHEST < noise.sigma < spread * _FARTHEST

    def of(self, pixels: np.ndarray) -> np.ndarray:
        return self._in_noise_units(np.atleast_3d(pixels) - self._estimate)

    def change_of_light(self, difference: np.ndarray) -> np.ndarray:
        """The part of a difference that follows brightness all over the plane, as bleaching and flicker do."""
        changes = block_means(difference * self._gain).reshape(-1, difference.shape[2])
        dark, bright = (
            self._sigma * np.median(changes[part], axis=0).astype(float) for part in self._dark_and_bright
        )
        # By chance alone the two medians differ by about this much, and peaks far above both would magnify it.
        chance = self._sigma * _CHANCE / len(changes) ** 0.5
        slope = (
            (bright - dark)
            * (np.abs(bright - dark) > chance)
            / np.maximum(self._high - self._low, self._sigma)
        )
        change = self._estimate - (self._high + self._low) / 2
        change *= np.clip(slope, -_MOST_BLEACHING, _MOST_BLEACHING)
        change += (bright + dark) / 2
        return self._in_noise_units(change)

    def plane(self, residual: np.ndarray) -> np.ndarray:
        """The estimate plus the detail of `residual`. Every region keeps the light that it has in the estimate."""
        values = np.multiply(residual * self._gain, self._sigma, dtype=self._estimate.dtype)
        values -= enlarged(gaussian_filter(block_means(values), (_REGION, _REGION, 0)), values.shape)
        values += self._estimate
        return values.reshape(self._shape)

    def _in_noise_units(self, values: np.ndarray) -> np.ndarray:
        values /= self._sigma
        values = np.clip(values, -_FARTHEST, _FARTHEST, out=values).astype(np.float32, copy=False)
        values /= self._gain
        return values
