"""The paper's E[E[X|Z]|Y], with both expectations by kernel ridge regression."""

from dataclasses import dataclass

import numpy as np

from bayeslens.engine.faces.layout import Field, Layout
from bayeslens.engine.faces.regression.kernel import KernelRidge, compact, fit_kernel_ridge, squared_distances
from bayeslens.engine.faces.restorer import Restorer
from bayeslens.engine.faces.training import RestoreMethod, TrainingSets
from bayeslens.engine.jobs import stage


@dataclass(frozen=True, eq=False)
class RidgeModel:
    clean: np.ndarray
    degraded: np.ndarray  # One face a row.
    degraded_points: np.ndarray
    mixtures: np.ndarray  # E[X|z] at each degraded face's landmarks, as weights of the clean faces.
    regression: KernelRidge

    def predict(self, planes: np.ndarray) -> np.ndarray:
        return np.tensordot((self._weights(planes) @ self.mixtures).astype(np.float32), self.clean, 1)

    def landmarks(self, planes: np.ndarray) -> np.ndarray:
        """E[Z|y]: N×K×2 on a clean face."""
        return np.tensordot(self._weights(planes), self.degraded_points, 1)

    def _weights(self, planes: np.ndarray) -> np.ndarray:
        return self.regression.weights(squared_distances(planes.reshape(len(planes), -1), self.degraded))


def _fit(sets: TrainingSets) -> Restorer:
    clean, degraded = sets.clean, sets.degraded
    targets, shapes, rows = compact(clean.rows), clean.instruments, degraded.rows
    with stage(0, 0.7, "Fitting ridge"):
        first = fit_kernel_ridge(squared_distances(shapes, shapes), targets, clean.groups)
    mixtures = first.weights(squared_distances(degraded.instruments, shapes))
    with stage(0.7, 1, "Fitting ridge"):
        second = fit_kernel_ridge(squared_distances(rows, rows), mixtures @ targets, degraded.groups)
    return sets.restorer("ridge", RidgeModel(clean.planes, rows, degraded.points, mixtures, second))


_REGRESSION = Layout(
    KernelRidge,
    bandwidth=Field("bandwidth", float),
    penalty=Field("penalty", float),
    error=Field("error", float),
    inverse=Field("inverse", np.ndarray),
)
_LAYOUT = Layout(
    RidgeModel,
    clean=Field("clean_faces", np.ndarray),
    degraded=Field("degraded_faces", np.ndarray),
    degraded_points=Field("degraded_points", np.ndarray),
    mixtures=Field("mixtures", np.ndarray),
    regression=Field("regression", _REGRESSION),
)
METHOD = RestoreMethod(
    "ridge",
    "Ridge",
    "The paper's two expectations, by kernel ridge regression. It gives a face of the right shape, not the person",
    _fit,
    layout=lambda: _LAYOUT,
)
