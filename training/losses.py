"""What each kind of network is asked to get right."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from bayeslens.engine.denoising.learned.meter import BANDS, CELL
from training.loop import predict

# Added to each crop's squared error, in σ², so that nearly perfect crops do not dominate its logarithm.
_ERROR_FLOOR = 0.08


def refiner_loss(network: nn.Module, batch: Tensor, channels: int, easy_share: float) -> Tensor:
    """The logarithm of each crop's squared error, as in PSNR. `batch` holds the inputs, then the corrections.

    The nonlocal filter leaves so little to gain that a fresh network learns slowly from it. So in the first
    `easy_share` of the batch a box blur takes its place.
    """
    easy = batch[: int(easy_share * len(batch))]
    if len(easy):
        removed, kept, correction = easy.split(channels, dim=1)
        noisy = removed + kept
        blurred = functional.avg_pool2d(functional.pad(noisy, (1, 1, 1, 1), "replicate"), 3, 1)
        easy[:] = torch.cat([noisy - blurred, blurred, kept + correction - blurred], dim=1)
    errors = predict(network, batch[:, :-channels]) - batch[:, -channels:]
    return (errors.square().mean((1, 2, 3)) + _ERROR_FLOOR).log().mean()


def meter_loss(network: nn.Module, batch: Tensor, done: float) -> Tensor:
    """The Laplace likelihood of the true logarithms, under the meter's readings and its own errors.

    The likelihood alone would give up on the hard cells, so the plain error counts as well.
    """
    outputs = predict(network, batch[:, :4])
    truth = functional.avg_pool2d(batch[:, 4:], CELL)
    errors = (outputs[:, : 2 * BANDS] - truth).abs().unflatten(1, (2, BANDS)).mean(dim=2)
    log_scales = outputs[:, 2 * BANDS :].clamp(min=-2.5)
    return (errors * (2 + (-log_scales).exp()) + log_scales).mean()
