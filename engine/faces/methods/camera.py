"""Learning the whole camera, its tone curve included."""

from typing import TYPE_CHECKING

from bayeslens.engine.faces.layout import Layout
from bayeslens.engine.faces.restorer import Restorer
from bayeslens.engine.faces.training import RestoreMethod, TrainingSets
from bayeslens.engine.jobs import single_blas_thread, stage

if TYPE_CHECKING:
    from bayeslens.engine.faces.camera.simulation import Camera
    from bayeslens.engine.faces.examples import Examples


def learn_camera(clean: "Examples", degraded: "Examples") -> "Camera":
    from bayeslens.engine.faces.camera.fitting import fit_camera

    # Training would magnify the last-bit differences that BLAS's own threads make.
    with stage(0, 1, "Learning the camera"), single_blas_thread():
        return fit_camera(clean.planes, degraded.planes, (degraded.people, clean.people))


def _fit(sets: TrainingSets) -> Restorer:
    from bayeslens.engine.faces.camera.assistance import fit_assistant
    from bayeslens.engine.faces.camera.check import check_camera
    from bayeslens.engine.faces.camera.model import CameraModel

    with stage(0, 0.27):
        camera = sets.once(learn_camera)
    with stage(0.27, 0.88), single_blas_thread():
        model = CameraModel.fit(camera, sets.clean)
    with stage(0.88, 1, "Checking the camera"), single_blas_thread():
        with stage(0, 0.8):
            model, verdict = check_camera(model, sets.clean, sets.degraded)
        with stage(0.8, 1):
            assistant = fit_assistant(model, sets.clean.planes)
    return sets.restorer("camera", model, reason=verdict.reason, verdict=verdict, assistant=assistant)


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
