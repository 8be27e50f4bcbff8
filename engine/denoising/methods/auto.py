"""The default denoiser."""

from bayeslens.engine.denoising.methods import nonlocal_filter
from bayeslens.engine.denoising.methods.options import COLOUR_STRENGTH, EFFORT, STRENGTH
from bayeslens.engine.denoising.plan import NoisyPlane, Plan
from bayeslens.engine.methods import Method


def plan(plane: NoisyPlane, *, effort: str, strength: float, colour_strength: float | None) -> Plan:
    return nonlocal_filter.plan(plane, effort=effort, strength=strength, colour_strength=colour_strength)


METHOD = Method(
    "auto",
    "Automatic",
    "The best method here. It finds out what kind of noise the image has, and needs no settings.",
    plan,
    (EFFORT, STRENGTH, COLOUR_STRENGTH),
)
