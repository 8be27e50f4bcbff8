"""Noise: a model of it, its blind estimation, and camera-like noise to add."""

from bayeslens.engine.denoising.noise.estimate import estimate_noise

__all__ = ["estimate_noise"]
