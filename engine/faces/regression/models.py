"""The restorers that need no model of the camera. Each takes N×C×H×W degraded planes to clean ones."""

from dataclasses import dataclass, replace

import numpy as np

from bayeslens.engine.errors import require_number
from bayeslens.engine.faces.regression.kernel import Ridge, fit_ridge, squared_distances
from bayeslens.engine.faces.regression.minimax import Minimax, fit_minimax
from bayeslens.engine.faces.regression.training import Examples
from bayeslens.engine.faces.resampling import resize, with_channels
from bayeslens.engine.jobs import stage

PCA_VARIANCE = 0.95


@dataclass(frozen=True, eq=False)
class MeanModel:
    face: np.ndarray

    @classmethod
    def fit(cls, clean: Examples, _: Examples) -> "MeanModel":
        return cls(clean.planes.mean(axis=0, dtype=float).astype(np.float32))

    def predict(self, planes: np.ndarray) -> np.ndarray:
        return np.repeat(self.face[None], len(planes), axis=0)


@dataclass(frozen=True, eq=False)
class PcaModel:
    """The projection on the leading components that hold `variance` of the clean faces' variance."""

    mean: np.ndarray
    components: np.ndarray
    shares: np.ndarray  # Of the variance, cumulative.
    variance: float = PCA_VARIANCE

    @classmethod
    def fit(cls, clean: Examples, _: Examples) -> "PcaModel":
        mean = clean.planes.mean(axis=0)
        centred = clean.rows - mean.ravel()
        values, vectors = np.linalg.eigh((centred @ centred.T).astype(float))
        kept = np.flatnonzero(values > max(1e-6 * values[-1], 1e-6))[::-1]
        components = (vectors[:, kept] / np.sqrt(values[kept])).T.astype(np.float32) @ centred
        return cls(mean, components, np.cumsum(values[kept]) / values[kept].sum())

    @property
    def count(self) -> int:
        return min(int(np.searchsorted(self.shares, self.variance)) + 1, len(self.shares))

    def with_variance(self, variance: float) -> "PcaModel":
        require_number("The share of the variance", variance, 0, 1)
        return replace(self, variance=variance)

    def predict(self, planes: np.ndarray) -> np.ndarray:
        offsets = with_channels(resize(planes, self.mean.shape[1:]), len(self.mean)) - self.mean
        basis = self.components[: self.count]
        return self.mean + (offsets.reshape(len(planes), -1) @ basis.T @ basis).reshape(offsets.shape)


@dataclass(frozen=True, eq=False)
class MinimaxModel:
    estimator: Minimax
    shape: tuple[int, ...]

    @classmethod
    def fit(cls, clean: Examples, degraded: Examples) -> "MinimaxModel":
        estimator = fit_minimax(
            clean.rows, clean.instruments, degraded.rows, degraded.instruments,
            signal_groups=clean.groups, measurement_groups=degraded.groups,
        )  # fmt: skip
        return cls(estimator, clean.planes.shape[1:])

    def predict(self, planes: np.ndarray) -> np.ndarray:
        return self.estimator.estimate(planes).reshape(-1, *self.shape)


@dataclass(frozen=True, eq=False)
class RidgeModel:
    """E[E[X|Z]|Y] with both expectations by kernel ridge regression."""

    clean: np.ndarray
    degraded: np.ndarray  # One face a row.
    degraded_points: np.ndarray
    mixtures: np.ndarray  # E[X|z] at each degraded face's landmarks, as weights of the clean faces.
    regression: Ridge

    @classmethod
    def fit(cls, clean: Examples, degraded: Examples) -> "RidgeModel":
        with stage(0, 0.7):
            first = fit_ridge(squared_distances(*[clean.instruments] * 2), clean.compact_rows, clean.groups)
        mixtures = first.weights(squared_distances(degraded.instruments, clean.instruments))
        with stage(0.7, 1):
            second = fit_ridge(
                squared_distances(*[degraded.rows] * 2), mixtures @ clean.compact_rows, degraded.groups
            )
        return cls(clean.planes, degraded.rows, degraded.points, mixtures, second)

    def predict(self, planes: np.ndarray) -> np.ndarray:
        return np.tensordot((self._weights(planes) @ self.mixtures).astype(np.float32), self.clean, 1)

    def landmarks(self, planes: np.ndarray) -> np.ndarray:
        """E[Z|y]: N×K×2 on a clean face."""
        return np.tensordot(self._weights(planes), self.degraded_points, 1)

    def _weights(self, planes: np.ndarray) -> np.ndarray:
        return self.regression.weights(squared_distances(planes.reshape(len(planes), -1), self.degraded))
