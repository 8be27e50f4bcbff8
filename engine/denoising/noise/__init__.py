"""Noise: a model of it, its blind estimation, and camera-like noise to add."""

from bayeslens.engine.denoising.noise.camera import camera_noise
from bayeslens.engine.denoising.noise.estimate import estimate_noise, estimate_noise_model
from bayeslens.engine.denoising.noise.measure import measure_noise
from bayeslens.engine.denoising.noise.model import NoiseModel
from bayeslens.engine.denoising.noise.shot import ShotNoise
from bayeslens.engine.denoising.noise.shot_estimate import estimate_shot_noise

__all__ = [
    "NoiseModel",
    "ShotNoise",
    "camera_noise",
    "estimate_noise",
    "estimate_noise_model",
    "estimate_shot_noise",
    "measure_noise",
]
