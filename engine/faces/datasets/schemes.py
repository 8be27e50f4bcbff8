"""Bringing two sets of faces that were marked in different schemes to the same points."""

from dataclasses import replace

import numpy as np

from bayeslens.engine.faces.alignment import eye_places
from bayeslens.engine.faces.datasets.sets import FaceSet
from bayeslens.engine.landmarks.scheme import Scheme, numbered_names, shared_points

# With fewer equal names than this, points are also paired by where they lie.
_ENOUGH_NAMES = 3
_SAME_PLACE = 0.12  # In eye distances: under half the gap between an eye's centre and the brow above it.


def join_schemes(clean: FaceSet, degraded: FaceSet) -> tuple[FaceSet, FaceSet]:
    """Both sets with only the points that they share, by name or else by their place on the mean face.

    Sets that share nothing else still have the eye centres by which they were aligned.
    """
    clean_shape, degraded_shape = mean_shape(clean.points), mean_shape(degraded.points)
    named = zip(*shared_points(clean.scheme, degraded.scheme), strict=True)
    pairs = [
        (own, other) for own, other in named if np.isfinite(clean_shape[own] + degraded_shape[other]).all()
    ]
    if _numbers_disagree(clean, pairs, clean_shape, degraded_shape):
        pairs = []
    if pairs and clean.scheme.names == degraded.scheme.names:
        return clean, degraded
    eyes, by_name = eye_places(clean.images.shape[1:3]), len(pairs)
    if by_name < _ENOUGH_NAMES:
        pairs += _nearest_pairs(clean_shape, degraded_shape, pairs, _SAME_PLACE * (eyes[1, 0] - eyes[0, 0]))
    if not pairs:
        scheme = Scheme("the eye centres", ("right eye", "left eye"))
        first, second = (np.broadcast_to(eyes, (len(faces), 2, 2)) for faces in (clean, degraded))
    else:
        own, other = np.transpose(pairs)
        scheme = Scheme(f"{len(pairs)} shared points", tuple(clean.scheme.names[at] for at in own))
        first, second = clean.points[:, own], degraded.points[:, other]
        # Two schemes put such points a little apart, which would pass for a difference between the people.
        second[:, by_name:] += (clean_shape[own] - degraded_shape[other])[by_name:]
    return replace(clean, points=first, scheme=scheme), replace(degraded, points=second, scheme=scheme)


def mean_shape(points: np.ndarray) -> np.ndarray:
    """K×2 from the N×K×2 points of aligned faces, and NaN for a point that no face has."""
    known = np.isfinite(points)
    counts = known.sum(axis=0)
    return np.where(known, points, 0).sum(axis=0) / np.where(counts, counts, np.nan)


def _numbers_disagree(
    clean: FaceSet, pairs: list[tuple[int, int]], first: np.ndarray, second: np.ndarray
) -> bool:
    """Whether two schemes of bare numbers, though of one length, count their points in different orders."""
    if not pairs or clean.scheme.names != numbered_names(len(clean.scheme)):
        return False
    own, other = np.transpose(pairs)
    eyes = eye_places(clean.images.shape[1:3])
    return bool(
        np.linalg.norm(first[own] - second[other], axis=1).mean() > 2 * _SAME_PLACE * np.ptp(eyes[:, 0])
    )


def _nearest_pairs(
    first: np.ndarray, second: np.ndarray, taken: list[tuple[int, int]], reach: float
) -> list[tuple[int, int]]:
    """The points, other than those `taken`, that are each other's nearest and within `reach`."""
    distances = np.nan_to_num(np.linalg.norm(first[:, None] - second, axis=2), nan=np.inf)
    for own, other in taken:
        distances[own], distances[:, other] = np.inf, np.inf
    nearest = distances.argmin(axis=1).tolist()
    return [
        (own, other)
        for own, other in enumerate(nearest)
        if distances[own, other] < reach and distances[:, other].argmin() == own
    ]
