"""The main modes of shape: the principal components of Procrustes coordinates."""

from dataclasses import dataclass

import numpy as np

from bayeslens.engine.landmarks.analysis.procrustes import Shapes
from bayeslens.engine.landmarks.learning.shape import stacked, unstacked

MOST_MODES = 20

_LEAST_DEVIATION = 1e-7  # In centroid sizes. A smaller one is rounding.


@dataclass(frozen=True, eq=False)
class Modes:
    """M modes of n faces of k points, the widest first, in units of the mean shape's centroid size.

    A face's coordinates are about `centre + scores[face] @ directions`: k complex positions, plus n×M
    times M×k. `deviations` are the scores' standard deviations, and `shares` their parts of all the variance.
    """

    shapes: Shapes
    centre: np.ndarray
    directions: np.ndarray
    scores: np.ndarray
    deviations: np.ndarray
    shares: np.ndarray

    @classmethod
    def of(cls, shapes: Shapes) -> "Modes":
        """It has no modes where the shapes are all the same."""
        centre = shapes.coordinates.mean(axis=0)
        offsets = stacked(shapes.coordinates - centre)
        # The triangle of a QR has the same axes as a tall table, and is decomposed far sooner.
        _, sizes, axes = np.linalg.svd(np.linalg.qr(offsets, mode="r"), full_matrices=False)
        deviations = sizes / np.sqrt(max(len(shapes) - 1, 1))
        count = min(int((deviations > _LEAST_DEVIATION).sum()), MOST_MODES)
        axes = axes[:count]
        # Either sign is as good, so a rule picks one that is the same on every machine.
        axes *= np.sign(axes[np.arange(count), np.abs(axes).argmax(axis=1)])[:, None]
        shares = sizes[:count] ** 2 / np.sum(sizes**2)
        return cls(shapes, centre, unstacked(axes), offsets @ axes.T, deviations[:count], shares)

    def __len__(self) -> int:
        return len(self.shares)

    def shape_at(self, mode: int, deviations: float) -> np.ndarray:
        """k positions: the mean, moved along one mode by so many standard deviations."""
        return self.centre + deviations * self.deviations[mode] * self.directions[mode]
