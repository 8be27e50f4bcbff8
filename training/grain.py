"""Examples for the refiner of real noise. The filter is told what the meter reads, as it is in use."""

import numpy as np

from bayeslens.engine.denoising.colour import to_opponent
from bayeslens.engine.denoising.groups import plan_nonlocal
from bayeslens.engine.denoising.learned.meter import measure_grain
from bayeslens.engine.denoising.learned.refiners import GRAIN, flattened
from bayeslens.engine.denoising.noise import NoiseModel
from training.camera import photo_pair
from training.pictures import Pictures

_SIDE = 192
# How far the meter is taken to be off on real photos, in logarithms, beyond its error on simulated ones.
_MISREADING = 0.13
_WEAKEST = 1 / 255


def grain_example(rng: np.random.Generator, pictures: Pictures) -> np.ndarray:
    """9×H×W in units of the local noise: the refiner's input, then the correction that it should give."""
    noise = NoiseModel.white(0.0)
    while noise.sigma < _WEAKEST:
        clean, noisy = photo_pair(rng, pictures, _SIDE, clean_share=0.03)
        noise = measure_grain(noisy, 0.0, 1.0).noise
    noise = flattened(noise.scaled(np.exp(_MISREADING * rng.standard_normal())), len(to_opponent(noisy)))
    example = np.zeros((9, _SIDE, _SIDE), np.float32)

    def record(whitened: np.ndarray, removed: np.ndarray, level: np.ndarray | float, _: bool) -> np.ndarray:
        example[:6] = GRAIN.inputs(whitened, removed, level)
        true_noise = to_opponent(noisy - clean) / (noise.sigma * np.sqrt(noise.power(0.0)))
        example[6 : 6 + len(removed)] = (removed - true_noise) / level
        return removed

    plan = plan_nonlocal(
        noisy, noise, "fast" if rng.random() < 0.85 else "default", refine=record, unclipped=False
    )
    plan.render(plan.tiles[0])
    return example
