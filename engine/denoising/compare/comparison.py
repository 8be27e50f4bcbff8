"""Several methods on one noisy plane, computing only what a new request has changed."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from bayeslens.engine.denoising.compare.ordering import first_view, nearest_first
from bayeslens.engine.denoising.compare.results import Request, Result, ResultKey, is_large
from bayeslens.engine.denoising.compare.shared_fit import SharedFit
from bayeslens.engine.denoising.methods import estimators
from bayeslens.engine.denoising.noise.white import noise_field
from bayeslens.engine.denoising.pipeline import Pipeline
from bayeslens.engine.denoising.plan import Plan, gaussian_model
from bayeslens.engine.denoising.tiles import Tile, float_type, render_tiles
from bayeslens.engine.images import psnr, ssim
from bayeslens.engine.jobs import in_stages, publish, silent, stage
from bayeslens.engine.kernels import work_clock
from bayeslens.engine.methods import ConfiguredMethod, Method

# During a drag, a method slower than this waits for a pause, unless all are.
_LIVE_SECONDS = 0.15
_PUBLISH_SECONDS = 0.15


@dataclass
class _Rendering:
    #: Dropped once all is rendered, since a plan may hold several copies of the plane.
    plan: Plan | None
    result: Result
    pending: list[Tile]


class Comparison:
    """Not thread-safe: one thread runs all of its requests. A cancelled request keeps the tiles it finished.

    Of an image that is not large, it also keeps the last `spare_results` that are no longer asked for.
    """

    def __init__(self, spare_results: int = 12) -> None:
        self._spare_results = spare_results
        self._draw_field = lru_cache(1)(noise_field)
        self._pipeline: Pipeline
        self._noisy: Result | None = None
        self._shared_fit = SharedFit()
        self._renderings: dict[ResultKey, _Rendering] = {}
        self._last_seconds: dict[Method[Plan], float] = {}

    def run(self, request: Request) -> list[Result]:
        """The noisy plane and each method's. Every `Result` and `ModelReport` is published as soon as it exists."""
        if not request.preview:
            return self._run(request)
        with silent():  # Redrawing a progress bar would take a good part of a drag's step.
            return self._run(request)

    def channel_sigmas(self, method: ConfiguredMethod[Plan]) -> tuple[float, ...]:
        """The noise level of each channel of the latest request's stack, as seen on its first plane."""
        pipeline, image = self._pipeline, self._pipeline.input.image
        sigmas = []
        for channel in range(image.length("C")):
            plane = pipeline.plane_for(method.method, image.sample_indices(channel, 1)[0])
            noise = plane.noise or pipeline.channel_noise(method.method, channel)
            sigmas.append(gaussian_model(noise, plane.pixels).sigma)
        return tuple(sigmas)

    def _run(self, request: Request) -> list[Result]:
        large = is_large(request.input.image)
        self._forget_all_but([request.key(method) for method in request.methods], large)
        with stage(0, 0.05, "Preparing the noisy image"):
            noisy = self._noisy_result(request)
        publish(noisy)
        renderings = []
        with stage(0.05, 0.25 if large else 0.9):
            for method, step in in_stages(self._methods_to_run(request), "Denoising"):
                with step:
                    renderings.append(rendering := self._rendering(request, noisy, method))
                    tiles = nearest_first(rendering.pending, request.focus)
                    self._render(
                        rendering, first_view(tiles, request.focus, request.preview) if large else tiles
                    )
        if query := request.query:
            with silent():
                plane = self._pipeline.plane_for(estimators.MMSE, request.index)
                publish(self._shared_fit.report(request, query, plane, not (large and request.preview)))
        if not request.preview:
            with stage(0.25 if large else 0.9, 0.9):
                for rendering, step in in_stages([each for each in renderings if each.pending], "Denoising"):
                    with step:
                        self._render(rendering, nearest_first(rendering.pending, request.focus))
            with stage(0.9, 1, "Scoring"):
                noisy = self._noisy = _with_ssim(noisy)
                for rendering in renderings:
                    rendering.result = _with_ssim(rendering.result)
        return [noisy, *(rendering.result for rendering in renderings)]

    def _noisy_result(self, request: Request) -> Result:
        key = request.key(None)
        if self._noisy and self._noisy.key == key:
            return self._noisy
        if self._noisy is None or self._noisy.key.input != key.input:
            self._renderings.clear()
            if key.input.noise.added != "white":
                self._draw_field.cache_clear()
            self._pipeline = Pipeline(key.input, self._draw_field)
        self._noisy = None
        stored, plane = self._pipeline.read(key.index)
        pixels = (
            plane.pixels if stored.missing is None else np.where(stored.missing, stored.values, plane.pixels)
        )
        model = plane.noise_model if plane.noise else None
        self._noisy = _with_psnr(Result(key, pixels, pixels, stored, plane.noise, model))
        return self._noisy

    def _methods_to_run(self, request: Request) -> list[ConfiguredMethod[Plan]]:
        methods = sorted(dict.fromkeys(request.methods), key=lambda method: not _is_estimator(method))
        live = [
            method
            for method in methods
            if _is_estimator(method) or self._last_seconds.get(method.method, 0) < _LIVE_SECONDS
        ]
        return live if request.preview and live else methods

    def _forget_all_but(self, wanted: list[ResultKey], large: bool) -> None:
        unwanted = [key for key in reversed(self._renderings) if key not in wanted]
        for key in unwanted[0 if large else self._spare_results :]:
            del self._renderings[key]

    def _rendering(self, request: Request, noisy: Result, method: ConfiguredMethod[Plan]) -> _Rendering:
        key, pipeline = request.key(method), self._pipeline
        known = self._renderings.get(key)
        if known and (request.preview or not known.result.approximate):
            return known
        with silent():
            fit = None
            if _is_estimator(method):
                fit = self._shared_fit.fit(request, method, pipeline.plane_for(method.method, key.index))
            started = work_clock()
            plan = pipeline.plan(method, key.index, fit.priors if fit else ())
        result = Result(
            key,
            noisy.pixels.astype(float_type(noisy.pixels)),
            noisy.pixels,
            noisy.stored,
            plan.noise,
            gaussian_model(plan.noise, pipeline.read(key.index)[1].pixels),
            plan.notes,
            done=0,
            approximate=bool(fit and fit.approximate),
            seconds=work_clock() - started,
            fit_seconds=fit.seconds if fit else 0.0,
        )
        self._renderings[key] = _Rendering(plan, result, list(plan.tiles))
        return self._renderings[key]

    def _render(self, rendering: _Rendering, tiles: list[Tile]) -> None:
        if (plan := rendering.plan) is None:
            publish(rendering.result)
            return
        started = published = work_clock()
        before, show_growth = rendering.result, is_large(rendering.result.stored)

        def progress() -> Result:
            done = 1 - len(rendering.pending) / len(plan.tiles)
            return replace(before, done=done, seconds=before.seconds + work_clock() - started)

        def finish(tile: Tile) -> None:
            nonlocal published
            rendering.pending.remove(tile)
            if show_growth and rendering.pending and work_clock() - published > _PUBLISH_SECONDS:
                published = work_clock()
                publish(progress())

        try:
            render_tiles(plan, tiles, before.pixels, finish)
        finally:
            rendering.result = progress()
        if not rendering.pending and before.key.method:
            rendering.plan, rendering.result = None, _with_psnr(rendering.result)
            self._last_seconds[before.key.method.method] = rendering.result.seconds
        publish(rendering.result)


def _is_estimator(method: ConfiguredMethod[Plan]) -> bool:
    return method.method in estimators.METHODS


def _with_psnr(result: Result) -> Result:
    source, missing = result.key.input, result.stored.missing
    if not source.noise.added or (missing is not None and missing.all()):
        return result
    clean, pixels = result.stored.values, result.pixels
    if missing is not None:
        clean, pixels = clean[~missing][None], pixels[~missing][None]
    return replace(result, psnr=psnr(clean, pixels, source.image.white))


def _with_ssim(result: Result) -> Result:
    source, stored = result.key.input, result.stored
    if source.noise.added and result.ssim is None:
        with silent():
            score = (
                ssim(stored.values, result.pixels, source.image.white) if stored.missing is None else math.nan
            )
        publish(result := replace(result, ssim=score))
    return result
