"""What the networks see. Training makes its examples with these same functions."""

import numpy as np

from bayeslens.engine.denoising.colour import to_opponent
from bayeslens.engine.denoising.noise import NoiseModel
from bayeslens.engine.kernels import kernel

# A network sees the picture less its mean over a square of this side, so that an offset changes nothing.
# Colour blotches are wide, and would vanish from a small square.
_REFINER_CONTEXT, _METER_CONTEXT, _FINE_CONTEXT, _COARSE_CONTEXT = 9, 17, 3, 33
# Contrast levels off towards this many σ, so that a lamp in the dark looks like any other strong edge.
_MOST_CONTRAST = np.float32(16)
# The meter sees contrast on a logarithmic scale from about this share of white upwards.
_METER_KNEE = np.float32(3 / 255)
# Grain counts as white noise of the power that it has here, in cycles per pixel, in brightness and in colour.
# That is about where grain and picture are equally strong.
_TELLING_FREQUENCIES = (0.1, 0.07, 0.07)
# JPEG can hide colour noise from the meter, so it is taken to have at least this share of the strongest amplitude.
_LEAST_COLOUR = 0.3


def flattened(noise: NoiseModel, channels: int) -> NoiseModel:
    """White noise in each channel, that stands for `noise`. It is the unit in which networks see an image."""
    powers = np.broadcast_to(noise.power(_TELLING_FREQUENCIES)[:channels, :, 0], (channels, 3)).diagonal()
    powers = np.maximum(powers, _LEAST_COLOUR**2 * powers.max())
    return NoiseModel.of(noise.sigma, noise.brightness, noise.gains, powers.reshape(-1, 1, 1))


def refiner_input(noisy: np.ndarray, removed: np.ndarray, level: np.ndarray | float = 1.0) -> np.ndarray:
    """2C×H×W float32: what the filter `removed` from the `noisy` channels (C×H×W, in σ), then the detail it kept.

    Both are divided by the local `level` of the noise.
    """
    inputs = np.concatenate([removed, noisy], dtype=np.float32)
    details = inputs[len(noisy) :]
    details -= removed
    _subtract_local_mean(details, _REFINER_CONTEXT)
    inputs /= level
    _level_off(details.reshape(-1))
    return inputs


def grain_input(noisy: np.ndarray, level: np.ndarray | float) -> np.ndarray:
    """6×H×W float32: the fine, then the coarse detail of the `noisy` channels (C×H×W, in σ), over the local `level`.

    A grey image is one without colour.
    """
    inputs = np.zeros((2, 3, *noisy.shape[1:]), np.float32)
    fine, coarse = inputs[:, : len(noisy)]
    fine[:] = noisy
    _subtract_local_mean(fine, _FINE_CONTEXT)
    np.subtract(noisy, fine, out=coarse)
    _subtract_local_mean(coarse, _COARSE_CONTEXT)
    inputs /= level
    _level_off(inputs.reshape(-1))
    return inputs.reshape(6, *noisy.shape[1:])


def meter_input(pixels: np.ndarray) -> np.ndarray:
    """4×H×W float32 for H×W or H×W×3 pixels whose white is 1: the detail of each opponent channel, then brightness."""
    channels = to_opponent(pixels.astype(np.float32, copy=False))
    inputs = np.zeros((4, *pixels.shape[:2]), np.float32)
    inputs[3] = np.clip(channels[0] * np.float32(2 / len(channels) ** 0.5) - 1, -2, 2)
    details = inputs[: len(channels)]
    np.divide(channels, _METER_KNEE, out=details)
    _subtract_local_mean(details, _METER_CONTEXT)
    np.arcsinh(details, out=details)
    return inputs


def _subtract_local_mean(channels: np.ndarray, side: int) -> None:
    _subtract_box_mean(
        np.pad(channels, [(0, 0), (side // 2,) * 2, (side // 2,) * 2], "symmetric"), channels, side
    )


@kernel
def _subtract_box_mean(padded: np.ndarray, channels: np.ndarray, side: int) -> None:
    """By running sums, in float64 so that a very bright pixel leaves no trail."""
    count, height, width = channels.shape
    share = 1 / side**2
    for channel in range(count):
        column_sums = np.zeros(padded.shape[2])
        for y in range(height + side - 1):
            for x in range(len(column_sums)):
                column_sums[x] += padded[channel, y, x]
            top = y - side + 1
            if top >= 0:
                total = column_sums[: side - 1].sum()
                for x in range(width):
                    total += column_sums[x + side - 1]
                    channels[channel, top, x] -= total * share
                    total -= column_sums[x]
                for x in range(len(column_sums)):
                    column_sums[x] -= padded[channel, top, x]


@kernel
def _level_off(values: np.ndarray) -> None:
    for i in range(len(values)):
        share = values[i] / _MOST_CONTRAST
        values[i] /= np.sqrt(np.float32(1) + share * share)
