"""Numbers that sum up a face and that depend more on the camera than on the person."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy

from bayeslens.engine.faces.resampling import resize, with_channels

Summary = Callable[[np.ndarray], np.ndarray]

_BAND_EDGES = (0.02, 0.04, 0.07, 0.11, 0.16, 0.22, 0.29, 0.36, 0.44, 0.53)  # Cycles a pixel.
_QUANTILES = np.array([0.01, 0.04, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.96, 0.99])
_LEVEL_BINS = 6


def texture(cells: np.ndarray) -> np.ndarray:
    """For each face, the log energy by frequency and direction, and the log of the finest detail by level."""
    grey = with_channels(cells, 1)[:, 0]
    window, bands = _window_and_bands(*grey.shape[1:])
    spectrum = scipy.fft.rfft2((grey - grey.mean(axis=(1, 2), keepdims=True)) * window).reshape(len(grey), -1)
    energies = (spectrum.real**2 + spectrum.imag**2) @ bands

    even = grey[:, : grey.shape[1] // 2 * 2, : grey.shape[2] // 2 * 2]
    a, b, c, d = (
        even[:, row::2, column::2] for row in (0, 1) for column in (0, 1)
    )  # Each 2×2 square's corners.
    # A root counts many small differences above a few large ones, and so tells noise from edges and specks.
    detail = np.sqrt(np.abs(a - b - c + d) / 2 + 0.5).reshape(len(grey), -1)
    level = np.sqrt((a + b + c + d).clip(0, 1020) / 1020).reshape(len(grey), -1) * (_LEVEL_BINS - 1)
    by_level = []
    for centre in range(_LEVEL_BINS):
        share = np.maximum(1 - np.abs(level - centre), 0) + np.float32(0.01)
        by_level.append(np.einsum("ij,ij->i", share, detail) / share.sum(axis=1))
    return np.hstack([np.log(energies + 0.1), 4 * np.log(by_level).T])


def levels(cells: np.ndarray) -> np.ndarray:
    """For each face and channel, quantiles of its levels and the means of twelve regions, in 40ths of a level."""
    step = 3 if cells[0, 0].size > 4000 else 1
    ordered = np.sort(cells[..., ::step, ::step].reshape(*cells.shape[:2], -1))
    quantiles = ordered[..., (_QUANTILES * ordered.shape[2]).astype(int)]
    regions = resize(with_channels(cells, 1), (4, 3))
    return np.hstack([quantiles.reshape(len(cells), -1), regions.reshape(len(cells), -1)]) / 40


@dataclass(frozen=True, eq=False)
class Target:
    """A summary's mean over the real faces, and a yardstick in which other people would differ by about 1."""

    summarise: Summary
    mean: np.ndarray
    whitener: np.ndarray

    @classmethod
    def of(
        cls, summarise: Summary, real: np.ndarray, simulated: np.ndarray, people: tuple[int, int]
    ) -> "Target":
        """`simulated` faces only lend their spread. `people` counts those of the real and of the simulated set."""
        rows = summarise(real).astype(float)
        own = np.cov(rows.T)
        covariance = (
            own / people[0] + (own if simulated is real else np.cov(summarise(simulated).T)) / people[1]
        )
        shrinkage = len(covariance) / (len(covariance) + 4 * people[0])
        # The floor stands for what no model of a camera gets right.
        spread = (1 - shrinkage) * covariance + np.diag(shrinkage * np.diag(covariance) + 0.025**2)
        return cls(summarise, rows.mean(axis=0), np.linalg.inv(np.linalg.cholesky(spread)))

    def misfit(self, cells: np.ndarray) -> np.ndarray:
        return self.whitener @ (self.summarise(cells).mean(axis=0) - self.mean)


@lru_cache(4)
def _window_and_bands(height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    window = np.outer(np.hanning(height + 2)[1:-1], np.hanning(width + 2)[1:-1])
    frequency = (scipy.fft.rfftfreq(width) + 1j * scipy.fft.fftfreq(height)[:, None]).ravel()
    ring = np.digitize(np.abs(frequency), _BAND_EDGES)
    direction = (
        np.rint(np.angle(frequency) * 4 / np.pi).astype(int) % 4 * ((ring > 2) & (ring < len(_BAND_EDGES)))
    )
    band = 4 * ring + direction
    members = band[:, None] == np.unique(band[ring > 0])
    return (window / np.linalg.norm(window)).astype(np.float32), (members / members.sum(axis=0)).astype(
        np.float32
    )
