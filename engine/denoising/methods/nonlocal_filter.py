"""The nonlocal filter alone, which uses no trained weights."""

from typing import TYPE_CHECKING

import numpy as np

from bayeslens.engine.denoising.methods.options import COLOUR_STRENGTH, EFFORT, STRENGTH
from bayeslens.engine.denoising.plan import NoisyPlane, Plan, unchanged
from bayeslens.engine.methods import Method

if TYPE_CHECKING:
    from bayeslens.engine.denoising.noise import NoiseModel

# The filter divides each channel by its noise, so the weaker strength stops at this share of the stronger.
_LEAST_SHARE = 0.02


def plan(plane: NoisyPlane, *, effort: str, strength: float, colour_strength: float | None) -> Plan:
    from bayeslens.engine.denoising.groups import plan_nonlocal

    noise = plane.noise_model
    assumed = with_strengths(noise, strength, colour_strength if plane.pixels.ndim == 3 else None)
    if assumed.sigma == 0:
        return unchanged(plane, noise)
    filtering = plan_nonlocal(plane.pixels, assumed, effort, plane.priors)
    return Plan(filtering.tiles, filtering.render, noise, priors=filtering.priors)


def with_strengths(noise: "NoiseModel", brightness: float, colour: float | None) -> "NoiseModel":
    """`noise` with its brightness channel and its two colour channels multiplied. None is as for brightness."""
    if colour is None or colour == brightness or noise.sigma == 0:
        return noise.scaled(brightness)
    tables = np.array(noise.spectrum or [[1.0]])
    side = round(tables.shape[1] ** 0.5)
    factors = np.maximum([brightness, colour, colour], _LEAST_SHARE * max(brightness, colour))
    spectrum = (tables * factors[:, None] ** 2).reshape(3, side, side)
    return noise.of(noise.sigma, noise.brightness, noise.gains, spectrum)


METHOD = Method(
    "nonlocal",
    "Nonlocal",
    "Finds patches that look alike and cleans them together. It uses no trained weights.",
    plan,
    (EFFORT, STRENGTH, COLOUR_STRENGTH),
)
