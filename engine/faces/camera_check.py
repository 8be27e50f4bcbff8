"""Whether a learned camera deserves trust, judged without any true pair.

Real degraded faces, once restored, should look like restored simulated ones: in their mean, in their variety,
and in how their looks go with their landmarks. Errors are measured against the clean faces' variance, which is
about the error of the restorer to fall back on.
"""

from dataclasses import dataclass, replace

import numpy as np

from bayeslens.engine.faces.camera_model import CameraModel
from bayeslens.engine.faces.regression import compact, fit_ridge, squared_distances
from bayeslens.engine.faces.resampling import gaussian_blur, resize, with_channels
from bayeslens.engine.faces.training import Examples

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
    clean, degraded = _sample(clean), _sample(degraded)
    shots = (
        model.camera.shoot(clean.planes, np.random.default_rng(0)),
        model.camera.sensor.read(degraded.planes),
    )
    simulated, real = (model.from_cells(cells, quick=True).clip(0, 255) for cells in shots)
    variance = float(clean.planes.var(axis=0).mean()) + 1e-6

    def share(errors: np.ndarray) -> float:
        return float(np.mean(errors**2)) / variance

    bias = real.mean(axis=0) - simulated.mean(axis=0)
    surprise = _surprise(real, degraded.groups, simulated, clean.groups)
    lopsided = _surprise(
        real - real[..., ::-1], degraded.groups, simulated - simulated[..., ::-1], clean.groups
    )
    means_differ = share(bias) > 0.2 and surprise > 2.2
    # A slope of brightness may be the camera's or a lamp's, but only a lamp also moves the shadows.
    lamp_moved = abs(model.camera.shade_across) > 0.2 and lopsided > 3
    own_error = share(simulated - clean.planes)
    excess = float(real.var(axis=0).mean() - simulated.var(axis=0).mean()) / variance
    likeness = _correlation(real.mean(axis=0), simulated.mean(axis=0))
    expected, found = _landmark_transfer(replace(clean, planes=simulated), replace(degraded, planes=real))
    # Restoring pulls any input towards a face, so a lossy camera is also judged by what it puts out.
    unlike = (
        own_error > 0.04
        and model.camera.misfit > 6
        and _surprise(shots[1], degraded.groups, shots[0], clean.groups) > 2.2
    )
    mirrored = _looks_mirrored(model, clean, shots[1])

    # Few faces or few landmarks make a correlation unsteady, so its absence counts only where it was expected.
    doubt = 0.6 / np.sqrt(degraded.people)
    failures = [
        (
            own_error > 0.7,
            "a camera that explains the degraded faces would leave too little of a face to restore",
        ),
        (mirrored, "the degraded faces look mirrored, or lit from the other side"),
        (
            excess > (0.3 if means_differ else 1.3),
            "the degraded faces vary more than the learned camera explains",
        ),
        (
            likeness < 0.2 or (surprise > 3.5 and own_error > 0.1 and not lamp_moved) or unlike,
            "the learned camera's faces do not look like the degraded ones",
        ),
        (
            (expected > 0.35 and found < 0.35 * expected - doubt)
            or (means_differ and found < (0.75 if likeness < 0.75 else 0.5) * max(expected, 0.3)),
            "landmarks learned on the camera's faces are not found again in the degraded ones",
        ),
    ]
    if failure := next((words for failed, words in failures if failed), None):
        return model, Verdict(False, f"The camera failed its check: {failure}.", likeness, expected, found)

    faults = model.camera.faults()
    reason = (
        f"The camera passed its check, with {'; '.join(faults)}." if faults else "The camera shows no fault."
    )
    light = model.camera.shading(model.shape[1:])
    # Slight shading costs little if it is wrongly kept.
    slight = own_error + share(clean.planes * (light - 1)) + share(bias) < 0.5
    if model.camera.shades and (lamp_moved or slight):
        model, reason = replace(model, light=light), f"{reason} The degraded faces' own light is kept."
    elif means_differ:
        model = replace(model, correction=-bias * (1 - np.sqrt(0.05 / share(bias))).astype(np.float32))
        reason += (
            " The sets differ in more than that, so the results are moved towards the clean faces' look."
        )
    return model, Verdict(True, reason, likeness, expected, found)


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


def _surprise(
    first: np.ndarray, first_groups: np.ndarray, second: np.ndarray, second_groups: np.ndarray
) -> float:
    """The squared difference of two mean faces, over what the choice of people explains: about 1 by chance."""
    chance = np.zeros(first.shape[1:])
    for planes, groups in ((first, first_groups), (second, second_groups)):
        people = np.stack([planes[groups == group].mean(axis=0) for group in np.unique(groups)])
        chance += people.var(axis=0, ddof=1) / len(people)
    return float(
        np.mean((first.mean(axis=0) - second.mean(axis=0)) ** 2 / (chance + 0.2 * chance.mean() + 1e-6))
    )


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
