"""The paper's estimator, with faces as signals and landmarks as instruments."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bayeslens.engine.faces.layout import Field, Layout
from bayeslens.engine.faces.regression.kernel import Curve
from bayeslens.engine.faces.regression.minimax import Minimax, fit_minimax
from bayeslens.engine.faces.restorer import Restorer
from bayeslens.engine.faces.training import RestoreMethod, TrainingSets
from bayeslens.engine.options import Option

if TYPE_CHECKING:
    from bayeslens.engine.faces.examples import Examples

_BANDWIDTHS = (1e-9, 1e12)
LANDMARK_BANDWIDTH = Option(
    "landmark_bandwidth",
    "Landmark bandwidth",
    None,
    "How far apart two sets of landmarks may be for their faces to be averaged.",
    _BANDWIDTHS,
)
IMAGE_BANDWIDTH = Option(
    "image_bandwidth",
    "Image bandwidth",
    None,
    "How unlike the input a degraded face may be and still count.",
    _BANDWIDTHS,
)


@dataclass(frozen=True, eq=False)
class MinimaxModel:
    estimator: Minimax
    shape: tuple[int, ...]

    def predict(self, planes: np.ndarray) -> np.ndarray:
        return self.estimator.estimate(planes).reshape(-1, *self.shape)


def _learn(clean: "Examples", degraded: "Examples") -> Minimax:
    return fit_minimax(
        clean.rows,
        clean.instruments,
        degraded.rows,
        degraded.instruments,
        signal_groups=clean.groups,
        measurement_groups=degraded.groups,
    )


def _fit(sets: TrainingSets, landmark_bandwidth: float | None, image_bandwidth: float | None) -> Restorer:
    estimator = sets.once(_learn).with_bandwidths(landmark_bandwidth, image_bandwidth)
    return sets.restorer("minimax", MinimaxModel(estimator, sets.clean.planes.shape[1:]))


_CURVE = Layout(Curve, bandwidths=Field("bandwidths", np.ndarray), errors=Field("errors", np.ndarray))
_ESTIMATOR = Layout(
    Minimax,
    signals=Field("clean_faces", np.ndarray),
    measurements=Field("degraded_faces", np.ndarray),
    instrument_distances=Field("landmark_distances", np.ndarray),
    instrument_bandwidth=Field("landmark_bandwidth", float),
    measurement_bandwidth=Field("image_bandwidth", float),
    instrument_curve=Field("landmark_curve", _CURVE),
    measurement_curve=Field("image_curve", _CURVE),
)
_LAYOUT = Layout(MinimaxModel, estimator=Field("estimator", _ESTIMATOR), shape=Field("shape", int, many=True))
METHOD = RestoreMethod(
    "minimax",
    "Minimax",
    "The paper's estimator. Landmarks carry shape, not identity, so it stays close to the mean face",
    _fit,
    (LANDMARK_BANDWIDTH, IMAGE_BANDWIDTH),
    layout=lambda: _LAYOUT,
)
