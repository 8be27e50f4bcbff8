"""Learning the whole camera, its tone curve included."""

from bayeslens.engine.faces.layout import Layout
from bayeslens.engine.faces.restorer import Restorer
from bayeslens.engine.faces.training import RestoreMethod, TrainingSets
from bayeslens.engine.jobs import single_blas_thread, stage


def _fit(sets: TrainingSets) -> Restorer:
    from bayeslens.engine.faces.camera.check import check_camera
    from bayeslens.engine.faces.camera.model import CameraModel

    # Training would magnify the last-bit differences that BLAS's own threads make.
    with stage(0, 0.9), single_blas_thread():
        model = CameraModel.fit(sets.clean, sets.degraded)
    with stage(0.9, 1, "Checking the camera"), single_blas_thread():
        model, verdict = check_camera(model, sets.clean, sets.degraded)
    return sets.restorer("camera", model, reason=verdict.reason, verdict=verdict)


def _layout() -> Layout:
    from bayeslens.engine.faces.camera.layouts import CAMERA_MODEL

    return CAMERA_MODEL


METHOD = RestoreMethod(
    "camera",
    "Camera",
    "Learns the camera from the two sets, puts the clean faces through it, and trains on those pairs",
    _fit,
    layout=_layout,
    slow=True,
)
