"""Ranking faces by how odd their points are, and saying why."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import read_image
from bayeslens.engine.jobs import checkpoint, parallel_map, single_blas_thread
from bayeslens.engine.landmarks.annotation import Annotation
from bayeslens.engine.landmarks.learning.eyes import DOUBTFUL, EyeFinder
from bayeslens.engine.landmarks.learning.features import as_complex, as_pairs, usable_eyes
from bayeslens.engine.landmarks.learning.shape import ShapeModel, stacked, unstacked
from bayeslens.engine.landmarks.scheme import Scheme, eye_centres

FEWEST_FACES = 5
ODD = 4.0  # Findings from this score up are worth a look.

_FOLDS, _MAX_TRAINING, _MAX_BLOCK = 5, 500, 250
_CLICK_ERROR = 0.008  # In eye distances. Nothing finer counts, however alike the faces are.
_CERTAIN = 100.0


@dataclass(frozen=True)
class Finding:
    """`index` is the face's place in the list that was reviewed. `score` is in multiples of the usual deviation."""

    index: int
    score: float
    reason: str
    points: tuple[int, ...] = ()


def review_faces(faces: Sequence[Annotation], scheme: Scheme) -> list[Finding]:
    """One finding for each face with three or more accepted points, the oddest first. Judges shape alone."""
    indices = [at for at, face in enumerate(faces) if face.confirmed.sum() >= 3]
    if len(indices) < FEWEST_FACES:
        raise BayesLensError(
            f"A review needs at least {FEWEST_FACES} faces with three or more accepted points."
        )
    raw = as_complex([faces[at].without_suggestions().points for at in indices])
    with single_blas_thread():
        mean = _typical_shape(raw, scheme)
        shapes = _aligned(raw, mean)
        swapped_whole = _misfit(_aligned(raw[:, scheme.mirror_order], mean), mean) < 0.4 * _misfit(
            shapes, mean
        )
        scores, offsets = _point_scores(shapes, ~swapped_whole)
        # Mistakes widen the model, so it is fitted again without the worst faces.
        worst = scores.max(axis=1)
        scores, offsets = _point_scores(
            shapes, ~swapped_whole & (worst <= max(np.quantile(worst, 0.85), ODD))
        )
    findings = [
        Finding(at, _CERTAIN, "Left and right are swapped throughout.")
        if swapped_whole[row]
        else _explain(at, shapes[row], mean, scores[row], offsets[row], scheme)
        for row, at in enumerate(indices)
    ]
    return sorted(findings, key=lambda finding: -finding.score)


def check_against_images(
    findings: Sequence[Finding], faces: Sequence[Annotation], scheme: Scheme, finder: EyeFinder
) -> list[Finding]:
    """The findings again, with faces moved up whose shape is fine but whose image shows no face there."""

    def check(finding: Finding) -> Finding:
        face = faces[finding.index]
        eyes = scheme.eye_centres(face.without_suggestions().points)
        if finding.score >= 2 * ODD or not usable_eyes(eyes):
            return finding
        try:
            image = read_image(face.path or face.image)
        except BayesLensError as error:
            return Finding(finding.index, _CERTAIN, str(error))
        likeness = finder.likeness(image, eyes)
        if likeness >= DOUBTFUL:
            return finding
        reason = "The points do not seem to lie on a face; they may be shifted or belong to another image."
        return Finding(finding.index, 2 * ODD + DOUBTFUL - likeness, reason)

    return sorted(parallel_map(check, findings), key=lambda finding: -finding.score)


