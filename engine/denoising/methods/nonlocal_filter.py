"""The nonlocal filter alone, which uses no trained weights."""

from bayeslens.engine.denoising.methods.options import COLOUR_STRENGTH, EFFORT, STRENGTH
from bayeslens.engine.denoising.plan import NoisyPlane, Plan
from bayeslens.engine.methods import Method


def plan(plane: NoisyPlane, *, effort: str, strength: float, colour_strength: float | None) -> Plan:
    from bayeslens.engine.denoising.filtering import Filtering

    return Filtering(effort, strength, colour_strength, learned=False).plan(plane)


METHOD = Method(
    "nonlocal",
    "Nonlocal",
    "Finds patches that look alike and cleans them together. It uses no trained weights.",
    plan,
    (EFFORT, STRENGTH, COLOUR_STRENGTH),
)
