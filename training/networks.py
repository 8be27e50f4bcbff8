"""The networks. They hold only operations that onnxruntime runs in its blocked layout, which is twice as fast."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional


class InnerConvolution(nn.Module):
    """A convolution whose weight is kept as a matrix, which is what Muon optimises."""

    def __init__(self, inputs: int, outputs: int, side: int, stride: int = 1, gain: float = 1.0) -> None:
        super().__init__()
        self.shape, self.stride, self.padding = (outputs, side, side, inputs), stride, (side - 1) // 2
        fan_in = inputs * side * side
        self.matrix = nn.Parameter(torch.randn(outputs, fan_in) * gain / fan_in**0.5)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, planes: Tensor) -> Tensor:
        weight = self.matrix.view(self.shape).permute(0, 3, 1, 2)
        return functional.conv2d(planes, weight, self.bias, self.stride, self.padding)


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = InnerConvolution(width, width, 3)
        self.second = InnerConvolution(width, width, 3, gain=0.3)

    def forward(self, planes: Tensor) -> Tensor:
        return self.second(self.first(planes).relu_()).add_(planes)


def _residuals(width: int, count: int) -> nn.Sequential:
    return nn.Sequential(*(Residual(width) for _ in range(count)))


class Refiner(nn.Module):
    """A U-Net at half resolution, from `refiner_input` (2C channels, and `extra` more) to a correction (C)."""

    def __init__(self, channels: int, widths: Sequence[int], blocks: Sequence[int], extra: int = 0) -> None:
        super().__init__()
        self.head = nn.Conv2d(2 * channels + extra, widths[0], 4, stride=2, padding=1)
        self.encoders = nn.ModuleList(map(_residuals, widths, blocks))
        self.decoders = nn.ModuleList(map(_residuals, widths[:-1], blocks))
        self.downs = nn.ModuleList(InnerConvolution(fine, coarse, 2, 2) for fine, coarse in pairwise(widths))
        self.ups = nn.ModuleList(
            InnerConvolution(coarse, fine, 1, gain=0.5) for fine, coarse in pairwise(widths)
        )
        self.tail = nn.Conv2d(widths[0], 4 * channels, 3, padding=1)
        for parameter in self.tail.parameters():
            nn.init.zeros_(parameter)

    def forward(self, planes: Tensor) -> Tensor:
        skips = [self.encoders[0](self.head(planes))]
        for down, encoder in zip(self.downs, self.encoders[1:], strict=True):
            skips.append(encoder(down(skips[-1])))
        planes = skips.pop()
        for up, decoder in zip(self.ups[::-1], self.decoders[::-1], strict=True):
            planes = decoder(functional.interpolate(up(planes), scale_factor=2.0) + skips.pop())
        return functional.pixel_shuffle(self.tail(planes), 2)


def noise_meter(outputs: int) -> nn.Module:
    """From `meter_input` to `outputs` numbers for each cell of 16×16 pixels."""
    layers: list[nn.Module] = [nn.Conv2d(4, 32, 4, stride=2, padding=1), Residual(32)]
    for fine, coarse in pairwise((32, 48, 64, 64)):
        layers += [nn.ReLU(), InnerConvolution(fine, coarse, 2, 2, gain=1.4), Residual(coarse)]
    return nn.Sequential(*layers, nn.Conv2d(64, outputs, 1))
