"""Ranking faces by how odd their points are, and saying why."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.jobs import parallel_map, single_blas_thread
from bayeslens.engine.landmarks.analysis.alignment import aligned, median_shape, misfit
from bayeslens.engine.landmarks.analysis.outliers import point_scores
from bayeslens.engine.landmarks.annotation import Annotation
from bayeslens.engine.landmarks.geometry import as_complex, usable_eyes
from bayeslens.engine.landmarks.learning.eyes import DOUBTFUL, EyeFinder
from bayeslens.engine.landmarks.scheme import Scheme
from bayeslens.engine.landmarks.view import read_view

FEWEST_FACES = 5
ODD = 4.0  # Findings from this score up are worth a look.

_CERTAIN = 100.0

# The settings below are empirical; the benchmark "review" measures them.
_SWAPPED_MISFIT = 0.4  # A face that fits this much better with its twins exchanged has its sides swapped.
_TRUSTED_SHARE = 0.85  # Of the faces teach the second fit.
_EXCHANGED_MISFIT, _LEAST_EXCHANGE = 0.45, 0.08  # The same for two points, and their least distance.
_FAR_SHARE = 0.7  # Of the worst point's score makes another point far off too.
_EXCHANGE_CANDIDATES = 8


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
        mean = median_shape(raw, scheme)
        shapes = aligned(raw, mean)
        exchanged = aligned(raw[:, scheme.mirror_order], mean)
        swapped_whole = misfit(exchanged, mean) < _SWAPPED_MISFIT * misfit(shapes, mean)
        scores, offsets = point_scores(shapes, ~swapped_whole)
        # Mistakes widen the model, so it is fitted again without the worst faces.
        worst = scores.max(axis=1)
        scores, offsets = point_scores(
            shapes, ~swapped_whole & (worst <= max(np.quantile(worst, _TRUSTED_SHARE), ODD))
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
            image = read_view(face.path or face.image).pixels
        except BayesLensError as error:
            return Finding(finding.index, _CERTAIN, str(error))
        likeness = finder.likeness(image, eyes)
        if likeness >= DOUBTFUL:
            return finding
        reason = "The points do not seem to lie on a face; they may be shifted or belong to another image."
        return Finding(finding.index, 2 * ODD + DOUBTFUL - likeness, reason)

    return sorted(parallel_map(check, findings), key=lambda finding: -finding.score)


def _explain(
    index: int, shape: np.ndarray, mean: np.ndarray, scores: np.ndarray, offsets: np.ndarray, scheme: Scheme
) -> Finding:
    worst, score, names = int(scores.argmax()), float(scores.max()), scheme.names
    distance = np.abs(shape - mean)

    def exchanged(first: int, second: int) -> bool:
        crossed = abs(shape[first] - mean[second]) + abs(shape[second] - mean[first])
        return bool(
            crossed < _EXCHANGED_MISFIT * (distance[first] + distance[second])
            and abs(mean[first] - mean[second]) > _LEAST_EXCHANGE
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
    far = [int(at) for at in np.argsort(-scores) if scores[at] > max(_FAR_SHARE * score, ODD)]
    for other in np.argsort(-scores)[1:_EXCHANGE_CANDIDATES].tolist():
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
