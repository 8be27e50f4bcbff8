"""Making the noise of a `NoiseModel` look white to the passes."""

import math

import numpy as np
import scipy

from bayeslens.engine.denoising.noise import NoiseModel
from bayeslens.engine.denoising.noise.model import dct_frequencies
from bayeslens.engine.jobs import parallel_map, silent

# Frequencies are taken to hold at least this share of their channel's mean power, and of σ².
_LEAST_SHARE, _LEAST_POWER = 0.03, 1e-4
_CELL = 4
_LEAST_LEVEL = 0.05


class Whitener:
    """Divides planes by the noise's amplitude at each frequency. The DCT makes that exact up to the edges."""

    def __init__(self, noise: NoiseModel, shape: tuple[int, ...]) -> None:
        shape = (1, 1) if noise.is_flat else shape
        self._amplitude = np.sqrt(_floored_power(noise, shape), dtype=np.float32) if noise.spectrum else None

    def whiten(self, planes: np.ndarray) -> np.ndarray:
        return self._filter(planes, np.divide)

    def restore(self, planes: np.ndarray) -> np.ndarray:
        return self._filter(planes, np.multiply)

    def _filter(self, planes: np.ndarray, operation: np.ufunc) -> np.ndarray:
        if self._amplitude is None:
            return planes
        amplitudes = np.broadcast_to(self._amplitude[: len(planes)], planes.shape)
        if self._amplitude[0].size == 1:
            return operation(planes, amplitudes)

        def filter_plane(channel: int) -> np.ndarray:
            return scipy.fft.idctn(
                operation(scipy.fft.dctn(planes[channel]), amplitudes[channel]), overwrite_x=True
            )

        with silent():
            return np.array(parallel_map(filter_plane, range(len(planes))))


def atom_levels(noise: NoiseModel, dictionary: np.ndarray, channels: int) -> np.ndarray:
    """By how much the whitener divides each DCT atom (channels × atoms), near enough for a pilot."""
    size = math.isqrt(len(dictionary))
    levels = np.sqrt(_floored_power(noise, (size, size))) if noise.spectrum else np.ones((1, size, size))
    return np.resize(levels, (channels, size * size)).astype(float)


def local_variance(noise: NoiseModel, pixels: np.ndarray) -> np.ndarray | float:
    """The noise's variance, in σ², in the 8×8 patch whose corner is at each pixel."""
    if not noise.gains:
        return 1.0
    height, width = pixels.shape[0] // _CELL, pixels.shape[1] // _CELL
    cells = np.atleast_3d(pixels)[: height * _CELL, : width * _CELL]
    rows = cells.reshape(height, _CELL, width, _CELL, -1).mean(axis=1, dtype=float)
    means = np.mean([rows[:, :, offset] for offset in range(_CELL)], axis=0)
    variance: np.ndarray = np.pad(np.mean(noise.gain(means) ** 2, axis=2), (0, 2), "edge")
    variance = (variance[:-1, :-1] + variance[1:, :-1] + variance[:-1, 1:] + variance[1:, 1:]) / 4
    return np.maximum(variance, 1e-4).repeat(_CELL, 0).repeat(_CELL, 1)[: pixels.shape[0], : pixels.shape[1]]


def local_level(noise: NoiseModel, pixels: np.ndarray) -> np.ndarray | float:
    """The noise's standard deviation, in σ, at each pixel (H×W), by the brightness of the 3×3 round it."""
    if not noise.gains:
        return 1.0
    padded = np.pad(pixels @ np.full(3, 1 / 3, np.float32) if pixels.ndim == 3 else pixels * 1.0, 1, "edge")
    rows = padded[:-2] + padded[1:-1] + padded[2:]
    brightness = (rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]) / 9
    return np.maximum(noise.gain(brightness), _LEAST_LEVEL, dtype=np.float32)


def _floored_power(noise: NoiseModel, shape: tuple[int, ...]) -> np.ndarray:
    power = noise.power(*map(dct_frequencies, shape[:2]))
    mean_power = np.array(noise.spectrum, np.float32).mean(axis=1).reshape(-1, 1, 1)
    return power + (_LEAST_POWER if noise.is_flat else _LEAST_SHARE * mean_power + _LEAST_POWER)
