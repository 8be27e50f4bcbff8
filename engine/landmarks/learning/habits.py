"""From the shipped network's mesh to the points of any scheme, as this folder's marker places them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bayeslens.engine.landmarks.finding import FoundFace
from bayeslens.engine.landmarks.finding.mesh import MESH_POINTS, MIDDLE, frame_of, mesh_template
from bayeslens.engine.landmarks.geometry import EyeFrame, as_complex, as_pairs
from bayeslens.engine.landmarks.learning.errors import ErrorModel
from bayeslens.engine.landmarks.learning.framing import Framing, known_mean
from bayeslens.engine.landmarks.learning.shape import matern, stacked, unstacked
from bayeslens.engine.landmarks.scheme import Scheme, built_in_schemes

# Lengths are in eye units. These were chosen on the BioID, IMM and group sets.
_FOLLOWING_RANGE, _FOLLOWING_NOISE = 0.2, 0.03  # Of the field by which a point follows the mesh round it.
_SPREAD_RANGE = 0.1  # A point takes the spread of the mesh points within about this distance.
_LEAST_SPREAD = 0.035  # No two people click alike, however sure the network is.
# A habit's variance, as a share of that of one face's errors: alike on both sides, and on one side only.
_SYMMETRIC_HABIT, _LOPSIDED_HABIT, _OWN_HABIT = 0.25, 0.08, 0.15
_DELIBERATE = 6  # A mean miss whose square is this many times its variance is meant, however unusual.
_USUAL_SHARE = 0.2  # How far a point goes by the mesh round it, until the faces tell.


@dataclass(frozen=True)
class Reading:
    """What the network made of a face: the mesh, and then the K points of a scheme.

    `positions` are complex, and NaN for a point that no built-in scheme has. `spreads` are in the same units.
    """

    positions: np.ndarray
    spreads: np.ndarray

    @classmethod
    def of(cls, found: FoundFace, scheme: Scheme) -> "Reading":
        positions, spreads = np.full(len(scheme), np.nan, complex), np.full(len(scheme), np.nan)
        for source, own, theirs in _sources(scheme):
            positions[own], spreads[own] = (
                as_complex(found.points(source))[theirs],
                found.spreads(source)[theirs],
            )
        return cls(np.r_[as_complex(found.mesh), positions], np.r_[found.spread, spreads])

    @property
    def frame(self) -> EyeFrame:
        """It is fitted to the whole mesh, so it keeps its size when the head turns."""
        return frame_of(self.positions[:MESH_POINTS]).moved(-MIDDLE, 1)

    def in_units(self, frame: EyeFrame) -> "Reading":
        return Reading((self.positions - frame.centre) / frame.span, self.spreads / abs(frame.span))


@dataclass(frozen=True)
class Habits:
    """A point lies between the network's point of its name, plus an offset, and a place that follows the mesh.

    `places` is where the K points lie on `mesh`, `following` their weights on its points, and `shares` how far each
    goes by those. `error` is the mean error to expect on a new face, and is NaN with no finished face. All is in
    the units of the mesh's frame.
    """

    mesh: np.ndarray
    places: np.ndarray
    following: np.ndarray
    offsets: np.ndarray
    shares: np.ndarray
    errors: ErrorModel
    error: float = np.nan

    @classmethod
    def fit(cls, scheme: Scheme, examples: Sequence[tuple[Reading, np.ndarray]]) -> "Habits":
        """From readings of finished faces, each with its K true complex positions in the same units."""
        named, none = named_points(scheme), np.zeros(len(scheme))
        places = Framing.of_template(scheme).typical * (1 if scheme.eyes else np.nan)
        for source, own, theirs in _sources(scheme):
            places[own] = Framing.of_template(source).typical[theirs]
        if not examples:
            mesh = mesh_template()
            return cls(mesh, places, _following(places, mesh), none, none, ErrorModel.of(scheme, places))
        readings = [reading.in_units(reading.frame) for reading, _ in examples]
        shapes = np.array(
            [(shape - reading.frame.centre) / reading.frame.span for reading, shape in examples]
        )
        meshes, direct = np.hsplit(np.array([reading.positions for reading in readings]), [MESH_POINTS])
        mesh, places = meshes.mean(axis=0), np.where(np.isnan(shapes).all(axis=0), places, known_mean(shapes))
        errors, following = ErrorModel.of(scheme, places), _following(places, mesh)
        spreads = np.array([_spreads(reading, places, mesh) for reading in readings])
        offsets = _believed_offsets(shapes - direct, spreads, named, errors)
        places = np.where(named, direct.mean(axis=0) + offsets, places)
        direct, followed = direct + offsets, places + (meshes - mesh) @ following.T
        shares = _believed_shares(followed - direct, shapes - direct, errors.twins)
        misses = shapes - _between(direct, followed, shares)
        # Each face helped to set the offsets, so a new face's errors are larger than its own, by this factor.
        counts = (~np.isnan(misses)).sum(axis=0)
        growth = np.where(counts > 1, np.sqrt((counts + 1) / np.maximum(counts - 1, 1)), np.nan)
        held_out = (misses - known_mean(misses)) * growth
        error = float(known_mean(np.abs(misses if np.isnan(held_out).all() else held_out).ravel()))
        return cls(mesh, places, following, offsets, shares, errors.having_seen(held_out / spreads), error)

    def guess(self, reading: Reading) -> tuple[np.ndarray, np.ndarray]:
        """The K complex positions and K spreads, in the units of the reading. A point with no place is NaN."""
        frame = reading.frame
        upright = reading.in_units(frame)
        mesh, direct = np.split(upright.positions, [MESH_POINTS])
        followed = self.places + as_complex(self.following @ as_pairs(mesh - self.mesh))
        positions = _between(direct + self.offsets, followed, self.shares)
        return positions * frame.span + frame.centre, _spreads(upright, self.places, self.mesh) * abs(
            frame.span
        )


def named_points(scheme: Scheme) -> np.ndarray:
    """Which of the K points a built-in scheme has too, so that the network places them itself."""
    return np.isin(np.arange(len(scheme)), [at for _, own, _ in _sources(scheme) for at in own])


def _between(direct: np.ndarray, followed: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(direct), followed, direct + shares * (followed - direct))


def _spreads(reading: Reading, places: np.ndarray, mesh: np.ndarray) -> np.ndarray:
    """Of the K points. One that the network does not name takes that of the mesh round its place."""
    of_mesh, spreads = np.split(reading.spreads.copy(), [MESH_POINTS])
    unnamed = np.isnan(spreads)
    distance = np.abs(np.nan_to_num(places[unnamed])[:, None] - mesh)
    nearness = np.exp((distance.min(axis=1, keepdims=True) - distance) / _SPREAD_RANGE)
    spreads[unnamed] = nearness @ of_mesh / nearness.sum(axis=1)
    return np.hypot(spreads, _LEAST_SPREAD)


def _believed_shares(steps: np.ndarray, misses: np.ndarray, twins: np.ndarray) -> np.ndarray:
    """For each point, the share of N×K complex steps that best explains the misses. Twins are taken together."""

    def pooled(values: np.ndarray) -> np.ndarray:
        total = np.nansum(values, axis=0)
        return total + np.where(twins >= 0, total[twins], total)

    misses = misses - known_mean(misses)
    steps = np.where(np.isnan(misses), np.nan, steps)
    noise = pooled(np.abs(misses) ** 2) / (2 * max(len(misses) - 1, 1)) + _LEAST_SPREAD**2
    explained, possible = pooled((steps.conj() * misses).real), pooled(np.abs(steps) ** 2)
    return np.clip((explained + _USUAL_SHARE * noise) / (possible + noise), 0, 1)


def _following(places: np.ndarray, mesh: np.ndarray) -> np.ndarray:
    """The weights by which a smooth field, known at the mesh's points, is read at other places."""

    def correlation(first: np.ndarray) -> np.ndarray:
        return matern(np.abs(first[:, None] - mesh) / _FOLLOWING_RANGE)

    among = correlation(mesh) + _FOLLOWING_NOISE * np.eye(len(mesh))
    return np.linalg.solve(among, correlation(np.nan_to_num(places)).T).T


