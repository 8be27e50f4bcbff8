"""A denoiser that the program does not know: all that it takes to add one."""

import pytest

from bayeslens.engine.denoising.methods import DENOISERS
from bayeslens.engine.denoising.noise import NoiseModel
from bayeslens.engine.denoising.plan import Plan
from bayeslens.engine.denoising.tiles import square_tiles
from bayeslens.engine.methods import Method
from bayeslens.engine.options import Option


def plan(plane, *, factor):
    tiles = square_tiles(plane.pixels.shape, 32)
    return Plan(tiles, lambda tile: plane.pixels[tile] * factor, NoiseModel.white(1), ("dimmed",))


METHOD = Method(
    "dim", "Dim", "Dims the image.", plan, (Option("factor", "Factor", 0.5, "What is kept.", (0, 1)),)
)


@pytest.fixture
def dimming():
    DENOISERS.add(METHOD)
    yield METHOD
    DENOISERS.remove(METHOD.name)
