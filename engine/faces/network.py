"""A small multilayer perceptron, trained by Adam."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bayeslens.engine.jobs import report
from bayeslens.engine.kernels import kernel

Batches = Callable[[np.random.Generator], tuple[np.ndarray, np.ndarray, np.ndarray]]

_HIDDEN = (192, 192)
_RATE, _DECAY = 3e-3, 0.05
_WARM_UP_STEPS = 30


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


def train_network(batches: Batches, steps: int, random: np.random.Generator) -> Network:
    """Learn from fresh (inputs, detail, targets) of about unit variance. It starts from an output of zero."""
    inputs, _, targets = batches(random)
    widths = inputs.shape[1], *_HIDDEN, 2 * targets.shape[1]
    layers = [
        random.standard_normal((a + 1, b), np.float32) / np.float32(a**0.5) for a, b in pairwise(widths)
    ]
    layers[-1][:] = 0
    network = Network(tuple(layers))
    moments = [np.zeros((2, layer.size), np.float32) for layer in layers]
    for step in range(steps):
        report(step / steps)
        rate = _RATE * min((step + 1) / _WARM_UP_STEPS, 1, 1.5 * (1 - step / steps))
        for layer, gradient, moment in zip(layers, network.gradients(*batches(random)), moments, strict=True):
            _adam_step(
                layer.ravel(), gradient.ravel(), moment[0], moment[1], np.float32(rate), np.float32(_DECAY)
            )
    return network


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
