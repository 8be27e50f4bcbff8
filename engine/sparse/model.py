"""A prior and a noise level together, applied to batches of signals.

A batch holds one signal in each *column* (n×N, C order, N a multiple of 8), so that kernels can work on
neighbouring signals side by side.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.kernels import kernel
from bayeslens.engine.simd import LANES
from bayeslens.engine.sparse import DEFAULT_RUNS
from bayeslens.engine.sparse.forward_backward import infer
from bayeslens.engine.sparse.prior import SparsePrior
from bayeslens.engine.sparse.supports import likeliest_support, random_support_shares

# Beyond this, sums of log q would lose the digits that tell supports apart.
_HUGE_ENERGY = 1e7
# A narrowed gap still outweighs any prior odds by e⁶⁰, far more than float64 can show.
_GAP_MARGIN = 60
# An inclusion below these is rounding, and would turn a huge coefficient into a wrong log Z or variance.
_LEAST_INCLUSION_IN_LOG_Z = 1e-18
_LEAST_INCLUSION_IN_VARIANCE = 1e-200
# The step and the two multipliers of Steele, Lea and Flood's SplitMix64.
_GOLDEN_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIXER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIXER = np.uint64(0x94D049BB133111EB)


def batch_width(count: int) -> int:
    """An odd multiple of 8: rows a power of two apart would all fall into one set of the processor's cache."""
    return (-(-count // LANES) | 1) * LANES


def to_batch(rows: np.ndarray) -> np.ndarray:
    """N×n signals as a batch, padded with zeros."""
    batch = np.zeros((rows.shape[1], batch_width(len(rows))), rows.dtype)
    batch[:, : len(rows)] = rows.T
    return batch


def random_streams(seed: int, signal_numbers: np.ndarray) -> np.ndarray:
    """A uint32 stream for each signal, by SplitMix64, so that draws do not depend on how signals are batched."""
    offset = np.random.SeedSequence(seed).generate_state(1, np.uint64)
    x = (signal_numbers.astype(np.uint64) + offset) * _GOLDEN_STEP
    x = (x ^ (x >> np.uint64(30))) * _FIRST_MIXER
    x = (x ^ (x >> np.uint64(27))) * _SECOND_MIXER
    return (x >> np.uint64(32)).astype(np.uint32)


def check_sigma(sigma: ArrayLike, atoms: int) -> np.ndarray:
    """σ for each atom, from one value or n."""
    levels = np.asarray(sigma)
    if (
        levels.dtype.kind not in "uif"
        or levels.shape not in ((), (atoms,))
        or not np.all((levels > 0) & (levels < np.inf))
    ):
        raise BayesLensError(f"σ must be a finite number above 0, or {atoms} of them.")
    return np.broadcast_to(levels, atoms).astype(np.float64)


@dataclass(frozen=True)
class Inference:
    """What a batch's coefficients say about their supports."""

    #: β, log q and g, each n×N.
    coefficients: np.ndarray
    log_q: np.ndarray
    inclusion: np.ndarray
    #: P(k | y), with a row for each size up to the largest that the prior allows.
    sizes: np.ndarray
    #: log(p(y) / N(β; 0, σ²I)), N.
    log_z: np.ndarray


class NoisyModel:
    """`sigma` is one value or n, in the units of the prior's spreads. Several threads may share a model."""

    def __init__(self, prior: SparsePrior, sigma: ArrayLike) -> None:
        self.prior, self.sigma = prior, check_sigma(sigma, len(prior))
        spread = np.hypot(prior.atom_std, self.sigma)
        self._c = prior.atom_std / spread
        #: c² = s² / (s² + σ²), by which a coefficient on the support shrinks.
        self.shrinkage = self._c**2
        # log q = bias + (gain · β)² / 2
        self._bias = prior.log_atom_weight + np.log(self.sigma) - np.log(spread)
        with np.errstate(over="ignore"):
            self._gain = np.minimum(self._c / self.sigma, np.finfo(float).max)

    def log_odds(self, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """log q of a batch, and the columns so large that `_narrowed_energy` stands in for theirs."""
        log_q, energy = np.empty(coefficients.shape), np.zeros(coefficients.shape[1])
        _fill_log_odds(coefficients, self._bias, self._gain, log_q, energy)
        huge = np.flatnonzero(energy > _HUGE_ENERGY)
        if len(huge):
            log_q[:, huge] = self._narrowed_energy(coefficients[:, huge]) + self._bias[:, None]
        return log_q, huge

    def infer(self, coefficients: np.ndarray) -> Inference:
        """The exact posterior of a batch."""
        log_q, huge = self.log_odds(coefficients)
        inclusion, sizes, log_z = infer(log_q, self.prior.log_size_weight)
        if len(huge):
            with np.errstate(over="ignore", invalid="ignore"):
                true_log_q = (coefficients[:, huge] * self._gain[:, None]) ** 2 / 2 + self._bias[:, None]
                shares = inclusion[:, huge]
                included = shares > _LEAST_INCLUSION_IN_LOG_Z
                log_z[huge] += np.sum((true_log_q - log_q[:, huge]) * shares, axis=0, where=included)
        return Inference(coefficients, log_q, inclusion, sizes, log_z)

    def expected_error(self, inference: Inference) -> np.ndarray:
        """Each signal's Σ_i Var(α_i | y): the squared error that the MMSE estimate is expected to have."""
        total = np.zeros(len(inference.log_z))
        _add_variances(
            inference.coefficients, inference.inclusion, self.shrinkage, self._c * self.sigma, total
        )
        return total

    def likeliest(self, coefficients: np.ndarray) -> np.ndarray:
        """A batch's MAP supports as ones and zeros. Unlike the other estimators, they need no `Inference`."""
        return likeliest_support(self.log_odds(coefficients)[0], self.prior.log_size_weight)[0]

    def kept_shares(
        self, method: str, inference: Inference, streams: np.ndarray | None = None, runs: int = DEFAULT_RUNS
    ) -> np.ndarray:
        """Every estimator is α̂_i = share_i · c_i² · β_i; these are the shares (n×N). Random-OMP needs `streams`."""
        log_w = self.prior.log_size_weight
        if method == "mmse":
            return inference.inclusion
        if method == "map":
            return likeliest_support(inference.log_q, log_w)[0]
        if method == "median":
            return self._median_shares(inference)
        assert streams is not None
        return random_support_shares(inference.log_q, log_w, inference.sizes, runs, streams)

    def _median_shares(self, inference: Inference) -> np.ndarray:
        """The median of (1 − g) δ₀ + g N(μ, v) is μ, moved towards 0 by √v Φ⁻¹(1 / 2g), or 0."""
        from scipy.special import ndtri

        shares = np.zeros_like(inference.inclusion)
        likely = np.nonzero(inference.inclusion > 0.5)
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
            standard_score = np.abs(inference.coefficients[likely]) * self._gain[likely[0]]
            shares[likely] = np.fmax(1 - ndtri(0.5 / inference.inclusion[likely]) / standard_score, 0)
        return shares

    def _narrowed_energy(self, coefficients: np.ndarray) -> np.ndarray:
        """c²β² / 2σ² with every gap in its ranking cut to a width that no prior odds can bridge.

        The posterior stays as it was, but the numbers are small enough to add up, however large β is.
        """
        log_w, bias, least = self.prior.log_size_weight, self._bias, self.sigma.min()
        bridge = np.ptp(log_w[log_w > -np.inf]) + 2 * np.abs(bias[bias > -np.inf]).max() + _GAP_MARGIN
        heights = np.abs(coefficients) * (self._c * (least / self.sigma))[:, None]
        order = np.argsort(heights, axis=0)
        ranked = np.take_along_axis(heights, order, axis=0)
        steps = np.diff(ranked, axis=0, prepend=0)
        with np.errstate(over="ignore", invalid="ignore"):
            gaps = np.where(steps > 0, steps / least * ((ranked - steps / 2) / least), 0)
        np.put_along_axis(heights, order, np.cumsum(np.minimum(gaps, bridge), axis=0), axis=0)
        return heights


@kernel
def _fill_log_odds(
    coefficients: np.ndarray, bias: np.ndarray, gain: np.ndarray, log_q: np.ndarray, total_energy: np.ndarray
) -> None:
    for i in range(len(bias)):
        atom_bias, atom_gain = bias[i], gain[i]
        for j in range(len(total_energy)):
            score = coefficients[i, j] * atom_gain
            log_q[i, j] = atom_bias + 0.5 * score * score
            total_energy[j] += 0.5 * score * score


@kernel
def _add_variances(
    coefficients: np.ndarray,
    inclusion: np.ndarray,
    shrinkage: np.ndarray,
    spread: np.ndarray,
    total: np.ndarray,
) -> None:
    for i in range(len(shrinkage)):
        factor, variance = shrinkage[i], spread[i] * spread[i]
        for j in range(len(total)):
            g, mean = inclusion[i, j], factor * coefficients[i, j]
            uncertain = _LEAST_INCLUSION_IN_VARIANCE < g < 1
            total[j] += g * variance + (g * (1 - g) * mean * mean if uncertain else 0.0)
