"""Several methods on one noisy image, computing only what a new request has changed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bayeslens.engine.denoising.api import noise_model, plan_denoising
from bayeslens.engine.denoising.compare.scene import Scene, Source
from bayeslens.engine.denoising.compare.shots import NOISY, Insight, Recipe, Request, Shot
from bayeslens.engine.denoising.noise import NoiseModel, camera_noise
from bayeslens.engine.denoising.noise.white import noise_field, with_field
from bayeslens.engine.denoising.patchwise.explanation import BlockMaps, block_maps, explain_patch
from bayeslens.engine.denoising.patchwise.plan import PatchPlan
from bayeslens.engine.denoising.tiles import Plan, Tile, float_type, render_tiles
from bayeslens.engine.images import psnr, ssim
from bayeslens.engine.jobs import in_stages, publish, silent, stage
from bayeslens.engine.kernels import work_clock
from bayeslens.engine.sparse import ESTIMATORS
from bayeslens.engine.sparse.prior import SparsePrior

_KEPT_RESULTS = 12
_PREVIEW_PIXELS = 500_000
# During a drag, a method slower than this waits for a pause, unless all are.
_LIVE_SECONDS = 0.15
_PUBLISH_SECONDS = 0.15


@dataclass
class _Rendering:
    plan: Plan
    shot: Shot
    pending: list[Tile]


@dataclass
class _Fit:
    recipe: Recipe
    #: Fits of one family can start from each other.
    family: tuple[Source, int, str]
    plan: Plan
    seconds: float
    approximate: bool
    maps: dict[int, BlockMaps] = field(default_factory=dict)

    @property
    def priors(self) -> Sequence[SparsePrior]:
        return self.plan.priors if isinstance(self.plan, PatchPlan) else ()


class Comparison:
    """Not thread-safe: one lane runs all of its requests. A cancelled request keeps the tiles it finished."""

    def __init__(self) -> None:
        self._field: tuple[tuple[Source, int], np.ndarray] | None = None
        self._noisy: Shot | None = None
        self._fit: _Fit | None = None
        self._renderings: dict[Recipe, _Rendering] = {}
        self._last_seconds: dict[str, float] = {}

    def run(self, request: Request) -> list[Shot]:
        """The noisy image and each method's. Every `Shot` and `Insight` is published as soon as it exists."""
        large = request.scene.source.is_large
        with stage(0, 0.05, "Preparing the noisy image"):
            noisy = self._noisy_shot(request)
        publish(noisy)
        methods = self._methods_to_run(request)
        self._forget_all_but(
            [request.recipe(method) for method in request.methods], 0 if large else _KEPT_RESULTS
        )
        renderings = []
        with stage(0.05, 0.25 if large else 0.9):
            for method, step in in_stages(methods, "Denoising"):
                with step:
                    renderings.append(rendering := self._rendering(request, noisy, method))
                    tiles = _nearest_first(rendering.pending, request.focus)
                    self._render(rendering, _first_view(tiles, request) if large else tiles, large)
        if request.channel is not None:
            with silent():
                self._describe_model(
                    request, noisy, request.channel, with_maps=not (large and request.preview)
                )
        if not request.preview:
            with stage(0.25 if large else 0.9, 0.9):
                for rendering, step in in_stages(renderings, "Denoising"):
                    with step:
                        self._render(rendering, _nearest_first(rendering.pending, request.focus), large)
            with stage(0.9, 1, "Scoring"):
                noisy = self._noisy = _with_ssim(noisy)
                for rendering in renderings:
                    rendering.shot = _with_ssim(rendering.shot)
        return [noisy, *(rendering.shot for rendering in renderings)]

    def _noisy_shot(self, request: Request) -> Shot:
        recipe = request.recipe(NOISY)
        if self._noisy is None or self._noisy.recipe != recipe:
            self._noisy = None
            self._renderings.clear()
            pixels, noise = self._make_noisy(request.scene)
            self._noisy = _with_psnr(Shot(NOISY, recipe, pixels, pixels, noise))
        return self._noisy

    def _make_noisy(self, scene: Scene) -> tuple[np.ndarray, NoiseModel]:
        colour, sigma, key = scene.source.colour, scene.sigma or 0.0, (scene.source, scene.seed)
        if scene.added != "white":
            self._field = None
            return (
                camera_noise(colour, sigma, scene.seed)
                if scene.added
                else (colour, noise_model(colour, scene.sigma))
            )
        if self._field is None or self._field[0] != key:
            self._field = key, noise_field(colour.shape, scene.seed)
        return with_field(colour, self._field[1], sigma), NoiseModel.white(sigma)

    def _methods_to_run(self, request: Request) -> list[str]:
        methods = sorted(dict.fromkeys(request.methods), key=lambda method: method not in ESTIMATORS)
        live = [
            method
            for method in methods
            if method in ESTIMATORS or self._last_seconds.get(method, 0) < _LIVE_SECONDS
        ]
        return live if request.preview and live else methods

    def _forget_all_but(self, wanted: list[Recipe], spare: int) -> None:
        for recipe in [recipe for recipe in reversed(self._renderings) if recipe not in wanted][spare:]:
            del self._renderings[recipe]

    def _fitted(self, request: Request, noisy: Shot) -> _Fit:
        """The one fit that all the patch estimators share."""
        settings, last = (
            replace(request.settings, method="mmse", stride=request.settings.patch_size),
            self._fit,
        )
        recipe = replace(request, settings=settings).recipe("mmse")
        if last and last.recipe == recipe and (request.preview or not last.approximate):
            return last
        family = request.scene.source, settings.patch_size, settings.dictionary
        start = last.priors if request.preview and last and last.family == family else ()
        started = work_clock()
        plan = plan_denoising(noisy.pixels, noisy.noise, settings, start=start)
        self._fit = _Fit(recipe, family, plan, work_clock() - started, approximate=bool(start))
        return self._fit

    def _rendering(self, request: Request, noisy: Shot, method: str) -> _Rendering:
        recipe = request.recipe(method)
        known = self._renderings.get(recipe)
        if known and (request.preview or not known.shot.approximate):
            return known
        with silent():
            fit = self._fitted(request, noisy) if method in ESTIMATORS else None
            started = work_clock()
            settings = replace(request.settings, method=method)
            plan = plan_denoising(noisy.pixels, noisy.noise, settings, fit.priors if fit else ())
        shot = Shot(
            method, recipe, noisy.pixels.astype(float_type(noisy.pixels)), noisy.pixels, noisy.noise, done=0
        )
        shot = replace(shot, seconds=work_clock() - started)
        if fit:
            shot = replace(shot, fit_seconds=fit.seconds, approximate=fit.approximate)
        self._renderings[recipe] = _Rendering(plan, shot, list(plan.tiles))
        return self._renderings[recipe]

    def _render(self, rendering: _Rendering, tiles: list[Tile], show_growth: bool) -> None:
        started = published = work_clock()

        def progress() -> Shot:
            done = 1 - len(rendering.pending) / len(rendering.plan.tiles)
            return replace(rendering.shot, done=done, seconds=rendering.shot.seconds + work_clock() - started)

        def finish(tile: Tile) -> None:
            nonlocal published
            rendering.pending.remove(tile)
            if show_growth and rendering.pending and work_clock() - published > _PUBLISH_SECONDS:
                published = work_clock()
                publish(progress())

        try:
            render_tiles(rendering.plan, tiles, rendering.shot.pixels, finish)
        finally:
            rendering.shot = progress()
        if not rendering.pending:
            rendering.shot = _with_psnr(rendering.shot)
            self._last_seconds[rendering.shot.method] = rendering.shot.seconds
        publish(rendering.shot)

    def _describe_model(self, request: Request, noisy: Shot, channel: int, with_maps: bool) -> None:
        fit = self._fitted(request, noisy)
        plan = plan_denoising(noisy.pixels, noisy.noise, replace(request.settings, method="mmse"), fit.priors)
        if not isinstance(plan, PatchPlan):
            publish(Insight())
            return
        channel = min(channel, len(plan.priors) - 1)
        if with_maps and channel not in fit.maps:
            fit.maps[channel] = block_maps(plan, channel)
        patch = explain_patch(plan, *request.patch, channel) if request.patch else None
        publish(Insight(plan.priors[channel], fit.maps.get(channel), patch))


