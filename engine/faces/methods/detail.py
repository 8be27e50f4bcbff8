"""Learning only a camera's blur, coarse pixels, noise and JPEG."""

from bayeslens.engine.faces.layout import Layout
from bayeslens.engine.faces.restorer import Restorer
from bayeslens.engine.faces.training import RestoreMethod, TrainingSets
from bayeslens.engine.jobs import single_blas_thread, stage


def _fit(sets: TrainingSets) -> Restorer:
    from bayeslens.engine.faces.camera.assistance import fit_assistant
    from bayeslens.engine.faces.camera.detail import DetailModel, relit

    with single_blas_thread():
        faces = relit(sets.clean.planes, sets.degraded.planes)
        with stage(0, 0.97):
            model = DetailModel.fit(faces, sets.clean, sets.degraded)
        with stage(0.97, 1):
            return sets.restorer("detail", model, assistant=fit_assistant(model, faces))


def _layout() -> Layout:
    from bayeslens.engine.faces.camera.layouts import DETAIL_MODEL

    return DETAIL_MODEL


METHOD = RestoreMethod(
    "detail",
    "Detail only",
    "Undoes blur, coarse pixels, noise and JPEG. Each face keeps its own exposure, colour and light",
    _fit,
    layout=_layout,
    compared=False,
    slow=True,
)
