"""Denoising a plane together with its neighbours, where they show the same thing.

The plane is first denoised alone. Its neighbours are then averaged in wherever they differ from it by no more
than noise, and the method runs again on that average, at its lower noise level. Where no neighbour is alike,
the first result stands, so what moves leaves no ghost.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayeslens.engine.denoising.noise import NoiseModel
from bayeslens.engine.denoising.plan import NoisyPlane, Plan, gaussian_model
from bayeslens.engine.denoising.stacks.likeness import (
    LENIENT,
    SMALLEST_SIDE,
    STRICT,
    LikenessTest,
    shares_noise,
)
from bayeslens.engine.denoising.stacks.residuals import Residuals
from bayeslens.engine.denoising.tiles import Tile, float_type, render_tiles
from bayeslens.engine.images import Image
from bayeslens.engine.images.image import Index
from bayeslens.engine.jobs import checkpoint, stage
from bayeslens.engine.methods import ConfiguredMethod

# Where less of the plane than this seems alike, that is mostly changes which went unnoticed.
_LEAST_AREA = 0.25
# A copy is recognised on about so many pixels each way.
_SAMPLED_SIDE = 256
# The difference of two planes has twice the variance of one.
_HALF_VARIANCE = np.float32(0.5**0.5)
_NOTE = "Neighbouring planes helped where they are alike"


@dataclass(frozen=True)
class _Merged:
    #: They have the noise of the mean of `count` planes.
    pixels: np.ndarray
    count: int
    #: H×W×1: how far to trust them, from 0 to 1.
    share: np.ndarray


def nearest_planes(image: Image, index: Index, count: int) -> list[list[Index]]:
    """The `count` nearest planes of the same channel, as one line for each direction, from near to far."""
    found = [
        (distance, axis, direction)
        for distance in range(1, count + 1)
        for axis, (letter, length) in enumerate(zip(image.stack_axes, image.stack_shape, strict=True))
        for direction in (-1, 1)
        if letter != "C" and 0 <= index[axis] + direction * distance < length
    ]
    lines: dict[tuple[int, int], list[Index]] = {}
    for distance, axis, direction in found[:count]:
        moved = (*index[:axis], index[axis] + direction * distance, *index[axis + 1 :])
        lines.setdefault((axis, direction), []).append(moved)
    return list(lines.values())


def with_neighbours(
    alone: Plan, plane: NoisyPlane, lines: Sequence[Iterable[NoisyPlane]], method: ConfiguredMethod[Plan]
) -> Plan:
    """Improve `alone`, which `method` made for `plane`. Only one neighbour is in memory at a time."""
    noise = gaussian_model(alone.noise, plane.pixels)
    if (
        not lines
        or min(plane.pixels.shape[:2]) < SMALLEST_SIDE
        or not Residuals.are_in_range(plane.pixels, noise)
    ):
        return alone
    first = np.empty(plane.pixels.shape, float_type(plane.pixels))
    with stage(0, 0.8):
        render_tiles(alone, alone.tiles, first)
    is_untouched = np.array_equal(first, plane.pixels)  # Then the method found it clean.
    merged = None if is_untouched else _merge(plane, lines, Residuals(first, noise), noise)
    if merged is None:
        return replace(alone, render=first.__getitem__)
    together = method.run(replace(plane, pixels=merged.pixels, noise=alone.noise.scaled(merged.count**-0.5)))
    share = merged.share if first.ndim == 3 else merged.share[..., 0]
    share *= min(method.options.get("strength", 1), 1)  # Whoever lowers it wants to keep some grain.

    def render(tile: Tile) -> np.ndarray:
        return first[tile] + share[tile] * (together.render(tile) - first[tile])

    return replace(alone, tiles=together.tiles, render=render, notes=(*alone.notes, _NOTE))


def _merge(
    plane: NoisyPlane, lines: Sequence[Iterable[NoisyPlane]], residuals: Residuals, noise: NoiseModel
) -> _Merged | None:
    own = residuals.of(plane.pixels)
    test = LikenessTest(noise, own.shape[2], trusted=not plane.noise_measured)
    total, count = np.zeros_like(own), 1
    weights, squares = np.zeros((2, *own.shape[:2], 1), np.float32)
    for line in lines:
        for residual, weight in _alike(plane, own, line, residuals, test):
            residual *= weight
            total += residual
            weights += weight
            squares += np.square(weight, out=weight)
            count += 1
    if count == 1:
        return None
    # Against the mean of its neighbours, fainter changes show in the plane than against any one of them.
    share = test.weight((weights * own - total) / np.sqrt(weights**2 + squares + 1e-6), STRICT, wary=True)
    share *= np.minimum(weights, 1)
    if share.mean() < _LEAST_AREA:
        return None
    total += own
    # This divisor leaves the same noise everywhere, however many neighbours were alike there.
    total /= np.sqrt(count * (1 + squares))
    return _Merged(residuals.plane(total), count, share)


def _alike(
    plane: NoisyPlane, own: np.ndarray, line: Iterable[NoisyPlane], residuals: Residuals, test: LikenessTest
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The residual of each neighbour up to the first that is unlike, and its H×W×1 weight from 0 to 1."""
    sample = np.s_[:: 1 + len(own) // _SAMPLED_SIDE, :: 1 + own.shape[1] // _SAMPLED_SIDE]
    previous = own[sample]
    for neighbour in line:
        checkpoint()
        difference = residuals.of(neighbour.pixels)
        is_copy = shares_noise((difference[sample] - previous) * _HALF_VARIANCE)
        previous = difference[sample].copy()
        if is_copy:
            continue
        difference -= own
        difference -= residuals.change_of_light(plane.pixels, neighbour.pixels)
        weight = test.weight(difference * _HALF_VARIANCE, LENIENT)
        for ignored in (plane.ignored, neighbour.ignored):
            if ignored is not None:
                weight[ignored] = 0
        if weight.mean() < _LEAST_AREA:
            return
        yield np.add(difference, own, out=difference), weight
