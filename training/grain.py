"""Examples for the network for real noise. It is told what the meter reads, as it is in use."""

import numpy as np

from bayeslens.engine.denoising.colour import to_opponent
from bayeslens.engine.denoising.groups.whitening import Whitener, local_level
from bayeslens.engine.denoising.learned.features import flattened, grain_input
from bayeslens.engine.denoising.learned.meter import measure_grain
from bayeslens.engine.denoising.noise import NoiseModel
from bayeslens.engine.denoising.patchwise.plan import NoisyImage
from training.camera import photo_pair
from training.pictures import Pictures

_SIDE = 192
# How far the meter is taken to be off on real photos, in logarithms, beyond its error on simulated ones.
_MISREADING = 0.13
_WEAKEST = 1 / 255


def grain_example(rng: np.random.Generator, pictures: Pictures) -> np.ndarray:
    """9×H×W in units of the local noise: the network's input, then the noise that it should find."""
    noise = NoiseModel.white(0.0)
    while noise.sigma < _WEAKEST:
        clean, noisy = photo_pair(rng, pictures, _SIDE, clean_share=0.03, smoothed_share=0.6)
        noise = measure_grain(noisy, 0.0, 1.0).noise
    noise = flattened(noise.scaled(np.exp(_MISREADING * rng.standard_normal())), len(to_opponent(noisy)))
    image, whitener = NoisyImage(noisy, noise.sigma), Whitener(noise, noisy.shape)
    channels, level = whitener.whiten(image.planes(noisy)), local_level(noise, noisy)
    true_noise = np.zeros((3, _SIDE, _SIDE), np.float32)
    true_noise[: len(channels)] = (channels - whitener.whiten(image.planes(clean))) / level
    return np.concatenate([grain_input(channels, level), true_noise])
