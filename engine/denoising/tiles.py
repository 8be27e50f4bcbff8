"""Tiles, which can be rendered in any order with the same result."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from bayeslens.engine.jobs import parallel_map

Tile = tuple[slice, slice]


class Tiled(Protocol):
    @property
    def tiles(self) -> list[Tile]:
        """They cover the image once."""

    def render(self, tile: Tile) -> np.ndarray:
        """The tile's denoised pixels, as floats in the image's units."""


def square_tiles(shape: tuple[int, ...], side: int) -> list[Tile]:
    return [
        (slice(top, min(top + side, shape[0])), slice(left, min(left + side, shape[1])))
        for top in range(0, shape[0], side)
        for left in range(0, shape[1], side)
    ]


def float_type(image: np.ndarray) -> np.dtype:
    """The smallest float that holds the image's values."""
    return np.result_type(image.dtype, np.float32)


def render_tiles(
    plan: Tiled, tiles: Sequence[Tile], out: np.ndarray, on_done: Callable[[Tile], None] = lambda tile: None
) -> None:
    """Fill `tiles` of `out` on all cores, starting with the first."""

    def render(tile: Tile) -> None:
        out[tile] = plan.render(tile)
        on_done(tile)

    parallel_map(render, tiles)
