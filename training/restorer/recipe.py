"""The blind face restorer: its network, its examples and its loss."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional

from bayeslens.engine.faces.blind.inputs import OPPONENT, UNIT, guides, network_input
from training.loop import predict, train
from training.networks import InnerConvolution, Refiner
from training.pictures import Pictures, log_uniform, random_grey
from training.restorer.faults import blurred, compressed, degraded, resized
from training.restorer.portraits import Portraits, read_portraits
from training.restorer.views import face_view

_WIDTHS, _BLOCKS, _CONTEXT = (32, 64, 128), (1, 2, 3), 32
_SIDE, _CROP, _BATCH = 112, 96, 12
_STEPS, _RATE = 36_000, 0.004
# Each step makes a few new examples and draws its batch from the latest, so each is seen about six times.
_NEW_PER_STEP, _LATEST = 2, 2000
_FACE_SHARE, _GREY_SHARE, _GOOD_SHARE = 0.87, 0.27, 0.09
# Added to each crop's squared error, so that crops which are already good do not dominate its logarithm.
_ERROR_FLOOR = (4 / 255 / UNIT) ** 2


class FaceRestorer(Refiner):
    """A refiner whose decoders are steered by features averaged over 120 pixels, which tell of the faults."""

    def __init__(self) -> None:
        super().__init__(3, _WIDTHS, _BLOCKS, extra=2)
        self.gauge = InnerConvolution(_WIDTHS[-1], _CONTEXT, 1)
        self.mix = InnerConvolution(_CONTEXT, _CONTEXT, 1)
        self.gates = nn.ModuleList(InnerConvolution(_CONTEXT, width, 1, gain=0.1) for width in _WIDTHS)

    def forward(self, planes: Tensor) -> Tensor:
        fine = self.encoders[0](self.head(planes))
        middle = self.encoders[1](self.downs[0](fine))
        coarse = self.encoders[2][0](self.downs[1](middle))
        context = self.gauge(coarse).relu()
        for window, padding in (((15, 1), (7, 0)), ((1, 15), (0, 7))):
            context = functional.avg_pool2d(context, window, 1, padding, count_include_pad=False)
        context = self.mix(context).relu()
        gates = [2 * gate(context).sigmoid() for gate in self.gates]
        planes = self.encoders[2][1:](coarse * gates[2])
        for level, skip in ((1, middle), (0, fine)):
            planes = functional.interpolate(self.ups[level](planes), scale_factor=2.0) + skip
            planes = self.decoders[level](
                planes * functional.interpolate(gates[level], scale_factor=4.0 / 2**level)
            )
        return functional.pixel_shuffle(self.tail(planes), 2)


def restorer_example(rng: np.random.Generator, portraits: Portraits, pictures: Pictures) -> np.ndarray:
    """12×H×W: the network's input, the correction, and how much each pixel counts."""
    # Some are resampled after their faults, as aligned crops and resized photos are.
    side = round(_SIDE * log_uniform(rng, 0.8, 1.5)) if rng.random() < 0.15 else _SIDE
    span = [(36, 62), (14, 36), (62, 110), (110, 200)][rng.choice(4, p=[0.56, 0.11, 0.23, 0.1])]
    eye_distance = log_uniform(rng, *span) * side / _SIDE
    if rng.random() < _FACE_SHARE:
        clean, pair = face_view(rng, portraits, pictures, side, eye_distance)
        eyes = [
            ((pair + 0.5) + rng.normal(0, eye_distance * log_uniform(rng, 0.01, 0.07), (2, 2))) * _SIDE / side
            - 0.5
        ]
    else:
        clean, eyes = pictures.sample(rng, side, log_uniform(rng, 0.4, 1.3)).transpose(2, 0, 1), []
    good = rng.random() < _GOOD_SHARE
    clean = _as_photographed(rng, clean, good)
    seen = clean if good else degraded(rng, clean, eye_distance)
    if side != _SIDE:
        clean, seen = (resized(planes, _SIDE, Image.Resampling.BICUBIC) for planes in (clean, seen))
    clean, seen = (np.broadcast_to(planes, (3, _SIDE, _SIDE)) for planes in (clean, seen))
    guide = guides(eyes, np.arange(_SIDE), np.arange(_SIDE))
    weight = 0.5 + guide[:1] / 2 + guide[1:].clip(0, 1)
    inputs = network_input(seen, guide * (rng.random() < 0.95))
    return np.concatenate([inputs, np.tensordot(OPPONENT / UNIT, clean - seen, 1), weight])


