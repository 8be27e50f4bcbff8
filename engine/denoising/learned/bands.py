"""Running a denoising U-Net on a tile of any size."""

from itertools import pairwise

import numpy as np

from bayeslens.engine.jobs import parallel_map
from bayeslens.engine.networks import run_network

# The U-Nets halve an image three times, and see about as far as the overlap.
_MULTIPLE, _OVERLAP = 8, 24
_LEAST_NOISE = 0.06


def run_in_bands(model: str, inputs: np.ndarray, split: bool) -> np.ndarray:
    """A U-Net's output for C×H×W inputs of any size. If `split`, it goes in two bands, to use a second core.

    The first inputs must be the fine, noisy parts of the output's channels, in units of the noise.
    """
    height, width = inputs.shape[1:]
    padded = np.pad(inputs, [(0, 0), (0, -height % _MULTIPLE), (0, -width % _MULTIPLE)], "symmetric")
    middle = [height // (2 * _MULTIPLE) * _MULTIPLE] if split and height > 8 * _OVERLAP else []

    def run(rows: tuple[int, int]) -> np.ndarray:
        top = max(rows[0] - _OVERLAP, 0)
        output = run_network(model, padded[None, :, top : rows[1] + _OVERLAP])
        return output[0, :, rows[0] - top : rows[1] - top, :width]

    output = np.concatenate(parallel_map(run, list(pairwise([0, *middle, height]))), axis=1)
    # Far from any noise that it was trained on, as in a channel that has none, a network leaves a faint pattern.
    present = np.mean(inputs[: len(output), ::3, ::3] ** 2, axis=(1, 2), keepdims=True)
    output *= np.minimum(present / _LEAST_NOISE**2, 1)
    return output
