"""Whether a learned camera deserves trust, judged without any true pair.

Real degraded faces, once restored, should look like restored simulated ones: in their mean, in their variety,
and in how their looks go with their landmarks. Errors are measured against the clean faces' variance, which is
about the error of the restorer to fall back on.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from bayeslens.engine.faces.camera.model import CameraModel
from bayeslens.engine.faces.regression.kernel import compact, fit_ridge, squared_distances
from bayeslens.engine.faces.regression.training import Examples
from bayeslens.engine.faces.resampling import gaussian_blur, resize, with_channels

_SAMPLE_VALUES = 1_200_000
_THUMBNAIL = (43, 31)


@dataclass(frozen=True)
class Verdict:
    passed: bool
    reason: str  # A sentence.
    likeness: float  # The correlation of the real and the simulated mean face.
    simulated_transfer: float  # How well landmarks are predicted in simulated faces, as a correlation.
    real_transfer: float  # The same in real faces, by the regressor that was trained on simulated ones.


def check_camera(model: CameraModel, clean: Examples, degraded: Examples) -> tuple[CameraModel, Verdict]:
    """The verdict, and the model with any difference of light between the two sets dealt with."""
    evidence = _Evidence(model, _sample(clean), _sample(degraded))
    figures = evidence.likeness, evidence.expected_transfer, evidence.found_transfer
    if evidence.shows_another_room():
        kept = replace(model, light=model.camera.shading(model.shape[1:]), keeps_tone=True)
        reason = (
            "The sets were shot in different light, so the faces keep theirs; only their detail is restored."
        )
        return kept, Verdict(True, reason, *figures)
    if failure := evidence.failure():
        return model, Verdict(False, f"The camera failed its check: {failure}.", *figures)
    faults = "; ".join(model.camera.faults())
    reason = f"The camera passed its check, with {faults}." if faults else "The camera shows no fault."
    model, remark = evidence.adjusted()
    return model, Verdict(True, f"{reason} {remark}".strip(), *figures)


class _Evidence:
    """Restored real faces against restored simulated ones."""

    def __init__(self, model: CameraModel, clean: Examples, degraded: Examples) -> None:
        self.model, self.clean, self.degraded = model, clean, degraded
        self.simulated_cells = model.camera.shoot(clean.planes, np.random.default_rng(0))
        self.real_cells = model.camera.sensor.read(degraded.planes)
        simulated, real = (
            model.from_cells(cells, quick=True).clip(0, 255)
            for cells in (self.simulated_cells, self.real_cells)
        )
        self.variance = float(clean.planes.var(axis=0).mean()) + 1e-6
        self.own_error = self.share(simulated - clean.planes)
        self.excess = float(real.var(axis=0).mean() - simulated.var(axis=0).mean()) / self.variance

        found, expected = (gaussian_blur(faces, 4).var(axis=0) for faces in (real, simulated))
        self.lost_variance = float(np.maximum(expected - 2 * found, 0).sum() / (expected.sum() + 1e-6))

        means = real.mean(axis=0), simulated.mean(axis=0)
        self.bias = means[0] - means[1]
        self.likeness = _correlation(*means)
        self.features_coincide = (
            _correlation(*(gaussian_blur(m, 0.7) - gaussian_blur(m, 3) for m in means)) > 0.7
        )
        self.mean_surprise = self.surprise(real, simulated)
        self.typical_surprise = self.surprise(real, simulated, np.median)
        height, width = real.shape[2:]
        inner = np.s_[..., 3 * height // 10 : 8 * height // 10, width // 5 : 4 * width // 5]
        self.features_likeness = _correlation(
            *((gaussian_blur(m, 1) - gaussian_blur(m, 4))[inner] for m in means)
        )
        self.means_differ = self.share(self.bias) > 0.2 and self.mean_surprise > 2.2
        # A slope of brightness may be the camera's or a lamp's, but only a lamp also moves the shadows.
        lopsided = self.surprise(real - real[..., ::-1], simulated - simulated[..., ::-1])
        self.lamp_moved = abs(model.camera.shade_across) > 0.2 and lopsided > 3
        self.expected_transfer, self.found_transfer = _landmark_transfer(
            replace(clean, planes=simulated), replace(degraded, planes=real)
        )

    def share(self, errors: np.ndarray) -> float:
        return float(np.mean(errors**2)) / self.variance

    def surprise(self, real: np.ndarray, simulated: np.ndarray, average: Callable = np.mean) -> float:
        """The squared difference of the mean faces, over what the choice of people explains: about 1 by chance."""
        chance = np.zeros(real.shape[1:])
        for planes, groups in ((real, self.degraded.groups), (simulated, self.clean.groups)):
            people = np.stack([planes[groups == group].mean(axis=0) for group in np.unique(groups)])
            chance += people.var(axis=0, ddof=1) / len(people)
        difference = real.mean(axis=0) - simulated.mean(axis=0)
        return float(average(difference**2 / (chance + 0.2 * chance.mean() + 1e-6)))

    def shows_another_room(self) -> bool:
        """Whether the degraded faces are sound photos, only under another light and before another backdrop.

        No tone curve explains that, and moving them towards the clean set would lose far more than it gains.
        """
        camera, cells = self.model.camera, self.real_cells
        return bool(
            self.own_error < 0.04
            and self.typical_surprise > 5.5
            # Other light shifts the shadows of the features too; a veil over the same faces does not.
            and 0.45 < self.features_likeness < 0.85
            and 40 < cells.mean() < 215
            and not camera.negative
        )

    def failure(self) -> str | None:
        if self.own_error > 0.7:
            return "a camera that explains the degraded faces would leave too little of a face to restore"
        if _looks_mirrored(self.model, self.clean, self.real_cells):
            return "the degraded faces look mirrored, or lit from the other side"
        if self.excess > (0.3 if self.means_differ else 1.3):
            return "the degraded faces vary more than the learned camera explains"
        if self.lost_variance > 0.3 and self.model.camera.misfit > 6:
            return "the degraded faces have lost differences that the learned camera would have kept"
        if self._faces_are_unlike():
            return "the learned camera's faces do not look like the degraded ones"
        if self._landmarks_are_lost():
            return "landmarks learned on the camera's faces are not found again in the degraded ones"
        return None

    def adjusted(self) -> tuple[CameraModel, str]:
        """Undo a difference between the sets only where leaving it could cost more than ridge would."""
        model, bias = self.model, self.share(self.bias)
        light = model.camera.shading(model.shape[1:])
        slight = self.own_error + self.share(self.clean.planes * (light - 1)) + bias < 0.5
        if model.camera.shades and (self.lamp_moved or slight):
            return replace(model, light=light), "The degraded faces' own light is kept."
        if self.means_differ and not (self.own_error + bias < 0.5 and self.features_coincide):
            corrected = replace(model, correction=self.bias * np.float32(np.sqrt(0.05 / bias) - 1))
            return (
                corrected,
                "The sets differ in more than that, so results are moved towards the clean faces.",
            )
        return model, ""

    def _faces_are_unlike(self) -> bool:
        if self.likeness < 0.2 or (self.mean_surprise > 3.5 and self.own_error > 0.1 and not self.lamp_moved):
            return True
        # Restoring pulls any input towards a face, so a lossy camera is also judged by what it puts out.
        poor_fit = self.own_error > 0.04 and self.model.camera.misfit > 6
        return poor_fit and self.surprise(self.real_cells, self.simulated_cells) > 2.2

    def _landmarks_are_lost(self) -> bool:
        expected, found = self.expected_transfer, self.found_transfer
        # Few faces or few landmarks make a correlation unsteady, so its absence counts only where it was expected.
        if expected > 0.35 and found < 0.35 * expected - 0.6 / np.sqrt(self.degraded.people):
            return True
        return self.means_differ and found < (0.75 if self.likeness < 0.75 else 0.5) * max(expected, 0.3)


def _sample(examples: Examples) -> Examples:
    count = max(_SAMPLE_VALUES // examples.planes[0].size, 48)
    if count >= len(examples.planes):
        return examples
    chosen = np.random.default_rng(0).permutation(len(examples.planes))
    # A face of every person comes before anyone's second.
    firsts = chosen[np.sort(np.unique(examples.groups[chosen], return_index=True)[1])]
    chosen = np.r_[firsts, chosen[~np.isin(chosen, firsts)]][:count]
    groups = np.unique(examples.groups[chosen], return_inverse=True)[1]
    return Examples(examples.planes[chosen], examples.points[chosen], groups, examples.white)


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    a, b = (values.ravel().astype(float) - values.mean() for values in (first, second))
    return float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-9))


def _looks_mirrored(model: CameraModel, clean: Examples, real: np.ndarray) -> bool:
    even = replace(model.camera, shade_across=0.0)
    expected, found = (
        gaussian_blur(cells.mean(axis=0), 1.0)
        for cells in (even.shoot(clean.planes, np.random.default_rng(0)), real)
    )
    return 1 - _correlation(expected, found[..., ::-1]) < 0.3 * (1 - _correlation(expected, found)) - 0.02


def _landmark_transfer(simulated: Examples, real: Examples) -> tuple[float, float]:
    """Correlations of predicted with true landmarks: in left-out simulated people, and in the real ones."""
    known, asked = (
        resize(with_channels(faces.planes - faces.planes.mean(axis=0), 1), _THUMBNAIL).reshape(
            len(faces.planes), -1
        )
        for faces in (simulated, real)
    )
    shapes, real_shapes = (faces.instruments - faces.instruments.mean(axis=0) for faces in (simulated, real))
    ridge = fit_ridge(squared_distances(known, known), compact(shapes), simulated.groups)
    predicted = ridge.weights(squared_distances(asked, known)) @ shapes
    explained = 1 - ridge.error / (np.mean(shapes**2) + 1e-12)
    return float(np.sqrt(max(explained, 0))), _correlation(predicted - predicted.mean(axis=0), real_shapes)
