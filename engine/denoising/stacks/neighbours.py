"""Denoising a plane together with its neighbours, where they show the same thing.

The plane is first denoised alone. Its neighbours are then averaged in wherever they differ from it by no more
than noise, and the method runs again on that average, at its lower noise level. Where no neighbour is alike,
the first result stands, so what moves leaves no ghost.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from bayeslens.engine.denoising.plan import NoisyPlane, Plan, gaussian_model
from bayeslens.engine.denoising.stacks.likeness import LENIENT, STRICT, LikenessTest, regional_mean
from bayeslens.engine.denoising.tiles import Tile, float_type, render_tiles
from bayeslens.engine.images import Image
from bayeslens.engine.images.image import Index
from bayeslens.engine.jobs import checkpoint, stage

# Where less of the plane than this seems alike, that is mostly changes which went unnoticed.
_LEAST_AREA = 0.25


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
    alone: Plan, plane: NoisyPlane, lines: Sequence[Iterable[NoisyPlane]], run: Callable[[NoisyPlane], Plan]
) -> Plan:
    """Improve `alone`, which `run` made for `plane`. Only one neighbour is in memory at a time."""
    noise = gaussian_model(alone.noise, plane.pixels)
    if not lines or not LikenessTest.can_judge(plane.pixels, noise):
        return alone
    first = np.empty(plane.pixels.shape, float_type(plane.pixels))
    with stage(0, 0.8):
        render_tiles(alone, alone.tiles, first)
    test = LikenessTest(first, noise, trusted=not plane.noise_measured)
    own = test.residual(plane.pixels)
    total, weights, squares, count = np.zeros_like(own), *np.zeros((2, *own.shape[:2], 1), np.float32), 0
    for residual, weight in _alike(test, plane, own, lines):
        total += weight * residual
        weights += weight
        squares += weight**2
        count += 1
    # Against the mean of its neighbours, fainter changes show in the plane than against any one of them.
    share = np.minimum(weights, 1) * test.weight(
        (weights * own - total) / np.sqrt(weights**2 + squares + 1e-6), STRICT, wary=True
    )
    if share.mean() < _LEAST_AREA:
        return replace(alone, render=first.__getitem__)
    # This divisor leaves the same noise everywhere, however many neighbours were alike there.
    merged = (own + total) / np.sqrt((count + 1) * (1 + squares))
    merged = test.in_image_units(merged)
    merged -= regional_mean(merged)  # Every region keeps the light that it had alone.
    merged += first
    together = run(replace(plane, pixels=merged, noise=alone.noise.scaled((count + 1) ** -0.5)))
    share = share if first.ndim == 3 else share[..., 0]

    def render(tile: Tile) -> np.ndarray:
        return first[tile] + share[tile] * (together.render(tile) - first[tile])

    note = "neighbouring planes helped where they are alike"
    return replace(alone, tiles=together.tiles, render=render, notes=(*alone.notes, note))


def _alike(
    test: LikenessTest, plane: NoisyPlane, own: np.ndarray, lines: Sequence[Iterable[NoisyPlane]]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The residual of each neighbour that helps, and its H×W×1 weight from 0 to 1."""
    for line in lines:
        previous = own
        for neighbour in line:
            checkpoint()
            residual = test.residual(neighbour.pixels)
            is_copy, previous = test.shares_noise(residual, previous), residual
            if is_copy:
                continue
            residual = residual - test.change_of_light(residual - own)
            weight = test.weight((residual - own) * np.float32(0.5**0.5), LENIENT)
            for ignored in (plane.ignored, neighbour.ignored):
                if ignored is not None:
                    weight[ignored] = 0
            if weight.mean() < _LEAST_AREA:
                break
            yield residual, weight
