"""The paper's baseline: a projection on the clean faces' principal components."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from bayeslens.engine.faces.layout import Field, Layout
from bayeslens.engine.faces.resampling import conformed
from bayeslens.engine.faces.restorer import Restorer
from bayeslens.engine.faces.training import RestoreMethod, TrainingSets
from bayeslens.engine.options import Option

if TYPE_CHECKING:
    from bayeslens.engine.faces.examples import Examples

PAPER_VARIANCE = 0.95
VARIANCE = Option(
    "variance",
    "Share of the variance",
    PAPER_VARIANCE,
    "How much of the clean faces' variance the subspace holds. The paper keeps 95%.",
    (0, 1),
)


@dataclass(frozen=True, eq=False)
class PcaModel:
    """The projection on the leading components that hold `variance` of the clean faces' variance."""

    mean: np.ndarray
    components: np.ndarray
    shares: np.ndarray  # Of the variance, cumulative.
    variance: float = PAPER_VARIANCE

    def predict(self, planes: np.ndarray) -> np.ndarray:
        offsets = conformed(planes, self.mean.shape) - self.mean
        basis = self.components[: int(np.searchsorted(self.shares, self.variance)) + 1]
        return self.mean + (offsets.reshape(len(planes), -1) @ basis.T @ basis).reshape(offsets.shape)


def _learn(clean: "Examples", _: "Examples") -> PcaModel:
    mean = clean.planes.mean(axis=0)
    centred = clean.rows - mean.ravel()
    values, vectors = np.linalg.eigh((centred @ centred.T).astype(float))
    kept = np.flatnonzero(values > max(1e-6 * values[-1], 1e-6))[::-1]
    components = (vectors[:, kept] / np.sqrt(values[kept])).T.astype(np.float32) @ centred
    return PcaModel(mean, components, np.cumsum(values[kept]) / values[kept].sum())


def _fit(sets: TrainingSets, variance: float) -> Restorer:
    return sets.restorer("pca", replace(sets.once(_learn), variance=variance))


_LAYOUT = Layout(
    PcaModel,
    mean=Field("mean", np.ndarray),
    components=Field("components", np.ndarray),
    shares=Field("shares", np.ndarray),
    variance=Field("variance", float, 0.95),
)
METHOD = RestoreMethod(
    "pca",
    "PCA",
    "The paper's baseline: the input projected on the clean faces' main components",
    _fit,
    (VARIANCE,),
    layout=lambda: _LAYOUT,
)
