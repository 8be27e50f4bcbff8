"""Undoing a camera that can be simulated: a linear filter and small networks, trained on simulated pairs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy

from bayeslens.engine.faces.inverse.blocks import BLOCK, BlockDescriber, BlockPositions, own_detail
from bayeslens.engine.faces.inverse.network import Network, train_networks
from bayeslens.engine.faces.inverse.variants import vary
from bayeslens.engine.faces.resampling import resize, with_channels
from bayeslens.engine.jobs import parallel_map, stage

# Takes clean planes to a first, pixel-by-pixel restoration of how a camera would capture them.
Simulation = Callable[[np.ndarray, np.random.Generator], np.ndarray]

TRAINING_STEPS = 800
VARIANT_VALUES = 9_600_000  # 800 grey faces of the default size.
LINEAR_BLOCKS = 16_000
_NETWORKS = 2
_INPUTS = 240
_CODE_LENGTH = 24
_CHUNK = 32
_THUMBNAIL = (26, 18)


@dataclass(frozen=True, eq=False)
class Encoder:
    """How faces are put to the inverse: in standard units, and with their main components as a whole."""

    level: float
    spread: float
    mean_face: np.ndarray
    code_mean: np.ndarray
    code_axes: np.ndarray

    def standard(self, planes: np.ndarray) -> np.ndarray:
        return (planes - np.float32(self.level)) / np.float32(self.spread)

    def describer(self, standard: np.ndarray, mirrored: np.ndarray) -> BlockDescriber:
        codes = (_thumbnails(standard) - self.code_mean) @ self.code_axes
        return BlockDescriber(standard, codes, self.mean_face, mirrored)


@dataclass(frozen=True, eq=False)
class LinearStage:
    """The best linear filter, and the networks' view of the same features."""

    weights: np.ndarray  # The columns give the networks' inputs, and then the filter's output for each pixel.
    bias: np.ndarray
    input_channels: int
    output_channels: int
    detail_scale: float

    def apply(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each block: the networks' inputs, its fine detail, and the filter's prediction."""
        values = features @ self.weights
        values += self.bias
        detail = with_channels(own_detail(features, self.input_channels), self.output_channels)
        pixels = self.output_channels * BLOCK**2
        return values[:, :-pixels], detail.reshape(-1, pixels) / self.detail_scale, values[:, -pixels:]


@dataclass(frozen=True, eq=False)
class Inverse:
    """Predicts the error of a rough restoration, block by block."""

    encoder: Encoder
    linear: LinearStage
    network_scale: float
    networks: tuple[Network, ...]

    def refine(self, rough: np.ndarray, *, quick: bool = False) -> np.ndarray:
        """`quick` blends a quarter as many blocks."""
        size = rough.shape[2:]
        blocks = BlockPositions.covering(0, size, 4 if quick else 2)

        def correction(face: np.ndarray) -> np.ndarray:
            describer = self.encoder.describer(self.encoder.standard(face[None]), np.zeros(1, bool))
            inputs, detail, linear = self.linear.apply(describer.describe(blocks))
            learned = sum(network.predict(inputs, detail) for network in self.networks)
            return blocks.blend(linear + self.network_scale / len(self.networks) * learned, size)

        corrections = np.stack(parallel_map(correction, rough))
        return with_channels(rough, corrections.shape[1]) + np.float32(self.encoder.spread) * corrections


def train_inverse(clean: np.ndarray, simulate: Simulation, effort: float = 1) -> Inverse:
    """Learn to take `simulate`'s output back to N×C×H×W `clean` faces. `effort` multiplies the training steps."""
    mean = clean.mean(axis=0)
    level, spread = float(mean.mean()), max(float(clean[:: max(len(clean) // 64, 1)].std()), 1.0)
    chunks = int(np.clip(VARIANT_VALUES // (_CHUNK * mean[0].size * len(mean) ** 0.5), 2, 32))
    chunk = int(np.clip(2 * VARIANT_VALUES // (chunks * mean.size), 8, _CHUNK)) // 2 * 2
    mirrored = np.arange(chunks * chunk) % 2 == 1

    def pairs(number: int) -> tuple[np.ndarray, np.ndarray]:
        random = np.random.default_rng([0, number])
        faces = vary(clean, mean, mirrored[:chunk], random)
        rough = simulate(faces, random)
        return (rough - level) / spread, (faces - with_channels(rough, len(mean))) / spread

    with stage(0, 0.2):
        rough, errors = map(np.concatenate, zip(*parallel_map(pairs, range(chunks)), strict=True))
    mean_face = (with_channels(mean[None], 1)[0] - level) / spread
    encoder = Encoder(level, spread, mean_face, *_main_components(_thumbnails(rough)))
    describer = encoder.describer(rough, mirrored)

    blocks = BlockPositions.at_random(LINEAR_BLOCKS, rough.shape, np.random.default_rng(1))
    features, wanted = describer.describe(blocks), blocks.cut(errors)
    linear = _fit_linear(features, wanted, rough.shape[1])
    scale = max(float((wanted[:2000] - linear.apply(features[:2000])[2]).std()), 1e-6)

    def examples(count: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        blocks = BlockPositions.at_random(count, rough.shape, random)
        inputs, detail, predicted = linear.apply(describer.describe(blocks))
        return inputs, detail, (blocks.cut(errors) - predicted) / scale

    with stage(0.25, 1):
        return Inverse(
            encoder, linear, scale, train_networks(examples, round(effort * TRAINING_STEPS), _NETWORKS)
        )


def _thumbnails(planes: np.ndarray) -> np.ndarray:
    return resize(with_channels(planes, 1), _THUMBNAIL).reshape(len(planes), -1)


def _main_components(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean, and the leading axes, scaled halfway to equal variance."""
    mean = rows.mean(axis=0)
    last = rows.shape[1] - 1
    variances, axes = scipy.linalg.eigh(
        (rows - mean).T @ (rows - mean) / len(rows), subset_by_index=(last - _CODE_LENGTH + 1, last)
    )
    variances = np.maximum(variances, 1e-3)
    return mean, axes / (variances * variances[-1]) ** 0.25


def _fit_linear(features: np.ndarray, wanted: np.ndarray, channels: int) -> LinearStage:
    """Least squares, and the features' main components, partly whitened."""
    mean = features.mean(axis=0)
    centred = features - mean
    variances, axes = np.linalg.eigh((centred.T @ centred).astype(float) / len(centred))
    variances = np.maximum(variances, 0)
    solution = axes / (variances + 1e-4) @ axes.T @ (centred.T @ wanted) / len(centred)
    damped = variances + variances.mean() + 1e-6
    whitener = (axes / np.sqrt(damped * np.mean(variances / damped) + 1e-9))[:, -_INPUTS:]
    weights = np.hstack([whitener, solution]).astype(np.float32)
    bias = np.r_[np.zeros(_INPUTS, np.float32), wanted.mean(axis=0)] - mean @ weights
    detail_scale = max(float(own_detail(features, channels).std()), 1e-3)
    return LinearStage(weights, bias, channels, wanted.shape[1] // BLOCK**2, detail_scale)
