"""The nonlocal filter from end to end, with or without the networks that work with it."""

from dataclasses import dataclass, replace

import numpy as np

from bayeslens.engine.denoising.channels import are_unrelated, in_three_channels, is_grey, side_by_side
from bayeslens.engine.denoising.colour import from_opponent, to_opponent
from bayeslens.engine.denoising.diagnosis import diagnose
from bayeslens.engine.denoising.groups.plan import SMALLEST_REFINED, plan_nonlocal
from bayeslens.engine.denoising.learned.features import flattened
from bayeslens.engine.denoising.learned.grain import GrainPlan
from bayeslens.engine.denoising.learned.refiners import photon_light, white_refiner
from bayeslens.engine.denoising.noise import NoiseModel, ShotNoise
from bayeslens.engine.denoising.noise.model import Grain, thinned
from bayeslens.engine.denoising.photons import keeping_light
from bayeslens.engine.denoising.plan import NoisyPlane, Plan, unchanged
from bayeslens.engine.denoising.tiles import Tile
from bayeslens.engine.jobs import in_stages


@dataclass(frozen=True)
class Filtering:
    effort: str
    strength: float
    #: None is as `strength`.
    colour_strength: float | None
    learned: bool

    def plan(self, plane: NoisyPlane) -> Plan:
        if plane.pixels.ndim == 3 and not plane.priors:
            if is_grey(plane.pixels):
                return in_three_channels(self.plan(replace(plane, pixels=plane.pixels[..., 0])))
            if are_unrelated(plane.pixels):
                return self._channel_by_channel(plane)
        found = diagnose(plane, self.learned, self.strength)
        colour = self.strength if self.colour_strength is None else self.colour_strength
        strengths = np.array([self.strength, colour, colour] if plane.pixels.ndim == 3 else [self.strength])
        if found.is_clean or not strengths.any():
            return unchanged(plane, found.noise)
        learned = self.learned and min(plane.pixels.shape[:2]) >= SMALLEST_REFINED
        is_grain = learned and isinstance(found.noise, Grain)
        # Noise far above the level that is assumed passes for picture, in the other channels too. So a low
        # strength becomes the share of the noise that is removed.
        factors = np.maximum(strengths, 1 if is_grain else min(strengths.max(), 1))
        if isinstance(found.noise, ShotNoise):
            plan = self._counted(found.pixels, found.noise, factors, learned)
        elif is_grain:
            assert isinstance(found.noise, Grain)
            grain = GrainPlan(found.pixels, found.noise, factors, self.effort)
            plan = Plan(grain.tiles, grain.render, found.noise)
        else:
            refine = white_refiner(found.pixels.shape, self.effort) if learned else None
            groups = plan_nonlocal(
                found.pixels, _multiplied(found.noise, factors), self.effort, plane.priors, refine
            )
            plan = Plan(groups.tiles, groups.render, found.noise, priors=groups.priors)
        return replace(_in_part(plan, found.pixels, strengths / factors), notes=found.notes)

    def _channel_by_channel(self, plane: NoisyPlane) -> Plan:
        # A plan reports one channel's noise, which must not come back as that of all three.
        noise = None if plane.noise_measured else plane.noise
        plans = []
        for channel, step in in_stages(range(3)):
            with step:
                plans.append(self.plan(replace(plane, pixels=plane.pixels[..., channel], noise=noise)))
        return side_by_side(plans, noise_of=int(np.argmax(thinned(plane.pixels).max(axis=(0, 1)))))

    def _counted(self, pixels: np.ndarray, noise: ShotNoise, factors: np.ndarray, learned: bool) -> Plan:
        stabilised, refined = noise.stabilise(pixels), learned and pixels.ndim == 2
        model = flattened(noise.stabilised_model(), 1) if refined else noise.stabilised_model()
        assumed = _multiplied(model, factors)
        groups = plan_nonlocal(stabilised, assumed, self.effort, unclipped=False)

        def light_in(region: Tile) -> np.ndarray:
            filtered = groups.render_region(region)
            if not refined:
                return noise.unbiased(filtered)
            split = len(groups.tiles) == 1
            return noise.unstabilise(photon_light(stabilised[region], filtered, assumed.sigma, split))

        return Plan(groups.tiles, keeping_light(pixels, noise, light_in), noise)


def _in_part(plan: Plan, pixels: np.ndarray, shares: np.ndarray) -> Plan:
    """A plan that removes from each opponent channel only its share of what `plan` does."""

    def render(tile: Tile) -> np.ndarray:
        removed = to_opponent(pixels[tile] - plan.render(tile))
        return pixels[tile] - from_opponent(removed * shares[:, None, None].astype(removed.dtype))

    return plan if np.all(shares == 1) else replace(plan, render=render)


def _multiplied(noise: NoiseModel, factors: np.ndarray) -> NoiseModel:
    """`noise` with each opponent channel multiplied by its factor."""
    if np.ptp(factors) == 0:
        return noise.scaled(float(factors[0]))
    tables = np.array(noise.spectrum or [[1.0]])
    side = round(tables.shape[1] ** 0.5)
    powers = factors[:, None] ** 2
    return noise.of(noise.sigma, noise.brightness, noise.gains, (tables * powers).reshape(3, side, side))
