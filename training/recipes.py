"""How each shipped model is made."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from torch import Tensor, nn

from bayeslens.engine.denoising.learned.meter import BANDS, WINDOW
from training.colour_noise import colour_example
from training.grain import grain_example
from training.losses import meter_loss, refiner_loss
from training.meter import meter_example
from training.networks import Refiner, noise_meter
from training.photons import photon_example
from training.pictures import Pictures
from training.white_noise import white_example


@dataclass(frozen=True)
class Recipe:
    network: Callable[[], nn.Module]
    #: Makes one C×H×W example, and how many are made.
    example: Callable[[np.random.Generator, Pictures], np.ndarray]
    examples: int
    #: Takes the network, a batch of crops, and the share of the steps that is done.
    loss: Callable[[nn.Module, Tensor, float], Tensor]
    steps: int
    rate: float
    batch: int = 16
    crop: int = 80
    #: The model whose weights it starts from, where their shapes agree.
    parent: str | None = None
    #: It then leaves a faint trace in flat areas, so this is only for where speed counts most.
    in_8_bits: bool = False


def _refining(channels: int, easy_until: float = 0) -> Callable[[nn.Module, Tensor, float], Tensor]:
    def loss(network: nn.Module, batch: Tensor, done: float) -> Tensor:
        easy_share = np.interp(done, [easy_until / 4, easy_until], [1, 0]) if easy_until else 0
        return refiner_loss(network, batch, channels, easy_share)

    return loss


_NARROW = {"widths": (32, 64, 96), "blocks": (1, 1, 2)}
_WIDE = {"widths": (48, 64, 96), "blocks": (1, 2, 2)}

RECIPES = {
    "noise-meter": Recipe(
        partial(noise_meter, 2 * BANDS + 2),
        meter_example,
        examples=30_000,
        loss=meter_loss,
        steps=10_000,
        rate=0.008,
        batch=32,
        crop=WINDOW,
    ),
    "white-grey": Recipe(
        partial(Refiner, 1, **_WIDE),
        partial(white_example, colour=False),
        examples=3000,
        loss=_refining(1, easy_until=0.25),
        steps=30_000,
        rate=0.004,
    ),
    "white-colour": Recipe(
        partial(Refiner, 3, **_WIDE),
        partial(white_example, colour=True),
        examples=1200,
        loss=_refining(3, easy_until=0.15),
        steps=7000,
        rate=0.004,
        parent="white-grey",
    ),
    "quick-colour": Recipe(
        partial(Refiner, 3, **_WIDE),
        colour_example,
        examples=8000,
        loss=_refining(3),
        steps=26_000,
        rate=0.004,
        parent="white-colour",
        in_8_bits=True,
    ),
    "photons": Recipe(
        partial(Refiner, 1, **_WIDE, extra=1),
        photon_example,
        examples=2000,
        loss=_refining(1),
        steps=6000,
        rate=0.004,
        parent="white-grey",
    ),
    "grain": Recipe(
        partial(Refiner, 3, **_NARROW),
        grain_example,
        examples=6000,
        loss=_refining(3),
        steps=30_000,
        rate=0.006,
    ),
}
