"""Undoing a camera that can be simulated: a linear filter and small networks, trained on simulated pairs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from bayeslens.engine.faces.network import Network, train_network
from bayeslens.engine.faces.patches import BLOCK, Blocks, Surroundings
from bayeslens.engine.faces.resampling import gaussian_blur, resize, with_channels
from bayeslens.engine.faces.variants import vary
from bayeslens.engine.jobs import parallel_map, stage

# Takes clean planes to a first, pixel-by-pixel restoration of how a camera would shoot them.
Simulation = Callable[[np.ndarray, np.random.Generator], np.ndarray]

TRAINING_STEPS = 600
VARIANT_VALUES = 9_600_000  # 800 grey faces of the default size.
LINEAR_BLOCKS = 16_000
_NETWORKS = 2
_BATCH_BLOCKS = 256
_INPUTS = 240
_CODE_LENGTH = 20
_CHUNK = 32
_THUMBNAIL = (26, 18)


@dataclass(frozen=True, eq=False)
class Outline:
    """How faces are put to the inverse: in standard units, and with their main components as a whole."""

    level: float
    spread: float
    mean_face: np.ndarray
    code_mean: np.ndarray
    code_axes: np.ndarray

    def standard(self, planes: np.ndarray) -> np.ndarray:
        return (planes - np.float32(self.level)) / np.float32(self.spread)

    def surroundings(self, standard: np.ndarray, mirrored: np.ndarray) -> Surroundings:
        codes = (_thumbnails(standard) - self.code_mean) @ self.code_axes
        return Surroundings(standard, codes, self.mean_face, mirrored)


@dataclass(frozen=True, eq=False)
class Inverse:
    """Predicts the error of a rough restoration, block by block."""

    outline: Outline
    feature_mean: np.ndarray
    linear: np.ndarray  # Its last row is the bias.
    whitener: np.ndarray
    network_scale: float
    detail_scale: float
    networks: tuple[Network, ...]

    def refine(self, rough: np.ndarray, *, quick: bool = False) -> np.ndarray:
        """`quick` blends a quarter as many blocks."""
        size = rough.shape[2:]

        def correction(face: np.ndarray) -> np.ndarray:
            blocks = Blocks.covering(0, size, 4 if quick else 2)
            standard = self.outline.standard(face[None])
            surroundings = self.outline.surroundings(standard, np.zeros(1, bool))
            detail = blocks.cut(_detail(standard, self.linear.shape[1] // BLOCK**2)) / self.detail_scale
            features = surroundings.describe(blocks) - self.feature_mean
            inputs = features @ self.whitener
            pixels = features @ self.linear[:-1] + self.linear[-1]
            for network in self.networks:
                pixels += self.network_scale / len(self.networks) * network.predict(inputs, detail)
            return blocks.blend(pixels, size)

        corrections = np.stack(parallel_map(correction, rough))
        return with_channels(rough, corrections.shape[1]) + np.float32(self.outline.spread) * corrections


def train_inverse(clean: np.ndarray, simulate: Simulation) -> Inverse:
    """Learn to take `simulate`'s output back to N×C×H×W `clean` faces."""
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
    outline = Outline(level, spread, mean_face, *_main_components(_thumbnails(rough)))
    surroundings = outline.surroundings(rough, mirrored)

    blocks = Blocks.at_random(LINEAR_BLOCKS, rough.shape, np.random.default_rng(1))
    features, wanted = surroundings.describe(blocks), blocks.cut(errors)
    feature_mean = features.mean(axis=0)
    features -= feature_mean
    linear, whitener = _linear_filter(features, wanted)
    scale = max(float((wanted - features @ linear[:-1] - linear[-1]).std()), 1e-6)

    detail = _detail(rough, len(mean))
    detail_scale = max(float(detail[:chunk].std()), 1e-3)

    def batch(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        blocks = Blocks.at_random(_BATCH_BLOCKS, rough.shape, random)
        features = surroundings.describe(blocks) - feature_mean
        return (
            features @ whitener,
            blocks.cut(detail) / detail_scale,
            (blocks.cut(errors) - features @ linear[:-1] - linear[-1]) / scale,
        )

    with stage(0.25, 1):
        networks = parallel_map(
            lambda seed: train_network(batch, TRAINING_STEPS, np.random.default_rng([2, seed])),
            range(_NETWORKS),
        )
    return Inverse(outline, feature_mean, linear, whitener, scale, detail_scale, tuple(networks))


def _detail(planes: np.ndarray, channels: int) -> np.ndarray:
    return with_channels(planes - gaussian_blur(planes, 2.5), channels)


def _thumbnails(planes: np.ndarray) -> np.ndarray:
    return resize(with_channels(planes, 1), _THUMBNAIL).reshape(len(planes), -1)


def _main_components(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean, and the leading axes, scaled halfway to equal variance."""
    mean = rows.mean(axis=0)
    last = rows.shape[1] - 1
    variances, axes = linalg.eigh(
        (rows - mean).T @ (rows - mean) / len(rows), subset_by_index=(last - _CODE_LENGTH + 1, last)
    )
    variances = np.maximum(variances, 1e-3)
    return mean, axes / (variances * variances[-1]) ** 0.25


def _linear_filter(features: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Least squares from centred features, and a matrix that partly whitens them for the networks."""
    variances, axes = np.linalg.eigh((features.T @ features).astype(float) / len(features))
    variances = np.maximum(variances, 0)
    weights = axes / (variances + 1e-4) @ axes.T @ (features.T @ wanted) / len(features)
    damped = variances + variances.mean() + 1e-6
    whitener = axes / np.sqrt(damped * np.mean(variances / damped) + 1e-9)
    return np.vstack([weights, wanted.mean(axis=0)]).astype(np.float32), whitener[:, -_INPUTS:].astype(
        np.float32
    )
