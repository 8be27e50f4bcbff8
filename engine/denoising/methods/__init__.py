"""The denoisers. To add one, write a module with a `Method` whose `run` makes a `Plan`, and list it here."""

from bayeslens.engine.denoising.methods import auto, baselines, estimators, nonlocal_filter
from bayeslens.engine.denoising.plan import Plan
from bayeslens.engine.methods import Registry

DENOISERS: Registry[Plan] = Registry(
    auto.METHOD,
    nonlocal_filter.METHOD,
    *estimators.METHODS,
    *baselines.METHODS,
)
