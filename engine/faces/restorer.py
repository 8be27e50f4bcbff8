"""Fitting a restorer by any of the six methods."""

from dataclasses import dataclass, replace

import numpy as np

from bayeslens.engine.errors import BayesLensError, require_choice
from bayeslens.engine.faces.camera.check import Verdict, check_camera
from bayeslens.engine.faces.camera.model import CameraModel
from bayeslens.engine.faces.methods import METHODS
from bayeslens.engine.faces.regression.minimax import Labels
from bayeslens.engine.faces.regression.models import MeanModel, MinimaxModel, PcaModel, RidgeModel
from bayeslens.engine.faces.regression.training import checked_planes, prepare_examples, scaled
from bayeslens.engine.faces.resampling import from_planes, with_channels
from bayeslens.engine.jobs import single_blas_thread, stage

Model = MeanModel | PcaModel | MinimaxModel | RidgeModel | CameraModel

_PLAIN_MODELS: dict[str, type[MeanModel | PcaModel | MinimaxModel | RidgeModel]] = {
    "mean": MeanModel,
    "pca": PcaModel,
    "minimax": MinimaxModel,
    "ridge": RidgeModel,
}
_BATCH = 256


@dataclass(frozen=True, eq=False)
class Restorer:
    """`method` is the one in use, never "auto". Where a camera was learned, `verdict` says how it fared."""

    method: str
    model: Model
    input_shape: tuple[int, ...]  # Channels, height and width.
    output_shape: tuple[int, ...]
    input_white: float
    output_white: float
    output_range: tuple[float, float]
    verdict: Verdict | None = None

    @property
    def reason(self) -> str:
        return self.verdict.reason if self.verdict else "It was asked for."

    def restore(self, images: np.ndarray) -> np.ndarray:
        """Restore aligned faces of the degraded set's size and units, N×H×W or N×H×W×3 (or one H×W).

        The result is float32, with the size, colour and units of the clean set.
        """
        if isinstance(images, np.ndarray) and images.ndim == 2:
            return self.restore(images[None])[0]
        planes = self.planes(images)
        restored = np.empty((len(planes), *self.output_shape), np.float32)
        for start in range(0, len(planes), _BATCH):
            with stage(start / len(planes), min((start + _BATCH) / len(planes), 1)):
                restored[start : start + _BATCH] = self.model.predict(planes[start : start + _BATCH])
        return from_planes(scaled(restored, self.output_white / 255).clip(*self.output_range))

    def planes(self, images: np.ndarray) -> np.ndarray:
        """Degraded faces in the form that `model` takes."""
        planes = checked_planes("degraded", images)
        if planes.shape[2:] != self.input_shape[1:]:
            raise BayesLensError(
                f"This restorer takes aligned faces of {self.input_shape[1]}×{self.input_shape[2]} pixels, "
                f"not {planes.shape[2]}×{planes.shape[3]}."
            )
        return scaled(with_channels(planes, self.input_shape[0]), 255 / self.input_white)

    def tuned(
        self,
        *,
        landmark_bandwidth: float | None = None,
        image_bandwidth: float | None = None,
        variance: float | None = None,
    ) -> "Restorer":
        """With other bandwidths (`minimax`) or another share of the variance (`pca`). Other methods ignore them."""
        model = self.model
        if isinstance(model, MinimaxModel):
            model = replace(
                model, estimator=model.estimator.with_bandwidths(landmark_bandwidth, image_bandwidth)
            )
        elif isinstance(model, PcaModel) and variance is not None:
            model = model.with_variance(variance)
        return replace(self, model=model)


class Trainer:
    """Fits any of the methods to the same two sets, each at most once. It takes `fit_restorer`'s arguments."""

    def __init__(
        self,
        clean: np.ndarray,
        clean_points: np.ndarray,
        degraded: np.ndarray,
        degraded_points: np.ndarray,
        clean_subjects: Labels | None = None,
        degraded_subjects: Labels | None = None,
    ) -> None:
        self.clean, self.degraded = prepare_examples(
            clean, clean_points, degraded, degraded_points, clean_subjects, degraded_subjects
        )
        self._fitted: dict[str, Restorer] = {}

    def fit(self, method: str = "auto") -> Restorer:
        require_choice("The method", method, METHODS)
        if method not in self._fitted:
            self._fitted[method] = self._fit(method)
        return self._fitted[method]

    def _fit(self, method: str) -> Restorer:
        if method == "auto":
            with stage(0, 0.97):
                camera = self.fit("camera")
            assert camera.verdict
            with stage(0.97, 1):
                return camera if camera.verdict.passed else replace(self.fit("ridge"), verdict=camera.verdict)
        if method == "camera":
            # Training would magnify the last-bit differences that BLAS's own threads make.
            with stage(0, 0.9), single_blas_thread():
                model = CameraModel.fit(self.clean, self.degraded)
            with stage(0.9, 1, "Checking the camera"), single_blas_thread():
                return self._restorer(method, *check_camera(model, self.clean, self.degraded))
        with stage(0, 1, f"Fitting {method}"):
            return self._restorer(method, _PLAIN_MODELS[method].fit(self.clean, self.degraded))

    def _restorer(self, method: str, model: Model, verdict: Verdict | None = None) -> Restorer:
        clean, degraded = self.clean, self.degraded
        unit = clean.white / 255
        span = min(float(clean.planes.min()), 0) * unit, max(float(clean.planes.max()), 255) * unit
        shapes = degraded.planes.shape[1:], clean.planes.shape[1:]
        return Restorer(method, model, *shapes, degraded.white, clean.white, span, verdict)


def fit_restorer(
    clean: np.ndarray,
    clean_points: np.ndarray,
    degraded: np.ndarray,
    degraded_points: np.ndarray,
    *,
    method: str = "auto",
    clean_subjects: Labels | None = None,
    degraded_subjects: Labels | None = None,
) -> Restorer:
    """Learn to restore faces from clean ones and from degraded ones of other people.

    The faces are aligned stacks, N×H×W or N×H×W×3, and the two may differ in size, colour and units. Points are
    N×K×2, NaN where missing. `method` is "mean", "pca", "minimax", "ridge", "camera", or "auto", which is
    "camera" where the learned camera passes its check and else "ridge". The subjects label each face's person;
    without them every face counts as a person of its own. The same input always gives the same restorer.
    """
    require_choice("The method", method, METHODS)
    return Trainer(clean, clean_points, degraded, degraded_points, clean_subjects, degraded_subjects).fit(
        method
    )
