"""The shipped face restorer, which learns nothing from the two sets."""

from bayeslens.engine.faces.blind.assistant import ALONE
from bayeslens.engine.faces.methods import unchanged
from bayeslens.engine.faces.restorer import Restorer
from bayeslens.engine.faces.training import RestoreMethod, TrainingSets


def _fit(sets: TrainingSets) -> Restorer:
    model = unchanged.UnchangedModel(sets.clean.planes.shape[1:])
    return sets.restorer("blind", model, assistant=ALONE)


METHOD = RestoreMethod(
    "blind",
    "Blind",
    "The shipped face restorer alone, which is told nothing of the camera",
    _fit,
    layout=unchanged.METHOD.layout,
    compared=False,
    slow=True,
)
