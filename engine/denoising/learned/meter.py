"""Measuring real noise with a network, which tells grain from fur and a clean photo from a noisy one.

For each cell of 16×16 pixels the network gives the noise's amplitude in four bands of frequency, in brightness
and in colour, and how far off each of the two may be. The cells are pooled here into one `NoiseModel`.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from bayeslens.engine.denoising.learned.features import meter_input
from bayeslens.engine.denoising.noise import NoiseModel
from bayeslens.engine.denoising.noise.model import Grain, dct_frequencies
from bayeslens.engine.jobs import parallel_map, silent
from bayeslens.engine.networks import run_network

#: The bands' edges, in cycles per pixel, and the frequency that stands for each band.
BAND_EDGES = (0.02, 0.06, 0.14, 0.3, 0.75)
_BAND_CENTRES = (0.04, 0.1, 0.22, 0.45)
BANDS = len(_BAND_CENTRES)
#: The network gives log((amplitude / white + FLOOR) / TYPICAL), which is finite for a clean picture too.
FLOOR, TYPICAL = 0.5 / 255, 5 / 255
CELL, WINDOW = 16, 64
#: A smaller image would have to be mirrored more than once to fill a window.
SMALLEST_SIDE = WINDOW // 2
# Small images are read in the fewer windows, and large ones in the more.
_FEWEST_WINDOWS, _MOST_WINDOWS, _PIXELS_A_WINDOW = 36, 256, 40_000
_WINDOWS_A_RUN = 18
_TABLE_SIDE = 24
# The gain is read at this many brightnesses. A reading from few cells is drawn towards the image's own level,
# as if this share of all cells had given that.
_KNOTS, _PRIOR_SHARE = 7, 0.04
# A cell's error, in logarithms, is taken to be at least this, so that a few confident cells cannot decide.
_LEAST_ERROR = 0.08
# A night sky or a dark stage is under the first share of white. Where it fills most of the picture, and a subject
# at least the second share, the subject's cells are the typical ones.
DARK, _LEAST_LIT = 0.08, 0.05


@dataclass(frozen=True)
class Reading:
    noise: NoiseModel
    #: The amplitude in brightness at 0.1 cycles per pixel in a typical cell, as a share of white.
    typical: float = 0.0
    #: By how much a cell's reading may be off, in logarithms. It is large where texture hides the noise.
    error: float = 0.0
    #: How far apart the darker and the brighter quarter of the cells are, as a share of white.
    tones: float = 0.0


def measure_grain(
    pixels: np.ndarray, black: float, white: float, ignored: np.ndarray | None = None
) -> Reading:
    """The noise of an H×W or H×W×3 image, in its own units. Pixels that are `ignored` (H×W) do not count."""
    windows = _windows(pixels)
    cells = _cells(windows)
    # Frames, paper and burnt-out skies are of one value, and say nothing about the rest.
    usable = (cells != cells[:, :1]).reshape(len(cells), -1).mean(axis=1) > 0.05
    if ignored is not None:
        usable &= ~_cells(_windows(ignored)).any(axis=1)
    if not usable.any():
        return Reading(NoiseModel.white(0.0))

    def read(part: np.ndarray) -> np.ndarray:
        return run_network(
            "noise-meter", np.array([meter_input((window - black) / (white - black)) for window in part])
        )

    with silent():
        outputs = parallel_map(read, np.array_split(windows, -(-len(windows) // _WINDOWS_A_RUN)))
    readings = np.concatenate(outputs).transpose(0, 2, 3, 1).reshape(len(cells), -1)[usable]
    brightness = cells.reshape(len(cells), -1).mean(axis=1, dtype=float)[usable]
    whole = _pooled(readings.astype(float), brightness, white - black, colour=pixels.ndim == 3)
    lit = brightness > black + DARK * (white - black)
    if not _LEAST_LIT < lit.mean() < 0.5:
        return whole
    subject = _pooled(readings[lit].astype(float), brightness[lit], white - black, colour=pixels.ndim == 3)
    return replace(subject, noise=whole.noise) if subject.typical > whole.typical else whole


def _windows(pixels: np.ndarray) -> np.ndarray:
    """N×WINDOW×WINDOW(×3), spread evenly."""
    missing = [(0, max(WINDOW - length, 0)) for length in pixels.shape[:2]]
    if np.any(missing):
        pixels = np.pad(pixels, missing + [(0, 0)] * (pixels.ndim - 2), "symmetric")
    height, width = pixels.shape[:2]
    count = min(max(height * width // _PIXELS_A_WINDOW, _FEWEST_WINDOWS), _MOST_WINDOWS)
    down = min(math.ceil(math.sqrt(count * height / width)), math.ceil(height / WINDOW), count)
    across = min(count // down, math.ceil(width / WINDOW))
    tops, lefts = (
        np.linspace(0, length - WINDOW, number).astype(int)
        for length, number in ((height, down), (width, across))
    )
    return np.array([pixels[top : top + WINDOW, left : left + WINDOW] for top in tops for left in lefts])


def _cells(windows: np.ndarray) -> np.ndarray:
    """Cells × pixels (×3), in the order of the network's output."""
    across, colours = WINDOW // CELL, windows.shape[3:]
    cells = windows.reshape(-1, across, CELL, across, CELL, *colours).swapaxes(2, 3)
    return cells.reshape(-1, CELL * CELL, *colours)


def _pooled(readings: np.ndarray, brightness: np.ndarray, span: float, colour: bool) -> Reading:
    logs = readings[:, : 2 * BANDS].reshape(-1, 2, BANDS)
    weights = 1 / (np.exp(2 * readings[:, 2 * BANDS :]) + _LEAST_ERROR**2)
    knots, log_gains = _gain_curve(brightness, logs[:, 0, 1:3].mean(axis=1), weights[:, 0])
    local = np.interp(brightness, knots, log_gains)
    scale = math.log(np.mean(np.exp(2 * local))) / 2
    pooled = [
        [_median(band - local, weights[:, channel]) for band in logs[:, channel].T]
        for channel in ((0, 1, 1) if colour else (0,))
    ]
    amplitudes = np.maximum(TYPICAL * np.exp(np.array(pooled) + scale) - FLOOR, FLOOR / 100)
    radii = np.hypot.outer(*[dct_frequencies(_TABLE_SIDE)] * 2)
    spectrum = [np.exp(2 * np.interp(radii, _BAND_CENTRES, np.log(channel))) for channel in amplitudes]
    typical = TYPICAL * math.exp(_median(logs[:, 0, 1], weights[:, 0])) - FLOOR
    noise = Grain.of(span, knots, np.exp(log_gains - scale), spectrum)
    tones = float(np.ptp(np.quantile(brightness, [0.25, 0.75]))) / span
    return Reading(noise, typical, float(np.mean(weights[:, 0]) ** -0.5), tones)


def _gain_curve(
    brightness: np.ndarray, logs: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Brightnesses, and the logarithm of the noise at each over that of the whole image."""
    darkest, brightest = np.quantile(brightness, [0.02, 0.98])
    knots = np.linspace(darkest, brightest, _KNOTS)
    overall, spacing = _median(logs, weights), max(knots[1] - knots[0], 1e-30)
    curve = []
    for knot in knots:
        near = weights * np.exp(-0.5 * np.minimum(np.abs(brightness - knot) / spacing, 10) ** 2)
        trust = near.sum() / (near.sum() + _PRIOR_SHARE * weights.sum())
        curve.append(trust * (_median(logs, near) - overall))
    return knots, np.array(curve)


def _median(values: np.ndarray, weights: np.ndarray) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
