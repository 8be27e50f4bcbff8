"""Noise: a model of it, its blind estimation, and camera-like noise to add."""

from bayeslens.engine.denoising.noise.camera import camera_noise
from bayeslens.engine.denoising.noise.estimate import estimate_noise, estimate_noise_model
from bayeslens.engine.denoising.noise.model import NoiseModel

__all__ = ["NoiseModel", "camera_noise", "estimate_noise", "estimate_noise_model"]
