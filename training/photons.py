"""Counting light: a microscope's or a telescope's detector, down to a twentieth of a photon a pixel."""

import numpy as np
from scipy.ndimage import gaussian_filter

from bayeslens.engine.denoising.groups import plan_nonlocal
from bayeslens.engine.denoising.learned.features import flattened
from bayeslens.engine.denoising.learned.refiners import photon_inputs
from bayeslens.engine.denoising.noise import ShotNoise
from bayeslens.engine.denoising.noise.shot_estimate import find_shot_noise
from training.drawings import draw_specimen
from training.pictures import Pictures, log_uniform, random_grey

_SIDE = 256


def photon_pair(
    rng: np.random.Generator, pictures: Pictures, side: int
) -> tuple[np.ndarray, np.ndarray, ShotNoise]:
    """A clean and a noisy side×side float32 image, in photons, and the true noise."""
    if rng.random() < 0.3:
        light = draw_specimen(rng, side)[..., 1]
        light = light - light.min()
    else:
        light = random_grey(rng, pictures.sample(rng, side, log_uniform(rng, 0.7, 2.5)))
        if rng.random() < 0.4:  # Stains light up the outlines of things.
            light = np.abs(light - gaussian_filter(light, rng.uniform(2, 8))) + rng.uniform(0, 0.1) * light
            light = gaussian_filter(light, rng.uniform(0.5, 1.5))
        light = light ** rng.uniform(1, 2.5)
    light = light / max(np.quantile(light, 0.99), 1e-3) + log_uniform(rng, 0.002, 0.3)
    clean = (light * log_uniform(rng, 0.8, 150)).clip(max=2000)
    noisy, gain, correlation = rng.poisson(clean).astype(float), 1.0, [0.0, 0.0]
    if rng.random() < 0.5:  # A photomultiplier's pulses differ in height.
        evenness = log_uniform(rng, 1, 8)
        noisy, gain = rng.gamma(noisy * evenness) / evenness, 1 + 1 / evenness
    if rng.random() < 0.4:  # Light or charge reaches the neighbours, along the scan most.
        spread = rng.uniform(0.3, 0.75) * np.array([rng.choice([0, rng.uniform(0.8, 1)]), 1])
        clean, noisy = gaussian_filter(clean, spread), gaussian_filter(noisy, spread)
        for axis, width in enumerate(spread):
            taps = gaussian_filter(np.eye(9)[4], width)
            gain, correlation[axis] = gain * (taps @ taps), taps[1:] @ taps[:-1] / (taps @ taps)
    read_noise = rng.choice([0, log_uniform(rng, 0.03, 3)], p=(0.35, 0.65)) * np.sqrt(gain)
    noisy += read_noise * rng.standard_normal(noisy.shape)
    noise = ShotNoise(gain, 0.0, read_noise, (correlation[0], correlation[1]))
    return clean.astype(np.float32), noisy.astype(np.float32), noise


def photon_example(rng: np.random.Generator, pictures: Pictures) -> np.ndarray:
    """4×H×W: the refiner's input, then the correction that gives the stabilised value of the true light."""
    clean, noisy, noise = photon_pair(rng, pictures, _SIDE)
    if rng.random() < 0.7:
        noise = find_shot_noise(noisy) or noise
    stabilised, assumed = noise.stabilise(noisy), flattened(noise.stabilised_model(), 1)
    plan = plan_nonlocal(stabilised, assumed, "default" if rng.random() < 0.8 else "fast", unclipped=False)
    filtered = plan.render(plan.tiles[0])
    correction = (noise.stabilise(clean) - filtered) / assumed.sigma
    return np.concatenate([photon_inputs(stabilised, filtered, assumed.sigma), correction[None]])