def _believed_offsets(
    misses: np.ndarray, spreads: np.ndarray, named: np.ndarray, errors: ErrorModel
) -> np.ndarray:
    """The posterior mean of the named points' habits, from N×K complex misses and their spreads.

    A habit is likely to be the same on both sides, while a face's own error is not.
    """
    known, offsets = ~np.isnan(misses), np.zeros(misses.shape[1], complex)
    points = np.flatnonzero(named & known.any(axis=0))
    if not len(points):
        return offsets
    weights = known[:, points] / spreads[:, points] ** 2
    weights /= weights.sum(axis=0)
    mean = (weights * np.nan_to_num(misses[:, points])).sum(axis=0)
    fields, shares = errors.fields(points, points), np.tile(weights * spreads[:, points], 2)
    noise = fields * (shares.T @ shares)
    sizes = np.tile(spreads[:, points].mean(axis=0), 2)
    one_side = (fields + _OWN_HABIT * np.eye(len(fields))) * np.outer(sizes, sizes)
    swap = (errors.twins[points, None] == points).astype(float)
    both_sides = np.eye(len(fields)) + np.kron(np.diag([-1, 1]), swap)
    habit = _SYMMETRIC_HABIT / 2 * both_sides @ one_side @ both_sides.T + _LOPSIDED_HABIT * one_side
    chance = np.diag(habit + noise).reshape(2, -1).sum(axis=0)
    habit += np.diag(np.tile(np.maximum(np.abs(mean) ** 2 - _DELIBERATE * chance, 0), 2))
    offsets[points] = unstacked(habit @ np.linalg.solve(habit + noise, stacked(mean)))
    return offsets


@lru_cache(maxsize=16)
def _sources(scheme: Scheme) -> list[tuple[Scheme, list[int], list[int]]]:
    """Built-in schemes that have points of this one, with their indices in both. The closest is asked first."""
    left, sources = {key: at for at, key in enumerate(scheme.keys)}, []
    for source in sorted(built_in_schemes(), key=lambda one: (-len(left.keys() & set(one.keys)), len(one))):
        if theirs := [at for at, key in enumerate(source.keys) if key in left]:
            sources.append((source, [left.pop(source.keys[at]) for at in theirs], theirs))
    return sources
