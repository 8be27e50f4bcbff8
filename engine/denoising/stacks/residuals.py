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
        self._gain: np.ndarray = np.ones((1, 1, 1), np.float32)
        if noise.gains:
            self._gain = np.empty(self._estimate.shape, np.float32)
            for gains, values in zip(self._gain, self._estimate, strict=True):
                gains[:] = np.maximum(noise.gain(values), _LEAST_LEVEL)

    @staticmethod
    def are_in_range(pixels: np.ndarray, noise: NoiseModel) -> bool:
        spread = float(pixels.max()) - float(pixels.min())
        return spread / _FARTHEST < noise.sigma < spread * _FARTHEST

    def of(self, pixels: np.ndarray) -> np.ndarray:
        return self._in_noise_units(np.atleast_3d(pixels) - self._estimate)

    def change_of_light(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        """The part of the change from one plane to another that follows brightness, as bleaching and flicker do."""
        first, second = (
            block_means(np.atleast_3d(pixels).astype(self._estimate.dtype, copy=False)).reshape(
                -1, self._estimate.shape[2]
            )
            for pixels in (before, after)
        )
        # Unlike either plane's brightness, that of their mean is independent of the noise in their difference.
        light, changes = (first + second) / 2, second - first
        dark, _, bright = np.array_split(np.argsort(light.mean(axis=1)), 3)
        rise, run = (
            np.median(each[bright], axis=0) - np.median(each[dark], axis=0) for each in (changes, light)
        )
        # Peaks far above the bright third would magnify a slope that is only chance.
        rise *= np.abs(rise) > self._sigma * _CHANCE / len(changes) ** 0.5
        slope = np.clip(rise / np.maximum(run, self._sigma), -_MOST_BLEACHING, _MOST_BLEACHING)
        change = self._estimate * slope
        change += np.median(changes - slope * light, axis=0)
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
