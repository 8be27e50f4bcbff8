"""The nonlocal filter from end to end, with or without the networks that work with it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayeslens.engine.denoising.channels import are_unrelated, side_by_side
from bayeslens.engine.denoising.diagnosis import diagnose
from bayeslens.engine.denoising.groups.plan import SMALLEST_REFINED, NonlocalPlan, plan_nonlocal
from bayeslens.engine.denoising.learned.refiners import (
    GRAIN,
    WHITE_COLOUR,
    WHITE_GREY,
    flattened,
    photon_light,
)
from bayeslens.engine.denoising.noise import NoiseModel, ShotNoise
from bayeslens.engine.denoising.photons import keeping_light
from bayeslens.engine.denoising.plan import NoisyPlane, Plan, unchanged
from bayeslens.engine.denoising.tiles import Tile
from bayeslens.engine.jobs import in_stages
from bayeslens.engine.sparse.prior import SparsePrior

# The filter divides each channel by its noise, so the weaker strength stops at this share of the stronger.
_LEAST_SHARE = 0.02
# On real noise the network does most of the work, and longer filtering adds little.
_EFFORT_BEFORE_GRAIN = {"fast": "fast", "default": "fast", "best": "default"}


@dataclass(frozen=True)
class Filtering:
    effort: str
    strength: float
    #: None is as `strength`.
    colour_strength: float | None
    learned: bool

    def plan(self, plane: NoisyPlane) -> Plan:
        if plane.pixels.ndim == 3 and not plane.priors and are_unrelated(plane.pixels):
            return self._channel_by_channel(plane)
        found = diagnose(plane, self.learned, self.strength)
        is_colour = plane.pixels.ndim == 3
        if found.is_clean or not (self.strength or (is_colour and self.colour_strength)):
            return unchanged(plane, found.noise)
        if isinstance(found.noise, ShotNoise):
            return replace(self._counted(found.pixels, found.noise), notes=found.notes)
        filtering = self._gaussian(found.pixels, found.noise, plane.priors)
        return Plan(filtering.tiles, filtering.render, found.noise, found.notes, filtering.priors)

    def _channel_by_channel(self, plane: NoisyPlane) -> Plan:
        # A plan reports one channel's noise, which must not come back as that of all three.
        noise = None if plane.noise_measured else plane.noise
        plans = []
        for channel, step in in_stages(range(3)):
            with step:
                plans.append(self.plan(replace(plane, pixels=plane.pixels[..., channel], noise=noise)))
        return side_by_side(plans, noise_of=int(np.argmax(plane.pixels.max(axis=(0, 1)))))

    def _gaussian(
        self, pixels: np.ndarray, noise: NoiseModel, priors: Sequence[SparsePrior] = ()
    ) -> NonlocalPlan:
        channels = 3 if pixels.ndim == 3 else 1
        if self.learned and not noise.is_flat:
            assumed = self._with_strengths(flattened(noise, channels), channels)
            return plan_nonlocal(
                pixels, assumed, _EFFORT_BEFORE_GRAIN[self.effort], priors, GRAIN, unclipped=False
            )
        refiner = (
            (WHITE_COLOUR if channels == 3 else WHITE_GREY)
            if self.learned and self.effort != "fast"
            else None
        )
        return plan_nonlocal(pixels, self._with_strengths(noise, channels), self.effort, priors, refiner)

    def _counted(self, pixels: np.ndarray, noise: ShotNoise) -> Plan:
        stabilised, channels = noise.stabilise(pixels), 3 if pixels.ndim == 3 else 1
        refined = self.learned and channels == 1 and min(pixels.shape) >= SMALLEST_REFINED
        model = flattened(noise.stabilised_model(), 1) if refined else noise.stabilised_model()
        assumed = self._with_strengths(model, channels)
        filtering = plan_nonlocal(stabilised, assumed, self.effort, unclipped=False)

        def light_in(region: Tile) -> np.ndarray:
            filtered = filtering.render_region(region)
            if refined:
                return noise.unstabilise(
                    photon_light(stabilised[region], filtered, assumed.sigma, len(filtering.tiles) == 1)
                )
            return noise.unbiased(filtered)

        return Plan(filtering.tiles, keeping_light(pixels, noise, light_in), noise)

    def _with_strengths(self, noise: NoiseModel, channels: int) -> NoiseModel:
        """`noise` with its brightness channel and its two colour channels multiplied."""
        brightness, colour = self.strength, self.colour_strength
        if channels == 1 or colour is None or colour == brightness:
            return noise.scaled(brightness)
        tables = np.array(noise.spectrum or [[1.0]])
        side = round(tables.shape[1] ** 0.5)
        factors = np.maximum([brightness, colour, colour], _LEAST_SHARE * max(brightness, colour))
        spectrum = (tables * factors[:, None] ** 2).reshape(3, side, side)
        return noise.of(noise.sigma, noise.brightness, noise.gains, spectrum)
