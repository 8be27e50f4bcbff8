"""Several methods on one noisy plane, computing only what a new request has changed."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from bayeslens.engine.denoising.compare.matching import matching_plane
from bayeslens.engine.denoising.compare.ordering import first_view, nearest_first
from bayeslens.engine.denoising.compare.own.method import OwnMethod, OwnResults
from bayeslens.engine.denoising.compare.results import Failure, Request, Result, ResultKey, is_large
from bayeslens.engine.denoising.compare.shared_fit import SharedFit
from bayeslens.engine.denoising.methods import estimators
from bayeslens.engine.denoising.noise.white import noise_field
from bayeslens.engine.denoising.pipeline import Pipeline
from bayeslens.engine.denoising.plan import Plan, gaussian_model
from bayeslens.engine.denoising.tiles import Tile, float_type, render_tiles
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import psnr, ssim
from bayeslens.engine.jobs import in_stages, publish, silent, stage
from bayeslens.engine.kernels import work_clock
from bayeslens.engine.methods import ConfiguredMethod, Method

# During a drag, a method that is not known to be quicker than this waits for a pause, unless all would.
_LIVE_SECONDS = 0.15
_PUBLISH_SECONDS = 0.15
NO_MEMORY = "There is not enough memory."


@dataclass
class _Rendering:
    #: Dropped once all is rendered, since a plan may hold several copies of the plane.
    plan: Plan | None
    result: Result
    pending: list[Tile]


class Comparison:
    """Not thread-safe: one thread runs all of its requests. A cancelled request keeps the tiles it finished.

    Of an image that is not large, it also keeps the last `spare_results` that are no longer asked for. With
    `keep_going`, a method's error is published as a `Failure` and the other methods still run.
    """

    def __init__(self, spare_results: int = 12, *, keep_going: bool = False) -> None:
        self._spare_results, self._keep_going = spare_results, keep_going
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
        large, methods = is_large(request.input.image), self._methods_to_run(request)
        self._forget_all_but([request.key(method) for method in request.methods], large)
        with stage(0, 0.05, "Preparing the noisy image"):
            publish(self._noisy_result(request))
        # The estimators are quick, so they, their model and their scores do not wait for the other methods.
        quick = [method for method in methods if _is_estimator(method)]
        others = [method for method in methods if method not in quick]
        middle = 0.25 if large else 0.95
        split = 0.05 + (middle - 0.05) * len(quick) / max(1, len(methods))
        with stage(0.05, split):
            self._render_all(request, quick, view_only=large)
        if not (large or request.preview):
            self._score(request, quick)
        if query := request.query:
            with silent():
                plane = self._pipeline.plane_for(estimators.MMSE, request.index)
                publish(self._shared_fit.report(request, query, plane, not (large and request.preview)))
        with stage(split, middle):
            self._render_all(request, others, view_only=large)
        if not request.preview:
            with stage(middle, 0.95):
                pending = [each.result.key.method for each in self._known(request, methods) if each.pending]
                self._render_all(request, [method for method in pending if method], view_only=False)
            with stage(0.95, 1, "Scoring"):
                self._score(request, methods)
        return [self._noisy_result(request), *(each.result for each in self._known(request, methods))]

    def _known(self, request: Request, methods: list[ConfiguredMethod[Plan]]) -> list[_Rendering]:
        return [self._renderings[key] for key in map(request.key, methods) if key in self._renderings]

    def _render_all(self, request: Request, methods: list[ConfiguredMethod[Plan]], view_only: bool) -> None:
        for method, step in in_stages(methods, "Denoising"):
            with step, self._isolating(request.key(method)):
                rendering = self._rendering(request, self._noisy_result(request), method)
                tiles = nearest_first(rendering.pending, request.focus)
                self._render(
                    rendering, first_view(tiles, request.focus, request.preview) if view_only else tiles
                )

    def _score(self, request: Request, methods: list[ConfiguredMethod[Plan]]) -> None:
        if request.scores_input:
            noisy = self._noisy_result(request)
            self._noisy = _with_ssim(_with_psnr(noisy) if noisy.psnr is None else noisy)
        for rendering in self._known(request, methods):
            rendering.result = _with_ssim(rendering.result)

    @contextmanager
    def _isolating(self, key: ResultKey) -> Iterator[None]:
        try:
            yield
        except (BayesLensError, MemoryError) as error:
            self._renderings.pop(key, None)
            if not self._keep_going:
                raise
            publish(Failure(key, str(error) if isinstance(error, BayesLensError) else NO_MEMORY))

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
        clean = replace(stored, known_white=key.input.image.white) if key.input.noise.added else None
        if key.reference and not clean:
            clean = matching_plane(key.reference, key.input.image, key.index)
        noisy = Result(key, pixels, pixels, stored, plane.noise, model, clean=clean)
        self._noisy = _with_psnr(noisy) if request.scores_input else noisy
        return self._noisy

    def _methods_to_run(self, request: Request) -> list[ConfiguredMethod[Plan]]:
        methods = sorted(dict.fromkeys(request.methods), key=lambda method: not _is_estimator(method))
        live = [
            method
            for method in methods
            if _is_estimator(method) or self._last_seconds.get(method.method, math.inf) < _LIVE_SECONDS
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
            started = _clock(key)()
            if isinstance(method.method, OwnResults):
                plan = method.method.plan_for(key, pipeline)
            else:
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
            seconds=_clock(key)() - started,
            fit_seconds=fit.seconds if fit else 0.0,
            clean=noisy.clean,
        )
        self._renderings[key] = _Rendering(plan, result, list(plan.tiles))
        return self._renderings[key]

    def _render(self, rendering: _Rendering, tiles: list[Tile]) -> None:
        if (plan := rendering.plan) is None:
            publish(rendering.result)
            return
        before, show_growth = rendering.result, is_large(rendering.result.stored)
        clock = _clock(before.key)
        started, published = clock(), work_clock()

        def progress() -> Result:
            done = 1 - len(rendering.pending) / len(plan.tiles)
            return replace(before, done=done, seconds=before.seconds + clock() - started)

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


def _clock(key: ResultKey) -> Callable[[], float]:
    method = key.method.method if key.method else None
    return method.clock if isinstance(method, OwnMethod) else work_clock


def _missing(result: Result) -> np.ndarray | None:
    masks = [each.missing for each in (result.stored, result.clean) if each and each.missing is not None]
    return np.any(masks, axis=0) if masks else None


def _with_psnr(result: Result) -> Result:
    if result.clean is None or ((missing := _missing(result)) is not None and missing.all()):
        return result
    clean, pixels = result.clean.values, result.pixels
    if missing is not None:
        clean, pixels = clean[~missing][None], pixels[~missing][None]
    return replace(result, psnr=psnr(clean, pixels, result.clean.white))


def _with_ssim(result: Result) -> Result:
    if result.clean and result.ssim is None:
        with silent():
            whole = _missing(result) is None
            score = ssim(result.clean.values, result.pixels, result.clean.white) if whole else math.nan
        publish(result := replace(result, ssim=score))
    return result
