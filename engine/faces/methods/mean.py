"""The mean clean face."""

from dataclasses import dataclass

import numpy as np

from bayeslens.engine.faces.layout import Field, Layout
from bayeslens.engine.faces.restorer import Restorer
from bayeslens.engine.faces.training import RestoreMethod, TrainingSets


@dataclass(frozen=True, eq=False)
class MeanModel:
    face: np.ndarray

    def predict(self, planes: np.ndarray) -> np.ndarray:
        return np.repeat(self.face[None], len(planes), axis=0)


def _fit(sets: TrainingSets) -> Restorer:
    return sets.restorer("mean", MeanModel(sets.clean.planes.mean(axis=0, dtype=float).astype(np.float32)))


METHOD = RestoreMethod(
    "mean",
    "Mean face",
    "The mean clean face, which ignores the input: the floor for every method",
    _fit,
    layout=lambda: Layout(MeanModel, face=Field("face", np.ndarray)),
)
