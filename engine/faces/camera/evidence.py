"""Figures that compare restored real faces with restored simulated ones, for want of any true pair.

The constants were set by trial on the London and IMM faces. Blurs are σ in pixels.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from bayeslens.engine.faces.camera.model import CameraModel
from bayeslens.engine.faces.examples import Examples
from bayeslens.engine.faces.regression.kernel import compact, fit_kernel_ridge, squared_distances
from bayeslens.engine.faces.resampling import gaussian_blur, resize, with_channels

_SAMPLE_VALUES, _FEWEST_FACES = 1_200_000, 48  # About a hundred grey faces of the default size.
_THUMBNAIL = (43, 31)  # A third of the default size.
_BROAD_BLUR = 4  # Leaves skin, hair and light, but no features.
_EDGE_BAND, _FEATURE_BAND = (0.7, 3), (1, 4)  # Each is the difference of two blurs.
_MIRROR_BLUR = 1.0
_VARIANCE_SLACK = 2  # Variance counts as lost only below half of what was expected.
_CHANCE_FLOOR = 0.2  # Of the mean variance, added so that a steady backdrop does not outweigh the face.
_TINY_VARIANCE = 1e-6


@dataclass(frozen=True)
class Evidence:
    """An *error* is a mean square over the clean faces' variance. A *surprise* is about 1 by chance."""

    own_error: float  # What restoring leaves wrong even in simulation.
    bias: np.ndarray  # The real mean face less the simulated one, C×H×W.
    bias_error: float
    shading_error: float  # What it would cost to leave the camera's shading in.
    excess_variance: float  # Of the real faces over the simulated ones, as an error.
    lost_variance: float  # The share of the simulated faces' broad variance that the real ones lack.
    mean_surprise: float
    median_surprise: float
    lopsided_surprise: float  # Of the differences between each face and its mirror image.
    unrestored_surprise: float
    # Correlations of the two mean faces: whole, their edges, and their eyes, nose and mouth.
    likeness: float
    edge_likeness: float
    feature_likeness: float
    # One less the correlation of the unrestored mean faces: as they are, and with one mirrored.
    plain_mismatch: float
    mirrored_mismatch: float
    # Correlations of predicted with true landmarks: in left-out simulated people, and in the real ones.
    simulated_transfer: float
    real_transfer: float
    real_level: float  # The mean of the unrestored real faces.
    real_people: int


def gather_evidence(model: CameraModel, clean: Examples, degraded: Examples) -> Evidence:
    camera, clean, degraded = model.camera, sample(clean), sample(degraded)
    simulated_cells = replace(clean, planes=camera.capture(clean.planes, np.random.default_rng(0)))
    real_cells = replace(degraded, planes=camera.sensor.read(degraded.planes))
    simulated, real = (
        replace(cells, planes=model.from_cells(cells.planes, quick=True).clip(0, 255))
        for cells in (simulated_cells, real_cells)
    )
    variance = float(clean.planes.var(axis=0).mean()) + _TINY_VARIANCE

    def error(differences: np.ndarray) -> float:
        return float(np.mean(differences**2)) / variance

    found, expected = (gaussian_blur(faces.planes, _BROAD_BLUR).var(axis=0) for faces in (real, simulated))
    lost = np.maximum(expected - _VARIANCE_SLACK * found, 0).sum() / (expected.sum() + _TINY_VARIANCE)
    means = real.planes.mean(axis=0), simulated.planes.mean(axis=0)
    lopsided = [replace(faces, planes=faces.planes - faces.planes[..., ::-1]) for faces in (real, simulated)]
    unshaded = replace(camera, shade_across=0.0).capture(clean.planes, np.random.default_rng(0))
    even, seen = (gaussian_blur(cells.mean(axis=0), _MIRROR_BLUR) for cells in (unshaded, real_cells.planes))
    simulated_transfer, real_transfer = _landmark_transfer(simulated, real)
    return Evidence(
        own_error=error(simulated.planes - clean.planes),
        bias=means[0] - means[1],
        bias_error=error(means[0] - means[1]),
        shading_error=error(clean.planes * (camera.shading(model.shape[1:]) - 1)),
        excess_variance=float(real.planes.var(axis=0).mean() - simulated.planes.var(axis=0).mean())
        / variance,
        lost_variance=float(lost),
        mean_surprise=surprise(real, simulated),
        median_surprise=surprise(real, simulated, np.median),
        lopsided_surprise=surprise(lopsided[0], lopsided[1]),
        unrestored_surprise=surprise(real_cells, simulated_cells),
        likeness=correlation(*means),
        edge_likeness=correlation(*(_band(mean, _EDGE_BAND) for mean in means)),
        feature_likeness=feature_likeness(*means),
        plain_mismatch=1 - correlation(even, seen),
        mirrored_mismatch=1 - correlation(even, seen[..., ::-1]),
        simulated_transfer=simulated_transfer,
        real_transfer=real_transfer,
        real_level=float(real_cells.planes.mean()),
        real_people=degraded.people,
    )


