"""The one fit of the prior that all the patch estimators share."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from bayeslens.engine.denoising.compare.results import ModelQuery, ModelReport, Request, ResultKey
from bayeslens.engine.denoising.methods.estimators import MMSE, patch_plan
from bayeslens.engine.denoising.patchwise.explanation import BlockMaps, block_maps, explain_patch
from bayeslens.engine.denoising.plan import NoisyPlane, Plan
from bayeslens.engine.kernels import work_clock
from bayeslens.engine.methods import ConfiguredMethod
from bayeslens.engine.sparse.prior import SparsePrior


@dataclass
class Fit:
    key: ResultKey
    #: Fits of one family can start from each other.
    family: tuple[object, ...]
    #: None are fitted to an image without noise.
    priors: Sequence[SparsePrior]
    seconds: float
    approximate: bool
    maps: dict[int, BlockMaps] = field(default_factory=dict)


class SharedFit:
    def __init__(self) -> None:
        self._last: Fit | None = None

    def fit(self, request: Request, estimator: ConfiguredMethod[Plan], plane: NoisyPlane) -> Fit:
        """The latest fit if it still holds, or a new one. That of a preview starts from the latest."""
        options, last = estimator.options, self._last
        fitting = MMSE.configure(options | {"stride": options["patch_size"]})
        key = request.key(fitting)
        if last and last.key == key and (request.preview or not last.approximate):
            return last
        family = request.input.image, request.index, options["patch_size"], options["dictionary"]
        start = last.priors if request.preview and last and last.family == family else ()
        started = work_clock()
        plan = patch_plan("mmse", plane, start=start, **fitting.options)
        self._last = Fit(key, family, plan.priors if plan else (), work_clock() - started, bool(start))
        return self._last

    def report(self, request: Request, query: ModelQuery, plane: NoisyPlane, with_maps: bool) -> ModelReport:
        fit = self.fit(request, query.method, plane)
        plan = patch_plan("mmse", plane.with_priors(fit.priors), **query.method.options)
        if plan is None:
            return ModelReport()
        channel = min(query.channel, len(plan.priors) - 1)
        if with_maps and channel not in fit.maps:
            fit.maps[channel] = block_maps(plan, channel)
        patch = explain_patch(plan, *query.patch, channel) if query.patch else None
        return ModelReport(plan.priors[channel], fit.maps.get(channel), patch)
