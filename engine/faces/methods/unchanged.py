"""The input, at the clean faces' size: all that is left to do where nothing learned can be trusted."""

from dataclasses import dataclass

import numpy as np

from bayeslens.engine.faces.layout import Field, Layout
from bayeslens.engine.faces.resampling import conformed
from bayeslens.engine.faces.training import RestoreMethod


@dataclass(frozen=True, eq=False)
class UnchangedModel:
    shape: tuple[int, ...]

    def predict(self, planes: np.ndarray) -> np.ndarray:
        return conformed(planes, self.shape)


METHOD = RestoreMethod(
    "unchanged",
    "Unchanged",
    "The face is only aligned",
    lambda sets: sets.restorer("unchanged", UnchangedModel(sets.clean.planes.shape[1:])),
    layout=lambda: Layout(UnchangedModel, shape=Field("shape", int, many=True)),
    compared=False,
)
