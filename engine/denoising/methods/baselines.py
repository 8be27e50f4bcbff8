"""scikit-image's denoisers, to compare with."""

from functools import partial

from bayeslens.engine.denoising.methods.options import STRENGTH
from bayeslens.engine.denoising.plan import NoisyPlane, Plan, unchanged
from bayeslens.engine.methods import Method

_LABELS = {
    "wavelet": ("Wavelet", "scikit-image's wavelet shrinkage, for comparison."),
    "tv": ("Total variation", "scikit-image's total variation, which favours flat areas with sharp edges."),
    "nl-means": ("Non-local means", "scikit-image's non-local means, which averages similar pixels nearby."),
}


def plan(name: str, plane: NoisyPlane, *, strength: float) -> Plan:
    from bayeslens.engine.denoising.baselines import BaselinePlan
    from bayeslens.engine.denoising.patchwise.plan import NoisyImage

    noise = plane.noise_model
    if noise.sigma * strength == 0:
        return unchanged(plane, noise)
    baseline = BaselinePlan(NoisyImage(plane.pixels, noise.sigma * strength), name)
    return Plan(baseline.tiles, baseline.render, noise)


METHODS = [Method(name, *labels, partial(plan, name), (STRENGTH,)) for name, labels in _LABELS.items()]
