"""The networks that correct the nonlocal filter's result, and the filter that each was trained behind."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bayeslens.engine.denoising.learned.features import GRAIN_CONTEXT, WHITE_CONTEXT, refiner_input
from bayeslens.engine.denoising.learned.inference import run_network
from bayeslens.engine.denoising.noise import NoiseModel
from bayeslens.engine.jobs import parallel_map

# The networks halve an image three times.
_MULTIPLE = 8
# A network sees about this far. An image that is a single tile goes in two bands, to use a second core.
_OVERLAP = 24
# The filter takes grain for white noise of the power that it has here, in cycles per pixel, in brightness and
# in colour. That is about where grain and picture are equally strong.
_TELLING_FREQUENCIES = (0.1, 0.07, 0.07)
# Colour noise is taken to have at least this share of the amplitude of the noise in brightness.
_LEAST_COLOUR = 0.3


@dataclass(frozen=True)
class Refiner:
    """A `Refine` for `plan_nonlocal`."""

    model: str
    #: The channels that the network takes. A grey image is given to a network of three without colour.
    channels: int
    context: int

    def inputs(self, noisy: np.ndarray, removed: np.ndarray, level: np.ndarray | float) -> np.ndarray:
        if len(noisy) < self.channels:
            noisy, removed = (np.pad(each, [(0, 2), (0, 0), (0, 0)]) for each in (noisy, removed))
        return refiner_input(noisy, removed, self.context, level)

    def __call__(
        self, noisy: np.ndarray, removed: np.ndarray, level: np.ndarray | float, split: bool
    ) -> np.ndarray:
        correction = _run_in_bands(self.model, self.inputs(noisy, removed, level), split)[: len(noisy)]
        correction *= level
        return np.subtract(removed, correction, out=correction)


WHITE_GREY = Refiner("white-grey", 1, WHITE_CONTEXT)
WHITE_COLOUR = Refiner("white-colour", 3, WHITE_CONTEXT)
GRAIN = Refiner("grain", 3, GRAIN_CONTEXT)


def photon_inputs(stabilised: np.ndarray, filtered: np.ndarray, sigma: float) -> np.ndarray:
    """3×H×W. The last channel says how few the photons are, since few are far from Gaussian."""
    noisy = (stabilised[None] - filtered.mean()) / sigma
    inputs = refiner_input(noisy, (stabilised - filtered)[None] / sigma, WHITE_CONTEXT)
    return np.concatenate([inputs, 2 / np.maximum(filtered[None], 1)], dtype=np.float32)


def photon_light(stabilised: np.ndarray, filtered: np.ndarray, sigma: float, split: bool) -> np.ndarray:
    """The stabilised value of the true light (H×W), from stabilised counts and the filter's result at `sigma`."""
    return filtered + sigma * _run_in_bands("photons", photon_inputs(stabilised, filtered, sigma), split)[0]


def _run_in_bands(model: str, inputs: np.ndarray, split: bool) -> np.ndarray:
    """A refiner's output for C×H×W inputs of any size."""
    height, width = inputs.shape[1:]
    padded = np.pad(inputs, [(0, 0), (0, -height % _MULTIPLE), (0, -width % _MULTIPLE)], "symmetric")
    middle = [height // (2 * _MULTIPLE) * _MULTIPLE] if split and height > 8 * _OVERLAP else []

    def run(rows: tuple[int, int]) -> np.ndarray:
        top = max(rows[0] - _OVERLAP, 0)
        output = run_network(model, padded[None, :, top : rows[1] + _OVERLAP])
        return output[0, :, rows[0] - top : rows[1] - top, :width]

    return np.concatenate(parallel_map(run, list(pairwise([0, *middle, height]))), axis=1)


def flattened(noise: NoiseModel, channels: int) -> NoiseModel:
    """White noise in each channel, to stand for `noise` in the filter that `GRAIN` follows."""
    powers = np.broadcast_to(noise.power(_TELLING_FREQUENCIES)[:channels, :, 0], (channels, 3)).diagonal()
    powers = np.maximum(powers, _LEAST_COLOUR**2 * powers.max())
    return NoiseModel.of(noise.sigma, noise.brightness, noise.gains, powers.reshape(-1, 1, 1))