def surprise(first: Examples, second: Examples, average: Callable = np.mean) -> float:
    """The squared difference of two mean faces, over what the choice of people explains: about 1 by chance."""
    chance = np.zeros(first.planes.shape[1:])
    for faces in (first, second):
        people = np.stack([faces.planes[faces.groups == group].mean(axis=0) for group in range(faces.people)])
        chance += people.var(axis=0, ddof=1) / len(people)
    difference = first.planes.mean(axis=0) - second.planes.mean(axis=0)
    return float(average(difference**2 / (chance + _CHANCE_FLOOR * chance.mean() + _TINY_VARIANCE)))


def feature_likeness(first: np.ndarray, second: np.ndarray) -> float:
    """The correlation of two C×H×W faces from the brows to the mouth, without their broad light."""
    height, width = first.shape[1:]
    features = np.s_[..., 3 * height // 10 : 8 * height // 10, width // 5 : 4 * width // 5]
    return correlation(_band(first, _FEATURE_BAND)[features], _band(second, _FEATURE_BAND)[features])


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    a, b = (values.ravel().astype(float) - values.mean() for values in (first, second))
    return float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-9))


def sample(examples: Examples) -> Examples:
    """Enough of the faces to judge by. A face of every person comes before anyone's second."""
    count = max(_SAMPLE_VALUES // examples.planes[0].size, _FEWEST_FACES)
    if count >= len(examples.planes):
        return examples
    chosen = np.random.default_rng(0).permutation(len(examples.planes))
    firsts = chosen[np.sort(np.unique(examples.groups[chosen], return_index=True)[1])]
    chosen = np.r_[firsts, chosen[~np.isin(chosen, firsts)]][:count]
    groups = np.unique(examples.groups[chosen], return_inverse=True)[1]
    return Examples(examples.planes[chosen], examples.points[chosen], groups, examples.white)


def _band(face: np.ndarray, blurs: tuple[float, float]) -> np.ndarray:
    return gaussian_blur(face, blurs[0]) - gaussian_blur(face, blurs[1])


def _landmark_transfer(simulated: Examples, real: Examples) -> tuple[float, float]:
    def thumbnails(planes: np.ndarray) -> np.ndarray:
        return resize(with_channels(planes - planes.mean(axis=0), 1), _THUMBNAIL).reshape(len(planes), -1)

    known, asked = thumbnails(simulated.planes), thumbnails(real.planes)
    shapes, real_shapes = (faces.instruments - faces.instruments.mean(axis=0) for faces in (simulated, real))
    ridge = fit_kernel_ridge(squared_distances(known, known), compact(shapes), simulated.groups)
    predicted = ridge.weights(squared_distances(asked, known)) @ shapes
    explained = 1 - ridge.error / (np.mean(shapes**2) + 1e-12)
    return float(np.sqrt(max(explained, 0))), correlation(predicted - predicted.mean(axis=0), real_shapes)
