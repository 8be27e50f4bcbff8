"""Examples for the refiners of white noise: the nonlocal filter's result, and what it lacks."""

import numpy as np

from bayeslens.engine.denoising.colour import to_opponent
from bayeslens.engine.denoising.groups import plan_nonlocal
from bayeslens.engine.denoising.learned.features import refiner_input
from bayeslens.engine.denoising.noise import NoiseModel
from training.pictures import Pictures, log_uniform, random_grey

SIDE = 256


def white_example(rng: np.random.Generator, pictures: Pictures, colour: bool) -> np.ndarray:
    """3C×SIDE×SIDE in units of σ: the refiner's input, then the correction that it should give."""
    zoom = 1.0 if rng.random() < 0.3 else log_uniform(rng, 0.5, 1.5)
    clean = pictures.sample(rng, SIDE, zoom) ** np.float32(log_uniform(rng, 0.75, 1.3))
    clean = clean[..., rng.permutation(3)] if colour and rng.random() < 0.3 else clean
    clean = clean if colour else random_grey(rng, clean)
    sigma = (log_uniform(rng, 12, 55) if rng.random() < 0.8 else log_uniform(rng, 3, 100)) / 255
    clean = clean / np.float32(sigma)
    noisy = clean + rng.standard_normal(clean.shape, np.float32)
    effort = "best" if rng.random() < (0.3 if colour else 0.6) else "default"
    plan = plan_nonlocal(noisy, NoiseModel.white(1.0), effort)
    filtered = plan.render(plan.tiles[0])
    inputs = refiner_input(to_opponent(noisy), to_opponent(noisy - filtered))
    return np.concatenate([inputs, to_opponent(clean - filtered)])