def _as_photographed(rng: np.random.Generator, planes: np.ndarray, good: bool) -> np.ndarray:
    """Any colour and exposure, and the slight softness, sharpening and grain that are no fault of a good photo."""
    grey = random_grey(rng, planes.transpose(1, 2, 0))[None]
    if rng.random() < _GREY_SHARE:
        planes = grey
    else:
        saturation = log_uniform(rng, 0.5, 1.3) if rng.random() < 0.88 else max(rng.uniform(-0.2, 0.5), 0)
        cast = np.exp(rng.normal(0, 0.04, 3) + rng.normal(0, 0.09) * np.array([1, 0, -1]))
        planes = (grey + (planes - grey) * saturation) * cast.astype(np.float32)[:, None, None]
    planes = planes * (log_uniform(rng, 0.8, 1.3) if rng.random() < 0.72 else log_uniform(rng, 0.35, 1))
    planes = planes + max(rng.uniform(-0.1, 0.1), 0)
    if rng.random() < (0.55 if good else 0.2):
        planes = blurred(planes, rng.uniform(0.3, 0.8 if good else 0.6))
    if rng.random() < 0.5:
        planes = planes + rng.uniform(0, 1) * (planes - blurred(planes, rng.uniform(0.6, 1.5)))
    if rng.random() < (0.7 if good else 0.25):
        planes = planes + rng.standard_normal(grey.shape, np.float32) * (rng.uniform(0, 1.7) / 255)
    if good and rng.random() < 0.4:
        return compressed(rng, planes, rng.uniform(88, 100))
    return np.rint(255 * planes.clip(0, 1)) / 255 if good else planes.clip(0, 1)


def restorer_batches(data: Path, seed: int) -> Callable[[np.random.Generator, int], Tensor]:
    """Gives the batch of each step. Examples are made as they are needed, since so few faces must be varied so much."""
    sources = lru_cache(lambda: (read_portraits(data), Pictures(data)))

    @lru_cache(_LATEST + _LATEST // 2)
    def example(index: int) -> np.ndarray:
        return restorer_example(np.random.default_rng([seed, index, 1]), *sources()).astype(np.float16)

    def crop(rng: np.random.Generator, step: int) -> np.ndarray:
        newest = _NEW_PER_STEP * step + 10 * _BATCH
        # The engine keeps a photo's JPEG blocks in step with the network's strides, unless the photo was cropped.
        stride = 8 if rng.random() < 0.6 else 1
        top, left = stride * rng.integers((_SIDE - _CROP) // stride + 1, size=2)
        planes = example(int(rng.integers(max(newest - _LATEST, 0), newest)))
        return planes[:, top : top + _CROP, left : left + _CROP][..., :: rng.choice([-1, 1])]

    return lambda rng, step: torch.from_numpy(np.stack([crop(rng, step) for _ in range(_BATCH)])).float()


def restorer_loss(network: nn.Module, batch: Tensor) -> Tensor:
    """The logarithm of each crop's squared error, as in PSNR, with the face and most of all the eyes counting more."""
    inputs, corrections, weights = batch.split([8, 3, 1], dim=1)
    errors = (predict(network, inputs) - corrections).square().mean(dim=1, keepdim=True)
    return ((errors * weights).sum((1, 2, 3)) / weights.sum((1, 2, 3)) + _ERROR_FLOOR).log().mean()


def trained_restorer(data: Path, work: Path, seed: int) -> nn.Module:
    cv2.setNumThreads(1)
    torch.manual_seed(seed)
    network, batches = FaceRestorer().to(memory_format=torch.channels_last), restorer_batches(data, seed)
    checkpoint = work / "face-restorer" / f"checkpoint-{seed}.pt"
    checkpoint.parent.mkdir(parents=True, exist_ok=True)

    def loss(rng: np.random.Generator, done: float) -> Tensor:
        return restorer_loss(network, batches(rng, round(done * _STEPS)))

    train(network, loss, _STEPS, _RATE, seed, checkpoint)
    return network
