"""A small multilayer perceptron, trained by Adam."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from bayeslens.engine.jobs import checkpoint, parallel_map, report, silent
from bayeslens.engine.kernels import kernel

ExampleSource = Callable[[int, np.random.Generator], tuple[np.ndarray, np.ndarray, np.ndarray]]

_HIDDEN = (192, 192)
_RATE, _DECAY = 4e-3, 0.2
_WARM_UP_STEPS = 30
_ROUND_STEPS, _BATCH, _PASSES = 50, 256, 2


@dataclass(frozen=True, eq=False)
class Network:
    """Each layer is a matrix whose last row is the bias. All but the last are followed by a rectifier.

    The last layer gives an offset and a gain for each output, and the gain multiplies a given `detail`. So the
    network can keep or drop fine detail that its hidden layers are too narrow to carry.
    """

    layers: tuple[np.ndarray, ...]

    def predict(self, inputs: np.ndarray, detail: np.ndarray) -> np.ndarray:
        return _gated(self._activations(inputs)[-1], detail)

    def _activations(self, inputs: np.ndarray) -> list[np.ndarray]:
        """The inputs, each hidden layer, and the outputs."""
        values = [inputs]
        for layer in self.layers:
            value = values[-1] @ layer[:-1]
            value += layer[-1]
            values.append(value if layer is self.layers[-1] else np.maximum(value, 0, out=value))
        return values

    def gradients(self, inputs: np.ndarray, detail: np.ndarray, targets: np.ndarray) -> list[np.ndarray]:
        """Of the mean over rows of sqrt(mean squared error + 0.2), times a constant.

        The root keeps a few hard rows from drowning the rest.
        """
        *values, outputs = self._activations(inputs)
        error = _gated(outputs, detail) - targets
        error /= len(error) * np.sqrt(np.mean(error**2, axis=1, keepdims=True) + 0.2)
        error = np.hstack([error, error * detail])
        gradients = []
        for layer, value in zip(self.layers[::-1], values[::-1], strict=True):
            gradient = np.empty_like(layer)
            np.matmul(value.T, error, out=gradient[:-1])
            gradient[-1] = error.sum(axis=0)
            gradients.append(gradient)
            if value is not inputs:
                error = error @ layer[:-1].T
                error *= value > 0
        return gradients[::-1]


def _gated(outputs: np.ndarray, detail: np.ndarray) -> np.ndarray:
    return outputs[:, : detail.shape[1]] + outputs[:, detail.shape[1] :] * detail


def train_networks(examples: ExampleSource, steps: int, count: int) -> tuple[Network, ...]:
    """Train several side by side. `examples(n, random)` gives (inputs, detail, targets) of about unit variance.

    Making an example costs more than learning from it, so the networks share each round's and see them twice.
    """
    inputs, _, targets = examples(1, np.random.default_rng(0))
    widths = inputs.shape[1], *_HIDDEN, 2 * targets.shape[1]
    learners = [_Learner(widths, steps, np.random.default_rng([2, seed])) for seed in range(count)]
    source = np.random.default_rng(3)
    for done in range(0, steps, _ROUND_STEPS):
        report(done / steps)
        with silent():
            parts = parallel_map(partial(examples, _ROUND_STEPS * _BATCH // (4 * _PASSES)), source.spawn(4))
            pool = [np.concatenate(part) for part in zip(*parts, strict=True)]
            parallel_map(partial(_Learner.advance, pool=pool), learners)
    return tuple(learner.network for learner in learners)


class _Learner:
    def __init__(self, widths: tuple[int, ...], steps: int, random: np.random.Generator) -> None:
        self._steps, self._random, self._done = steps, random, 0
        layers = [
            random.standard_normal((a + 1, b), np.float32) / np.float32(a**0.5) for a, b in pairwise(widths)
        ]
        layers[-1][:] = 0  # Where there is nothing to learn, the output stays near zero.
        self.network = Network(tuple(layers))
        self._moments = [np.zeros((2, layer.size), np.float32) for layer in layers]

    def advance(self, pool: list[np.ndarray]) -> None:
        order = np.concatenate([self._random.permutation(len(pool[0])) for _ in range(_PASSES)])
        for rows in order.reshape(-1, _BATCH)[: self._steps - self._done]:
            checkpoint()
            rate = _RATE * min((self._done + 1) / _WARM_UP_STEPS, 1, 1.5 * (1 - self._done / self._steps))
            gradients = self.network.gradients(*(part[rows] for part in pool))
            for layer, gradient, (mean, power) in zip(
                self.network.layers, gradients, self._moments, strict=True
            ):
                _adam_step(layer.ravel(), gradient.ravel(), mean, power, np.float32(rate), np.float32(_DECAY))
            self._done += 1


@kernel
def _adam_step(
    weights: np.ndarray,
    gradient: np.ndarray,
    mean: np.ndarray,
    power: np.ndarray,
    rate: np.float32,
    decay: np.float32,
) -> None:
    for i in range(len(weights)):
        # The tiny terms keep the moments of a dead unit from decaying into slow denormal numbers.
        mean[i] += np.float32(0.1) * (gradient[i] - mean[i]) + np.float32(1e-20)
        power[i] += np.float32(0.01) * (gradient[i] * gradient[i] - power[i]) + np.float32(1e-20)
        weights[i] -= rate * (mean[i] / (np.sqrt(power[i]) + np.float32(1e-8)) + decay * weights[i])
