"""The default denoiser: the nonlocal filter with the shipped networks."""

from bayeslens.engine.denoising.methods.options import COLOUR_STRENGTH, EFFORT, STRENGTH
from bayeslens.engine.denoising.plan import NoisyPlane, Plan
from bayeslens.engine.methods import Method


def plan(plane: NoisyPlane, *, effort: str, strength: float, colour_strength: float | None) -> Plan:
    from bayeslens.engine.denoising.filtering import Filtering

    return Filtering(effort, strength, colour_strength, learned=True).plan(plane)


METHOD = Method(
    "auto",
    "Automatic",
    "The best method here. It finds out what kind of noise the image has, and needs no settings.",
    plan,
    (EFFORT, STRENGTH, COLOUR_STRENGTH),
)
