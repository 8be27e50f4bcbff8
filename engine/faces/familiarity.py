"""Noticing a face that did not come from the camera that a restorer has learned.

Undoing a blur or a tone curve that a photo never had does it harm. The bounds were set by trial on London, IMM
and BioID faces, so that no face from the learned camera is turned away.
"""

from dataclasses import dataclass

import numpy as np

from bayeslens.engine.faces.layout import Field, Layout
from bayeslens.engine.faces.statistics import levels, texture

_SUMMARIES = {"texture": texture, "levels": levels}
# Distances are squared and for each statistic, so that a typical face of a population has about 1.
# The camera's own faces reached 2.4 in texture and 4.2 in levels, which also vary with skin and hair.
_FAR = {"texture": 6, "levels": 25}
# A face that is only this far away is still unfamiliar if it is so many times nearer to the clean faces.
_SUSPICIOUS, _NEARER_TO_CLEAN = 3, 3
_LEAST_SPREAD = (
    0.1  # Of a statistic. Photos of one camera differ by this much even where the known ones do not.
)


@dataclass(frozen=True, eq=False)
class Population:
    """A Gaussian model of the statistics of single faces."""

    mean: np.ndarray
    whitener: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, *others: np.ndarray) -> "Population":
        """Each has a face a row. The `others` only lend their spread, of which a few faces tell too little."""
        offsets = np.concatenate([part - part.mean(axis=0, dtype=float) for part in (rows, *others)])
        covariance = offsets.T @ offsets / len(offsets)
        shrinkage = len(covariance) / (len(covariance) + len(offsets))
        spread = (1 - shrinkage) * covariance + np.diag(shrinkage * np.diag(covariance) + _LEAST_SPREAD**2)
        return cls(rows.mean(axis=0, dtype=float), np.linalg.inv(np.linalg.cholesky(spread)))

    def distances(self, rows: np.ndarray) -> np.ndarray:
        return np.mean(((rows - self.mean) @ self.whitener.T) ** 2, axis=1)


@dataclass(frozen=True, eq=False)
class Signature:
    """What one `summary` is like in the camera's faces, and in clean ones."""

    summary: str
    camera: Population
    clean: Population

    @classmethod
    def of(cls, summary: str, real: np.ndarray, simulated: np.ndarray, clean: np.ndarray) -> "Signature":
        """All are N×C×H×W from 0 to 255, with the size and the channels of the `real` degraded faces."""
        summarise = _SUMMARIES[summary]
        return cls(
            summary, Population.of(summarise(real), summarise(simulated)), Population.of(summarise(clean))
        )

    def rejects(self, planes: np.ndarray) -> np.ndarray:
        """For each face, whether it is unlike the camera's."""
        rows = _SUMMARIES[self.summary](planes)
        distance = self.camera.distances(rows)
        looks_clean = distance > np.maximum(_SUSPICIOUS, _NEARER_TO_CLEAN * self.clean.distances(rows))
        return looks_clean | (distance > _FAR[self.summary])


_POPULATION = Layout(Population, mean=Field("mean", np.ndarray), whitener=Field("whitener", np.ndarray))
SIGNATURE_LAYOUT = Layout(
    Signature,
    summary=Field("summary", str),
    camera=Field("camera", _POPULATION),
    clean=Field("clean", _POPULATION),
)