def _aligned(shapes: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Each shape moved, turned and scaled onto the mean, with little weight on points that lie far off."""
    known = ~np.isnan(shapes) & ~np.isnan(mean)
    own, target, weights = np.where(known, shapes, 0), np.where(known, mean, 0), known + 1e-12
    for _ in range(6):
        weights = weights / weights.sum(axis=1, keepdims=True)
        centre, goal = ((weights * part).sum(axis=1, keepdims=True) for part in (own, target))
        size = (weights * np.abs(own - centre) ** 2).sum(axis=1, keepdims=True)
        factor = (weights * (own - centre).conj() * (target - goal)).sum(axis=1, keepdims=True) / (
            size + 1e-12
        )
        weights = known / (0.01 + np.abs((own - centre) * factor + goal - target) ** 2) + 1e-12
    return (shapes - centre) * factor + goal


def _misfit(shapes: np.ndarray, mean: np.ndarray) -> np.ndarray:
    distances = np.abs(shapes - mean)
    return np.nansum(distances, axis=1) / np.maximum((~np.isnan(distances)).sum(axis=1), 1)


def _median(shapes: np.ndarray) -> np.ndarray:
    coordinates = np.ma.array(stacked(shapes), mask=np.tile(np.isnan(shapes), 2))
    return unstacked(np.ma.median(coordinates, axis=0).filled(np.nan))


def _typical_shape(shapes: np.ndarray, scheme: Scheme) -> np.ndarray:
    """The median shape, in eye units where the scheme has eyes and else at about that size."""
    sample = shapes[:: len(shapes) // _MAX_TRAINING + 1]
    centred = sample - np.nanmean(sample, axis=1, keepdims=True)
    mean = _median(centred / (np.nanstd(sample, axis=1, keepdims=True) + 1e-9))
    for _ in range(2):
        mean = (mean - np.nanmean(mean)) / (np.nanstd(mean) + 1e-9)
        mean = _median(_aligned(sample, mean))
    if scheme.eyes:
        left, right = as_complex(eye_centres(as_pairs(mean), scheme.eyes))
        if abs(right - left) > 0.05:
            return (mean - (left + right) / 2) / (right - left)
    return mean


def _point_scores(shapes: np.ndarray, trusted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far each point is from where the face's other points put it: as a score, and in eye distances.

    Each face is judged by a model that has not seen it.
    """
    count, folds = shapes.shape[1], np.arange(len(shapes)) % _FOLDS
    offsets, plain = np.zeros((2, *shapes.shape), complex)
    blocks = count // _MAX_BLOCK + 1
    for fold in range(_FOLDS):
        checkpoint()
        pool = shapes[(folds != fold) & trusted] if (trusted & (folds != fold)).any() else shapes
        model = ShapeModel.fit(pool[:: len(pool) // _MAX_TRAINING + 1])
        rows = np.flatnonzero(folds == fold)
        plain[rows] = np.nan_to_num(shapes[rows] - model.mean)
        for block in range(blocks):
            points = np.arange(block, count, blocks)
            offsets[np.ix_(rows, points)] = _surprises(shapes[np.ix_(rows, points)], model, points)
    known = ~np.isnan(shapes)
    # A whole part that is out of place fools its neighbours, so the plain distance counts too.
    return np.maximum(_standardised(offsets, known), 0.8 * _standardised(plain, known)), np.abs(offsets)


def _surprises(shapes: np.ndarray, model: ShapeModel, points: np.ndarray) -> np.ndarray:
    """Each coordinate less its expectation given all the others: (P·x)ᵢ / Pᵢᵢ for the precision matrix P."""
    precision = np.linalg.inv(model.covariance(points, points) + _CLICK_ERROR**2 * np.eye(2 * len(points)))
    deviations = stacked(shapes - model.mean[points])
    for row in np.flatnonzero(np.isnan(deviations).any(axis=1)):
        absent = np.isnan(deviations[row])
        pushed = precision[np.ix_(absent, ~absent)] @ deviations[row, ~absent]
        deviations[row, absent] = -np.linalg.solve(precision[np.ix_(absent, absent)], pushed)
    return unstacked(deviations @ precision / np.diag(precision))


def _standardised(offsets: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Offsets in terms of how far each point usually strays in that direction: along an outline, it is far."""
    offsets = np.where(known, offsets, 0)
    sizes = np.sort(np.where(known, np.abs(offsets), np.inf), axis=0)
    counts, points = known.sum(axis=0), np.arange(known.shape[1])
    median, high = (
        np.nan_to_num(sizes[(share * counts).astype(int), points], posinf=0) for share in (0.5, 0.93)
    )
    # Mistakes must not pass for the usual.
    tamed = as_pairs(offsets * np.minimum(1, np.minimum(high, 3.5 * median) / (np.abs(offsets) + 1e-12)))
    scatter = np.einsum("nki,nkj->kij", tamed, tamed)
    # What a few faces show of one point is unsteady, so it leans on all points.
    scatter = (scatter + 4 * scatter.sum(axis=0) / counts.sum()) / (counts + 4)[:, None, None]
    scatter += (0.025 * np.trace(scatter, axis1=1, axis2=2)[:, None, None] + _CLICK_ERROR**2) * np.eye(2)
    pairs = as_pairs(offsets)
    scores = 0.8 * np.sqrt(np.einsum("nki,kij,nkj->nk", pairs, np.linalg.inv(scatter), pairs))
    # A face that is unusual all over, as in a turned head, is allowed more at each point.
    overall = np.quantile(scores, 0.75, axis=1, keepdims=True)
    return scores / np.sqrt(np.clip(overall / (np.median(overall) + 1e-9), 1, 3))


def _explain(
    index: int, shape: np.ndarray, mean: np.ndarray, scores: np.ndarray, offsets: np.ndarray, scheme: Scheme
) -> Finding:
    worst, score, names = int(scores.argmax()), float(scores.max()), scheme.names
    distance = np.abs(shape - mean)

    def exchanged(first: int, second: int) -> bool:
        crossed = abs(shape[first] - mean[second]) + abs(shape[second] - mean[first])
        return bool(
            crossed < 0.45 * (distance[first] + distance[second]) and abs(mean[first] - mean[second]) > 0.08
        )

    if score < ODD:
        return Finding(
            index, score, f"Nothing stands out; “{names[worst]}” is the least usual point.", (worst,)
        )
    pairs = [pair for pair in scheme.mirror if exchanged(*pair)]
    if pairs and max(scores[list(pair)].max() for pair in pairs) > score / 2:
        first, second = max(pairs, key=lambda pair: scores[list(pair)].max())
        more = f", and {len(pairs) - 1} more pair{'s' * (len(pairs) > 2)}" if pairs[1:] else ""
        reason = f"Left and right are swapped: “{names[first]}” and “{names[second]}”{more}."
        return Finding(index, score, reason, tuple(at for pair in pairs for at in pair))
    far = [int(at) for at in np.argsort(-scores) if scores[at] > max(0.7 * score, ODD)]
    for other in np.argsort(-scores)[1:8].tolist():
        if (
            scores[other] > ODD
            and abs(shape[other] - mean[worst]) < distance[other] / 2
            and exchanged(worst, other)
        ):
            return Finding(
                index, score, f"“{names[worst]}” and “{names[other]}” have changed places.", (worst, other)
            )
    if len(far) > 3:
        return Finding(
            index, score, f"{len(far)} points are far off, “{names[worst]}” most of all.", tuple(far)
        )
    scale = "eye distance" if scheme.eyes else "face's radius"
    reason = f"One point is far off: “{names[worst]}”, by about {offsets[worst]:.0%} of the {scale}."
    return Finding(index, score, reason, (worst,))