def _nearest_first(tiles: list[Tile], focus: Tile | None) -> list[Tile]:
    def distance(tile: Tile) -> float:
        pairs = zip(tile, focus or tile, strict=True)
        return sum((a.start + a.stop - b.start - b.stop) ** 2 for a, b in pairs)

    return sorted(tiles, key=lambda tile: (not _overlap(tile, focus), distance(tile)))


def _overlap(tile: Tile, focus: Tile | None) -> bool:
    return focus is None or all(
        a.start < b.stop and b.start < a.stop for a, b in zip(tile, focus, strict=True)
    )


def _first_view(tiles: list[Tile], request: Request) -> list[Tile]:
    """The visible tiles; during a drag, only as many as keep it moving."""
    visible = [tile for tile in tiles if _overlap(tile, request.focus)]
    areas = np.cumsum(
        [(rows.stop - rows.start) * (columns.stop - columns.start) for rows, columns in visible]
    )
    return visible[: np.searchsorted(areas, _PREVIEW_PIXELS) + 1] if request.preview else visible


def _with_psnr(shot: Shot) -> Shot:
    scene = shot.recipe[0]
    if not scene.added or shot.psnr is not None:
        return shot
    return replace(shot, psnr=psnr(scene.source.colour, shot.pixels, scene.source.white))


def _with_ssim(shot: Shot) -> Shot:
    scene = shot.recipe[0]
    if scene.added and shot.ssim is None:
        with silent():
            shot = replace(shot, ssim=ssim(scene.source.colour, shot.pixels, scene.source.white))
        publish(shot)
    return shot
