"""The nonlocal denoiser: Bayesian shrinkage of groups of similar patches, each in its own unitary dictionary."""

from bayeslens.engine.denoising.groups.plan import NonlocalPlan, plan_nonlocal

__all__ = ["NonlocalPlan", "plan_nonlocal"]
