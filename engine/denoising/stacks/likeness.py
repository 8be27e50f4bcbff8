"""Where two planes differ by no more than their noise.

The thresholds were chosen on the scenes of tests/benchmarks/stacks.py.
"""

import numpy as np
from scipy.ndimage import gaussian_filter, maximum_filter, uniform_filter

from bayeslens.engine.denoising.colour import OPPONENT
from bayeslens.engine.denoising.noise import NoiseModel

# Pixels across a cell, which is the unit of all decisions.
_CELL = 4
_SMALLEST_SIDE = 4 * _CELL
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
# Noise is taken to be at least this share of σ at any brightness.
_LEAST_LEVEL = 0.05
# A neighbour may be this share brighter or dimmer all over. More than that is a different picture.
_MOST_BLEACHING = 0.25
# The Gaussian blur of `regional_mean`, in cells.
_REGION = 2.5


class LikenessTest:
    """Judges residuals, which are H×W×C float32 differences from `estimate`, in units of the local noise level.

    `trusted` says that `noise` was given, and not estimated.
    """

    def __init__(self, estimate: np.ndarray, noise: NoiseModel, trusted: bool) -> None:
        self._estimate, self._sigma = np.atleast_3d(estimate), noise.sigma
        self._is_colour = estimate.ndim == 3
        gain = np.maximum(noise.gain(self._estimate), _LEAST_LEVEL) if noise.gains else 1.0
        self._gain = np.asarray(gain, np.float32)
        self._variances, self._freedoms = zip(*_variances(noise, self._estimate.shape[2]), strict=True)
        self._slack = _SLACK_IF_TRUSTED if trusted else _SLACK_IF_MEASURED
        self._light = ((self._estimate - self._estimate.min()) / self._sigma).astype(np.float32)
        self._cells = _block_means(self._light)
        self._dark_and_bright = np.array_split(np.argsort(self._cells.mean(axis=2), axis=None), 3)[::2]

    @staticmethod
    def can_judge(pixels: np.ndarray, noise: NoiseModel) -> bool:
        spread = float(pixels.max()) - float(pixels.min())
        return min(pixels.shape[:2]) >= _SMALLEST_SIDE and 1e-9 * spread < noise.sigma < 1e9 * spread

    def residual(self, pixels: np.ndarray) -> np.ndarray:
        scaled = (np.atleast_3d(pixels) - self._estimate) / self._sigma
        return np.clip(scaled, -1e9, 1e9).astype(np.float32) / self._gain

    def in_image_units(self, residual: np.ndarray) -> np.ndarray:
        """In the shape and type of the estimate."""
        values = np.multiply(residual * self._gain, self._sigma, dtype=self._estimate.dtype)
        return values if self._is_colour else values[..., 0]

    def shares_noise(self, first: np.ndarray, second: np.ndarray) -> bool:
        """Whether one plane repeats the other, noise and all, so that averaging them would gain nothing."""
        energy = _block_means((first - second) ** 2 / 2).mean(axis=2)
        return bool(np.quantile(energy, 0.9) < _COPY)

    def change_of_light(self, difference: np.ndarray) -> np.ndarray:
        """The part of a difference that follows brightness all over the plane, as bleaching and flicker do."""
        changes = _block_means(difference * self._gain).reshape(-1, difference.shape[2])
        dark, bright = (np.median(changes[cells], axis=0) for cells in self._dark_and_bright)
        low, high = (
            np.median(self._cells.reshape(changes.shape)[cells], axis=0) for cells in self._dark_and_bright
        )
        slope = np.clip((bright - dark) / np.maximum(high - low, 1), -_MOST_BLEACHING, _MOST_BLEACHING)
        return ((bright + dark) / 2 + slope * (self._light - (high + low) / 2)) / self._gain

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
        return _enlarged(1 - maximum_filter(doubt, 3)[..., None], difference.shape)

    def _energies(self, difference: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        """The cells' energy over that of noise, for pixels and each blur; and the surprise at each blur's peaks."""
        if self._is_colour:
            difference = difference @ OPPONENT.T.astype(np.float32)
        pixels = _block_means(difference**2) / self._variances[0]
        usual = np.clip(uniform_filter(pixels, (_LEVEL_WINDOW, _LEVEL_WINDOW, 1)), 1, self._slack)
        halved, energies, peaks = _block_means(difference, 2), [pixels / usual], []
        for blur, variance in zip(_BLURS, self._variances[1:], strict=True):
            energy = gaussian_filter(halved, (blur / 2, blur / 2, 0), mode="constant") ** 2 / variance
            energies.append(_block_means(energy, _CELL // 2) / usual)
            peaks.append(_block_means(maximum_filter(energy, (2, 2, 1)), _CELL // 2) / usual)
        return energies, np.sqrt(np.max(peaks, axis=3)) - _PEAK_CHANCE

    def _surprise(self, energies: list[np.ndarray], windows: tuple[int, ...]) -> np.ndarray:
        scores = []
        for side in windows:
            inside = uniform_filter(np.ones_like(self._cells[..., 0]), side, mode="constant")[..., None]
            for energy, freedom in zip(energies, self._freedoms, strict=True):
                mean = uniform_filter(energy, (side, side, 1), mode="constant") / inside
                scores.append(_normal_score(mean, np.maximum(1, freedom * side**2 * inside)))
        return np.max(scores, axis=(0, 3))


def regional_mean(values: np.ndarray) -> np.ndarray:
    """H×W or H×W×C `values`, blurred over some twenty pixels."""
    blurred = gaussian_filter(_block_means(np.atleast_3d(values)), (_REGION, _REGION, 0))
    return _enlarged(blurred, values.shape).reshape(values.shape)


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
            _CELL**2 * float(np.mean(variance**2 / np.mean(spectrum**2, axis=(1, 2)))),
        )
        for variance, spectrum in zip(variances, spectra, strict=True)
    ]


def _ramp(values: np.ndarray, span: tuple[float, float]) -> np.ndarray:
    return np.clip((values - span[0]) / (span[1] - span[0]), 0, 1)


def _normal_score(ratio: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """Wilson and Hilferty's transform of χ² / `freedom` to a standard normal."""
    variance = 2 / (9 * freedom)
    return (np.cbrt(ratio) - 1 + variance) / variance**0.5


def _block_means(values: np.ndarray, side: int = _CELL) -> np.ndarray:
    """Of H×W×C values, in as many squares as cover them. The last each way lies flush with the edge."""
    for _ in range(2):
        starts = np.minimum(np.arange(0, len(values), side), len(values) - side)
        values = np.swapaxes(sum(values[starts + offset] for offset in range(side)) / side, 0, 1)
    return values


def _enlarged(cells: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Values of cells at every pixel, joined by straight lines."""
    for length in (shape[1], shape[0]):
        cells = np.swapaxes(cells, 0, 1)
        place = np.clip((np.arange(length) + 0.5) / _CELL - 0.5, 0, len(cells) - 1)
        before, rest = place.astype(int), (place % 1).astype(np.float32)[:, None, None]
        cells = cells[before] + rest * np.diff(cells, axis=0, append=cells[-1:])[before]
    return cells
