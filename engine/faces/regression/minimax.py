"""The minimax-regret estimator E[E[X|Z]|Y] of Michaeli and Eldar, on any vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayeslens.engine.errors import BayesLensError, require_number
from bayeslens.engine.faces.limits import MAX_FACES
from bayeslens.engine.faces.regression.kernel import (
    Curve,
    bandwidth_curve,
    compact,
    kernel_weights,
    squared_distances,
)
from bayeslens.engine.jobs import stage

Labels = Sequence[object] | np.ndarray

_MIN_BANDWIDTH = 1e-100


@dataclass(frozen=True, eq=False)
class Minimax:
    """Equation 15 of the paper with Gaussian kernels exp(−d² / 2h²), for P signals and L measurements."""

    signals: np.ndarray  # P×M
    measurements: np.ndarray  # L×N
    instrument_distances: np.ndarray  # L×P, squared
    instrument_bandwidth: float
    measurement_bandwidth: float
    instrument_curve: Curve
    measurement_curve: Curve

    def estimate(self, measurements: np.ndarray) -> np.ndarray:
        """The estimate for each row of `measurements`."""
        return self.signal_weights(measurements).astype(self.signals.dtype) @ self.signals

    def measurement_weights(self, measurements: np.ndarray) -> np.ndarray:
        """How much each training measurement counts for each row."""
        rows = _as_rows("measurements", measurements)
        if rows.shape[1] != self.measurements.shape[1]:
            raise BayesLensError(
                f"Each measurement must have {self.measurements.shape[1]} values, not {rows.shape[1]}."
            )
        return kernel_weights(squared_distances(rows, self.measurements), self.measurement_bandwidth)

    def signal_weights(self, measurements: np.ndarray) -> np.ndarray:
        """How much each training signal counts for each row."""
        return self.measurement_weights(measurements) @ self._instrument_weights

    def with_bandwidths(self, instrument: float | None = None, measurement: float | None = None) -> "Minimax":
        """The same estimator with other bandwidths, at no cost. None keeps one as it is."""
        _require_bandwidths(instrument, measurement)
        return replace(
            self,
            instrument_bandwidth=instrument or self.instrument_bandwidth,
            measurement_bandwidth=measurement or self.measurement_bandwidth,
        )

    @cached_property
    def _instrument_weights(self) -> np.ndarray:
        return kernel_weights(self.instrument_distances, self.instrument_bandwidth)


def fit_minimax(
    signals: np.ndarray,
    signal_instruments: np.ndarray,
    measurements: np.ndarray,
    measurement_instruments: np.ndarray,
    *,
    instrument_bandwidth: float | None = None,
    measurement_bandwidth: float | None = None,
    signal_groups: Labels | None = None,
    measurement_groups: Labels | None = None,
) -> Minimax:
    """Learn to estimate X from Y, given pairs (x, z) and other pairs (y, z) but no pair (x, y).

    Each argument has one example a row; further axes are flattened. A bandwidth that is not given is chosen
    by leaving out one group at a time, and without groups every example is its own.
    """
    _require_bandwidths(instrument_bandwidth, measurement_bandwidth)
    x, y = _as_rows("signals", signals), _as_rows("measurements", measurements)
    z_of_x = _as_rows("instruments", signal_instruments).astype(float)
    z_of_y = _as_rows("instruments", measurement_instruments).astype(float)
    if len(z_of_x) != len(x) or len(z_of_y) != len(y) or z_of_x.shape[1] != z_of_y.shape[1]:
        raise BayesLensError(
            "Every signal and every measurement needs one instrument, all of the same length."
        )
    if max(len(x), len(y)) > MAX_FACES:
        raise BayesLensError(f"A set may hold at most {MAX_FACES:,} examples, not {max(len(x), len(y)):,}.")
    x_groups, y_groups = group_numbers(signal_groups, len(x)), group_numbers(measurement_groups, len(y))
    if min(x_groups.max(), y_groups.max()) < 1:
        raise BayesLensError("Each set needs at least two groups of examples, so that one can be left out.")

    targets, between = compact(x), squared_distances(z_of_y, z_of_x)
    with stage(0, 0.6):
        first = bandwidth_curve(squared_distances(z_of_x, z_of_x), targets, x_groups)
    instrument_bandwidth = instrument_bandwidth or first.best
    with stage(0.6, 1):
        inferred = kernel_weights(between, instrument_bandwidth) @ targets
        second = bandwidth_curve(squared_distances(y, y), inferred, y_groups)
    return Minimax(x, y, between, instrument_bandwidth, measurement_bandwidth or second.best, first, second)


def group_numbers(labels: Labels | None, count: int) -> np.ndarray:
    """Number the labels from 0. Without labels, everyone is a group of their own."""
    if labels is None:
        return np.arange(count)
    if len(labels) != count:
        raise BayesLensError(f"There are {len(labels)} labels for {count} examples: give one for each.")
    return np.unique([str(label) for label in labels], return_inverse=True)[1]


def _require_bandwidths(*bandwidths: float | None) -> None:
    for bandwidth in bandwidths:
        if bandwidth is not None:
            require_number("A bandwidth", bandwidth, _MIN_BANDWIDTH)


def _as_rows(name: str, values: np.ndarray) -> np.ndarray:
    array = np.asarray(values)
    if array.ndim == 0 or array.size == 0 or array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise BayesLensError(f"The {name} must be finite numbers, one example a row.")
    return array.reshape(len(array), -1).astype(
        np.float32 if array.dtype == np.float32 else float, copy=False
    )
