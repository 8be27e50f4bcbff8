"""Where two planes differ by no more than their noise.

The thresholds were chosen on the scenes of tests/benchmarks/stacks.py.
"""

import numpy as np
from scipy.ndimage import gaussian_filter, maximum_filter, uniform_filter

from bayeslens.engine.denoising.colour import OPPONENT
from bayeslens.engine.denoising.noise import NoiseModel
from bayeslens.engine.denoising.stacks.cells import CELL, block_means, enlarged

SMALLEST_SIDE = 4 * CELL
# Differences are judged pixel by pixel, and after Gaussian blurs of so many pixels, which find faint spots.
_BLURS = (1.4, 3.0)
# Their energy is averaged over squares of so many cells: small ones find edges, and large ones faint texture.
_SMALL_WINDOWS, _LARGE_WINDOWS = (1, 3), (9, 27, 81)
# In the large ones, this much more energy than noise has does less harm than leaving the neighbour out.
_HARMLESS = 0.08
# Surprise is in standard deviations of what pure noise gives. Over these spans a weight falls from 1 to 0.
LENIENT, STRICT = (3.5, 5.0), (3.2, 4.0)
# A change this surprising is plain, and says nothing of the cells further than `_PLAIN_REACH` from it.
_PLAIN, _PLAIN_REACH = 9.0, 2
# Noise alone passes this surprise in one cell of several hundred. Where their share in a square of so many
# goes through this span, small things come and go, and as many more go unnoticed.
_FAINT, _FAINT_WINDOW, _FAINT_SHARES = 3.0, 27, (0.011, 0.018)
# The highest of the values in a cell is by chance about so many standard deviations above a single one.
_PEAK_CHANCE = 0.3
# So many times the modelled variance may pass for noise, if single pixels show it all over so many cells.
_SLACK_IF_TRUSTED, _SLACK_IF_MEASURED = 1.1, 1.5
_LEVEL_WINDOW = 7
# Planes that differ by less than this share of the variance of their noise repeat each other's.
_COPY = 0.25
# A colour that differs by less than this share of the modelled variance is judged by its own noise.
_FAINTEST_COLOUR = 0.7


class LikenessTest:
    """Judges H×W×C float32 differences, which `noise` of level 1 would explain.

    `trusted` says that `noise` was given, and not estimated.
    """

    def __init__(self, noise: NoiseModel, channels: int, trusted: bool) -> None:
        self._variances, self._freedoms = zip(*_variances(noise, channels), strict=True)
        self._slack = _SLACK_IF_TRUSTED if trusted else _SLACK_IF_MEASURED

    def weight(self, difference: np.ndarray, span: tuple[float, float], wary: bool = False) -> np.ndarray:
        """H×W×1: 1 where `difference` could be noise of level 1, falling to 0 over the `span` of surprise.

        If `wary`, it is also 0 in regions with more faint changes than noise explains.
        """
        energies, peaks = self._energies(difference)
        surprise = np.maximum(self._surprise(energies, _SMALL_WINDOWS), peaks.max(axis=0))
        plain = maximum_filter(surprise > _PLAIN, 2 * _PLAIN_REACH + 1)
        faint = (peaks[0] > _FAINT) & ~plain
        rest = [np.where(plain[..., None], 1, energy - _HARMLESS) for energy in energies]
        doubt = _ramp(np.maximum(surprise, self._surprise(rest, _LARGE_WINDOWS)), span)
        if wary:
            share = uniform_filter(faint.astype(np.float32), _FAINT_WINDOW) / difference.shape[2]
            doubt = np.maximum(doubt, _ramp(share, _FAINT_SHARES))
        return enlarged(1 - maximum_filter(doubt, 3)[..., None], difference.shape)

    def _energies(self, difference: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        """The cells' energy over that of noise, for pixels and each blur; and the surprise at each blur's peaks."""
        if difference.shape[2] == 3:
            share = np.clip(_variance_bound(difference) / _FAINTEST_COLOUR, 1e-6, 1)
            difference = difference @ (OPPONENT / np.sqrt(share)).T.astype(np.float32)
        pixels = block_means(difference**2) / self._variances[0]
        usual = np.clip(uniform_filter(pixels, (_LEVEL_WINDOW, _LEVEL_WINDOW, 1)), 1, self._slack)
        halved, energies, peaks = block_means(difference, 2), [pixels / usual], []
        for blur, variance in zip(_BLURS, self._variances[1:], strict=True):
            energy = gaussian_filter(halved, (blur / 2, blur / 2, 0), mode="constant") ** 2 / variance
            energies.append(block_means(energy, CELL // 2) / usual)
            peaks.append(block_means(maximum_filter(energy, (2, 2, 1)), CELL // 2) / usual)
        return energies, np.sqrt(np.max(peaks, axis=3)) - _PEAK_CHANCE

    def _surprise(self, energies: list[np.ndarray], windows: tuple[int, ...]) -> np.ndarray:
        scores = []
        for side in windows:
            inside = _share_inside(energies[0].shape[:2], side)
            for energy, freedom in zip(energies, self._freedoms, strict=True):
                mean = uniform_filter(energy, (side, side, 1), mode="constant") / inside
                scores.append(_normal_score(mean, np.maximum(1, freedom * side**2 * inside)))
        return np.max(scores, axis=(0, 3))


def shares_noise(difference: np.ndarray) -> bool:
    """Whether the planes with this difference repeat each other, noise and all, so that their mean gains nothing."""
    return bool(_variance_bound(difference).max() < _COPY)


def _variance_bound(difference: np.ndarray) -> np.ndarray:
    """For each channel, the mean square that nine cells in ten stay under."""
    return np.quantile(block_means(difference**2), 0.9, axis=(0, 1))


def _share_inside(shape: tuple[int, ...], side: int) -> np.ndarray:
    """How much of the square around each cell lies inside the plane."""
    down, across = (uniform_filter(np.ones(length, np.float32), side, mode="constant") for length in shape)
    return np.outer(down, across)[..., None]


def _variances(noise: NoiseModel, channels: int) -> list[tuple[np.ndarray, float]]:
    """For pixels and for each blur: the variance of unit noise by channel, and a cell's degrees of freedom."""
    frequencies = (np.arange(64) + 0.5) / 128
    power = np.broadcast_to(noise.power(frequencies, frequencies)[:channels], (channels, 64, 64)) + 1e-3
    blurred = [
        (np.cos(np.pi * frequencies) * np.exp(-2 * (np.pi * blur * frequencies) ** 2)) ** 2 for blur in _BLURS
    ]
    spectra = [power, *(power * np.outer(profile, profile) for profile in blurred)]
    variances = [spectrum.mean(axis=(1, 2)) for spectrum in spectra]
    return [
        (
            variance.astype(np.float32),
            CELL**2 * float(np.mean(variance**2 / np.mean(spectrum**2, axis=(1, 2)))),
        )
        for variance, spectrum in zip(variances, spectra, strict=True)
    ]


def _ramp(values: np.ndarray, span: tuple[float, float]) -> np.ndarray:
    return np.clip((values - span[0]) / (span[1] - span[0]), 0, 1)


def _normal_score(ratio: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """Wilson and Hilferty's transform of χ² / `freedom` to a standard normal."""
    variance = 2 / (9 * freedom)
    return (np.cbrt(ratio) - 1 + variance) / variance**0.5
