"""Examples for the network that follows the fast passes in colour, on Gaussian noise of any spectrum."""

import numpy as np

from bayeslens.engine import camera_noise
from bayeslens.engine.denoising.groups.plan import Refine, plan_nonlocal
from bayeslens.engine.denoising.groups.whitening import Whitener
from bayeslens.engine.denoising.learned.features import refiner_input
from bayeslens.engine.denoising.learned.refiners import QUICK_PASSES
from bayeslens.engine.denoising.noise import NoiseModel, estimate_noise_model
from bayeslens.engine.denoising.patchwise.plan import NoisyImage
from training.camera import photo_pair
from training.pictures import Pictures, log_uniform

_SIDE = 176
_WEAKEST = 2 / 255


def colour_example(rng: np.random.Generator, pictures: Pictures) -> np.ndarray:
    """9×H×W in units of the local noise: the refiner's input, then the correction that it should give."""
    clean, noisy, noise = rng.choice([_white, _of_the_window, _estimated], p=[0.72, 0.18, 0.1])(rng, pictures)
    truth = Whitener(noise, noisy.shape).whiten(NoisyImage(noisy, noise.sigma).planes(clean))
    example = []

    def record(planes: np.ndarray, removed: np.ndarray, level: np.ndarray | float, split: bool) -> np.ndarray:
        example.extend([refiner_input(planes, removed, level), (truth - planes + removed) / level])
        return removed

    plan = plan_nonlocal(noisy, noise, refine=Refine(QUICK_PASSES, record))
    plan.render_region(plan.tiles[0])
    return np.concatenate(example, dtype=np.float32)


def _picture(rng: np.random.Generator, pictures: Pictures) -> np.ndarray:
    zoom = 1.0 if rng.random() < 0.4 else log_uniform(rng, 0.6, 2.2)
    clean = pictures.sample(rng, _SIDE, zoom) ** np.float32(log_uniform(rng, 0.75, 1.3))
    grey = clean.mean(axis=2, keepdims=True)
    clean = grey + (clean - grey) * np.float32(log_uniform(rng, 0.4, 1.3))
    return clean[..., rng.permutation(3)] if rng.random() < 0.3 else clean


def _white(rng: np.random.Generator, pictures: Pictures) -> tuple[np.ndarray, np.ndarray, NoiseModel]:
    clean = _picture(rng, pictures)
    sigma = (log_uniform(rng, 10, 55) if rng.random() < 0.78 else log_uniform(rng, 2.5, 110)) / 255
    return clean, clean + np.float32(sigma) * rng.standard_normal(clean.shape, np.float32), NoiseModel(sigma)


def _of_the_window(rng: np.random.Generator, pictures: Pictures) -> tuple[np.ndarray, np.ndarray, NoiseModel]:
    clean = _picture(rng, pictures).clip(0, 1)
    return clean, *camera_noise(clean, log_uniform(rng, 5, 35) / 255, int(rng.integers(2**31)))


def _estimated(rng: np.random.Generator, pictures: Pictures) -> tuple[np.ndarray, np.ndarray, NoiseModel]:
    """Noise of any kind that no camera has smoothed, with the model that the engine would find for it."""
    while True:
        clean, noisy = photo_pair(rng, pictures, _SIDE)
        if noisy.ndim == 3 and (true_sigma := float(np.std(noisy - clean))) > _WEAKEST:
            noise = estimate_noise_model(noisy)
            if not noise.is_smoothed and 0.75 < noise.sigma / true_sigma < 1.3:
                return clean, noisy, noise
